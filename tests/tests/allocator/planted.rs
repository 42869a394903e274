//! The checker catches faults that are planted in sound allocations.

use amdgpu_regalloc::{
    Allocation, Bank, Code, Edge, Fault, Instruction, Logic, MaskEffect, Operand, Options, Reg,
    RegSet, Rule, Tuple, check, reg,
};
use amdgpu_tests::allocator::{Case, prove, run};
use amdgpu_tests::target;

use crate::{case_bytes, proven};

/// A fault that leaves every register legal, so that only the values can show it.
fn plant(kind: usize, choice: usize, case: &Case, allocation: &mut Allocation) -> Option<()> {
    let edit = choice.checked_rem(allocation.edits.len());
    match kind {
        0 => drop(allocation.edits.remove(edit?)),
        1 => allocation
            .edits
            .iter_mut()
            .skip(edit? / 2)
            .for_each(|it| it.exec_sgprs = None),
        2 => {
            let pair = allocation.edits.get_mut(edit?..edit? + 2)?;
            (pair[0].to, pair[1].to) = (pair[1].to, pair[0].to);
        }
        _ => {
            // One virtual register moves as a whole, into the way of others.
            let register = (choice % case.code.registers.len()) as u32;
            for (index, it) in case.code.instructions.iter().enumerate() {
                for (operand, reg) in it.operands.iter().zip(allocation.registers_mut(index)) {
                    if matches!(operand.value, amdgpu_regalloc::Value::Virtual(it) if it.register == register)
                    {
                        *reg = Reg::new(reg.bank(), reg.index()?.checked_sub(4)?, reg.dwords())
                            .ok()?;
                    }
                }
            }
        }
    }
    Some(())
}

#[test]
fn every_planted_fault_that_changes_a_run_is_caught() {
    let mut caught = [0; 4];
    for seed in 0..40 {
        // Unusual operands are common in these, and the limits are tight.
        let mut bytes = case_bytes(seed, 500);
        (bytes[1], bytes[2]) = (0, 1);
        let case = Case::new(&bytes);
        let Some(sound) = prove(&case) else {
            continue;
        };
        for (attempt, choice) in case_bytes(!seed, 12).into_iter().enumerate() {
            let (mut faulty, kind) = (sound.clone(), attempt % 4);
            if plant(kind, choice.into(), &case, &mut faulty).is_none() {
                continue;
            }
            match check(&case.code, &case.options, &faulty) {
                Ok(()) => (0..4).for_each(|path| {
                    assert_eq!(run(&case.code, &faulty, path), Ok(()), "{seed} {attempt}")
                }),
                Err(faults) => {
                    caught[kind] += usize::from(matches!(faults[0], Fault::WrongValue { .. }))
                }
            }
        }
    }
    assert!(caught.iter().all(|&count| count >= 2), "{caught:?}");
}

/// The verdict on giving virtual register `n` the VGPR `numbers[n]`, and every mask `s[0:1]`.
fn verdict(code: &Code, numbers: &[u32]) -> Result<(), Vec<Fault>> {
    let mut allocation = Allocation::default();
    for instruction in &code.instructions {
        allocation.push(
            instruction
                .operands
                .iter()
                .map(|operand| match operand.value {
                    amdgpu_regalloc::Value::Named(reg) => reg,
                    amdgpu_regalloc::Value::Virtual(it) => {
                        Reg::new(it.bank, numbers[it.register as usize], it.dwords.into()).unwrap()
                    }
                }),
        );
    }
    (allocation.sgprs, allocation.vgprs) = (8, 8);
    allocation.written = RegSet::allocatable(code.target);
    check(code, &Options::new(code.target), &allocation)
}

fn wrong_value(instruction: usize) -> Result<(), Vec<Fault>> {
    Err(vec![Fault::WrongValue {
        instruction,
        operand: 0,
    }])
}

fn two_values() -> (Code, Tuple, Tuple) {
    let mut code = Code::new(target("gfx90a"));
    let [a, b] = [(); 2].map(|()| code.register(Bank::Vgpr, 1));
    (code, a, b)
}

fn set_exec(saved: Option<Logic>, exec: Logic) -> Instruction {
    let operand = if saved.is_some() {
        Operand::modify(reg!(s[0:1]))
    } else {
        Operand::read(reg!(s[0:1]))
    };
    Instruction::new([operand]).with_masks(MaskEffect {
        sources: [Some(0), None],
        result: saved.map(|logic| (0, logic)),
        exec: Some(exec),
    })
}

#[test]
fn a_write_under_a_narrowed_exec_frees_only_the_active_lanes() {
    for (temporary, shared) in [(false, Ok(())), (true, wrong_value(6))] {
        let (mut code, kept, other) = two_values();
        let write = Operand::write(other);
        code.push(Instruction::new([Operand::write(kept)]));
        code.push(set_exec(Some(Logic::EXEC), Logic::EXEC & Logic::B));
        code.push(Instruction::new([if temporary {
            write.in_all_lanes()
        } else {
            write
        }]));
        code.push(Instruction::new([Operand::read(other)]));
        code.push(Instruction::new([Operand::write(kept)]));
        code.push(set_exec(None, Logic::EXEC | Logic::A));
        code.push(Instruction::new([Operand::read(kept)]));
        assert_eq!(
            (verdict(&code, &[0, 1]), verdict(&code, &[0, 0])),
            (Ok(()), shared)
        );
        assert_eq!(
            proven(&code, &Options::new(code.target)).vgprs,
            1 + u32::from(temporary)
        );
    }
}

#[test]
fn a_read_of_any_lane_sees_what_an_inactive_one_held() {
    let (mut code, value, other) = two_values();
    code.push(Instruction::new([Operand::write(value)]));
    code.push(Instruction::new([Operand::write(other)]));
    code.push(set_exec(Some(Logic::EXEC), Logic::EXEC & Logic::B));
    code.push(Instruction::new([Operand::write(value)]));
    code.push(Instruction::new([Operand::read(value)]));
    assert_eq!(verdict(&code, &[0, 0]), Ok(()));
    code.push(Instruction::new([Operand::read(value).in_all_lanes()]));
    assert_eq!(verdict(&code, &[0, 0]), wrong_value(5));
    assert_eq!(proven(&code, &Options::new(code.target)).vgprs, 2);
}

#[test]
fn a_value_that_is_read_on_the_next_turn_lives_through_the_loop() {
    let (mut code, carried, other) = two_values();
    code.push(Instruction::new([Operand::write(carried)]));
    let top = code.block();
    code.blocks[0].successors.push(Edge::to(top));
    code.push(Instruction::new([Operand::read(carried)]));
    code.push(Instruction::new([Operand::write(other)]));
    assert_eq!(verdict(&code, &[0, 0]), Ok(()));
    code.blocks[top].successors.push(Edge::to(top));
    assert_eq!(verdict(&code, &[0, 0]), wrong_value(1));
}

#[test]
fn a_call_spoils_what_it_clobbers() {
    let (mut code, value, _) = two_values();
    code.push(Instruction::new([Operand::write(value)]));
    code.push(Instruction::default().with_clobbers(RegSet::from([reg!(v[0:3])])));
    code.push(Instruction::new([Operand::read(value)]));
    assert_eq!(
        (verdict(&code, &[4]), verdict(&code, &[3])),
        (Ok(()), wrong_value(2))
    );
}

#[test]
fn each_rule_on_registers_is_applied() {
    let (code, a, b) = two_values();
    let (write, read) = (Operand::write(a), Operand::read(b));
    let related = |rule| Instruction::new([write, read]).with_relation([0, 1], rule);
    let other_bank = Rule::OtherBank {
        banks: 4,
        may_be_same: false,
    };
    for (instruction, numbers, why) in [
        (
            Instruction::new([Operand::write(a.part(0, 2))]),
            [1, 0],
            "is misaligned",
        ),
        (Instruction::new([write]), [8, 0], "is past the count"),
        (
            Instruction::new([write.early(), read]),
            [2, 2],
            "overlaps another",
        ),
        (
            Instruction::new([write.fixed_to(reg!(v[5]))]),
            [2, 0],
            "is not the fixed one",
        ),
        (
            Instruction::new([write.held(1)]),
            [2, 2],
            "is written while it is held",
        ),
        (
            related(Rule::Tied),
            [2, 3],
            "is not that of its tied source",
        ),
        (related(other_bank), [2, 6], "is in the bank of another"),
    ] {
        let mut code = code.clone();
        code.push(instruction);
        code.push(Instruction::new([Operand::write(b)]));
        assert_eq!(
            verdict(&code, &numbers),
            Err(vec![Fault::WrongRegister {
                instruction: 0,
                operand: 0,
                why
            }])
        );
    }
}
