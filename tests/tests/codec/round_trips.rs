//! Text, value and bytes, each back to the others.

use std::collections::HashSet;

use amdgpu_codec::{Decoder, Inst, ModifierKind, Opcode, Processor, Statement, Target};
use amdgpu_operands::InstructionEncoding;
use amdgpu_targets::strategies;
use amdgpu_tests::{recorded, seeded, target};
use proptest::prelude::*;

use crate::{assemble, decode};

#[test]
fn recorded_bytes_have_llvms_text_and_its_text_has_those_bytes() {
    let (rows, mut encodings) = (recorded("codec.tsv"), HashSet::new());
    for row in &rows {
        let target = target(&row[0])
            .with_wave_size(row[1].parse().unwrap())
            .unwrap();
        let inst = decode(&row[2], target).unwrap();
        assert_eq!(inst.to_string(), row[3], "{row:?}");
        assert_eq!(
            assemble(&row[3], target).unwrap().bytes(),
            crate::bytes(&row[2]),
            "{row:?}"
        );
        encodings.insert(inst.opcode().encoding());
    }
    assert!(
        rows.len() > 1000 && encodings.len() > 25,
        "{} rows of {encodings:?}",
        rows.len()
    );
}

/// The instruction that its typed operands and modifiers make, if they are legal.
fn rebuilt(inst: &Inst) -> Option<Inst> {
    let (operands, modifiers): (Vec<_>, Vec<_>) =
        (inst.operands().collect(), inst.modifiers().collect());
    let (first, rest) = operands.split_at(inst.opcode().signature().operands().len());
    let x = Statement::new(inst.opcode().instruction(), first);
    let report = match inst.dual_opcode() {
        Some(y) => x.check_dual(
            Statement::new(y.instruction(), rest).with_modifiers(&modifiers),
            inst.target(),
        ),
        None => x.with_modifiers(&modifiers).check(inst.target()),
    };
    Inst::from_report(&report).ok()
}

#[test]
fn of_all_the_bytes_with_one_text_only_those_of_the_encoder_are_exact() {
    let (mut exact, mut lossy) = (0, 0);
    for row in recorded("codec.tsv").iter().step_by(5) {
        let target = target(&row[0]).with_wave_size(row[1].parse().unwrap());
        let inst = decode(&row[2], target.unwrap()).unwrap();
        assert!(inst.text_is_exact(), "{inst:?}");
        for bit in 0..8 * inst.size_bytes() {
            let mut code = inst.bytes().to_vec();
            code[bit / 8] ^= 1 << (bit % 8);
            let Ok(flipped) = Decoder::new(inst.target()).unwrap().decode(&code) else {
                continue;
            };
            if flipped.to_string() == inst.to_string() && flipped.bytes() != inst.bytes() {
                assert!(!flipped.text_is_exact(), "{flipped:?}");
                lossy += 1;
            } else if let Some(encoded) = rebuilt(&flipped).filter(|_| flipped.text_is_exact()) {
                assert_eq!(encoded.bytes(), flipped.bytes(), "{flipped}");
                exact += 1;
            }
        }
    }
    assert!(exact > 10_000 && lossy > 500, "{exact} and {lossy}");
}

#[test]
fn text_loses_the_unused_bits_of_a_scaled_product() {
    let line = "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:11], v[12:19], v[0:3], v20, v21 op_sel_hi:[0,0,0]";
    let plain = assemble(line, target("gfx950")).unwrap();
    let mut code = plain.bytes().to_vec();
    code[1] |= 0x60;
    let other = Decoder::new(plain.target()).unwrap().decode(&code).unwrap();
    assert_eq!(other.to_string(), line);
    assert!(plain.text_is_exact() && !other.text_is_exact());
}

/// An opcode's fixed bits, and `noise` in the others.
fn around(opcode: Opcode, noise: u128, more: u64) -> Vec<u8> {
    [
        &(opcode.fixed_bits() | noise & !opcode.fixed_mask()).to_le_bytes()[..],
        &more.to_le_bytes(),
    ]
    .concat()
}

/// Whether it is legal. If so, its text and its value make one instruction, which means the same.
fn round_trips(inst: &Inst) -> Result<bool, TestCaseError> {
    let (text, target) = (inst.to_string(), inst.target());
    let (Ok(from_text), Some(from_value)) = (assemble(&text, target), rebuilt(inst)) else {
        return Ok(false);
    };
    let again = Decoder::new(target)
        .unwrap()
        .decode(from_text.bytes())
        .unwrap();
    prop_assert_eq!(again.bytes(), from_text.bytes(), "{}", text);
    prop_assert_eq!(
        assemble(&again.to_string(), target).map(|it| it.bytes().to_vec()),
        Ok(again.bytes().to_vec()),
        "{}",
        text
    );
    if let Some(rebuilt) = rebuilt(&again) {
        prop_assert_eq!(rebuilt.bytes(), again.bytes(), "{}", text);
    }
    // A packed export enables its sources in pairs, whichever of a pair the bytes had.
    if from_value.opcode() == inst.opcode() && inst.modifier(ModifierKind::Compr) != Some(1) {
        prop_assert_eq!(
            format!("{:?}", from_value.effects()),
            format!("{:?}", inst.effects()),
            "{}",
            text
        );
    }
    Ok(true)
}

#[test]
fn every_format_round_trips() {
    let processors = [
        Processor::Gfx700,
        Processor::Gfx803,
        Processor::Gfx950,
        Processor::Gfx1030,
        Processor::Gfx1100,
        Processor::Gfx1250,
    ];
    let mut by_format: Vec<(InstructionEncoding, Vec<(Opcode, Target)>)> = Vec::new();
    for target in processors.map(Processor::target) {
        for opcode in Opcode::iter_on(target.processor()).filter(|it| it.exists_on(target)) {
            match by_format.iter_mut().find(|it| it.0 == opcode.encoding()) {
                Some((_, opcodes)) => opcodes.push((opcode, target)),
                None => by_format.push((opcode.encoding(), vec![(opcode, target)])),
            }
        }
    }
    assert_eq!(by_format.len(), 30);
    for (format, opcodes) in by_format {
        let legal = std::cell::Cell::new(0);
        // Sparse noise is more often legal.
        proptest!(seeded(1000), |((opcode, target) in prop::sample::select(opcodes), noise: [u128; 4], more: u64, density in 1..=4_usize)| {
            let code = around(opcode, noise[..density].iter().fold(!0, |all, it| all & it), more);
            if let Ok(inst) = Decoder::new(target).unwrap().decode(&code) {
                prop_assert_eq!(inst.bytes(), &code[..inst.size_bytes()]);
                legal.set(legal.get() + usize::from(round_trips(&inst)?));
            }
        });
        assert!(
            legal.get() >= 5,
            "only {} instructions of {format} were legal",
            legal.get()
        );
    }
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn any_bytes_give_an_instruction_or_an_error(target in strategies::target(), code in prop::collection::vec(any::<u8>(), 0..32)) {
        let decoder = Decoder::new(target).unwrap();
        match decoder.decode(&code) {
            Ok(inst) => {
                prop_assert_eq!(inst.bytes(), &code[..inst.size_bytes()]);
                prop_assert_eq!(decoder.decode(inst.bytes()), Ok(inst));
                prop_assert!(decoder.decode(&code[..inst.size_bytes() - 1]).is_err());
                round_trips(&inst)?;
            }
            Err(error) => prop_assert!(!error.to_string().is_empty()),
        }
    }
}
