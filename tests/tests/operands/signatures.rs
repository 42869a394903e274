//! The instruction tables: mnemonics, aliases, operands and predicates.

use amdgpu_operands::InstructionEncoding::*;
use amdgpu_operands::Processor::{self, *};
use amdgpu_operands::asm::LineChecker;
use amdgpu_operands::{
    GenericAtomic, Instruction, InstructionEncoding, InstructionSignature, RegClass, Special,
    ValueType, VopdFamily, WaveSize,
};
use amdgpu_tests::recorded;

fn signatures(
    mnemonic: &str,
    processor: Processor,
) -> impl Iterator<Item = &'static InstructionSignature> {
    mnemonic
        .parse::<Instruction>()
        .unwrap()
        .signatures(processor.target())
}

fn first(mnemonic: &str, processor: Processor) -> &'static InstructionSignature {
    signatures(mnemonic, processor).next().unwrap()
}

#[test]
fn predicates_are_llvms() {
    for row in recorded("predicates.tsv") {
        let mut checker = LineChecker::new(crate::target(&row[0], &row[1]));
        let report = checker.check(&row[2]).unwrap().report().unwrap();
        let signature = report.signature().unwrap();
        let ours = [
            ("mac", signature.is_mac()),
            ("permlane16", signature.is_permlane16()),
            ("fp8-convert", signature.is_fp8_convert()),
            ("vopd", signature.is_vopd()),
            ("vgpr64", signature.has_64_bit_vgpr_operands()),
        ];
        let held: Vec<_> = ours
            .iter()
            .filter(|(_, holds)| *holds)
            .map(|(name, _)| *name)
            .collect();
        assert_eq!(format!("[{}]", held.join(" ")), row[3], "{row:?}");
    }
}

#[test]
fn every_mnemonic_parses_as_itself_and_resolves_where_it_exists() {
    for instruction in Instruction::iter() {
        assert_eq!(
            instruction.mnemonic().to_uppercase().parse(),
            Ok(instruction)
        );
        assert!(
            Processor::iter().any(|processor| instruction.exists_on(processor)),
            "{instruction}"
        );
        for processor in [Gfx600, Gfx942, Gfx1100, Gfx1250] {
            let own = instruction.resolve(processor);
            assert_eq!(
                own.is_some(),
                instruction.exists_on(processor),
                "{instruction} on {processor}"
            );
            assert_eq!(
                own.and_then(|own| own.resolve(processor)),
                own,
                "{instruction} on {processor}"
            );
        }
    }
}

#[test]
fn a_slip_in_a_mnemonic_gets_a_suggestion() {
    let suggestion = |text: &str| {
        text.parse::<Instruction>()
            .unwrap_err()
            .suggestion()
            .map(|it| it.to_string())
    };
    assert_eq!(
        suggestion("v_mvo_b32_e32").as_deref(),
        Some("v_mov_b32_e32")
    );
    assert_eq!(suggestion("launch_rockets"), None);
}

#[test]
fn encodings_come_and_go_with_the_generations() {
    let encodings = |processor| {
        let mut all: Vec<InstructionEncoding> = signatures("v_add_f32", processor)
            .map(InstructionSignature::encoding)
            .collect();
        all.dedup();
        all
    };
    assert_eq!(encodings(Gfx700), [Vop2, Vop3]);
    assert_eq!(encodings(Gfx900), [Vop2, Vop3, Sdwa, Dpp]);
    assert_eq!(encodings(Gfx1030), [Vop2, Vop3, Sdwa, Dpp, Dpp8]);
    assert_eq!(
        encodings(Gfx1100),
        [Vop2, Vop3, Dpp, Dpp8, Vop3Dpp, Vop3Dpp8]
    );
}

#[test]
fn a_slot_has_a_name_a_class_and_a_type() {
    let slots = first("v_ldexp_f64", Gfx900).operands().map(|slot| {
        (
            slot.name(),
            slot.class(WaveSize::Wave64).map(RegClass::bit_width),
            slot.operand_type().map(|ty| ty.value_type()),
            slot.is_output(),
        )
    });
    assert_eq!(
        slots.collect::<Vec<_>>(),
        [
            ("vdst", Some(64), None, true),
            ("src0", Some(64), Some(ValueType::F64), false),
            ("src1", Some(32), Some(ValueType::I32), false),
        ]
    );
    let mask = first("v_cmp_eq_u32_e32", Gfx1100)
        .operands()
        .next()
        .unwrap();
    assert_eq!(
        mask.fixed_register(WaveSize::Wave32),
        Some(Special::VccLo.reg())
    );
    assert_eq!(
        mask.fixed_register(WaveSize::Wave64),
        Some(Special::Vcc.reg())
    );
}

#[test]
fn implicit_reads_are_known() {
    let reads = |mnemonic| {
        let signature = first(mnemonic, Gfx1030);
        (signature.reads_vcc(), signature.reads_m0())
    };
    assert_eq!(reads("v_div_fmas_f32"), (true, false));
    assert_eq!(reads("v_cndmask_b32_e32"), (true, false));
    assert_eq!(reads("v_cndmask_b32_e64"), (false, false));
    assert_eq!(reads("v_movreld_b32"), (false, true));
}

#[test]
fn dual_issue_has_families_halves_and_literals() {
    let families =
        [Gfx1030, Gfx1151, Gfx1201, Gfx1250].map(|processor| VopdFamily::of(processor.target()));
    assert_eq!(
        families,
        [
            None,
            Some(VopdFamily::Gfx11),
            Some(VopdFamily::Gfx12),
            Some(VopdFamily::Gfx1250)
        ]
    );
    let half = |mnemonic| {
        [
            InstructionSignature::is_vopd_x,
            InstructionSignature::is_vopd_y,
            InstructionSignature::has_mandatory_literal,
        ]
        .map(|test| signatures(mnemonic, Gfx1100).any(test))
    };
    assert_eq!(half("v_dual_add_f32"), [true, true, false]);
    assert_eq!(half("v_dual_and_b32"), [false, true, false]);
    assert_eq!(half("v_dual_fmaak_f32"), [true, true, true]);
    assert_eq!(half("v_fmaak_f32"), [false, false, true]);
}

#[test]
fn generic_atomics_are_known_by_their_mir_names() {
    let buffer = "SWAP ADD SUB SMIN UMIN SMAX UMAX AND OR XOR INC DEC FADD FMIN FMAX CMPSWAP SUB_CLAMP_U32 COND_SUB_U32";
    let buffer = buffer
        .split(' ')
        .map(|name| format!("G_AMDGPU_BUFFER_ATOMIC_{name}"));
    let plain = ["FMIN", "FMAX", "CMPXCHG"].map(|name| format!("G_AMDGPU_ATOMIC_{name}"));
    let found = buffer
        .chain(plain)
        .map(|name| GenericAtomic::from_llvm_name(&name));
    assert!(found.eq(GenericAtomic::iter().map(Some)));
    assert_eq!(GenericAtomic::from_llvm_name("G_ATOMICRMW_ADD"), None);
}
