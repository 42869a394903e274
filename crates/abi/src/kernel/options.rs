//! What shapes a kernel's layout besides its target and signature.

use amdgpu_targets::{CodeObjectVersion, Features, Target};

use super::HiddenArg;
use crate::{Input, Needs};

/// What a kernel's body uses, and the code object version that it is built for.
///
/// The default is what LLVM assumes of a kernel without attributes: every need, and version 6.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct KernelOptions {
    needs: Needs,
    pub(super) version: CodeObjectVersion,
    scratch: bool,
    printf: bool,
    pub(super) dynamic_lds: bool,
    pub(super) preloaded_hidden: Option<HiddenArg>,
}

impl KernelOptions {
    /// The default.
    pub const fn new() -> Self {
        Self {
            needs: Needs::all(),
            version: CodeObjectVersion::V6,
            scratch: true,
            printf: false,
            dynamic_lds: false,
            preloaded_hidden: None,
        }
    }

    /// The inputs that the body reads. Without `IMPLICITARG_PTR` there are no hidden arguments.
    pub const fn with_needs(self, needs: Needs) -> Self {
        Self { needs, ..self }
    }

    /// The code object version, which arranges the hidden arguments.
    pub const fn with_version(self, version: CodeObjectVersion) -> Self {
        Self { version, ..self }
    }

    /// Whether the kernel may use scratch, and so needs the wave's offset into it. On by default.
    ///
    /// That input is the last system SGPR, so nothing else moves.
    pub const fn with_scratch(self, scratch: bool) -> Self {
        Self { scratch, ..self }
    }

    /// Whether the module has `printf` format strings, which bring a hidden buffer.
    #[doc(alias = "llvm.printf.fmts")]
    pub const fn with_printf(self, printf: bool) -> Self {
        Self { printf, ..self }
    }

    /// Whether the body uses LDS whose size the dispatch sets. An argument that points to LDS implies it.
    #[doc(alias = "isDynamicLDSUsed")]
    pub const fn with_dynamic_lds(self, dynamic_lds: bool) -> Self {
        Self {
            dynamic_lds,
            ..self
        }
    }

    /// Extends the preload through the hidden argument `last`.
    ///
    /// Like `inreg` this is a wish. It is granted if every explicit argument is `inreg` and no
    /// aggregate, and the user SGPRs reach that far; [`Preload::holds`](crate::Preload::holds) tells.
    #[doc(alias = "amdgpu-hidden-argument")]
    pub const fn with_preloaded_hidden(self, last: HiddenArg) -> Self {
        Self {
            preloaded_hidden: Some(last),
            ..self
        }
    }

    pub(super) const fn has_hidden_block(&self) -> bool {
        self.needs.contains(Needs::IMPLICITARG_PTR)
    }

    /// The user SGPRs, in hardware order.
    pub(super) fn user_inputs(
        &self,
        has_kernargs: bool,
        target: Target,
    ) -> impl Iterator<Item = Input> + use<> {
        let needs = |need| self.needs.contains(need);
        let sets_up_scratch = !target.has(Features::ARCHITECTED_FLAT_SCRATCH);
        let sets_up_flat = sets_up_scratch && target.has(Features::FLAT_ADDRESS_SPACE);
        wanted([
            (Input::PrivateSegmentBuffer, sets_up_scratch),
            (Input::DispatchPtr, needs(Needs::DISPATCH_PTR)),
            (Input::QueuePtr, needs(Needs::QUEUE_PTR)),
            (Input::KernargSegmentPtr, has_kernargs),
            (Input::DispatchId, needs(Needs::DISPATCH_ID)),
            (
                Input::FlatScratchInit,
                sets_up_flat && needs(Needs::FLAT_SCRATCH_INIT),
            ),
        ])
    }

    /// A cluster's ID arrives where the workgroup's would, so either need enables it.
    pub(super) fn system_inputs(&self, target: Target) -> impl Iterator<Item = Input> + use<> {
        let needs = |any| self.needs.intersects(any);
        let has_offset = self.scratch && !target.has(Features::ARCHITECTED_FLAT_SCRATCH);
        wanted([
            (Input::WorkgroupIdX, true),
            (
                Input::WorkgroupIdY,
                needs(Needs::WORKGROUP_ID_Y | Needs::CLUSTER_ID_Y),
            ),
            (
                Input::WorkgroupIdZ,
                needs(Needs::WORKGROUP_ID_Z | Needs::CLUSTER_ID_Z),
            ),
            (Input::PrivateSegmentWaveByteOffset, has_offset),
            (Input::WorkitemIdY, needs(Needs::WORKITEM_ID_Y)),
            (Input::WorkitemIdZ, needs(Needs::WORKITEM_ID_Z)),
        ])
    }

    /// Whether a kernel with a hidden block has the runtime fill in `arg`.
    pub(super) fn uses_hidden(&self, arg: HiddenArg, target: Target) -> bool {
        let needs = |need| self.needs.contains(need);
        let printf_takes_slot = self.printf && self.version == CodeObjectVersion::V4;
        match arg {
            HiddenArg::PrintfBuffer => self.printf,
            HiddenArg::HostcallBuffer => needs(Needs::HOSTCALL_PTR) && !printf_takes_slot,
            HiddenArg::MultigridSyncArg => needs(Needs::MULTIGRID_SYNC_ARG),
            HiddenArg::HeapV1 => needs(Needs::HEAP_PTR),
            HiddenArg::DefaultQueue => needs(Needs::DEFAULT_QUEUE),
            HiddenArg::CompletionAction => needs(Needs::COMPLETION_ACTION),
            HiddenArg::DynamicLdsSize => self.dynamic_lds,
            HiddenArg::PrivateBase | HiddenArg::SharedBase => !target.has(Features::APERTURE_REGS),
            HiddenArg::QueuePtr => needs(Needs::QUEUE_PTR),
            _ => true,
        }
    }
}

impl Default for KernelOptions {
    fn default() -> Self {
        Self::new()
    }
}

fn wanted<const N: usize>(inputs: [(Input, bool); N]) -> impl Iterator<Item = Input> {
    inputs
        .into_iter()
        .filter_map(|(input, is_wanted)| is_wanted.then_some(input))
}
