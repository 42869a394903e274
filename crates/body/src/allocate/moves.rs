//! The instructions of a copy, a spill or a reload. They keep `scc`, `vcc`, `m0`, `exec` and the
//! inactive lanes.

use amdgpu_codec::{
    Inst, Instruction, Modifier, ModifierKind, Operand, Statement, instruction, split_vgpr_page,
};
use amdgpu_regalloc::{Edit, Location, Source};
use amdgpu_regs::{Bank, Reg};
use amdgpu_targets::{Target, WaveSize};
use smallvec::SmallVec;

use super::{Request, SpillBase};
use crate::error::BodyError;
use crate::line::Op;

const SCRATCH_LOADS: [Instruction; 4] = [
    instruction!(scratch_load_dword),
    instruction!(scratch_load_dwordx2),
    instruction!(scratch_load_dwordx3),
    instruction!(scratch_load_dwordx4),
];
const SCRATCH_STORES: [Instruction; 4] = [
    instruction!(scratch_store_dword),
    instruction!(scratch_store_dwordx2),
    instruction!(scratch_store_dwordx3),
    instruction!(scratch_store_dwordx4),
];

struct Writer<'a> {
    edit: &'a Edit,
    request: &'a Request,
    target: Target,
    add: &'a mut dyn FnMut(Op),
}

pub(super) fn write(
    edit: &Edit,
    request: &Request,
    target: Target,
    add: &mut dyn FnMut(Op),
) -> Result<(), BodyError> {
    let mut writer = Writer {
        edit,
        request,
        target,
        add,
    };
    let Some(saved) = edit.exec_sgprs else {
        return writer.transfer();
    };
    let exec = Operand::from(Reg::exec(target.wave_size()));
    let copy = match target.wave_size() {
        WaveSize::Wave32 => instruction!(s_mov_b32),
        WaveSize::Wave64 => instruction!(s_mov_b64),
    };
    writer.emit(copy, &[saved.into(), exec], &[])?;
    writer.emit(copy, &[exec, (-1).into()], &[])?;
    writer.transfer()?;
    writer.emit(copy, &[exec, saved.into()], &[])
}

impl Writer<'_> {
    fn emit(
        &mut self,
        instruction: Instruction,
        operands: &[Operand],
        modifiers: &[Modifier],
    ) -> Result<(), BodyError> {
        let split = operands.iter().map(|it| {
            it.reg()
                .map(split_vgpr_page)
                .map_or((*it, 0), |(reg, page)| (reg.into(), page))
        });
        let (operands, pages): (SmallVec<[Operand; 4]>, SmallVec<[u32; 4]>) = split.unzip();
        let inst = Inst::new(
            Statement::new(instruction, &operands).with_modifiers(modifiers),
            self.target,
        );
        let processor = self.target.processor();
        let mut op = Op::from(inst.map_err(|_| BodyError::NoInstruction {
            instruction,
            processor,
        })?);
        pages
            .into_iter()
            .enumerate()
            .for_each(|(position, page)| op.set_vgpr_page(position, page));
        (self.add)(op);
        Ok(())
    }

    fn transfer(&mut self) -> Result<(), BodyError> {
        let through = self.edit.vgpr.map(Location::Register);
        match through {
            None => self.step(self.edit.to, self.edit.from),
            Some(through) => {
                self.step(through, self.edit.from)?;
                self.step(self.edit.to, Source::Location(through))
            }
        }
    }

    fn step(&mut self, to: Location, from: Source) -> Result<(), BodyError> {
        use Location::{Lane, Register, Scratch};
        match (to, from) {
            (Register(to), Source::Constant(bits)) => self.copy(to, (bits as i32).into()),
            (Register(to), Source::Location(Register(from))) => self.copy(to, from.into()),
            (Register(sgpr), Source::Location(Lane { vgpr, lane })) => self.emit(
                instruction!(v_readlane_b32),
                &[sgpr.into(), vgpr.into(), u32::from(lane).into()],
                &[],
            ),
            (Lane { vgpr, lane }, Source::Location(Register(sgpr))) => self.emit(
                instruction!(v_writelane_b32),
                &[vgpr.into(), sgpr.into(), u32::from(lane).into()],
                &[],
            ),
            (Register(reg), Source::Location(Scratch(dword))) => self.scratch(reg, dword, false),
            (Scratch(dword), Source::Location(Register(reg))) => self.scratch(reg, dword, true),
            _ => unreachable!("one end of every edit is a register"),
        }
    }

    fn copy(&mut self, to: Reg, from: Operand) -> Result<(), BodyError> {
        let instruction = match (to.bank(), from.reg().map(Reg::bank)) {
            (Bank::Agpr, Some(Bank::Agpr)) => instruction!(v_accvgpr_mov_b32),
            (Bank::Agpr, _) => instruction!(v_accvgpr_write_b32),
            (Bank::Vgpr, Some(Bank::Agpr)) => instruction!(v_accvgpr_read_b32),
            (Bank::Vgpr, _) => instruction!(v_mov_b32),
            _ => instruction!(s_mov_b32),
        };
        self.emit(instruction, &[to.into(), from], &[])
    }

    fn scratch(&mut self, data: Reg, dword: u32, is_store: bool) -> Result<(), BodyError> {
        let first_byte = self.request.first_spill_byte() + 4 * u64::from(dword);
        let is_near =
            first_byte + 4 * u64::from(data.dwords()) <= self.request.reach_bytes(self.target);
        let (base, bytes_each) = match self.request.spill_base {
            Some(SpillBase::Buffer { offset, .. }) => {
                (Some(offset), self.target.wave_size().lanes())
            }
            Some(SpillBase::Pointer(pointer)) => (Some(pointer), 1),
            _ => (None, 1),
        };
        let (base, first_byte) = match self.edit.address_sgprs.filter(|_| !is_near) {
            Some(spare) => (
                Some(self.address(spare, base, first_byte * u64::from(bytes_each))?),
                0,
            ),
            None => (base, first_byte as i64),
        };
        let base = base.map_or(Operand::OFF, Operand::from);
        let offset = |bytes| [Modifier::new(ModifierKind::Offset, first_byte + bytes)];
        if let Some(SpillBase::Buffer { resource, .. }) = self.request.spill_base {
            // A private buffer interleaves its lanes dword by dword, so it moves one at a time.
            let instruction = if is_store {
                instruction!(buffer_store_dword)
            } else {
                instruction!(buffer_load_dword)
            };
            return (0..data.dwords()).try_for_each(|dword| {
                let part = data.subreg(dword, 1).unwrap_or(data);
                self.emit(
                    instruction,
                    &[part.into(), Operand::OFF, resource.into(), base],
                    &offset(4 * i64::from(dword)),
                )
            });
        }
        let width = data.dwords() as usize - 1;
        match is_store {
            true => self.emit(
                SCRATCH_STORES[width],
                &[Operand::OFF, data.into(), base],
                &offset(0),
            ),
            false => self.emit(
                SCRATCH_LOADS[width],
                &[data.into(), Operand::OFF, base],
                &offset(0),
            ),
        }
    }

    /// Puts `base + bytes` in the first of two spare SGPRs. The second keeps `scc` meanwhile.
    fn address(&mut self, spare: Reg, base: Option<Reg>, bytes: u64) -> Result<Reg, BodyError> {
        let [sum, scc] = [0, 1].map(|dword| spare.subreg(dword, 1).unwrap_or(spare));
        match base {
            None => self.copy(sum, bytes.into())?,
            Some(base) => {
                self.emit(
                    instruction!(s_cselect_b32),
                    &[scc.into(), 1.into(), 0.into()],
                    &[],
                )?;
                self.emit(
                    instruction!(s_add_u32),
                    &[sum.into(), base.into(), bytes.into()],
                    &[],
                )?;
                self.emit(instruction!(s_cmp_lg_u32), &[scc.into(), 0.into()], &[])?;
            }
        }
        Ok(sum)
    }
}
