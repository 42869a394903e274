//! A body's layout: whatever is inserted, each reference still leads to its label.

use amdgpu_body::{
    Alignment, Body, BodyError, Entry, FixupField, Inst, Item, Label, Layout, Line, Op, Origin,
    Part, Symbol, Value,
};
use amdgpu_codec::{Instruction, Operand, Operation, Statement, Target, instruction, reg};
use amdgpu_operands::{Immediate, LiteralWidth};
use amdgpu_tests::{message, seeded, target};
use proptest::collection::vec;
use proptest::prelude::*;

fn inst(instruction: Instruction, operands: &[Operand], target: Target) -> Inst {
    Inst::new(Statement::new(instruction, operands), target).unwrap()
}

fn branch(to: Label, target: Target) -> Op {
    Op::branch(inst(instruction!(s_cbranch_scc1), &[0.into()], target), to)
}

/// Where a wave that takes the branch at `from` comes to rest, after any `s_branch`es.
fn follow(layout: &Layout, from: u64) -> u64 {
    let code = layout.instructions();
    let at = |offset| code[code.binary_search_by_key(&offset, |it| it.0).unwrap()].1;
    let mut here = at(from).branch_target(from).unwrap();
    while at(here).opcode().mnemonic() == "s_branch" {
        here = at(here).branch_target(here).unwrap();
    }
    here
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_branch_arrives_however_far_its_label_is(
        blocks in vec((prop_oneof![55..66_usize, 0..9000_usize], 0..12_usize), 12),
    ) {
        let target = target("gfx1010");
        let mut body = Body::new(target);
        let labels = [(); 12].map(|()| body.label());
        let long = inst(instruction!(s_mov_b32), &[reg!(s[0]).into(), 1000.into()], target);
        let short = inst(instruction!(s_mov_b32), &[reg!(s[0]).into(), 0.into()], target);
        for (&label, &(length, to)) in labels.iter().zip(&blocks) {
            body.push(label);
            body.push(branch(labels[to], target));
            (0..length).for_each(|_| body.push(if length < 66 { short } else { long }));
        }
        let layout = body.lay_out()?;
        for (&label, &(_, to)) in labels.iter().zip(&blocks) {
            let from = layout.offset_of(label).unwrap();
            prop_assert_eq!(Some(follow(&layout, from)), layout.offset_of(labels[to]));
        }
        let mut code = layout.instructions().iter();
        prop_assert!(code.all(|(_, inst)| inst.branch_offset() != Some(0x3f)));

        // A wave that takes no conditional branch runs each of the first instructions once.
        let (mut here, mut moves) = (0, 0);
        for &(offset, inst) in layout.instructions() {
            if offset == here {
                moves += usize::from(inst == short || inst == long);
                here = match inst.opcode().mnemonic() {
                    "s_branch" => inst.branch_target(offset).unwrap(),
                    _ => offset + inst.size_bytes() as u64,
                };
            }
        }
        prop_assert_eq!(moves, blocks.iter().map(|it| it.0).sum::<usize>());
    }
}

#[test]
fn a_branch_over_data_alone_is_refused() {
    let target = target("gfx942");
    let mut body = Body::new(target);
    let end = body.label();
    body.push_from(branch(end, target), Origin(7));
    body.push(vec![0; 200_000]);
    body.push(end);
    let error = body.lay_out().unwrap_err();
    assert!(matches!(
        error,
        BodyError::OutOfReach { bytes: 200_000, .. }
    ));
    assert_eq!(error.origin(), Some(Origin(7)));
}

#[test]
fn a_distance_counts_from_its_label_whatever_stands_between() -> Result<(), BodyError> {
    let target = target("gfx942");
    let mut body = Body::new(target);
    let (table, pc) = (body.label(), body.label());
    let literal = Immediate::from(0).as_literal(LiteralWidth::Bits32).into();
    let add = inst(
        instruction!(s_add_u32),
        &[reg!(s[0]).into(), reg!(s[0]).into(), literal],
        target,
    );
    let distance = |to, part| Value {
        to,
        addend: 8,
        from: Some(pc),
        part,
    };
    body.push(table);
    body.push(vec![0; 100]);
    body.push(inst(
        instruction!(s_getpc_b64),
        &[reg!(s[0:1]).into()],
        target,
    ));
    body.push(pc);
    body.push(Op::with_literal(add, distance(table.into(), Part::Low)));
    body.push(Op::with_literal(add, distance(table.into(), Part::High)));
    body.push(Op::with_literal(add, distance(Symbol(5).into(), Part::Low)));
    let nop = inst(instruction!(s_nop), &[0.into()], target);
    body.insert_all(vec![(4, Line::new(nop, Origin(0)))]);

    let layout = body.lay_out()?;
    assert_eq!(
        layout.instructions()[0].1.opcode().operation(),
        Some(Operation::GetPc)
    );
    let literal = |index: usize| layout.instructions()[index].1.constant_bits(2).unwrap() as u32;
    assert_eq!([literal(2), literal(3)], [-96_i32 as u32, u32::MAX]);
    // The field lies 24 bytes past the program counter, which an ELF addend makes up for.
    let fixup = layout.fixups()[0];
    assert_eq!(
        (fixup.offset, fixup.field, fixup.addend),
        (128, FixupField::Distance(Part::Low), 32)
    );
    Ok(())
}

#[test]
fn alignment_is_filled_as_llvm_mc_fills_it() -> Result<(), BodyError> {
    let mut body = Body::new(target("gfx942"));
    body.push(vec![1]);
    body.push(Alignment::new(3));
    body.push(Alignment {
        most_bytes: 7,
        ..Alignment::new(4)
    });
    body.push(Alignment {
        fill: Some(0xbf9f_0000),
        ..Alignment::new(4)
    });
    let words = [1, 0xbf80_0000, 0xbf9f_0000, 0xbf9f_0000_u32];
    assert_eq!(
        body.lay_out()?.bytes(),
        words.map(u32::to_le_bytes).concat()
    );
    body.push(Alignment {
        most_bytes: u32::MAX,
        ..Alignment::new(32)
    });
    assert!(message(body.lay_out()).starts_with("the code would take more than"));
    Ok(())
}

#[test]
fn what_is_pinned_may_not_move_and_a_label_stands_once() {
    let target = target("gfx942");
    let mut body = Body::new(target);
    let (start, end, nowhere) = (body.label(), body.label(), body.label());
    body.add_entry(Entry::new(start));
    body.push(start);
    let load = [reg!(s[2]).into(), reg!(s[0:1]).into(), 0.into()];
    body.push(inst(instruction!(s_load_dword), &load, target));
    body.push(inst(
        instruction!(s_mov_b32),
        &[reg!(s[3]).into(), reg!(s[2]).into()],
        target,
    ));
    body.push(end);
    body.push(inst(instruction!(s_endpgm), &[], target));
    let with = |item: Item| {
        let mut body = body.clone();
        body.push(item);
        message(body.lay_out())
    };
    assert_eq!(with(end.into()), "label 1 stands twice");
    assert_eq!(
        with(branch(nowhere, target).into()),
        "label 2 stands nowhere in this code"
    );

    assert_eq!(body.clone().mend().unwrap().1[0].origin, Origin(2));
    body.pin(start, end, 12);
    assert!(body.lay_out().is_ok());
    assert!(matches!(
        body.mend(),
        Err(BodyError::Moved {
            wanted: 12,
            found: 16,
            ..
        })
    ));
}
