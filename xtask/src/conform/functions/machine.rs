//! Runs the few instructions with which LLVM sets up a call or a return, to see what ends up where.

use std::collections::HashMap;

use amdgpu_abi::{Location, Part, Reg};
use anyhow::{Context, Result};

use super::constant::Constant;
use super::listing::{Instruction, Listing, number_after};

/// The registers and stack arguments at a call or a return.
#[derive(Default)]
pub struct Machine<'a> {
    /// A value is at most four dwords, the first lowest. One that is not known is absent.
    values: HashMap<&'a str, u128>,
    written: HashMap<Location, Option<u128>>,
    carry: u128,
    /// The registers that the call or return reads.
    pub passed: Vec<Reg>,
}

/// What `reg` holds on entry: a different value in each, and only 10 bits in the VGPRs of unpacked IDs.
pub fn entry_value(reg: Reg) -> u128 {
    let index = reg.index().unwrap_or_default();
    match reg.is_vector() {
        true if index < 3 => (0x2a5 + 0x51 * index).into(),
        true => 0x1b6d_a4c9,
        false => (index..index + reg.dwords()).rfold(0, |high, index| {
            high << 32 | u128::from(0xffff_fff0 - index)
        }),
    }
}

impl<'a> Machine<'a> {
    /// Runs up to the first instruction with `opcode`. `entry` gives the registers' first values.
    pub fn run_to(
        opcode: &str,
        listing: &Listing<'a>,
        entry: impl Fn(Reg) -> u128,
    ) -> Result<Self> {
        let mut machine = Self::default();
        for instruction in listing.instructions() {
            if instruction.opcode == opcode {
                // A shader's return names its registers outright.
                let named = instruction
                    .operands
                    .iter()
                    .filter(|_| opcode == "SI_RETURN_TO_EPILOG");
                machine.passed = named
                    .chain(&instruction.implicit)
                    .map(|name| name.parse())
                    .collect::<Result<_, _>>()?;
                return Ok(machine);
            }
            machine.step(&instruction, &entry);
        }
        None.with_context(|| format!("no {opcode}"))
    }

    /// What was written to a whole register or a stack slot, if that is known.
    pub fn read(&self, location: Location) -> Option<u128> {
        *self.written.get(&location)?
    }

    /// What we say that `parts` hold of `constant`, and what they do hold.
    pub fn beside(
        &self,
        parts: &[Part],
        constant: &Constant,
    ) -> (Vec<Option<u32>>, Vec<Option<u32>>) {
        let both = parts.iter().map(|&part| {
            let (value, mask) = constant.expected_in(part);
            (
                Some(value),
                self.read(part.location()).map(|found| found as u32 & mask),
            )
        });
        both.unzip()
    }

    fn step(&mut self, instruction: &Instruction<'a>, entry: &impl Fn(Reg) -> u128) {
        let operands: Vec<_> = instruction
            .operands
            .iter()
            .map(|operand| self.operand(operand, entry))
            .collect();
        if instruction.memory.contains("into stack") {
            return self.store(instruction.memory, operands[0]);
        }
        let value = self.evaluate(instruction, &operands);
        match instruction.results.first() {
            Some(name) if name.starts_with('%') => {
                self.values.extend(value.map(|value| (*name, value)))
            }
            Some(name) => self.written.extend(
                name.parse()
                    .ok()
                    .map(|reg: Reg| (reg.whole().into(), value)),
            ),
            None => {}
        }
    }

    fn store(&mut self, memory: &str, value: Option<u128>) {
        let offset = number_after(memory, "into stack + ").unwrap_or(0);
        self.written.insert(Location::stack(offset), value);
    }

    fn operand(&self, operand: &str, entry: &impl Fn(Reg) -> u128) -> Option<u128> {
        match operand.split_once('.') {
            _ if operand.starts_with('$') => operand.parse().ok().map(entry),
            None if operand.starts_with('%') => self.values.get(operand).copied(),
            None => operand
                .parse::<i64>()
                .ok()
                .map(|number| (number as u64).into()),
            Some(("%subreg", index)) => subregister(index).map(|(shift, _)| shift.into()),
            Some((name, index)) => subregister(index)
                .and_then(|(shift, bits)| Some(low(self.values.get(name)? >> shift, bits))),
        }
    }

    fn evaluate(
        &mut self,
        instruction: &Instruction<'_>,
        operands: &[Option<u128>],
    ) -> Option<u128> {
        let at = |index: usize| *operands.get(index)?;
        let dword = match instruction.opcode {
            "COPY" => return at(0),
            "S_MOV_B64" | "S_MOV_B64_IMM_PSEUDO" | "V_MOV_B64_PSEUDO" | "V_MOV_B64_e32" => {
                return at(0);
            }
            "S_ADD_U64" => return Some(low(at(0)? + at(1)?, 64)),
            // A 16-bit value is joined to a half that is undefined.
            "REG_SEQUENCE" => {
                return operands
                    .chunks(2)
                    .filter_map(|pair| Some(pair[0]? << pair[1]?))
                    .reduce(|a, b| a | b);
            }
            "S_MOV_B32" | "V_MOV_B32_e32" | "V_READFIRSTLANE_B32" => at(0)?,
            "V_MOV_B16_t16_e64" => low(at(1)?, 16),
            "S_ADD_U32" => at(0)? + at(1)?,
            "S_ADDC_U32" => at(0)? + at(1)? + self.carry,
            "V_LSHLREV_B32_e64" => at(1)? << at(0)?,
            "V_LSHL_B32_e64" => at(0)? << at(1)?,
            "V_LSHL_OR_B32_e64" => at(0)? << at(1)? | at(2)?,
            "V_OR_B32_e64" => at(0)? | at(1)?,
            "V_OR3_B32_e64" => at(0)? | at(1)? | at(2)?,
            _ => return None,
        };
        if instruction.opcode == "S_ADD_U32" {
            self.carry = dword >> 32;
        }
        Some(low(dword, 32))
    }
}

/// The lowest bit and the width of `sub1`, `sub2_sub3` or `hi16`.
fn subregister(index: &str) -> Option<(u32, u32)> {
    match index {
        "lo16" => Some((0, 16)),
        "hi16" => Some((16, 16)),
        _ => Some((
            number_after(index, "sub").filter(|&lane| lane < 4)? * 32,
            index.split('_').count() as u32 * 32,
        )),
    }
}

fn low(value: u128, bits: u32) -> u128 {
    value & !u128::MAX.unbounded_shl(bits)
}
