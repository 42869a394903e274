//! The instructions of a stack frame.

use amdgpu_abi::{CallingConvention, Frame, FrameBuilder, FrameStep, Lanes};
use amdgpu_body::Op;
use amdgpu_operands::{Modifier, ModifierKind, Operand, instruction};
use amdgpu_regs::{Reg, RegSet};
use amdgpu_targets::Generation;

use super::argument::Argument;
use super::error::BuildError;
use super::masks::MaskOp;
use super::shared::Builder;

/// The furthest offset that every scratch and buffer instruction holds.
const NEAR_BYTES: u32 = 2047;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Load,
    Store,
}

impl<L> Builder<L> {
    /// What no virtual register may get in code with this frame.
    pub(super) fn reserved(&self, frame: &FrameBuilder) -> RegSet {
        let stack = [
            CallingConvention::RETURN_ADDRESS,
            CallingConvention::STACK_POINTER,
        ];
        (RegSet::allocatable(self.target()) - frame.allocatable()) | stack.into_iter().collect()
    }

    /// Moves one dword of each lane to or from the stack.
    pub(super) fn stack_access(
        &mut self,
        direction: Direction,
        data: Argument,
        (base, offset_bytes): (Reg, u32),
        convention: CallingConvention,
    ) -> Result<Op, BuildError> {
        let (off, base) = (Operand::OFF.into(), base.into());
        let offset = &[Modifier::new(ModifierKind::Offset, offset_bytes.into())];
        match (convention.scratch_buffer().map(Argument::from), direction) {
            (Some(buffer), Direction::Load) => self.op_with(
                instruction!(buffer_load_dword),
                &[data, off, buffer, base],
                offset,
            ),
            (Some(buffer), Direction::Store) => self.op_with(
                instruction!(buffer_store_dword),
                &[data, off, buffer, base],
                offset,
            ),
            (None, Direction::Load) => {
                self.op_with(instruction!(scratch_load_dword), &[data, off, base], offset)
            }
            (None, Direction::Store) => self.op_with(
                instruction!(scratch_store_dword),
                &[off, data, base],
                offset,
            ),
        }
    }

    /// The instructions of a prologue or an epilogue.
    pub(super) fn frame_code(
        &mut self,
        frame: &Frame,
        steps: Vec<FrameStep>,
    ) -> Result<Vec<Op>, BuildError> {
        let (mut code, wave_size) = (Vec::new(), self.target().wave_size());
        for step in steps {
            let op = match step {
                FrameStep::Set { to, value } => self.copy(to.into(), value.into()),
                FrameStep::Copy { to, from } if to.dwords() == 1 => {
                    self.copy(to.into(), from.into())
                }
                FrameStep::Copy { to, from } => {
                    self.op(instruction!(s_mov_b64), &[to.into(), from.into()])
                }
                FrameStep::Add { to, from, value } => self.op(
                    instruction!(s_add_i32),
                    &[to.into(), from.into(), value.into()],
                ),
                FrameStep::And { reg, mask } => self.op(
                    instruction!(s_and_b32),
                    &[reg.into(), reg.into(), mask.into()],
                ),
                FrameStep::SwitchLanes { lanes, copy } => {
                    let operation = if lanes == Lanes::All {
                        MaskOp::OrSaveExec
                    } else {
                        MaskOp::XorSaveExec
                    };
                    self.op(
                        operation.instruction(wave_size),
                        &[copy.into(), (-1).into()],
                    )
                }
                FrameStep::Store {
                    reg,
                    base,
                    offset_bytes,
                } => self.save(
                    Direction::Store,
                    reg,
                    (base, offset_bytes),
                    frame,
                    &mut code,
                ),
                FrameStep::Load {
                    reg,
                    base,
                    offset_bytes,
                } => self.save(Direction::Load, reg, (base, offset_bytes), frame, &mut code),
                FrameStep::WriteLane { sgpr, lane } => self.op(
                    instruction!(v_writelane_b32),
                    &[lane.vgpr.into(), sgpr.into(), lane.index.into()],
                ),
                FrameStep::ReadLane { sgpr, lane } => self.op(
                    instruction!(v_readlane_b32),
                    &[sgpr.into(), lane.vgpr.into(), lane.index.into()],
                ),
            };
            code.push(op?);
        }
        Ok(code)
    }

    /// A save or its undoing. If it is far, what works out its address is added to `code`.
    fn save(
        &mut self,
        direction: Direction,
        reg: Reg,
        mut place: (Reg, u32),
        frame: &Frame,
        code: &mut Vec<Op>,
    ) -> Result<Op, BuildError> {
        if let Some(spare) = frame.spare_sgpr().filter(|_| place.1 > NEAR_BYTES) {
            let step = place.1 * frame.convention().stack_pointer_scale();
            code.push(self.op(
                instruction!(s_add_i32),
                &[spare.into(), place.0.into(), step.into()],
            )?);
            place = (spare, 0);
        }
        self.stack_access(direction, reg.into(), place, frame.convention())
    }

    /// Waits for every load. A function does so at its start and its end, as callers count on that.
    pub(super) fn wait_for_loads(&mut self) -> Result<Vec<Op>, BuildError> {
        let waits: &[_] = match self.target().generation().is_at_least(Generation::Gfx12) {
            false => &[instruction!(s_waitcnt)],
            true => &[
                instruction!(s_wait_loadcnt_dscnt),
                instruction!(s_wait_expcnt),
                instruction!(s_wait_samplecnt),
                instruction!(s_wait_bvhcnt),
                instruction!(s_wait_kmcnt),
            ],
        };
        let processor = self.target().processor();
        let waits = waits.iter().filter(|it| it.exists_on(processor));
        waits.map(|&it| self.op(it, &[0.into()])).collect()
    }
}
