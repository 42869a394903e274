//! Plans against the whole rule.

extern crate std;

use std::collections::HashSet;
use std::format;
use std::vec::Vec;

use amdgpu_operands::layout::Flag;
use amdgpu_targets::Processor;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::fields::Fields;
use crate::{Decoder, TextBuffer};

/// Whether a plan decoded it.
fn agrees(code: &[u8], target: Target) -> bool {
    let decoder = Decoder::new(target).unwrap();
    let whole = decoder.decode_with(code, |_| None);
    // The first time makes the route that the second takes.
    assert_eq!(decoder.decode(code), whole, "{code:02x?} on {target}");
    let short = decoder.decode(code);
    assert_eq!(short, whole, "{code:02x?} on {target}");
    let mut room = [0; TextBuffer::BYTES];
    // The first text of an instruction prepares the way for the next.
    let text = short.map(|inst| (format!("{inst}"), inst.size_bytes(), inst.branch_offset()));
    let listed = decoder
        .lister(code)
        .write_next(&mut room)
        .unwrap()
        .map(|it| {
            let text = str::from_utf8(&room[..it.text_len]).unwrap();
            (text.into(), it.bytes.len(), it.branch_offset)
        });
    assert_eq!(listed, text, "{code:02x?} on {target}");
    let Ok(inst) = short else {
        return false;
    };
    let unplanned = || inst.halves().map(|half| (half, None));
    let (effects, wanted) = (inst.effects(), inst.effects_of(unplanned()));
    assert!(
        effects.reads().eq(wanted.reads())
            && effects.writes().eq(wanted.writes())
            && effects.uncertainty() == wanted.uncertainty(),
        "{inst:?} on {target}: {effects:?}, not {wanted:?}"
    );
    let folded = |all: Vec<_>, access| [all, Vec::from([access])].concat();
    assert!(
        wanted.reads().eq(effects.reads().fold(Vec::new(), folded))
            && wanted
                .writes()
                .eq(effects.writes().fold(Vec::new(), folded)),
        "{inst:?} on {target}"
    );
    let buffer = &mut TextBuffer::new();
    let len = crate::print::halves(unplanned(), &mut room);
    assert_eq!(
        str::from_utf8(inst.text(buffer)),
        str::from_utf8(&room[..len]),
        "{code:02x?} on {target}"
    );
    for (index, (half, slot, field)) in (0..).map_while(|index| inst.place(index)).enumerate() {
        let wanted = half.value(slot, field).and_then(|it| it.reg());
        assert_eq!(inst.register(index), wanted, "{inst:?} on {target}");
    }
    let distance = inst
        .opcode()
        .operand_fields()
        .last()
        .map(|it| it.read(&inst.bytes) as i16);
    let is_branch = inst.first().slots().any(|it| it.0.holds() == Holds::Branch);
    assert_eq!(inst.branch_offset(), distance.filter(|_| is_branch));
    inst.plan.get().is_some()
}

/// One processor for each set of opcodes, in each wave size.
fn targets() -> Vec<Target> {
    let mut seen = HashSet::new();
    let processors =
        Processor::iter().filter(|&it| seen.insert(Vec::from_iter(Opcode::iter_on(it))));
    let sizes = |it: Processor| {
        it.wave_sizes()
            .iter()
            .map(move |&size| it.target().with_wave_size(size).unwrap())
    };
    processors
        .filter(|it| it.instructions_are_modelled())
        .flat_map(sizes)
        .collect()
}

/// Its template, with registers that most classes have.
fn sample(opcode: Opcode) -> Bytes {
    let mut bytes = opcode.template();
    opcode
        .operand_fields()
        .iter()
        .for_each(|field| field.write(&mut bytes, 256));
    bytes
}

#[test]
fn every_code_of_every_kind_of_operand_decodes_as_by_the_whole_rule() {
    let (mut seen, mut planned) = (HashSet::new(), 0);
    for target in targets() {
        for opcode in Opcode::iter_on(target.processor()).filter(|it| it.exists_on(target)) {
            let bytes = sample(opcode);
            if opcode.signature().is_vopd_y() || !agrees(&bytes, target) {
                continue;
            }
            let plan = Decoder::new(target)
                .unwrap()
                .decode(&bytes)
                .unwrap()
                .plan
                .get()
                .unwrap();
            let slots = Fields::new(opcode, &bytes, target).slots();
            for ((slot, field), operand) in slots.zip(plan.steps.operands) {
                let runs = operand.runs.map(|it| it.mask);
                let kind = (
                    runs,
                    operand.flipped,
                    operand.watched,
                    operand.table,
                    slot.operand_type(),
                );
                if operand.runs[0].mask == 0 || !seen.insert(format!("{kind:?}")) {
                    continue;
                }
                for index in 0..1024 {
                    let mut bytes = bytes;
                    field.put(Flag::Agpr, index >= 512, &mut bytes);
                    field.put(Flag::High, index >= 512, &mut bytes);
                    field.write(&mut bytes, index % 512);
                    planned += usize::from(agrees(&bytes, target));
                }
            }
        }
    }
    assert!(planned > 100_000, "{planned}");
    assert!(PLANS.has_room() && shape::SHAPES.has_room());
}

#[test]
fn any_bits_around_an_opcode_decode_as_by_the_whole_rule() {
    let pairs = |target: Target| Opcode::iter_on(target.processor()).map(move |it| (it, target));
    let all = Vec::from_iter(targets().into_iter().flat_map(pairs));
    let config = Config {
        cases: 30_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let planned = core::cell::Cell::new(0);
    proptest!(config, |(place in 0..all.len(), noise: [u128; 3], density in 1..=3_usize, len in 4..40_usize)| {
        let (opcode, target) = all[place];
        let noise = noise[..density].iter().fold(!opcode.fixed_mask(), |all, it| all & it);
        let code = (bits(&sample(opcode)) ^ noise).to_le_bytes().repeat(3);
        planned.set(planned.get() + usize::from(agrees(&code[..len], target)));
    });
    assert!(planned.get() > 3000, "{}", planned.get());
}

#[test]
fn a_stream_of_instructions_is_read_as_each_is_alone() {
    let mut room = [0; TextBuffer::BYTES];
    for target in targets() {
        let decoder = Decoder::new(target).unwrap();
        let opcodes = Vec::from_iter(Opcode::iter_on(target.processor()).step_by(7));
        // Each comes again once it has a route, with a literal in its first source, and cut short.
        let mut code = Vec::new();
        for (place, &opcode) in opcodes.iter().chain(&opcodes).chain(&opcodes).enumerate() {
            let (mut bytes, fields) = (sample(opcode), opcode.operand_fields());
            let source = fields.get(1).filter(|_| place % 3 == 0);
            source.inspect(|field| field.write(&mut bytes, 255));
            code.extend(&bytes[..opcode.size_bytes() - 4 * usize::from(place % 11 == 0)]);
        }
        code.pop();
        let (mut lister, mut next, mut literals) = (decoder.lister(&code), 0, 0);
        for (offset, decoded) in decoder.iter(&code) {
            let wanted = decoder.decode_with(&code[next..], |_| None);
            assert_eq!((offset, decoded), (next, wanted), "on {target}");
            let listed = lister.write_next(&mut room).unwrap();
            assert_eq!(
                listed
                    .map(|it| (&room[..it.text_len], it.bytes))
                    .map(|(text, bytes)| (text.to_vec(), bytes.to_vec())),
                wanted.map(|it| (format!("{it}").into_bytes(), it.bytes().to_vec())),
                "on {target}"
            );
            next += wanted.map_or(4, |it| it.size_bytes());
            literals += usize::from(wanted.is_ok_and(|it| it.literal().is_some()));
        }
        assert!(next >= code.len() && lister.write_next(&mut room).is_none() && literals > 10);
    }
}
