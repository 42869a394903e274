//! Naming gfx1250's VGPRs past `v255`.
//!
//! An [`Op`] keeps the page of each such operand until the layout, which inserts the
//! `s_set_vgpr_msb`s. As in compiled code, every page is 0 wherever paths meet or part.

use alloc::vec;
use alloc::vec::Vec;

use amdgpu_codec::{Flow, Operation, in_vgpr_page, instruction};
use amdgpu_regs::{Bank, Reg};
use amdgpu_targets::Features;

use crate::body::Body;
use crate::error::BodyError;
use crate::frame::encode;
use crate::line::{Item, Line, Op, Origin};
use crate::reference::{Place, Reference};

/// The bits of `s_set_vgpr_msb` that an instruction depends on, and their values.
#[derive(Clone, Copy, Default)]
struct Wanted {
    mask: u32,
    bits: u32,
}

impl Wanted {
    const FIRST_PAGE: Self = Self {
        mask: 0xff,
        bits: 0,
    };
}

impl Op {
    /// Says that the VGPR at `position` lies in `page`, as [`split_vgpr_page`] gives it.
    ///
    /// [`split_vgpr_page`]: amdgpu_codec::split_vgpr_page
    pub fn set_vgpr_page(&mut self, position: usize, page: u32) {
        let shift = u32::try_from(position).map_or(u32::MAX, |it| it.saturating_mul(2));
        if let Some(mask) = 0b11_u32.checked_shl(shift) {
            self.pages = self.pages & !mask | page << shift & mask;
        }
    }

    /// The page of the operand at `position`.
    pub fn vgpr_page(&self, position: usize) -> u32 {
        match position {
            ..16 => self.pages >> (2 * position) & 0b11,
            _ => 0,
        }
    }

    /// Checks that one `s_set_vgpr_msb` can give every operand its page.
    ///
    /// # Errors
    ///
    /// An operand has no bits there, or the halves of a dual-issue instruction need different ones.
    pub fn check_vgpr_pages(&self, origin: Origin) -> Result<(), BodyError> {
        self.wanted(origin).map(drop)
    }

    fn wanted(&self, origin: Origin) -> Result<Wanted, BodyError> {
        let mut wanted = Wanted::default();
        for (position, operand) in self.inst.operands().enumerate() {
            let Some(reg) = operand.reg().filter(|reg| reg.bank() == Bank::Vgpr) else {
                continue;
            };
            let page = self.vgpr_page(position);
            let refusal = |reg: Reg| BodyError::VgprPage {
                reg: in_vgpr_page(reg, page).unwrap_or(reg),
                mnemonic: self.inst.opcode().mnemonic(),
                origin,
            };
            match self.inst.vgpr_page_shift(position) {
                Some(shift) if (wanted.bits ^ page << shift) & wanted.mask & 0b11 << shift == 0 => {
                    wanted.mask |= 0b11 << shift;
                    wanted.bits |= page << shift;
                }
                None if page == 0 => {}
                _ => return Err(refusal(reg)),
            }
        }
        Ok(wanted)
    }
}

impl Body {
    /// Inserts the `s_set_vgpr_msb`s that the operands' pages need, and forgets the pages.
    /// [`lay_out`](Self::lay_out) starts with this.
    ///
    /// # Errors
    ///
    /// The pages of one instruction cannot all be set, or the code sets pages itself.
    pub fn select_vgpr_pages(&mut self) -> Result<(), BodyError> {
        let has_page = |line: &Line| line.op().is_some_and(|op| op.pages != 0);
        if !self.target.has(Features::ADDRESSABLE_VGPRS_1024) || !self.lines.iter().any(has_page) {
            return Ok(());
        }
        let (mut mode, mut switches) = (0, Vec::new());
        let is_target = self.branch_targets();
        for (index, line) in self.lines.iter().enumerate() {
            let origin = line.origin;
            let wanted = match &line.item {
                Item::Op(op) => match (op.inst.opcode().operation(), op.inst.opcode().flow()) {
                    (Some(Operation::SetVgprMsb), _) => {
                        return Err(BodyError::OwnVgprPages { origin });
                    }
                    (_, Flow::Next) => op.wanted(origin)?,
                    (_, Flow::End) => {
                        mode = 0;
                        continue;
                    }
                    _ => Wanted::FIRST_PAGE,
                },
                Item::Label(label) if is_target.get(label.index()) == Some(&false) => continue,
                _ => Wanted::FIRST_PAGE,
            };
            let next = mode & !wanted.mask | wanted.bits;
            if next != mode {
                // A trap handler reads the bits that held before from the upper byte.
                let operand = (mode << 8 | next).into();
                let switch = encode(instruction!(s_set_vgpr_msb), &[operand], self.target)?;
                switches.push((index, Line::new(switch, origin)));
                mode = next;
            }
        }
        for line in &mut self.lines {
            if let Item::Op(op) = &mut line.item {
                op.pages = 0;
            }
        }
        self.insert_all(switches);
        Ok(())
    }

    /// For each label, whether a wave may arrive there other than from the line before.
    fn branch_targets(&self) -> Vec<bool> {
        let places = self.lines.iter().filter_map(|line| match &line.item {
            Item::Value(value) => Some(value.to),
            Item::Op(op) => op.reference.as_ref().map(|reference| match reference {
                Reference::Branch(to) => *to,
                Reference::Literal(value) => value.to,
            }),
            _ => None,
        });
        let mut is_target = vec![false; self.label_count()];
        for place in places.chain(self.entries.iter().map(|entry| entry.start.into())) {
            if let Place::Label(label) = place
                && let Some(is_target) = is_target.get_mut(label.index())
            {
                *is_target = true;
            }
        }
        is_target
    }
}
