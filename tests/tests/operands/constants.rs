use std::collections::BTreeSet;

use amdgpu_operands::LiteralWidth::{Bits32, Bits64};
use amdgpu_operands::Processor::*;
use amdgpu_operands::ValueType::*;
use amdgpu_operands::{
    Constant, Immediate, InlineConstant, InlineHint, Loss, Number, OperandType, SourceModifiers,
    Target, ValueType, strategies,
};
use amdgpu_targets::strategies::target;
use amdgpu_tests::{recorded, seeded};
use proptest::prelude::*;

#[test]
fn inline_patterns_are_llvms() {
    for row in recorded("inline-constants.tsv") {
        let (target, ty): (Target, ValueType) = (row[0].parse().unwrap(), row[1].parse().unwrap());
        let llvm: BTreeSet<_> = row[2]
            .split_whitespace()
            .map(|hex| u64::from_str_radix(hex, 16).unwrap())
            .collect();
        let exhaustive = if ty.bit_width() == 16 {
            0..0x1_0000
        } else {
            0..0x100
        };
        let decoded = InlineConstant::all(target).map(|inline| inline.bits(ty, target));
        for bits in exhaustive.chain(decoded).chain(llvm.iter().copied()) {
            let read =
                InlineConstant::encode(bits, ty, target).map(|inline| inline.bits(ty, target));
            assert_eq!(
                read.as_ref(),
                llvm.get(&bits),
                "{bits:#x} as {ty} on {target}"
            );
        }
    }
}

#[test]
fn literals_are_llvms() {
    for row in recorded("literals.tsv") {
        let (target, ty): (Target, OperandType) =
            (row[0].parse().unwrap(), row[1].parse().unwrap());
        let immediate = match row[3].trim_end_matches(')').split_once('(') {
            Some((name, number)) => Immediate::new(number.parse().unwrap())
                .as_literal(if name == "lit" { Bits32 } else { Bits64 }),
            None => Immediate::new(row[3].parse().unwrap()),
        };
        let encoded = immediate.encode(ty, if row[2] == "64" { Bits64 } else { Bits32 }, target);
        let answer = encoded.map_or("error".to_owned(), |encoded| {
            let literal = match encoded.constant() {
                Constant::Inline(_) => 0,
                Constant::Literal32(literal) => literal.into(),
                Constant::Literal64(literal) => literal,
            };
            format!(
                "{} {literal:x}",
                if ty.is_kimm() {
                    0
                } else {
                    encoded.constant().code()
                }
            )
        });
        assert_eq!(answer, row[4], "{row:?}");
    }
}

#[test]
fn a_changed_value_says_what_is_read() {
    for (number, ty, read, loss) in [
        (
            Number::Float(0.3),
            F64,
            0x3fd3_3333_0000_0000,
            Some(Loss::LowHalfDropped),
        ),
        (Number::Float(10.0), F64, 0x4024_0000_0000_0000, None),
        (
            Number::Int(-1000),
            U64,
            0xffff_fc18,
            Some(Loss::ZeroExtended),
        ),
        (Number::Int(-1000), I64, 0xffff_ffff_ffff_fc18, None),
        (
            Number::Int(0xffff_fc18),
            I64,
            0xffff_ffff_ffff_fc18,
            Some(Loss::SignExtended),
        ),
        (Number::Int(-3), V2I16, 0xffff_fffd, None),
        (Number::Float(4.0), V2F16, 0x4400, None),
        (Number::Float(1.0), I16, 0, Some(Loss::FloatOnInteger)),
    ] {
        let encoded = number.encode(ty, Bits64, Gfx1030.target()).unwrap();
        assert_eq!(
            (encoded.value_read(), encoded.loss()),
            (read, loss),
            "{number} as {ty}"
        );
    }
}

#[test]
fn only_assembly_takes_an_integer_for_the_high_half() {
    let (target, high) = (Gfx900.target(), Number::Int(0x4024_0000));
    assert!(high.encode(F64, Bits32, target).is_err());
    assert_eq!(
        Immediate::new(high)
            .encode(F64.into(), Bits32, target)
            .unwrap()
            .value_read(),
        10_f64.to_bits()
    );
    let whole = Number::from(10_f64.to_bits());
    assert_eq!(
        whole.encode(F64, Bits32, target).unwrap().constant(),
        Constant::Literal32(0x4024_0000)
    );
}

/// The cases that the recorded answers leave out, as LLVM 22 has them wrong.
#[test]
fn where_we_differ_from_llvm() {
    let gfx1250 = Gfx1250.target();
    let constant = |immediate: Immediate, ty: ValueType, room| {
        immediate
            .encode(ty.into(), room, gfx1250)
            .ok()
            .map(|encoded| encoded.constant())
    };
    let forced = |width| Immediate::from(2.0).as_literal(width);
    assert_eq!(
        constant(forced(Bits32), F64, Bits64),
        Some(Constant::Literal32(0x4000_0000))
    );
    assert_eq!(constant(forced(Bits64), F64, Bits32), None);
    assert_eq!(
        constant(0xfffd.into(), I16, Bits32).map(Constant::code),
        Some(195)
    );
    assert_eq!(
        constant(65536.0.into(), Bf16, Bits32),
        Some(Constant::Literal32(0x4780))
    );
    assert_eq!(
        constant(0x1_0001.into(), V2F16Splat, Bits32),
        Some(Constant::Literal32(0x1_0001))
    );
    assert_eq!(constant(1_f64.to_bits().into(), V2F32, Bits32), None);
    assert!(!InlineConstant::exists(0x3c00, F16, Gfx700.target()));
}

#[test]
fn hints_name_the_fewest_modifiers() {
    for (bits, ty, hint) in [
        (0x8000_0000, F32, Some("neg(0)")),
        (0xbe22_f983, F32, Some("neg(0.15915494)")),
        (0xbfc4_5f30_6dc9_c882, F64, Some("neg(0.15915494309189532)")),
        (0x4400_4400, V2F16, Some("4.0 with op_sel_hi 0")),
        (0x4400_0000, V2F16, Some("4.0 with op_sel 1, op_sel_hi 0")),
        (0xc400_4400, V2F16, Some("4.0 with op_sel_hi 0, neg_hi 1")),
        (0x0005_0005, V2I16, Some("5 with op_sel_hi 0")),
        (0x3f80_0000_3f80_0000, V2F32, Some("1.0 with op_sel_hi 0")),
        (0x8000_0000, I32, None),
        (0x4400_3c00, V2F16, None),
        (0xbf80_0000, F32, None),
    ] {
        let found = InlineHint::find(bits, ty, Gfx90a.target()).map(|hint| hint.to_string());
        assert_eq!(found.as_deref(), hint, "{bits:#x} as {ty}");
    }
    assert_eq!(InlineHint::find(0xbe22_f983, F32, Gfx700.target()), None);
}

#[test]
fn folding_changes_only_the_sign_bit() {
    let bits = |immediate: Immediate, modifiers, ty| {
        immediate.fold(modifiers, ty).number().bits(ty).unwrap()
    };
    assert_eq!(bits(1.5.into(), SourceModifiers::NEG, F32), 0xbfc0_0000);
    assert_eq!(bits(1.into(), SourceModifiers::NEG, F32), 0x8000_0001);
    assert_eq!(bits((-100).into(), SourceModifiers::ABS, F32), 0x7fff_ff9c);
    assert_eq!(
        bits(
            (-1.0).into(),
            SourceModifiers::NEG | SourceModifiers::ABS,
            F16
        ),
        0xbc00
    );
}

#[test]
fn every_spelling_of_a_number() {
    for text in [
        "255",
        "+255",
        "0xff",
        "0XFF",
        "0377",
        "0b11111111",
        " 255\t",
    ] {
        assert_eq!(text.parse(), Ok(Number::Int(255)), "{text}");
    }
    for text in [
        "-0.75",
        "-.75",
        "-75e-2",
        "-0.075E+1",
        "-0x1.8p-1",
        "-0x.cp0",
        "-0x3p-2",
    ] {
        assert_eq!(text.parse(), Ok(Number::Float(-0.75)), "{text}");
    }
    assert_eq!("0xffffffffffffffff".parse(), Ok(Number::Int(-1)));
    assert_eq!("-0x8000000000000000".parse(), Ok(Number::Int(i64::MIN)));
    assert_eq!("0x1p-1074".parse(), Ok(Number::Float(5e-324)));
    let beyond = [
        "0x10000000000000000",
        "-0x8000000000000001",
        "1e999",
        "0x1p1024",
    ];
    for text in [
        "", "-", "0x", "08", "0ffh", "1_000", "1,5", "--1", "inf", "nan", "0xp1", ".",
    ]
    .into_iter()
    .chain(beyond)
    {
        assert!(text.parse::<Number>().is_err(), "{text}");
    }
}

proptest! {
    #![proptest_config(seeded(4096))]

    #[test]
    fn encoding_then_decoding_gives_the_value(
        number in strategies::number(), ty in strategies::value_type(), target in target(), wide: bool,
    ) {
        if let Ok(encoded) = number.encode(ty, if wide { Bits64 } else { Bits32 }, target) {
            let read = encoded.constant().bits(ty, target);
            prop_assert_eq!(read, encoded.value_read());
            prop_assert_eq!(encoded.loss().is_none(), Ok(read) == number.bits(ty));
        }
    }

    #[test]
    fn an_operand_gets_only_forms_that_it_takes(
        immediate in strategies::immediate(), ty in strategies::operand_type(), target in target(),
    ) {
        match immediate.encode(ty, Bits32, target).map(|encoded| encoded.constant()) {
            Ok(Constant::Inline(_)) => prop_assert!(!ty.is_kimm() && immediate.forced_literal().is_none()),
            Ok(Constant::Literal32(_)) => prop_assert!(!ty.is_inline_only()),
            Ok(Constant::Literal64(_)) => prop_assert!(ty.is_kimm()),
            Err(error) => prop_assert!(!error.to_string().is_empty()),
        }
    }

    #[test]
    fn the_two_inline_queries_agree(number in strategies::number(), ty in strategies::value_type(), target in target()) {
        let bits = number.bits(ty).or(number.bits(F64)).unwrap();
        prop_assert_eq!(InlineConstant::exists(bits, ty, target), InlineConstant::encode(bits, ty, target).is_some());
    }

    #[test]
    fn rounding_is_the_languages(single in proptest::num::f32::NORMAL, extra in 0..1_u64 << 29, tie: bool) {
        let value = f64::from_bits(f64::from(single).to_bits() | if tie { 1 << 28 } else { extra });
        let nearest = Some(value as f32).filter(|nearest| nearest.is_finite());
        prop_assert_eq!(Number::Float(value).bits(F32).ok(), nearest.map(|nearest| nearest.to_bits().into()));
    }

    #[test]
    fn text_that_parses_prints_as_the_same_number(text in "[-+]?(0[xb])?[0-9a-f.]{0,18}([pe][-+]?[0-9]{0,5})?") {
        if let Ok(number) = text.parse::<Number>() {
            prop_assert_eq!(number.to_string().parse(), Ok(number));
        }
    }
}

#[test]
fn a_64_bit_kimm_needs_64_bit_literals() {
    use amdgpu_operands::{Immediate, OperandKind, OperandType};
    let ty = OperandType::new(OperandKind::Kimm, F64);
    let encode = |on: &str| Immediate::from(0.3).encode(ty, Bits64, on.parse().unwrap());
    assert!(encode("gfx1250").is_ok() && encode("gfx900").is_err());
}

#[test]
fn a_number_that_could_not_be_read_back_is_not_stored() {
    for value in [f64::INFINITY, f64::NAN] {
        assert!(serde_json::to_string(&Number::Float(value)).is_err());
    }
}
