//! What cannot be allocated gets an error that says why.

use amdgpu_regalloc::{
    Bank, Code, Edge, Instruction, Kind, Operand, Options, RegClass, Rule, Spilling, Tuple,
    allocate, reg,
};
use amdgpu_tests::{message, target};

use crate::with_vgprs;

#[test]
fn a_budget_that_cannot_be_met_names_the_instruction_and_what_is_live() {
    let mut code = Code::new(target("gfx900"));
    code.entry.insert(reg!(v[0]));
    let [a, b] = [4, 2].map(|dwords| code.register(Bank::Vgpr, dwords));
    code.push(Instruction::new([Operand::write(a)]));
    code.push(Instruction::new([Operand::write(b)]));
    code.push(Instruction::new([
        Operand::read(a),
        Operand::read(b),
        Operand::read(reg!(v[0])),
    ]));
    for spilling in [Spilling::Forbidden, Spilling::ToScratch] {
        let text = message(allocate(
            &code,
            &with_vgprs(&code, 6).with_spilling(spilling),
        ));
        assert!(text.ends_with("needs 7 VGPRs, and the budget on gfx900 leaves 6; live there: %v0[0:3], %v1[0:1], v0"), "{text}");
    }
    assert_eq!(
        message(allocate(&code, &with_vgprs(&code, 0))),
        "instruction 2 names v0, and the budget on gfx900 is 0 VGPRs"
    );
}

#[test]
fn a_flawed_description_is_refused() {
    let mut code = Code::new(target("gfx900"));
    let a = code.register(Bank::Vgpr, 2);
    let one = |operand| Instruction::new([operand]);
    for (instruction, why) in [
        (
            one(Operand::read(Tuple::new(1, Bank::Vgpr, 1))),
            "%v1[0] is empty, or no such",
        ),
        (
            one(Operand::read(Tuple::new(0, Bank::Agpr, 1))),
            "%a0[0] is empty, or no such",
        ),
        (one(Operand::read(a.part(0, 0))), "is empty"),
        (one(Operand::read(a.part(u16::MAX, 2))), "no such register"),
        (
            one(Operand::read(reg!(v[300]))),
            "v300 is empty, or no such",
        ),
        (
            Instruction::new([
                Operand::read(a),
                Operand::read(Tuple::new(0, Bank::Sgpr, 1)),
            ]),
            "has another bank",
        ),
        (
            one(Operand::read(a).in_class(RegClass::SReg64)),
            "no register meets",
        ),
        (
            one(Operand::read(a).fixed_to(reg!(v[0]))),
            "no register meets",
        ),
        (
            one(Operand::read(a)).with_relation([0, 1], Rule::Apart),
            "refers to an operand",
        ),
        (
            one(Operand::read(a)).with_kind(Kind::Copy),
            "not those of a copy",
        ),
        (one(Operand::write(reg!(exec))), "does not say how"),
        (
            one(Operand::write(a)).with_kind(Kind::Branch),
            "could not be stored",
        ),
        (Instruction::new([Operand::read(a); 256]), "more than 255"),
    ] {
        let mut code = code.clone();
        code.push(instruction);
        let text = message(allocate(&code, &Options::new(code.target)));
        assert!(
            text.starts_with("instruction 0 cannot be allocated on gfx900: ") && text.contains(why),
            "{text}"
        );
    }
    assert!(message(allocate(&code, &Options::new(code.target))).starts_with("block 0 is empty"));
    code.push(Instruction::default());
    code.blocks[0].successors.push(Edge::to(1));
    assert!(message(allocate(&code, &Options::new(code.target))).ends_with("leads to no block"));
}
