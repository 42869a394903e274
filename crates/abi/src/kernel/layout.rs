//! A whole kernel: its arguments in the kernarg segment, and the registers that it starts with.

use alloc::vec::Vec;

use amdgpu_targets::{CodeObjectVersion, Features, Target};

use super::explicit::Explicit;
use super::{ArgKind, HiddenArg, KernelArg, KernelError, KernelOptions, preload};
use crate::{
    AddressSpace, DescriptorError, EntryLayout, KernelDescriptor, Resources, Signature, UserSgprs,
};

/// The segment is read in dwords, so its size and alignment are at least that.
const DWORD_BYTES: u32 = 4;

/// Where a kernel finds each argument and input.
///
/// ```
/// use amdgpu_abi::{KernelLayout, KernelOptions, Needs, Processor};
///
/// let signature = "ptr addrspace(1) inreg, i8, <3 x float>".parse()?;
/// let options = KernelOptions::new().with_needs(Needs::empty());
/// let layout = KernelLayout::new(Processor::Gfx942.target(), &signature, options)?;
///
/// let offsets: Vec<u32> = layout.args().iter().map(|arg| arg.offset_bytes()).collect();
/// assert_eq!(offsets, [0, 8, 16]);
/// assert_eq!(layout.entry().user_sgpr_count(), 4); // the kernarg pointer, and the first argument
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// LLVM names `privateSegmentWaveByteOffset` in MIR for every kernel, and enables it in the
/// descriptor only if the finished code uses scratch. The default layout equals the MIR;
/// `with_scratch(false)` equals the descriptor of a kernel without scratch.
///
/// # Explicit arguments
///
/// | Parameter | Kind | Note |
/// |---|---|---|
/// | `ptr addrspace(3)` | `dynamic_shared_pointer` | brings `hidden_dynamic_lds_size` |
/// | `ptr addrspace(7)` | `by_value` | passed as `{ptr addrspace(8), i32}` |
/// | any other pointer | `global_buffer` | |
/// | `ptr addrspace(4) byref(T) align N` | that of `T` | `T` itself is stored, at `N` if given |
/// | anything else | `by_value` | `byval` is refused |
///
/// OpenCL's `image`, `sampler`, `pipe` and `queue` kinds cannot be told from a signature; they
/// come only from a code object's metadata. A kind that the crate does not know keeps the first
/// 30 bytes of its name.
///
/// # Preload
///
/// The run is chosen as LLVM does. It starts at offset 0 and covers the leading `inreg`
/// arguments, until one is not `inreg`, is empty, or does not fit. What does not fit is no error:
/// it is read from memory, and `Preload::holds` tells. An aggregate, a wide integer or a vector
/// of bytes can be cut between members; any other vector of up to 64 bytes is preloaded whole or
/// not at all.
///
/// `with_preloaded_hidden(last)` extends the run through a hidden argument, if every explicit one
/// is preloaded and none is an aggregate. `UserSgprs::preload` takes any run, and fails at the
/// limit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "SIMachineFunctionInfo")]
pub struct KernelLayout {
    entry: EntryLayout,
    segment: Segment,
    version: CodeObjectVersion,
    dynamic_lds: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Segment {
    args: Vec<KernelArg>,
    explicit_bytes: u32,
    hidden_offset_bytes: Option<u32>,
    size_bytes: u32,
    align_bytes: u32,
}

impl KernelLayout {
    /// Lays out a kernel as LLVM does.
    ///
    /// On processors that can, the leading `inreg` arguments are preloaded as far as the user SGPRs reach.
    ///
    /// # Errors
    ///
    /// An argument is `byval`, the version does not know the
    /// processor, or the hidden argument to preload is not one of the kernel's.
    #[doc(alias = "analyzeFormalArgumentsCompute")]
    pub fn new(
        target: Target,
        signature: &Signature,
        mut options: KernelOptions,
    ) -> Result<Self, KernelError> {
        let (processor, version) = (target.processor(), options.version);
        if processor.is_generic() && version < CodeObjectVersion::V6 {
            return Err(KernelError::GenericProcessor { processor, version });
        }
        if signature.is_variadic() {
            return Err(KernelError::Variadic);
        }
        let params = signature.params();
        options.dynamic_lds |= params
            .iter()
            .any(|param| param.ty().address_space() == Some(AddressSpace::Local));
        let segment = Segment::new(Explicit::place(params)?, &options, target);
        let last_hidden = options.preloaded_hidden.map(|arg| {
            segment
                .hidden(arg)
                .ok_or(KernelError::NoSuchHiddenArg { arg, version })
        });
        let last_hidden = last_hidden.transpose()?;

        let mut user = UserSgprs::new(target);
        for input in options.user_inputs(!segment.args.is_empty(), target) {
            user.add(input)?;
        }
        if target.has(Features::KERNARG_PRELOAD) {
            let dwords = preload::dwords(params, &segment.args, last_hidden, user.free())?;
            if dwords != 0 {
                user.preload(0, dwords)?;
            }
        }
        Ok(Self {
            entry: user.finish(options.system_inputs(target))?,
            segment,
            version,
            dynamic_lds: options.dynamic_lds,
        })
    }

    /// The registers that a wave starts with.
    #[inline]
    pub const fn entry(&self) -> &EntryLayout {
        &self.entry
    }

    /// An argument for each parameter, and then the hidden ones, as the metadata note lists them.
    #[inline]
    pub fn args(&self) -> &[KernelArg] {
        &self.segment.args
    }

    /// The hidden argument `arg`, if the kernel has it.
    pub fn hidden_arg(&self, arg: HiddenArg) -> Option<&KernelArg> {
        self.segment.hidden(arg)
    }

    /// Where the last explicit argument ends.
    #[doc(alias = "getExplicitKernArgSize")]
    #[inline]
    pub const fn explicit_bytes(&self) -> u32 {
        self.segment.explicit_bytes
    }

    /// Where the hidden block starts, if there is one. The implicit argument pointer points here.
    #[inline]
    pub const fn hidden_offset_bytes(&self) -> Option<u32> {
        self.segment.hidden_offset_bytes
    }

    /// The size of the kernarg segment.
    #[doc(alias = "getKernArgSegmentSize")]
    #[inline]
    pub const fn kernarg_bytes(&self) -> u32 {
        self.segment.size_bytes
    }

    /// The alignment that the kernarg segment needs.
    #[doc(alias = "kernarg_segment_align")]
    #[inline]
    pub const fn kernarg_align_bytes(&self) -> u32 {
        self.segment.align_bytes
    }

    /// The code object version that arranged the hidden arguments.
    #[inline]
    pub const fn version(&self) -> CodeObjectVersion {
        self.version
    }

    /// Whether the dispatch may add LDS, as its options or an argument that points to LDS say.
    #[inline]
    pub const fn uses_dynamic_lds(&self) -> bool {
        self.dynamic_lds
    }

    /// The descriptor that starts this kernel and gives it `resources`.
    ///
    /// # Errors
    ///
    /// As for [`KernelDescriptor::build`].
    pub fn descriptor(&self, resources: &Resources) -> Result<KernelDescriptor, DescriptorError> {
        KernelDescriptor::build(&self.entry, self.kernarg_bytes(), resources)
    }
}

impl Segment {
    fn new(explicit: Explicit, options: &KernelOptions, target: Target) -> Self {
        let Explicit {
            mut args,
            end_bytes,
            mut align_bytes,
        } = explicit;
        let hidden_offset_bytes = options
            .has_hidden_block()
            .then(|| HiddenArg::block_offset_bytes(end_bytes.into()) as u32);
        let mut size_bytes = end_bytes.next_multiple_of(DWORD_BYTES);
        if let Some(offset) = hidden_offset_bytes {
            push_hidden(&mut args, offset, options, target);
            size_bytes = offset + HiddenArg::block_size_bytes(options.version);
            align_bytes = align_bytes.max(HiddenArg::BLOCK_ALIGN_BYTES);
        }
        Self {
            args,
            explicit_bytes: end_bytes,
            hidden_offset_bytes,
            size_bytes,
            align_bytes: align_bytes.max(DWORD_BYTES),
        }
    }

    fn hidden(&self, arg: HiddenArg) -> Option<&KernelArg> {
        self.args
            .iter()
            .find(|it| it.kind() == ArgKind::Hidden(arg))
    }
}

/// Version 4 lists every slot, and calls the unused ones `hidden_none`. Later versions leave gaps.
fn push_hidden(
    args: &mut Vec<KernelArg>,
    block_offset: u32,
    options: &KernelOptions,
    target: Target,
) {
    let version = options.version;
    let at = |arg: HiddenArg, offset: u32| {
        KernelArg::new(
            ArgKind::Hidden(arg),
            block_offset + offset,
            arg.size_bytes(),
        )
    };
    let used = HiddenArg::ALL
        .iter()
        .filter(|&&arg| options.uses_hidden(arg, target));
    let placed = used.filter_map(|&arg| Some((arg, arg.offset_bytes(version)?)));
    if version == CodeObjectVersion::V4 {
        let (first, slot_bytes) = (args.len(), HiddenArg::None.size_bytes());
        let slots = 0..HiddenArg::block_size_bytes(version) / slot_bytes;
        args.extend(slots.map(|slot| at(HiddenArg::None, slot * slot_bytes)));
        for (arg, offset) in placed {
            args[first + (offset / slot_bytes) as usize] = at(arg, offset);
        }
    } else {
        args.extend(placed.map(|(arg, offset)| at(arg, offset)));
    }
}
