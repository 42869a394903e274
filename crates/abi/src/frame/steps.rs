//! The prologue and the epilogue, as steps that each become one instruction on any processor.
//!
//! The order is forced: a VGPR is saved before its lanes take SGPRs, and it is saved through the
//! new frame pointer, so the caller's waits in an SGPR meanwhile.

use alloc::vec::Vec;
use core::fmt;

use amdgpu_regs::Reg;

use super::layout::Keeper;
use super::{Frame, Lane};
use crate::CallingConvention;

const STACK_POINTER: Reg = CallingConvention::STACK_POINTER;
const FRAME_POINTER: Reg = CallingConvention::FRAME_POINTER;

/// The lanes in which a whole-wave VGPR is saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanes {
    /// Every lane: the register is callee-saved.
    All,
    /// Those that `exec` has off. The others are the function's to change, and may hold its result.
    Inactive,
}

/// One step of a prologue or an epilogue. Any may change `scc`; waits are the code generator's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each variant's line names its fields")]
pub enum FrameStep {
    /// Sets the SGPR `to` to `value`.
    Set { to: Reg, value: u32 },
    /// Copies `from` to `to`. Both are SGPRs, or `to` is `exec` and `from` its copy.
    Copy { to: Reg, from: Reg },
    /// Sets the SGPR `to` to `from` plus `value`.
    Add { to: Reg, from: Reg, value: u32 },
    /// Keeps only the bits of `mask` in the SGPR `reg`.
    And { reg: Reg, mask: u32 },
    /// Copies `exec` to `copy`, and sets it to `lanes`: an OR or an XOR with all ones.
    SwitchLanes { lanes: Lanes, copy: Reg },
    /// Stores the VGPR or AGPR `reg` in each lane that is on, `offset_bytes` from `base`.
    Store {
        reg: Reg,
        base: Reg,
        offset_bytes: u32,
    },
    /// Loads what `Store` stored.
    Load {
        reg: Reg,
        base: Reg,
        offset_bytes: u32,
    },
    /// Writes `sgpr` to `lane`, whatever `exec` is.
    WriteLane { sgpr: Reg, lane: Lane },
    /// Reads `sgpr` from `lane`.
    ReadLane { sgpr: Reg, lane: Lane },
}

impl FrameStep {
    /// The step that restores what this one saved.
    const fn undone(self) -> Self {
        match self {
            Self::Store {
                reg,
                base,
                offset_bytes,
            } => Self::Load {
                reg,
                base,
                offset_bytes,
            },
            Self::WriteLane { sgpr, lane } => Self::ReadLane { sgpr, lane },
            Self::Copy { to, from } => Self::Copy { to: from, from: to },
            other => other,
        }
    }
}

impl fmt::Display for FrameStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Set { to, value } => write!(f, "{to} = {value}"),
            Self::Copy { to, from } => write!(f, "{to} = {from}"),
            Self::Add { to, from, value } => write!(f, "{to} = {from} + {value}"),
            Self::And { reg, mask } => write!(f, "{reg} &= {mask:#x}"),
            Self::SwitchLanes { lanes, copy } => {
                let value = if lanes == Lanes::All { "-1" } else { "~exec" };
                write!(f, "{copy} = exec, exec = {value}")
            }
            Self::Store {
                reg,
                base,
                offset_bytes,
            } => write!(f, "[{base} + {offset_bytes}] = {reg}"),
            Self::Load {
                reg,
                base,
                offset_bytes,
            } => write!(f, "{reg} = [{base} + {offset_bytes}]"),
            Self::WriteLane { sgpr, lane } => write!(f, "{lane} = {sgpr}"),
            Self::ReadLane { sgpr, lane } => write!(f, "{sgpr} = {lane}"),
        }
    }
}

impl Frame {
    /// What runs before the body.
    ///
    /// A kernel or shader only sets the stack pointer. Before it uses scratch it must also add its wave's
    /// offset to the scratch buffer and to `flat_scratch`, unless flat scratch is architected.
    #[doc(alias("emitPrologue", "emitEntryFunctionPrologue"))]
    pub fn prologue(&self) -> Vec<FrameStep> {
        let (mut steps, step) = (Vec::new(), self.stack_pointer_step());
        let Some(base) = self.base() else {
            steps.extend((self.outgoing_base()).map(|to| FrameStep::Set { to, value: step }));
            return steps;
        };
        if let Some((copy, _)) = self.frame_pointer {
            steps.push(copy_of(FRAME_POINTER, copy));
            self.set_frame_pointer(&mut steps);
        }
        self.move_whole_wave(base, |store| store, &mut steps);
        steps.extend(self.pointer_saves());
        steps.extend((self.base_pointer).map(|(pointer, _)| copy_of(STACK_POINTER, pointer)));
        steps.extend((step != 0).then_some(FrameStep::Add {
            to: STACK_POINTER,
            from: STACK_POINTER,
            value: step,
        }));
        steps.extend(self.register_saves(base));
        steps
    }

    /// What runs before each return or tail call. A kernel or shader has none.
    #[doc(alias = "emitEpilogue")]
    pub fn epilogue(&self) -> Vec<FrameStep> {
        let Some((base, first_stack_pointer)) = self.base().zip(self.incoming_base()) else {
            return Vec::new();
        };
        let mut steps = Vec::from_iter(self.register_saves(base).rev().map(FrameStep::undone));
        steps.extend((self.frame_pointer).map(|_| copy_of(first_stack_pointer, STACK_POINTER)));
        steps.extend(self.pointer_saves().map(FrameStep::undone));
        self.move_whole_wave(base, FrameStep::undone, &mut steps);
        steps.extend((self.frame_pointer).map(|(copy, _)| copy_of(copy, FRAME_POINTER)));
        steps
    }

    fn set_frame_pointer(&self, steps: &mut Vec<FrameStep>) {
        if self.base_pointer.is_none() {
            return steps.push(copy_of(STACK_POINTER, FRAME_POINTER));
        }
        let scale = self.convention.stack_pointer_scale();
        steps.push(FrameStep::Add {
            to: FRAME_POINTER,
            from: STACK_POINTER,
            value: (self.align_bytes - 1) * scale,
        });
        steps.push(FrameStep::And {
            reg: FRAME_POINTER,
            mask: (self.align_bytes * scale).wrapping_neg(),
        });
    }

    fn move_whole_wave(
        &self,
        base: Reg,
        direction: fn(FrameStep) -> FrameStep,
        steps: &mut Vec<FrameStep>,
    ) {
        let exec = Reg::exec(self.convention.target().wave_size());
        for lanes in [Lanes::Inactive, Lanes::All] {
            let saved = self.saved_whole_wave.iter().filter(|it| it.2 == lanes);
            if let Some(copy) = self.exec_copy.filter(|_| saved.clone().next().is_some()) {
                steps.push(FrameStep::SwitchLanes { lanes, copy });
                steps.extend(saved.map(|&(reg, offset_bytes, _)| {
                    direction(FrameStep::Store {
                        reg,
                        base,
                        offset_bytes,
                    })
                }));
                steps.push(copy_of(copy, exec));
            }
        }
    }

    /// A frame pointer that an SGPR keeps is there already.
    fn pointer_saves(&self) -> impl Iterator<Item = FrameStep> {
        let pointers = self.frame_pointer.into_iter().chain(self.base_pointer);
        pointers.filter_map(|(sgpr, keeper)| match keeper {
            Keeper::Lane(lane) => Some(FrameStep::WriteLane { sgpr, lane }),
            Keeper::Sgpr(to) => (to != sgpr).then_some(copy_of(sgpr, to)),
        })
    }

    fn register_saves(&self, base: Reg) -> impl DoubleEndedIterator<Item = FrameStep> {
        let vectors = self.saved_vectors.iter();
        let sgprs = self.saved_sgprs.iter();
        vectors
            .map(move |&(reg, offset_bytes)| FrameStep::Store {
                reg,
                base,
                offset_bytes,
            })
            .chain(sgprs.map(|&(sgpr, lane)| FrameStep::WriteLane { sgpr, lane }))
    }
}

const fn copy_of(from: Reg, to: Reg) -> FrameStep {
    FrameStep::Copy { to, from }
}
