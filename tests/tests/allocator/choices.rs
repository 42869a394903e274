//! The allocator takes the cheap way where there is one.

use amdgpu_regalloc::{
    Bank, Code, Edge, Instruction, Kind, Limits, Location, Operand, Options, RegSet, Rule, Source,
    Spilling, Tuple, reg,
};
use amdgpu_tests::target;

use crate::{proven, with_vgprs};

fn written(code: &mut Code, bank: Bank, count: usize) -> Vec<Tuple> {
    let values = Vec::from_iter((0..count).map(|_| code.register(bank, 1)));
    values
        .iter()
        .for_each(|&it| code.push(Instruction::new([Operand::write(it)])));
    values
}

fn read(code: &mut Code, values: &[Tuple]) {
    values
        .iter()
        .for_each(|&it| code.push(Instruction::new([Operand::read(it)])));
}

fn copy(to: Tuple, from: Tuple) -> Instruction {
    Instruction::new([Operand::write(to), Operand::read(from)]).with_kind(Kind::Copy)
}

/// Adds a loop of one block, and gives its instructions.
fn in_loop(code: &mut Code, body: impl FnOnce(&mut Code)) -> std::ops::Range<usize> {
    let top = code.block();
    body(code);
    code.push(Instruction::default().with_kind(Kind::Branch));
    code.block();
    code.blocks[top - 1].successors.push(Edge::to(top));
    code.blocks[top]
        .successors
        .extend([Edge::to(top), Edge::to(top + 1)]);
    code.push(Instruction::default());
    code.blocks[top].instructions.clone()
}

#[test]
fn copies_into_a_tuple_go_even_if_their_sources_live_on() {
    let mut code = Code::new(target("gfx942"));
    let (parts, row) = (
        written(&mut code, Bank::Vgpr, 4),
        code.register(Bank::Vgpr, 4),
    );
    (0..4).for_each(|dword| code.push(copy(row.part(3 - dword, 1), parts[usize::from(dword)])));
    read(&mut code, &[row, parts[0]]);
    let allocation = proven(&code, &Options::new(code.target));
    assert!((4..8).all(|index| allocation.registers(index).is_empty()));
    assert_eq!(
        (allocation.vgprs, allocation.registers(0)),
        (4, &[reg!(v[3])][..])
    );
}

#[test]
fn a_tie_costs_a_copy_only_if_its_source_lives_on() {
    for lives_on in [false, true] {
        let mut code = Code::new(target("gfx900"));
        let (source, result) = (
            written(&mut code, Bank::Vgpr, 1)[0],
            code.register(Bank::Vgpr, 1),
        );
        code.push(
            Instruction::new([Operand::write(result), Operand::read(source)])
                .with_relation([0, 1], Rule::Tied),
        );
        read(&mut code, &[result, source][..=usize::from(lives_on)]);
        assert_eq!(
            proven(&code, &Options::new(code.target)).edits.len(),
            usize::from(lives_on)
        );
    }
}

#[test]
fn scattered_dwords_move_to_make_room_for_a_tuple() {
    let mut code = Code::new(target("gfx90a"));
    let rows = [(); 3].map(|()| code.register(Bank::Vgpr, 4));
    rows[..2]
        .iter()
        .for_each(|&row| code.push(Instruction::new([Operand::write(row)])));
    read(&mut code, &rows[..2]);
    code.push(Instruction::new([Operand::write(rows[2])]));
    read(
        &mut code,
        &[
            rows[2],
            rows[0].part(0, 1),
            rows[0].part(2, 1),
            rows[1].part(0, 1),
            rows[1].part(2, 1),
        ],
    );
    let allocation = proven(
        &code,
        &with_vgprs(&code, 8).with_spilling(Spilling::Forbidden),
    );
    assert_eq!((allocation.vgprs, allocation.edits.len()), (8, 2));
}

#[test]
fn a_value_across_a_call_avoids_what_that_clobbers() {
    let mut code = Code::new(target("gfx1100"));
    let values = written(&mut code, Bank::Vgpr, 2);
    let argument = Operand::read(values[0]).fixed_to(reg!(v[2]));
    code.push(Instruction::new([argument]).with_clobbers(RegSet::from([reg!(v[0:7])])));
    read(&mut code, &values[1..]);
    let allocation = proven(&code, &Options::new(code.target));
    assert_eq!(
        (allocation.edits.len(), allocation.written),
        (0, RegSet::from([reg!(v[2]), reg!(v[8])]))
    );
}

#[test]
fn constants_are_set_again_before_anything_is_stored() {
    let mut code = Code::new(target("gfx1100"));
    let constant = code.register(Bank::Vgpr, 1);
    code.push(Instruction::new([Operand::write(constant)]).with_kind(Kind::Constant(7)));
    let values = written(&mut code, Bank::Vgpr, 4);
    read(&mut code, &values);
    read(&mut code, &[constant]);
    let allocation = proven(&code, &with_vgprs(&code, 4));
    assert_eq!(
        Vec::from_iter(allocation.edits.iter().map(|it| it.from)),
        [Source::Constant(7)]
    );
    assert_eq!(
        (allocation.registers(0), allocation.spilled_vgprs),
        (&[][..], 0)
    );
}

#[test]
fn spare_registers_are_used_before_scratch() {
    for (name, agprs, scratch_dwords) in [("gfx908", 3, 0), ("gfx90a", 3, 0), ("gfx906", 0, 3)] {
        let mut code = Code::new(target(name));
        let values = [
            written(&mut code, Bank::Sgpr, 20),
            written(&mut code, Bank::Vgpr, 10),
        ]
        .concat();
        read(&mut code, &values);
        let limits = Limits::of(code.target).with_sgprs(16).with_vgprs(8);
        let it = proven(&code, &Options::new(code.target).with_limits(limits));
        // One VGPR holds the four SGPRs, which leaves seven.
        assert_eq!(
            (
                it.spilled_sgprs,
                it.spilled_vgprs,
                it.agprs,
                it.scratch_dwords
            ),
            (4, 3, agprs, scratch_dwords),
            "{name}"
        );
        assert!((0..20).any(|register| {
            it.places(register, 0)
                .any(|it| matches!(it, Location::Lane { .. }))
        }));
    }
}

#[test]
fn spills_stay_outside_the_loops() {
    let mut code = Code::new(target("gfx1030"));
    let [first, second] = [(); 2].map(|()| written(&mut code, Bank::Vgpr, 6));
    let work = |values: &[Tuple], code: &mut Code| {
        values
            .iter()
            .for_each(|&it| code.push(Instruction::new([Operand::modify(it)])))
    };
    let loops = [&first, &second].map(|values| in_loop(&mut code, |code| work(values, code)));
    read(&mut code, &[first, second].concat());
    let allocation = proven(&code, &with_vgprs(&code, 8));
    assert_ne!(allocation.scratch_dwords, 0);
    assert!(
        allocation
            .edits
            .iter()
            .all(|edit| !loops.iter().any(|it| it.contains(&edit.instruction))),
        "{:?}",
        allocation.edits
    );
}

#[test]
fn a_load_in_flight_keeps_its_register_while_there_is_another() {
    let mut code = Code::new(target("gfx900"));
    let unread = code.register(Bank::Vgpr, 1);
    code.push(Instruction::new([Operand::write(unread).held(1)]));
    written(&mut code, Bank::Vgpr, 1);
    let [roomy, tight] = [2, 1].map(|most| proven(&code, &with_vgprs(&code, most)));
    assert_eq!(
        (
            roomy.vgprs,
            roomy.ignores_holds,
            tight.vgprs,
            tight.ignores_holds
        ),
        (2, false, 1, true)
    );
}

#[test]
fn the_limits_follow_the_occupancy_and_the_workgroup() {
    // gfx90a has 512 VGPRs for each SIMD, and a workgroup of 1,024 puts four waves on each.
    let gfx90a = target("gfx90a");
    assert_eq!(Limits::for_waves(gfx90a, 8).unwrap().combined_vgprs, 64);
    assert_eq!(Limits::for_workgroup(gfx90a, 1024).unwrap().vgprs, 128);
    let all = Limits::for_workgroup(gfx90a, 256).unwrap();
    assert_eq!(
        (all.sgprs, all.vgprs, all.agprs, all.combined_vgprs),
        (102, 256, 256, 512)
    );
}

#[test]
fn thousands_of_spilled_values_share_their_scratch() {
    let mut code = Code::new(target("gfx1100"));
    for _ in 0..2 {
        let values = written(&mut code, Bank::Vgpr, 2200);
        read(&mut code, &values);
    }
    assert_eq!(proven(&code, &with_vgprs(&code, 100)).scratch_dwords, 2100);
}
