//! Programs made from bytes: nested branches and loops, divergent and not, around instructions with
//! every kind of operand.

use amdgpu_regalloc::{
    Access, Bank, Code, Edge, Halves, Instruction, Kind, Limits, Logic, MaskEffect, Operand,
    Options, Processor, Reg, RegClass, RegSet, Rule, Spilling, Target, Tuple, Value, reg,
};
use amdgpu_regs::WaveSize;

/// A processor and wave size with each kind of register file.
pub const FILES: [(Processor, WaveSize); 7] = [
    (Processor::Gfx600, WaveSize::Wave64),
    (Processor::Gfx900, WaveSize::Wave64),
    (Processor::Gfx908, WaveSize::Wave64),
    (Processor::Gfx90a, WaveSize::Wave64),
    (Processor::Gfx1030, WaveSize::Wave32),
    (Processor::Gfx1100, WaveSize::Wave64),
    (Processor::Gfx1250, WaveSize::Wave32),
];

/// Code, and what its allocation may use.
#[derive(Clone, Debug)]
pub struct Case {
    /// The code.
    pub code: Code,
    /// Its limits, which leave room for any one instruction.
    pub options: Options,
}

struct Maker<'a> {
    bytes: &'a [u8],
    code: Code,
    values: Vec<Tuple>,
    masks: Vec<Value>,
    /// How rare the unusual operands and statements are.
    rarity: u32,
}

impl Case {
    /// The case that `bytes` stand for. Longer ones give longer programs.
    pub fn new(bytes: &[u8]) -> Self {
        let (processor, wave_size) = FILES[usize::from(*bytes.first().unwrap_or(&0)) % FILES.len()];
        let target = processor.target().with_wave_size(wave_size).unwrap();
        let mut maker = Maker {
            bytes: bytes.get(1..).unwrap_or_default(),
            code: Code::new(target),
            values: Vec::new(),
            masks: vec![Reg::vcc(wave_size).into()],
            rarity: 1,
        };
        maker.rarity = 1 << maker.below(4);
        maker.code.entry = RegSet::from([reg!(v[0]), reg!(s[0:3])]);
        let options = maker.options(target);
        maker.declare(target);
        while !maker.bytes.is_empty() {
            maker.statement(0);
        }
        for value in maker.values.clone().into_iter().step_by(2) {
            maker.each_dword(value, Access::Read);
        }
        maker
            .code
            .push(Instruction::default().with_kind(Kind::Branch));
        Self {
            code: maker.code,
            options,
        }
    }
}

impl Maker<'_> {
    fn below(&mut self, bound: u32) -> u32 {
        self.bytes
            .split_off_first()
            .map_or(0, |&byte| u32::from(byte) % bound)
    }

    fn rarely(&mut self) -> bool {
        self.below(8 * self.rarity) == 1
    }

    fn options(&mut self, target: Target) -> Options {
        let mut limits = Limits::of(target);
        if self.below(4) != 0 {
            limits = limits
                .with_sgprs(28 + self.below(16))
                .with_vgprs(22 + self.below(16));
            limits = limits
                .with_agprs(18 + self.below(32))
                .with_combined_vgprs(48 + self.below(48));
        }
        let spilling = [Spilling::ToRegisters, Spilling::Forbidden]
            .get(self.below(8) as usize)
            .copied();
        let mut options = Options::new(target)
            .with_limits(limits)
            .with_spilling(spilling.unwrap_or_default());
        options.near_scratch_dwords = [0, 8, u32::MAX, u32::MAX][self.below(4) as usize];
        if self.below(4) == 0 {
            options.reserved = RegSet::from([reg!(s[9]), reg!(v[7])]);
        }
        options
    }

    fn declare(&mut self, target: Target) {
        for bank in [Bank::Sgpr, Bank::Vgpr, Bank::Agpr] {
            let count = if bank.register_count(target) == 0 {
                0
            } else {
                1 + self.below(24)
            };
            for _ in 0..count {
                let dwords = [1, 1, 1, 2, 2, 3, 4, 8][self.below(8) as usize];
                let value = self.code.register(bank, dwords);
                self.values.push(value);
                match self.below(4) {
                    0 => {}
                    1 => self.constant(value.part(0, 1)),
                    _ => self.each_dword(value, Access::Write),
                }
            }
        }
    }

    fn each_dword(&mut self, value: Tuple, access: Access) {
        for dword in 0..value.dwords {
            self.code.push(Instruction::new([Operand::new(
                value.part(dword, 1),
                access,
            )]));
        }
    }

    fn constant(&mut self, to: Tuple) {
        let bits = u64::from(self.below(3)) * 0x1_0000_0003;
        self.code
            .push(Instruction::new([Operand::write(to)]).with_kind(Kind::Constant(bits)));
    }

    /// A part of up to `most` dwords, of `bank` if one is given. Few are misaligned in their tuple.
    fn part(&mut self, bank: Option<Bank>, most: u16) -> Tuple {
        let start = self.below(self.values.len() as u32) as usize;
        let mut values = self.values.iter().cycle().skip(start);
        let whole = *values
            .find(|it| bank.is_none_or(|bank| it.bank == bank))
            .unwrap();
        let dwords = (1 + self.below(4) as u16).min(whole.dwords).min(most);
        let first = self.below((whole.dwords - dwords + 1).into()) as u16;
        let step = if self.rarely() {
            1
        } else {
            dwords.next_power_of_two()
        };
        whole.part(first / step * step, dwords)
    }

    fn operand(&mut self, access: Access, most: u16) -> Operand {
        let part = self.part(None, most);
        let mut operand = Operand::new(part, access);
        if self.rarely() {
            let named = [
                reg!(v[0]),
                reg!(v[1]),
                reg!(s[0:1]),
                reg!(s[2]),
                reg!(vcc_lo),
            ];
            operand.value = named[self.below(5) as usize].into();
        } else if part.dwords == 1 && part.bank == Bank::Vgpr && self.rarely() {
            operand.halves = [Halves::Low, Halves::High][self.below(2) as usize];
            operand.class = Some(RegClass::Vgpr16Lo128);
        } else if self.rarely() {
            operand.starts = 0x7f;
        }
        operand.ignores_exec = self.rarely();
        operand
    }

    fn instruction(&mut self) {
        let access = if self.rarely() {
            Access::Modify
        } else {
            Access::Write
        };
        let mut it = Instruction::new([self.operand(access, 4)]);
        for most in [4, 2, 1].into_iter().take(self.below(4) as usize) {
            it.operands.push(self.operand(Access::Read, most));
        }
        let shape = |operand: &Operand| match operand.value {
            Value::Virtual(it) if operand.halves == Halves::Both => Some((it.bank, it.dwords)),
            _ => None,
        };
        let shapes = Vec::from_iter(it.operands.iter().map(shape));
        let last = shapes.len() - 1;
        match self.below(8 * self.rarity) {
            0 if last > 0 => it.operands[0].access = Access::Read,
            1 => it.operands[0].is_early = true,
            2 if last > 0
                && shapes[0].is_some()
                && shapes[0] == shapes[1]
                && access == Access::Write =>
            {
                it = it.with_relation([0, 1], Rule::Tied);
            }
            3 if last > 0 => it = it.with_relation([0, 1], Rule::SameOrApart),
            4 => return self.dual(),
            5 | 6 => {
                // What it is held for must be in its block.
                it.operands[last].held_for = 2;
                self.code.push(it);
                (0..2).for_each(|_| self.copy());
                return;
            }
            _ => {}
        }
        self.code.push(it);
    }

    fn dual(&mut self) {
        let [a, b, c, d] = [(); 4].map(|()| self.part(Some(Bank::Vgpr), 1));
        let fresh = self.code.register(Bank::Vgpr, 1);
        let operands = [
            Operand::write(a),
            Operand::write(if a == b { fresh } else { b }),
            Operand::read(c),
            Operand::read(d),
        ];
        let other_bank = |banks, may_be_same| Rule::OtherBank { banks, may_be_same };
        let it = Instruction::new(operands).with_relation([0, 1], other_bank(2, false));
        let it = it.with_relation([2, 3], other_bank(4, self.below(2) == 0));
        self.code.push(it.with_relation([2, 3], Rule::SamePage));
    }

    fn copy(&mut self) {
        let to = self.part(None, 2);
        let from = self.part(Some(to.bank), to.dwords);
        let operands = [Operand::write(to.part(0, from.dwords)), Operand::read(from)];
        self.code
            .push(Instruction::new(operands).with_kind(Kind::Copy));
    }

    fn call(&mut self) {
        let fixed = |part: Tuple, first| Reg::new(part.bank, first, part.dwords.into()).unwrap();
        let (scalar, vector, result) = (
            self.part(Some(Bank::Sgpr), 2),
            self.part(Some(Bank::Vgpr), 2),
            self.part(Some(Bank::Vgpr), 2),
        );
        let operands = [
            Operand::write(result).fixed_to(fixed(result, 2)),
            Operand::read(scalar).fixed_to(fixed(scalar, 4)),
            Operand::read(vector).fixed_to(fixed(vector, 2)),
        ];
        let clobbers = RegSet::from([
            reg!(s[4:7]),
            reg!(s[12:19]),
            reg!(v[2:5]),
            reg!(v[12:15]),
            reg!(a[0:7]),
        ]);
        self.code
            .push(Instruction::new(operands).with_clobbers(clobbers));
    }

    fn new_mask(&mut self) -> Value {
        let dwords = self.code.target.wave_size().lanes() / 32;
        self.masks
            .push(self.code.register(Bank::Sgpr, dwords as u16).into());
        self.masks[self.masks.len() - 1]
    }

    fn any_mask(&mut self) -> Value {
        let place = self.below(self.masks.len() as u32);
        self.masks[place as usize]
    }

    fn logic(&mut self, result: Option<(Value, Logic)>, sources: &[Value], exec: Option<Logic>) {
        let operands = sources.iter().map(|&it| Operand::read(it));
        let masks = MaskEffect {
            sources: [0, 1].map(|place| (usize::from(place) < sources.len()).then_some(place)),
            result: result.map(|it| (sources.len() as u8, it.1)),
            exec,
        };
        self.code.push(
            Instruction::new(operands.chain(result.map(|it| Operand::write(it.0))))
                .with_masks(masks),
        );
    }

    fn compare(&mut self) -> Value {
        let mask = if self.below(2) == 0 {
            self.masks[0]
        } else {
            self.new_mask()
        };
        let operands = [
            Operand::write(mask),
            Operand::read(self.part(Some(Bank::Vgpr), 2)),
        ];
        let result = Some((0, Logic::A & Logic::EXEC));
        self.code
            .push(Instruction::new(operands).with_masks(MaskEffect {
                result,
                ..MaskEffect::default()
            }));
        mask
    }

    /// Ends the block with a branch that may fall through, and gives that block.
    fn branch(&mut self, falls_idle: bool) -> usize {
        self.code
            .push(Instruction::default().with_kind(Kind::Branch));
        let to = self.code.block();
        self.code.blocks[to - 1].successors.push(Edge {
            to,
            is_idle: falls_idle,
        });
        to - 1
    }

    /// Starts a block that the last runs on into.
    fn label(&mut self) -> usize {
        let last = self.code.blocks.len() - 1;
        if self.code.blocks[last].instructions.is_empty() {
            return last;
        }
        let to = self.code.block();
        self.code.blocks[last].successors.push(Edge::to(to));
        to
    }

    fn block(&mut self, depth: u32) {
        (0..=self.below(6)).for_each(|_| self.statement(depth + 1));
    }

    /// Some statements, and maybe a branch around them.
    fn skippable(&mut self, depth: u32, is_idle: bool) {
        let from = (!is_idle || self.below(2) == 0).then(|| self.branch(false));
        self.block(depth);
        if let Some(from) = from {
            let to = self.label();
            self.code.blocks[from].successors.push(Edge { to, is_idle });
        }
    }

    fn divergent_branch(&mut self, depth: u32) {
        use Logic as L;
        let (condition, saved) = (self.compare(), self.new_mask());
        self.logic(Some((saved, L::EXEC)), &[condition], Some(L::A & L::EXEC));
        let form = self.below(3);
        if form != 0 {
            self.logic(Some((saved, L::A ^ L::EXEC)), &[saved], None);
            self.skippable(depth, true);
        }
        if form == 1 {
            self.logic(Some((saved, L::EXEC)), &[saved], Some(L::A & !L::EXEC));
        } else if form == 2 {
            self.logic(Some((saved, L::EXEC)), &[saved], Some(L::A | L::EXEC));
            (0..self.below(2)).for_each(|_| self.copy());
            self.logic(None, &[saved], Some(L::A ^ L::EXEC));
        }
        self.skippable(depth, true);
        self.logic(None, &[saved], Some(L::A | L::EXEC));
    }

    fn divergent_loop(&mut self, depth: u32) {
        let done = self.new_mask();
        self.logic(Some((done, Logic::ZEROS)), &[], None);
        let top = self.label();
        self.block(depth);
        let condition = self.compare();
        self.logic(Some((done, Logic::A | Logic::B)), &[done, condition], None);
        self.logic(None, &[done], Some(Logic::EXEC & !Logic::A));
        let from = self.branch(true);
        self.code.blocks[from].successors.push(Edge::to(top));
        self.logic(None, &[done], Some(Logic::A | Logic::EXEC));
    }

    /// What no compiler writes: any logic on any masks, every lane turned on, and a jump to anywhere.
    fn unstructured(&mut self, depth: u32) {
        match self.below(4) {
            0 => {
                let saved = self.new_mask();
                self.logic(Some((saved, Logic::EXEC)), &[], Some(Logic::ONES));
                self.block(depth);
                self.logic(None, &[saved], Some(Logic::A));
            }
            1 => {
                let (to, from) = (
                    self.below(self.code.blocks.len() as u32),
                    self.branch(false),
                );
                self.code.blocks[from]
                    .successors
                    .push(Edge::to(to as usize));
            }
            kind => {
                let [result, a, b] = [(); 3].map(|()| self.any_mask());
                let [logic, exec] = [(); 2].map(|()| Logic(self.below(256) as u8));
                self.logic(Some((result, logic)), &[a, b], (kind == 2).then_some(exec));
            }
        }
    }

    fn statement(&mut self, depth: u32) {
        match self.below(if depth < 4 { 20 } else { 14 }) {
            1 | 2 => self.copy(),
            3 => {
                let part = self.part(None, 2);
                self.constant(part);
            }
            4 if self.rarity < 4 => self.call(),
            14 | 15 => self.divergent_branch(depth),
            16 => self.divergent_loop(depth),
            17 => self.skippable(depth, false),
            18 => {
                let top = self.label();
                self.block(depth);
                let from = self.branch(false);
                self.code.blocks[from].successors.push(Edge::to(top));
            }
            19 if self.rarity < 4 => self.unstructured(depth),
            _ => self.instruction(),
        }
    }
}
