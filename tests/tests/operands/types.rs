use amdgpu_operands::OperandKind::*;
use amdgpu_operands::ValueType::*;
use amdgpu_operands::{Number, OperandType, ValueType, strategies};
use amdgpu_tests::seeded;
use proptest::prelude::*;

#[test]
fn dropped_llvm_names_resolve_to_their_successors() {
    for (old, kind, value_type) in [
        ("OPERAND_REG_IMM_FP32_DEFERRED", RegOrImm, F32),
        ("OPERAND_REG_IMM_FP16_DEFERRED", RegOrImm, F16),
        ("REG_IMM_BF16_DEFERRED", RegOrImm, Bf16),
        ("OPERAND_REG_INLINE_AC_INT16", InlineOnly, I16),
        ("OPERAND_REG_INLINE_AC_V2FP16", InlineOnly, V2F16),
        ("OPERAND_REG_INLINE_AC_V2FP32", InlineOnly, V2F32),
        ("OPERAND_REG_INLINE_AC_FP64", AccumulatorInline, F64),
    ] {
        assert_eq!(
            OperandType::from_llvm_name(old),
            Some(OperandType::new(kind, value_type)),
            "{old}"
        );
    }
    for unknown in [
        "",
        "OPERAND_",
        "REG_IMM_INT8",
        "KIMM8",
        "REG_IMM_INT32_DEFERRED",
    ] {
        assert_eq!(OperandType::from_llvm_name(unknown), None);
    }
}

#[test]
fn sizes_and_tests() {
    for (name, bits, tests) in [
        ("REG_IMM_INT16", 16, [true, false, false, false]),
        ("REG_IMM_V2FP32", 32, [true, true, false, false]),
        ("REG_INLINE_C_BF16", 16, [true, true, true, false]),
        ("REG_INLINE_AC_INT32", 32, [true, false, true, false]),
        ("KIMM64", 64, [false, false, false, true]),
    ] {
        let ty = OperandType::from_llvm_name(name).unwrap();
        assert_eq!(ty.constant_bit_width(), bits, "{name}");
        assert_eq!(
            [
                ty.is_source(),
                ty.is_floating(),
                ty.is_inline_only(),
                ty.is_kimm()
            ],
            tests,
            "{name}"
        );
    }
}

#[test]
fn an_unknown_type_lists_the_known_ones() {
    assert_eq!("BF16".parse(), Ok(Bf16));
    let message = "f8".parse::<ValueType>().unwrap_err().to_string();
    assert!(
        message.starts_with("`f8` is not a type; the types are i16 f16 bf16"),
        "{message}"
    );
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn stored_values_come_back(ty in strategies::operand_type(), number in strategies::number()) {
        let stored = serde_json::to_string(&(ty, ty.value_type(), number)).unwrap();
        let restored: (OperandType, ValueType, Number) = serde_json::from_str(&stored).unwrap();
        prop_assert_eq!(restored, (ty, ty.value_type(), number));
    }
}
