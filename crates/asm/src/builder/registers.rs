//! Which registers are free to hand out, and how many the code needs.

use amdgpu_abi::Resources;
use amdgpu_body::{Body, Entry, Label, Op, Report};
use amdgpu_codec::{Access, in_vgpr_page, split_vgpr_page};
use amdgpu_operands::Operation;
use amdgpu_regs::budget::{Budget, ExtraSgprs};
use amdgpu_regs::{Bank, Reg, RegClass, RegSet, Special};
use amdgpu_targets::{Features, Setting, Target};

use super::error::BuildError;

/// One past the highest register of each bank, and the special registers that take up SGPRs.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Counts {
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    extra: ExtraSgprs,
}

impl Counts {
    fn add(&mut self, reg: Reg) {
        let count = match reg.bank() {
            Bank::Sgpr => &mut self.sgprs,
            Bank::Vgpr => &mut self.vgprs,
            Bank::Agpr => &mut self.agprs,
            _ => {
                for (special, extra) in [
                    (Special::Vcc, ExtraSgprs::VCC),
                    (Special::FlatScratch, ExtraSgprs::FLAT_SCRATCH),
                ] {
                    if reg.overlaps(special.reg()) {
                        self.extra |= extra;
                    }
                }
                return;
            }
        };
        *count = (*count).max(reg.index().map_or(0, |index| index + reg.whole().dwords()));
    }

    pub fn of(resources: &Resources) -> Self {
        Self {
            sgprs: resources.numbered_sgprs(),
            vgprs: resources.vgprs(),
            agprs: resources.agprs(),
            extra: resources.extra_sgprs(),
        }
    }

    pub fn resources(self) -> Resources {
        Resources::new()
            .with_numbered_sgprs(self.sgprs)
            .with_vgprs(self.vgprs)
            .with_agprs(self.agprs)
            .with_extra_sgprs(self.extra)
    }

    /// With `vcc` and the like, as the metadata counts them.
    pub fn total_sgprs(self, target: Target) -> u32 {
        let (budget, mut extra) = (Budget::new(target), self.extra);
        if target.has(Features::SGPR_INIT_BUG) {
            return budget.sgprs_per_wave();
        }
        let may_replay = matches!(target.id().xnack(), Setting::Any | Setting::On);
        extra.set(ExtraSgprs::XNACK_MASK, may_replay);
        self.sgprs + budget.extra_sgprs(extra)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Registers {
    target: Target,
    free: RegSet,
    /// Those of them that have never been handed out or named.
    unused: RegSet,
    named: Counts,
    /// Also those that were handed out and never named.
    reachable: Counts,
    is_indexed: bool,
    /// Whether the code sets the high bits of VGPR numbers, which its operands do not show.
    has_high_vgprs: bool,
}

impl Registers {
    /// The code starts with values in so many SGPRs and VGPRs.
    pub fn new(target: Target, sgprs: u32, vgprs: u32) -> Self {
        let mut free = RegSet::allocatable(target);
        let at_entry = (0..sgprs).map(Reg::sgpr).chain((0..vgprs).map(Reg::vgpr));
        at_entry.flatten().for_each(|reg| free.remove(reg));
        let named = Counts {
            sgprs,
            vgprs,
            ..Counts::default()
        };
        Self {
            target,
            free,
            unused: free,
            named,
            reachable: named,
            is_indexed: false,
            has_high_vgprs: false,
        }
    }

    pub const fn target(&self) -> Target {
        self.target
    }

    pub fn take(&mut self, bank: Bank, dwords: u32) -> Result<Reg, BuildError> {
        let reg = self.first_fit(&self.free, bank, dwords)?;
        self.claim(reg);
        Ok(reg)
    }

    /// One register that nothing so far can have written, and that every instruction can name.
    pub fn take_unused(&mut self, bank: Bank) -> Result<Reg, BuildError> {
        let reg = self.first_fit(&self.unused, bank, 1)?;
        if split_vgpr_page(reg).1 != 0 {
            return Err(self.no_run(bank, 1));
        }
        self.claim(reg);
        Ok(reg)
    }

    fn first_fit(&self, among: &RegSet, bank: Bank, dwords: u32) -> Result<Reg, BuildError> {
        let class = RegClass::for_bank(bank, dwords.saturating_mul(u32::BITS), self.target);
        (class.and_then(|class| among.first_fit(class))).ok_or_else(|| self.no_run(bank, dwords))
    }

    fn no_run(&self, bank: Bank, dwords: u32) -> BuildError {
        BuildError::NoRegisters {
            bank,
            dwords,
            processor: self.target.processor(),
        }
    }

    fn claim(&mut self, reg: Reg) {
        self.free.remove(reg);
        self.unused.remove(reg);
        self.reachable.add(reg);
    }

    pub fn release(&mut self, reg: Reg) {
        if RegSet::allocatable(self.target).contains(reg) {
            self.free.insert(reg);
        }
    }

    /// Counts what `op` reads and writes. What it writes is in use from now on, and so is what it
    /// is the first to name. A read of a released register is the last of its old value.
    pub fn note(&mut self, op: &Op) {
        let effects = op.inst.effects();
        let operation = op.inst.opcode().operation();
        self.is_indexed |= effects.is_indexed() || operation == Some(Operation::GprIndexOn);
        self.has_high_vgprs |= operation == Some(Operation::SetVgprMsb);
        let in_full = |access: Access| {
            let page = access.operand().map_or(0, |it| op.vgpr_page(it));
            in_vgpr_page(access.reg(), page).unwrap_or(access.reg())
        };
        let is_named = |access: &Access| {
            access
                .operand()
                .is_none_or(|it| op.virtual_at(it).is_none())
        };
        for reg in effects.reads().filter(is_named).map(in_full) {
            if self.unused.overlaps(reg) {
                self.claim(reg);
            }
            self.named.add(reg);
            self.reachable.add(reg);
        }
        for reg in effects.writes().filter(is_named).map(in_full) {
            self.claim(reg);
            self.named.add(reg);
        }
    }

    /// What the code needs now that it is allocated.
    pub fn allocated(&self, report: &Report) -> Counts {
        let mut counts = Counts {
            sgprs: report.sgprs,
            vgprs: report.vgprs,
            agprs: report.agprs,
            ..self.named
        };
        if report.spill_bytes != 0 && self.target.has(Features::FLAT_ADDRESS_SPACE) {
            counts.extra |= ExtraSgprs::FLAT_SCRATCH;
        }
        counts
    }

    /// What `body` needs. An index that is computed at run time may reach any register handed out.
    pub fn counts(&self, body: &mut Body, start: Label) -> Result<Counts, BuildError> {
        let mut counts = if self.is_indexed {
            self.reachable
        } else {
            self.named
        };
        if self.has_high_vgprs {
            let pressure = body.lay_out()?.program(&Entry::new(start))?.pressure();
            counts.vgprs = counts.vgprs.max(pressure.used(Bank::Vgpr));
        }
        Ok(counts)
    }
}
