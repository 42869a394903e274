//! The finished code of a kernel or a function, and the steps to it that both take.

use amdgpu_abi::Resources;
use amdgpu_analysis::{Program, Severity};
use amdgpu_body::{Body, Entry, Half, Item, Layout, Location, Report, VirtualOperand};
use amdgpu_codec::in_vgpr_page;
use amdgpu_regs::{Bank, Reg, RegSet};

use super::calls::Referent;
use super::error::BuildError;
use super::settings::Settings;
use super::shared::Builder;
use super::virtuals::VirtualReg;

#[derive(Clone, Debug)]
pub(super) struct Routine {
    pub name: String,
    pub layout: Layout,
    pub entry: Entry,
    /// What it uses itself, without its callees.
    pub resources: Resources,
    /// By the numbers of the symbols in its fix-ups.
    pub referents: Vec<Referent>,
    pub report: Option<Report>,
    pub stamps: Vec<u32>,
}

impl Routine {
    pub fn code(&self) -> &[u8] {
        self.layout.bytes()
    }

    pub fn register(&self, reg: VirtualReg) -> Option<Reg> {
        self.report
            .as_ref()?
            .register(reg.checked(&self.stamps).ok()?)
    }

    pub fn places(&self, reg: VirtualReg) -> impl Iterator<Item = Location> {
        let known = self.report.as_ref().zip(reg.checked(&self.stamps).ok());
        known
            .into_iter()
            .flat_map(|(report, part)| report.places(part))
    }
}

/// Inserts what the code lacks, lays it out, and refuses it if lint still finds an error.
pub(super) fn mend(
    body: &mut Body,
    settings: &Settings,
    inform: impl Fn(Program) -> Program,
) -> Result<Layout, BuildError> {
    let mut findings = Vec::new();
    let (layout, _) = body.mend_with(|_, program| {
        let program = inform(program);
        findings = match settings.inserts_waits.then(|| program.errors_once_mended()) {
            Some(Err(edits)) => return edits,
            Some(Ok(errors)) => errors,
            None => program.lint(),
        };
        Vec::new()
    })?;
    findings.retain(|it| it.severity() == Severity::Error && !settings.allows(it));
    let Some(first) = findings.first() else {
        return Ok(layout);
    };
    let number = (layout.line_at(first.address())).map_or(0, |line| body.lines()[line].origin.0);
    Err(BuildError::Faulty { number, findings })
}

impl<L> Builder<L> {
    /// Turns the registers that the caller's code names into virtual ones, so that calls keep them
    /// too. Those of `reserved` stay, and those of `inputs` start with their values.
    pub(super) fn keep_named_registers(
        &mut self,
        inputs: RegSet,
        reserved: RegSet,
    ) -> Result<(), BuildError> {
        let is_free = |reg: &Reg| {
            matches!(reg.bank(), Bank::Sgpr | Bank::Vgpr | Bank::Agpr) && !reserved.overlaps(*reg)
        };
        let mut uses = Vec::new();
        for (index, line) in self.code.body.lines().iter().enumerate() {
            let Some(op) = line.op().filter(|_| !self.references.is_fixed(index)) else {
                continue;
            };
            for (position, operand) in op.inst.operands().enumerate() {
                let reg = operand.reg().filter(|_| op.virtual_at(position).is_none());
                let reg = reg.map(|it| in_vgpr_page(it, op.vgpr_page(position)).unwrap_or(it));
                uses.extend(reg.filter(is_free).map(|reg| (index, position as u8, reg)));
            }
        }
        let set_at_start = inputs
            | self
                .opening
                .iter()
                .flat_map(|it| it.named_registers())
                .collect();
        for bank in [Bank::Sgpr, Bank::Vgpr, Bank::Agpr] {
            let uses = uses.iter().filter(|it| it.2.bank() == bank);
            let first = |reg: Reg| reg.index().unwrap_or(0);
            let Some(dwords) = uses
                .clone()
                .map(|it| first(it.2) + it.2.whole().dwords())
                .max()
            else {
                continue;
            };
            let file = self.code.new_virtual(bank, dwords)?;
            for &(index, position, reg) in uses {
                let part = file.part.subreg(first(reg), reg.whole().dwords());
                let part = match reg.is_16_bit() {
                    true => part.and_then(|it| {
                        it.with_half(if reg.is_hi16() { Half::High } else { Half::Low })
                    }),
                    false => part,
                };
                if let Item::Op(op) = &mut self.code.body.lines_mut()[index].item {
                    op.virtuals
                        .extend(part.map(|reg| VirtualOperand { position, reg }));
                }
            }
            for reg in (0..dwords).flat_map(|index| Reg::new(bank, index, 1)) {
                if set_at_start.overlaps(reg) && is_free(&reg) {
                    let op = self.copy(file.at(first(reg)).into(), reg.into())?;
                    self.opening.push(op);
                }
            }
        }
        Ok(())
    }
}
