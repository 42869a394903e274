//! A kernel: a descriptor for the hardware, and metadata for the runtime.

use std::fmt;
use std::sync::{Arc, OnceLock};

use amdgpu_abi::{EntryLayout, KernelArg, KernelDescriptor};
use amdgpu_regs::budget::{Budget, BudgetError};
use amdgpu_regs::occupancy::{Occupancy, Usage};
use amdgpu_targets::{CodeObjectVersion, Target, WaveSize};

#[cfg(feature = "analysis")]
use crate::elf::Outlines;
use crate::elf::{Code, CodeMap, DescriptorSymbol, Image, Location};
use crate::error::{ErrorKind, ObjectError};
use crate::{CodeObject, Metadata, shader, usage};

/// One kernel of a code object. It has a descriptor, metadata, or as a rule both.
///
/// A [shader](Self::is_shader) counts as a kernel without a descriptor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel<'a> {
    name: &'a str,
    pub(crate) target: Target,
    version: CodeObjectVersion,
    metadata: Option<Metadata<'a>>,
    descriptor: Option<KernelDescriptor>,
    /// An address once linked, and before that an offset in a section.
    pub(crate) symbol_value: u64,
    pub(crate) descriptor_location: Option<Location>,
    pub(crate) is_exported: bool,
    pub(crate) is_wave_size_assumed: bool,
    pub(crate) origin: Origin,
    /// The VGPRs and AGPRs that a shader's code names.
    pub(crate) named: [u32; 2],
    pub(crate) home: Home<'a>,
}

/// What says where a kernel's code is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Descriptor,
    /// A symbol of an object for a graphics driver.
    Shader(Location),
    /// Nothing: all the bytes are code.
    Raw,
}

/// The code object that a kernel is in. Its kernels share one map of its code, made on first use.
#[derive(Clone)]
pub(crate) struct Home<'a> {
    pub bytes: &'a [u8],
    /// A note's `amdhsa.target`, if that is for another processor than the ELF header's.
    pub foreign_target: Option<&'a str>,
    code_map: Arc<OnceLock<Result<CodeMap, ObjectError>>>,
    #[cfg(feature = "analysis")]
    outlines: Arc<OnceLock<Result<Outlines, ObjectError>>>,
}

impl<'a> Home<'a> {
    pub fn new(bytes: &'a [u8], foreign_target: Option<&'a str>) -> Self {
        Self {
            bytes,
            foreign_target,
            code_map: Arc::default(),
            #[cfg(feature = "analysis")]
            outlines: Arc::default(),
        }
    }

    #[cfg(feature = "analysis")]
    pub fn outlines(&self) -> Result<&Outlines, ObjectError> {
        let make = || Outlines::new(&Image::parse(self.bytes)?, self.code_map()?);
        self.outlines
            .get_or_init(make)
            .as_ref()
            .map_err(Clone::clone)
    }

    pub fn code_map(&self) -> Result<&CodeMap, ObjectError> {
        let make = || CodeMap::new(&Image::parse(self.bytes)?);
        self.code_map
            .get_or_init(make)
            .as_ref()
            .map_err(Clone::clone)
    }
}

/// Kernels are compared by what they declare, wherever they are.
impl PartialEq for Home<'_> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Home<'_> {}

impl fmt::Debug for Home<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Home").finish_non_exhaustive()
    }
}

impl<'a> Kernel<'a> {
    pub(crate) fn new(
        object: &CodeObject<'a>,
        name: &'a str,
        metadata: Option<Metadata<'a>>,
        symbol: Option<&DescriptorSymbol<'a>>,
        home: Home<'a>,
    ) -> Self {
        let descriptor = symbol.map(|symbol| symbol.descriptor);
        let target = match descriptor {
            Some(descriptor) => descriptor.target(object.target_id()),
            None => stated_target(object.target_id().into(), metadata.as_ref()),
        };
        let symbol_value = symbol.map_or(0, |symbol| symbol.location.address());
        Self {
            name,
            target,
            version: object.version(),
            metadata,
            descriptor,
            symbol_value,
            descriptor_location: symbol.map(|symbol| symbol.location),
            is_exported: symbol.is_some_and(|symbol| symbol.is_exported),
            is_wave_size_assumed: false,
            origin: Origin::Descriptor,
            named: [0; 2],
            home,
        }
    }

    /// Instructions that are in no object, as a driver or an emulator dumps a shader. A wave starts
    /// at the first, whose address is 0.
    pub fn of_raw(name: &'a str, code: &'a [u8], target: Target) -> Self {
        let mut kernel = Self::bare(name, target, Origin::Raw, Home::new(code, None));
        (kernel.named, _) = shader::signs_in_code(&kernel).unwrap_or_default();
        kernel
    }

    pub(crate) fn bare(name: &'a str, target: Target, origin: Origin, home: Home<'a>) -> Self {
        Self {
            name,
            target,
            version: CodeObjectVersion::V4,
            metadata: None,
            descriptor: None,
            symbol_value: 0,
            descriptor_location: None,
            is_exported: false,
            is_wave_size_assumed: false,
            origin,
            named: [0; 2],
            home,
        }
    }

    pub(crate) fn with_figures(self, metadata: Metadata<'a>, named: [u32; 2]) -> Self {
        Self {
            target: stated_target(self.target, Some(&metadata)),
            metadata: Some(metadata),
            named,
            ..self
        }
    }

    /// Whether it is a function of an object for a graphics driver, or [raw](Self::of_raw) code.
    ///
    /// Nothing is known of such code's arguments or entry registers. Its [`metadata`](Self::metadata)
    /// holds what PAL's note or Mesa's `.AMDGPU.config` states. Where they state no registers, its
    /// [`usage`](Self::usage) has those that the code names, with the feature `analysis`.
    pub fn is_shader(&self) -> bool {
        self.origin != Origin::Descriptor
    }

    /// Whether it is a shader whose wave size neither its object nor its code shows, on a processor
    /// that has two. [`CodeObject::with_wave_size`] can then give it.
    pub fn is_wave_size_assumed(&self) -> bool {
        self.is_wave_size_assumed
    }

    /// The name, mangled if it is C++.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The code object's target ID, with this kernel's wave size and workgroup mode.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The version of its code object.
    pub fn version(&self) -> CodeObjectVersion {
        self.version
    }

    /// The descriptor, unless its symbol is missing.
    pub fn descriptor(&self) -> Option<&KernelDescriptor> {
        self.descriptor.as_ref()
    }

    /// Its entry in the metadata note, if it has one.
    pub fn metadata(&self) -> Option<&Metadata<'a>> {
        self.metadata.as_ref()
    }

    /// The arguments, hidden ones included. There are none without metadata.
    pub fn args(&self) -> &[KernelArg] {
        self.metadata().map_or(&[], Metadata::args)
    }

    /// The size of the kernarg segment: the metadata's, or else the descriptor's if that states one.
    pub fn kernarg_bytes(&self) -> Option<u32> {
        let described = self.metadata().and_then(Metadata::kernarg_bytes);
        described.or(self
            .descriptor()
            .map(KernelDescriptor::kernarg_bytes)
            .filter(|&bytes| bytes != 0))
    }

    /// A work-item's scratch: the descriptor's, or else the metadata's.
    pub fn scratch_bytes(&self) -> Option<u32> {
        self.descriptor()
            .map(KernelDescriptor::scratch_bytes)
            .or(self.metadata().and_then(Metadata::scratch_bytes))
    }

    /// The descriptor's address from the load address, which is what a dispatch packet names.
    /// There is none until the object is linked.
    #[doc(alias = "kernel_object")]
    pub fn descriptor_address(&self) -> Option<u64> {
        let location = self.descriptor_location?;
        location.section().is_none().then_some(location.address())
    }

    /// The first instruction's address from the load address. There is none until the object is linked.
    pub fn entry_address(&self) -> Option<u64> {
        self.descriptor_address()?
            .checked_add_signed(self.descriptor()?.entry_offset_bytes())
    }

    /// The kernel's instructions, from the entry point that its descriptor names.
    ///
    /// They end where the function symbol at that point says. If there is none, or its size is 0,
    /// they end at the next function, kernel or data symbol, or with the section, and may then
    /// include padding. A kernel that preloads arguments starts with its [prologue](amdgpu_abi::Preload::prologue_bytes).
    ///
    /// # Errors
    ///
    /// The descriptor is missing or does not point at code, or the ELF file is damaged.
    pub fn code(&self) -> Result<Code<'a>, ObjectError> {
        let file = self.home.bytes;
        match self.origin {
            Origin::Descriptor => {
                let location = self
                    .descriptor_location
                    .ok_or(ErrorKind::MissingDescriptor)?;
                self.home.code_map()?.kernel(file, location)
            }
            Origin::Shader(entry) => Ok(self
                .home
                .code_map()?
                .code_at(file, entry)?
                .ok_or(ErrorKind::NoCode)?),
            Origin::Raw => Ok(Code::raw(file)),
        }
    }

    /// What each register holds when a wave starts.
    ///
    /// # Errors
    ///
    /// The descriptor is missing or contradicts itself.
    pub fn entry_layout(&self) -> Result<EntryLayout, ObjectError> {
        let descriptor = self.descriptor().ok_or(ErrorKind::MissingDescriptor)?;
        Ok(EntryLayout::from_descriptor(descriptor, self.target).map_err(ErrorKind::Descriptor)?)
    }

    /// The registers and LDS that the kernel takes, and the largest workgroup that it allows.
    ///
    /// The descriptor decides. It counts registers in blocks and may ask for spare ones, so the
    /// metadata's exact counts are given where they fit in it and give the same occupancy.
    ///
    /// They do not for an assembly kernel that leaves its AGPRs out, or where a compiler asks for
    /// spare registers; in a shared file, those that one bank cannot name are given in the other.
    ///
    /// Beside AGPRs, the VGPR count is an upper bound: compilers round it up to 4 where the two share
    /// a file, and on gfx908 state only the larger of the two.
    pub fn usage(&self) -> Usage {
        usage::of(self)
    }

    /// The waves per SIMD at that [`usage`](Self::usage), before any LDS that a dispatch adds.
    ///
    /// # Errors
    ///
    /// The usage does not fit the processor.
    pub fn occupancy(&self) -> Result<Occupancy, BudgetError> {
        Budget::new(self.target).occupancy(self.usage())
    }
}

/// With no descriptor, the modes are the metadata's, as far as the processor has them.
fn stated_target(target: Target, metadata: Option<&Metadata<'_>>) -> Target {
    let wave_size = metadata
        .and_then(Metadata::wave_lanes)
        .and_then(WaveSize::from_lanes);
    let target = wave_size
        .and_then(|size| target.with_wave_size(size).ok())
        .unwrap_or(target);
    let mode = metadata.and_then(Metadata::workgroup_mode);
    mode.and_then(|mode| target.with_workgroup_mode(mode).ok())
        .unwrap_or(target)
}
