//! Following what code adds to the result of `s_getpc_b64`.
//!
//! A compiler adds the two halves of a distance as literals. Hand-written code may first work the
//! distance out in another register. Unlike the analyses, which want only the sum, this finds the
//! literals that it came from, since those must change when code moves.

use amdgpu_body::Part;
use amdgpu_codec::{Flow, Inst, Operation, Reg, Special};

use super::error::Unfollowed;

/// How far the program counter is followed while it stays in its registers.
const MOST_STEPS: usize = 256;

/// A literal that holds a part of `target + addend - pc`.
#[derive(Clone, Copy)]
pub(super) struct Literal {
    pub inst: u64,
    pub part: Part,
    pub addend: i64,
}

/// The most that is seen to be done with an address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Usage {
    Other,
    Entered,
    AddedTo,
}

pub(super) struct Distance {
    pub pc: u64,
    pub target: u64,
    /// Without one for the low half, the distance cannot change. A high half that is no literal
    /// can stay, as long as the order of the code does.
    pub literals: Vec<Literal>,
    pub usage: Usage,
}

#[derive(Default)]
pub(super) struct Followed {
    pub distances: Vec<Distance>,
    /// The instructions that work a distance out, or jump by one.
    pub steps: Vec<u64>,
    pub unfollowed: Option<Unfollowed>,
}

#[derive(Clone, Copy)]
struct Number {
    value: i64,
    /// The instruction whose literal it came from, that literal, and what has been added.
    source: Option<(u64, i64, i64)>,
}

#[derive(Clone, Copy)]
enum Held {
    Pc(Part),
    Number(Number),
    /// A half of the sum with this index.
    Sum(usize),
    /// The program counter plus something unknown.
    Computed,
}

struct Follower {
    pc: u64,
    held: Vec<(Reg, Held)>,
    /// The low half that was added or subtracted, while its carry is in `scc`.
    carry: Option<(Number, bool)>,
    followed: Followed,
}

/// `code` starts with the `s_getpc_b64`, and goes on in order of address to the function's end.
pub(super) fn follow(mut code: impl Iterator<Item = (u64, Inst)>) -> Followed {
    let Some((address, first)) = code.next() else {
        return Followed::default();
    };
    let mut follower = Follower {
        pc: address + first.size_bytes() as u64,
        held: Vec::new(),
        carry: None,
        followed: Followed::default(),
    };
    follower.set(&first, [Held::Pc(Part::Low), Held::Pc(Part::High)]);
    let mut steps = 0;
    for (address, inst) in code.take(MOST_STEPS) {
        follower.step(address, &inst);
        steps += 1;
        if follower
            .held
            .iter()
            .all(|it| matches!(it.1, Held::Number(_)))
        {
            break;
        }
    }
    let is_kept = follower.held.iter().any(|it| matches!(it.1, Held::Pc(_)));
    if follower.carry.is_some()
        || follower.followed.distances.is_empty()
        || is_kept && steps == MOST_STEPS
    {
        follower.give_up(Unfollowed::ProgramCounter);
    }
    follower.followed
}

/// `s_add_pc_i64` with a constant.
pub(super) fn of_relative_jump(address: u64, inst: &Inst) -> Option<Distance> {
    let pc = address + inst.size_bytes() as u64;
    let number = constant(address, inst, 0)?;
    Some(Distance {
        pc,
        target: pc.wrapping_add_signed(number.value),
        literals: number
            .literal(whole_part(inst), number.value)
            .into_iter()
            .collect(),
        usage: Usage::Entered,
    })
}

fn whole_part(inst: &Inst) -> Part {
    match inst
        .literal_offset_bytes()
        .map(|start| inst.size_bytes() - start)
    {
        Some(8) => Part::Whole,
        _ => Part::Low,
    }
}

fn constant(address: u64, inst: &Inst, position: usize) -> Option<Number> {
    let value = inst.constant_bits(position)? as i64;
    let is_literal = inst
        .literal()
        .is_some_and(|bits| bits as u32 == value as u32);
    let source = is_literal.then_some((address, value, 0));
    Some(Number { value, source })
}

impl Number {
    /// Its literal, if that and what was added to it give `part` of `distance`.
    fn literal(self, part: Part, distance: i64) -> Option<Literal> {
        let (inst, bits, added) = self.source?;
        let wanted = if part == Part::High {
            distance >> 32
        } else {
            distance
        };
        let is_plain =
            bits.wrapping_add(added) as u32 == wanted as u32 && (part != Part::High || added == 0);
        is_plain.then_some(Literal {
            inst,
            part,
            addend: -added,
        })
    }
}

impl Follower {
    fn step(&mut self, address: u64, inst: &Inst) {
        let results = self.arithmetic(address, inst);
        let effects = inst.effects();
        if results.is_none() {
            let reads = |reg| effects.reads().any(|read| read.reg().overlaps(reg));
            let used = self.held.iter().filter(|it| reads(it.0)).map(|it| it.1);
            let used = Vec::from_iter(used);
            used.iter()
                .for_each(|&held| self.note_use(held, address, inst));
            let is_from_pc = used
                .iter()
                .any(|it| matches!(it, Held::Pc(_) | Held::Computed));
            self.forget(inst);
            if is_from_pc && adds(inst) {
                self.set(inst, [Held::Computed; 2]);
            }
            if effects
                .writes()
                .any(|write| write.reg() == Special::Scc.reg())
                && self.carry.take().is_some()
            {
                self.give_up(Unfollowed::ProgramCounter);
            }
        }
        if let Some(results) = results {
            self.followed.steps.push(address);
            self.forget(inst);
            self.set(inst, results);
        }
    }

    /// What `inst` leaves in its result, if it is a step of a sum that can be followed.
    fn arithmetic(&mut self, address: u64, inst: &Inst) -> Option<[Held; 2]> {
        use Operation::*;
        let operation = inst.opcode().operation()?;
        let source = |position| match inst.register(position) {
            Some(reg) => self.held_in(reg.subreg(0, 1)?),
            None => constant(address, inst, position).map(Held::Number),
        };
        let is_wide = inst.register(0)?.dwords() == 2;
        let subtracts = matches!(operation, ScalarSubtract | ScalarSubtractWithBorrow);
        let sources = match (source(1)?, source(2)) {
            (number @ Held::Number(_), Some(pc @ Held::Pc(_))) if !subtracts => (pc, Some(number)),
            sources => sources,
        };
        let next = Held::Sum(self.followed.distances.len());
        let result = match (operation, sources) {
            (ScalarSignExtend16, (high @ Held::Pc(Part::High), _)) => high,
            (ScalarAddWithoutCarry, (Held::Pc(Part::Low), Some(Held::Number(number))))
                if is_wide =>
            {
                self.complete(
                    number.value,
                    [number.literal(whole_part(inst), number.value), None],
                );
                next
            }
            _ if is_wide => return None,
            (ScalarAdd | ScalarSubtract, (Held::Pc(Part::Low), Some(Held::Number(low)))) => {
                self.carry = Some((low, subtracts));
                next
            }
            (
                ScalarAddWithCarry | ScalarSubtractWithBorrow,
                (Held::Pc(Part::High), Some(Held::Number(high))),
            ) => {
                let (low, _) = self.carry.take_if(|carry| carry.1 == subtracts)?;
                let amount = high.value << 32 | i64::from(low.value as u32);
                let distance = if subtracts {
                    amount.wrapping_neg()
                } else {
                    amount
                };
                let high = high.literal(Part::High, distance).filter(|_| !subtracts);
                self.complete(distance, [low.literal(Part::Low, distance), high]);
                next
            }
            (ScalarMove, (number @ Held::Number(_), _)) => number,
            _ if self.carry.is_some() => return None,
            (ScalarAbsolute, (Held::Number(number), _)) => Held::Number(Number {
                value: (number.value as i32).unsigned_abs().into(),
                ..number
            }),
            (ScalarAddWithoutCarry, (Held::Number(a), Some(Held::Number(b)))) => {
                let (base, offset) = if a.source.is_some() { (a, b) } else { (b, a) };
                let offset = i64::from(offset.value as i32);
                Held::Number(Number {
                    value: base.value.wrapping_add(offset),
                    source: (base.source).map(|(inst, bits, added)| (inst, bits, added + offset)),
                })
            }
            _ => return None,
        };
        Some([result; 2])
    }

    fn complete(&mut self, distance: i64, literals: [Option<Literal>; 2]) {
        self.followed.distances.push(Distance {
            pc: self.pc,
            target: self.pc.wrapping_add_signed(distance),
            literals: literals[0].map_or(Vec::new(), |_| literals.into_iter().flatten().collect()),
            usage: Usage::Other,
        });
    }

    fn note_use(&mut self, held: Held, address: u64, inst: &Inst) {
        let flow = inst.opcode().flow();
        match held {
            Held::Sum(index) => {
                let usage = match flow {
                    Flow::Jump | Flow::Call => Usage::Entered,
                    _ if adds(inst) => Usage::AddedTo,
                    _ => Usage::Other,
                };
                if let Some(distance) = self.followed.distances.get_mut(index) {
                    distance.usage = distance.usage.max(usage);
                    self.followed
                        .steps
                        .extend((usage == Usage::Entered).then_some(address));
                }
            }
            // A jump stays within its function, which is less than what a pointer may lead to.
            Held::Pc(_) | Held::Computed if flow == Flow::Jump => {
                (self.followed.unfollowed, self.carry) = (Some(Unfollowed::ComputedJump), None);
            }
            Held::Pc(_) => self.give_up(Unfollowed::ProgramCounter),
            Held::Number(_) | Held::Computed => {}
        }
    }

    fn give_up(&mut self, why: Unfollowed) {
        self.followed.unfollowed.get_or_insert(why);
    }

    fn held_in(&self, reg: Reg) -> Option<Held> {
        Some(self.held.iter().find(|it| it.0 == reg)?.1)
    }

    fn forget(&mut self, inst: &Inst) {
        for write in inst.effects().writes() {
            self.held.retain(|it| !it.0.overlaps(write.reg()));
        }
    }

    fn set(&mut self, inst: &Inst, dwords: [Held; 2]) {
        let result = inst.register(0);
        let parts = (0..2).filter_map(|dword| result?.subreg(dword, 1));
        self.held.extend(parts.zip(dwords));
    }
}

/// Whether it is scalar addition or subtraction.
pub(super) fn adds(inst: &Inst) -> bool {
    (inst.opcode().operation()).is_some_and(Operation::is_scalar_sum)
}
