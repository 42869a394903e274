//! What an allocation came to.

use core::fmt;

use amdgpu_regalloc::{Allocation, Location};
use amdgpu_regs::budget::{Budget, BudgetError, ExtraSgprs};
use amdgpu_regs::occupancy::{Occupancy, Usage};
use amdgpu_regs::{Reg, RegSet};
use amdgpu_targets::Target;

use crate::virtuals::{Half, Virtual};

/// The counts and spills of one kernel or function, and the place of each virtual register.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// One more than the highest SGPR, named or chosen.
    pub sgprs: u32,
    /// One more than the highest VGPR.
    pub vgprs: u32,
    /// One more than the highest AGPR.
    pub agprs: u32,
    /// The bytes of each lane's scratch that spills take, after the code's own.
    pub spill_bytes: u32,
    /// How many SGPR values were spilled, in dwords.
    pub spilled_sgprs: u32,
    /// How many VGPR and AGPR values were spilled, in dwords.
    pub spilled_vgprs: u32,
    /// How many copies, spills, reloads and constants were put in.
    pub added_moves: u32,
    /// How many of the code's own copies and constants were taken out.
    pub removed_moves: u32,
    first_virtual: usize,
    target: Target,
    allocation: Allocation,
}

impl Report {
    pub(super) fn new(
        allocation: Allocation,
        first_virtual: usize,
        target: Target,
        removed_moves: u32,
    ) -> Self {
        Self {
            sgprs: allocation.sgprs,
            vgprs: allocation.vgprs,
            agprs: allocation.agprs,
            spill_bytes: 4 * allocation.scratch_dwords,
            spilled_sgprs: allocation.spilled_sgprs,
            spilled_vgprs: allocation.spilled_vgprs,
            added_moves: allocation.edits.len() as u32,
            removed_moves,
            first_virtual,
            target,
            allocation,
        }
    }

    /// The registers that the code now writes. A function saves the callee-saved ones.
    pub const fn written(&self) -> &RegSet {
        &self.allocation.written
    }

    /// The vector registers among those that it also writes in inactive lanes. A function saves
    /// those with every lane on.
    pub const fn written_in_all_lanes(&self) -> &RegSet {
        &self.allocation.written_in_all_lanes
    }

    /// Every place that the first dword of `part` is ever in. It has none if it is never used, and
    /// may have several if it holds unrelated values at different times, or is split or spilled.
    pub fn places(&self, part: Virtual) -> impl Iterator<Item = Location> + Clone {
        let register = part.index().checked_sub(self.first_virtual);
        self.allocation.places(
            register.map_or(u32::MAX, |it| it as u32),
            part.first() as u16,
        )
    }

    /// The register of `part`, if it is always in that one.
    pub fn register(&self, part: Virtual) -> Option<Reg> {
        let only = |dword| {
            let mut places = self.places(part.subreg(dword, 1).unwrap_or(part));
            match (places.next()?, places.next()) {
                (Location::Register(reg), None) => Some(reg),
                _ => None,
            }
        };
        let first = only(0)?;
        let whole = Reg::new(first.bank(), first.index()?, part.dwords()).ok()?;
        if (1..part.dwords()).any(|dword| only(dword) != whole.subreg(dword, 1)) {
            return None;
        }
        match part.half() {
            None => Some(whole),
            Some(Half::Low) => whole.lo16(),
            Some(Half::High) => whole.hi16(),
        }
    }

    /// Its registers, with room for `vcc` and the other extra SGPRs. Add the kernel's LDS and
    /// workgroup size to ask [`Budget::occupancy`] about all of it.
    pub const fn usage(&self) -> Usage {
        let budget = Budget::new(self.target);
        let sgprs = self.sgprs + budget.extra_sgprs(ExtraSgprs::all());
        let most = budget.sgprs_per_wave();
        let usage = Usage::new().with_vgprs(self.vgprs).with_agprs(self.agprs);
        usage.with_sgprs(if sgprs < most { sgprs } else { most })
    }

    /// The occupancy that its registers allow.
    ///
    /// # Errors
    ///
    /// A wave cannot have so many, which is so only of a report that was changed.
    pub const fn occupancy(&self) -> Result<Occupancy, BudgetError> {
        Budget::new(self.target).occupancy(self.usage())
    }
}

/// One line, such as `24 VGPRs, 10 SGPRs, 8 waves per SIMD, no spills`.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} VGPRs, ", self.vgprs)?;
        if self.agprs != 0 {
            write!(f, "{} AGPRs, ", self.agprs)?;
        }
        write!(f, "{} SGPRs, ", self.sgprs)?;
        if let Ok(occupancy) = self.occupancy() {
            write!(f, "{} waves per SIMD, ", occupancy.waves_per_simd())?;
        }
        match (self.spilled_vgprs, self.spilled_sgprs) {
            (0, 0) => f.write_str("no spills"),
            (vgprs, sgprs) => write!(
                f,
                "{vgprs} VGPRs and {sgprs} SGPRs spilled, {} bytes of scratch",
                self.spill_bytes
            ),
        }
    }
}
