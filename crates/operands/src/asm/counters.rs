//! The operands of `s_waitcnt`, `s_waitcnt_depctr`, `s_delay_alu` and `s_set_gpr_idx_on`.

use amdgpu_targets::{Features, Generation};

use super::cursor::{Cursor, Parsed};
use super::problem::Problem;
use crate::Control;

const WAIT_COUNTERS: &[&str] = &[
    "vmcnt",
    "expcnt",
    "lgkmcnt",
    "vmcnt_sat",
    "expcnt_sat",
    "lgkmcnt_sat",
];

#[rustfmt::skip]
const DEPENDENCY_COUNTERS: &[&str] = &[
    "depctr_hold_cnt", "depctr_sa_sdst", "depctr_va_ssrc", "depctr_va_vcc", "depctr_va_sdst",
    "depctr_vm_vsrc", "depctr_va_vdst",
];

const DELAY_FIELDS: &[&str] = &["instid0", "instskip", "instid1"];
const SKIPS: &[&str] = &["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];

#[rustfmt::skip]
const DEPENDENCIES: &[&str] = &[
    "NO_DEP", "VALU_DEP_1", "VALU_DEP_2", "VALU_DEP_3", "VALU_DEP_4", "TRANS32_DEP_1", "TRANS32_DEP_2",
    "TRANS32_DEP_3", "FMA_ACCUM_CYCLE_1", "SALU_CYCLE_1", "SALU_CYCLE_2", "SALU_CYCLE_3",
];

const INDEXED_OPERANDS: &[&str] = &["SRC0", "SRC1", "SRC2", "DST"];

impl Cursor<'_> {
    /// Takes the operand with named fields that comes next, if `word` and a `(` begin one.
    pub(super) fn control(&mut self, word: &str) -> Parsed<Option<Control>> {
        Ok(Some(match word {
            _ if WAIT_COUNTERS.contains(&word) => self.wait_counts()?,
            _ if DELAY_FIELDS.contains(&word) => self.alu_delay()?,
            _ if word.starts_with("depctr_") => self.dependency_counts()?,
            _ if self.eat_call("hwreg") => self.hardware_register()?,
            _ if self.eat_call("sendmsg") => self.message()?,
            _ if self.eat_call("gpr_idx") => self.gpr_index_mode()?,
            _ => return Ok(None),
        }))
    }

    fn wait_counts(&mut self) -> Parsed<Control> {
        let generation = self.target.generation();
        loop {
            let name = WAIT_COUNTERS[self.choice("a counter", WAIT_COUNTERS)?];
            let range = match name {
                "vmcnt" if generation >= Generation::Gfx9 => 0..=63,
                "lgkmcnt" if generation >= Generation::Gfx10 => 0..=63,
                "vmcnt" | "lgkmcnt" => 0..=15,
                "expcnt" => 0..=7,
                _ => i64::MIN..=i64::MAX,
            };
            self.expect(b'(')?;
            self.integer_in(name, range)?;
            if !self.close_counter()? {
                return Ok(Control::WaitCounts);
            }
        }
    }

    fn dependency_counts(&mut self) -> Parsed<Control> {
        let mut seen = 0;
        loop {
            let start = self.token_start();
            let name = self.new_choice("a counter", DEPENDENCY_COUNTERS, &mut seen)?;
            self.require(
                start,
                name != "depctr_hold_cnt" || self.target.has(Features::GFX10_B_ENCODING),
            )?;
            let greatest = match name {
                "depctr_va_vdst" => 15,
                "depctr_va_sdst" | "depctr_vm_vsrc" => 7,
                _ => 1,
            };
            self.expect(b'(')?;
            self.integer_in(name, 0..=greatest)?;
            if !self.close_counter()? {
                return Ok(Control::DependencyCounts);
            }
        }
    }

    /// Takes the `)` of a counter, and says whether another follows.
    fn close_counter(&mut self) -> Parsed<bool> {
        self.expect(b')')?;
        Ok(self.eat(b'&') || self.eat(b',') || !self.is_at_end())
    }

    fn alu_delay(&mut self) -> Parsed<Control> {
        loop {
            let field = DELAY_FIELDS[self.choice("an ALU delay", DELAY_FIELDS)?];
            self.expect(b'(')?;
            self.choice(
                field,
                if field == "instskip" {
                    SKIPS
                } else {
                    DEPENDENCIES
                },
            )?;
            self.expect(b')')?;
            if !self.eat(b'|') {
                return Ok(Control::AluDelay);
            }
        }
    }

    fn gpr_index_mode(&mut self) -> Parsed<Control> {
        let mut seen = 0;
        while !self.eat(b')') {
            if seen != 0 {
                self.expect(b',')?;
            }
            self.new_choice("gpr_idx", INDEXED_OPERANDS, &mut seen)?;
        }
        Ok(Control::GprIndexMode)
    }

    /// Takes one of `names` whose bit in `seen` is clear, and sets it.
    pub(super) fn new_choice(
        &mut self,
        what: &'static str,
        names: &'static [&'static str],
        seen: &mut u32,
    ) -> Parsed<&'static str> {
        let start = self.token_start();
        let index = self.choice(what, names)?;
        if *seen >> index & 1 == 1 {
            return self.fail(
                start,
                Problem::Repeated {
                    name: self.excerpt_from(start),
                },
            );
        }
        *seen |= 1 << index;
        Ok(names[index])
    }
}
