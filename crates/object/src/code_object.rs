//! One code object: an ELF file of kernels for one target.
//!
//! The ELF header alone says which target and version it is. A bundle entry's ID, a file's name
//! and the metadata's own version can all be stale.

use std::fmt;

use amdgpu_targets::{CodeObjectVersion, Setting, TargetFeature, TargetId, WaveSize};
use object::LittleEndian as LE;
use object::elf::{ELFCLASS32, ELFMAG, ET_REL};
use object::read::elf::FileHeader;

use crate::elf::{Code, CodeMap, CodeSection, Image, Relocation, Segment, Symbol};
use crate::error::{ErrorKind, ObjectError, Place, Result};
use crate::{Kernel, MetadataNote, elf, pairing, shader};

pub(crate) const ELFOSABI_AMDGPU_HSA: u8 = 64;

/// The runtime or driver that a code object is for. Prints as in a target triple.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::FromRepr)]
#[repr(u8)]
#[non_exhaustive]
pub enum Os {
    /// None is named. Such an object is laid out as Mesa's are.
    #[strum(serialize = "unknown")]
    None = 0,
    /// ROCm, whose kernels have descriptors.
    #[strum(serialize = "amdhsa")]
    Hsa = ELFOSABI_AMDGPU_HSA,
    /// AMD's graphics drivers.
    #[strum(serialize = "amdpal")]
    Pal = 65,
    /// Mesa's drivers.
    #[strum(serialize = "mesa3d")]
    Mesa = 66,
}

/// An ELF file of amdgcn code, relocatable or linked: for amdhsa in version 4 to 6, or for a
/// graphics driver.
#[derive(Clone, Copy)]
pub struct CodeObject<'a> {
    bytes: &'a [u8],
    target_id: TargetId,
    version: CodeObjectVersion,
    os: Os,
    pub(crate) assumed_wave_size: Option<WaveSize>,
    pub(crate) skips_notes: bool,
    place: Place<'a>,
}

impl<'a> CodeObject<'a> {
    /// Reads the header of a bare code object. For any other file, see [`bundles`](crate::bundles).
    ///
    /// # Errors
    ///
    /// The bytes are not an amdgcn ELF file, or its OS, processor or version is unknown.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, ObjectError> {
        if !elf::is_amdgpu(bytes) {
            let found = "not a bare code object, though `bundles` may find some inside";
            return Err(ObjectError::foreign(found));
        }
        Self::parse_entry(bytes, Place::default())
    }

    pub(crate) fn parse_entry(bytes: &'a [u8], place: Place<'a>) -> Result<Self> {
        if !elf::is_amdgpu(bytes) {
            return Err(ObjectError::damaged(
                "code object",
                "it has no AMDGPU ELF header",
            ));
        }
        if bytes[ELFMAG.len()] == ELFCLASS32 {
            let supported = "R600 code is 32-bit, and amdgcn code 64-bit";
            return Err(ObjectError::unsupported(
                "ELF class",
                ELFCLASS32.into(),
                supported,
            ));
        }
        let header = elf::header(bytes)?;
        let ident = header.e_ident();
        let os = Os::from_repr(ident.os_abi).ok_or_else(|| {
            let supported = "none (0), amdhsa (64), amdpal (65) and mesa3d (66) are";
            ObjectError::unsupported("OS ABI", ident.os_abi.into(), supported)
        })?;
        // The version comes first: older ones lay out the flags differently.
        let (version, target_id) = match (os, ident.abi_version) {
            (Os::Hsa, number) => (
                CodeObjectVersion::from_elf_abi_version(number).map_err(ErrorKind::Target)?,
                TargetId::from_elf_flags(header.e_flags(LE)),
            ),
            (_, 0) => (CodeObjectVersion::V4, graphics_target(header.e_flags(LE))),
            // Only amdhsa has versions, so this is one of its objects with a damaged byte.
            (_, number) => {
                let reason = format!("it is for the OS {os}, which has no ABI version {number}");
                return Err(ObjectError::damaged("ELF file", reason));
            }
        };
        let target_id = target_id.map_err(ErrorKind::Target)?;
        Ok(Self {
            bytes,
            target_id,
            version,
            os,
            assumed_wave_size: None,
            skips_notes: false,
            place,
        })
    }

    /// The whole ELF file.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Whether it is linked, so that a runtime can load it.
    pub fn is_linked(&self) -> bool {
        elf::header(self.bytes).is_ok_and(|header| header.e_type(LE) != ET_REL)
    }

    /// The processor and settings that the code is built for.
    pub fn target_id(&self) -> TargetId {
        self.target_id
    }

    /// The runtime or driver that it is for.
    pub fn os(&self) -> Os {
        self.os
    }

    /// The same object, with the wave size of the shaders for which it states none. Otherwise that
    /// is told from their code, with the feature `analysis`, and where the code does not show it,
    /// it is the processor's own.
    #[must_use]
    pub fn with_wave_size(mut self, wave_size: WaveSize) -> Self {
        self.assumed_wave_size = Some(wave_size);
        self
    }

    /// The same object, whose [`kernels`](Self::kernels) are found by their descriptors alone. That is
    /// several times faster, and a damaged note does not stand in its way.
    #[must_use]
    pub fn without_kernel_metadata(mut self) -> Self {
        self.skips_notes = true;
        self
    }

    /// The code object version. Only [amdhsa](Self::os) has versions, and the rest give the oldest.
    pub fn version(&self) -> CodeObjectVersion {
        self.version
    }

    /// Every kernel: those of the metadata in its order, then any that have only a descriptor. In
    /// an object for a graphics driver, each function counts as one.
    ///
    /// Only notes, symbols and descriptors are read, and names are borrowed from the file.
    ///
    /// # Errors
    ///
    /// The ELF file or a metadata note is damaged, or passes one of the [`limits`](crate::limits).
    pub fn kernels(&self) -> Result<Vec<Kernel<'a>>, ObjectError> {
        match self.os {
            Os::Hsa => pairing::kernels(self),
            _ => shader::functions(self),
        }
        .map_err(|error| error.at(self.place))
    }

    /// The kernel with this name, mangled if it is C++. To find several, search [`kernels`](Self::kernels).
    ///
    /// # Errors
    ///
    /// There is none, or the kernels cannot be read.
    pub fn kernel(&self, name: &str) -> Result<Kernel<'a>, ObjectError> {
        let mut kernels = self.kernels()?;
        if let Some(index) = kernels.iter().position(|kernel| kernel.name() == name) {
            return Ok(kernels.swap_remove(index));
        }
        // A profiler shows a kernel by its descriptor's symbol.
        let stem = name.strip_suffix(elf::DESCRIPTOR_SUFFIX);
        let meant = stem.filter(|&stem| kernels.iter().any(|kernel| kernel.name() == stem));
        let kind = ErrorKind::NoSuchKernel {
            name: name.to_owned(),
            suggestion: meant.map(str::to_owned),
        };
        Err(ObjectError::from(kind).at(self.place))
    }

    /// What a runtime loads, in the order of the file. An object that is not linked has none.
    ///
    /// # Errors
    ///
    /// The program headers are damaged.
    pub fn segments(&self) -> Result<Vec<Segment<'a>>, ObjectError> {
        elf::loaded_segments(self.bytes).map_err(|error| error.at(self.place))
    }

    /// The sections that hold instructions, or without a section table the segments that do.
    ///
    /// # Errors
    ///
    /// The ELF file is damaged.
    pub fn code_sections(&self) -> Result<Vec<CodeSection<'a>>, ObjectError> {
        self.read(CodeSection::all_in)
    }

    /// Every symbol, undefined ones too, in the order of the file. A stripped object has only
    /// those that a loader needs.
    ///
    /// # Errors
    ///
    /// The ELF file is damaged, or passes one of the [`limits`](crate::limits).
    pub fn symbols(&self) -> Result<Vec<Symbol<'a>>, ObjectError> {
        self.read(Image::symbols)
    }

    /// Each function symbol, kernels included, with its code as [`Kernel::code`] bounds it. They
    /// are in order of location.
    ///
    /// # Errors
    ///
    /// The ELF file is damaged, or passes one of the [`limits`](crate::limits).
    pub fn functions(&self) -> Result<Vec<(Symbol<'a>, Code<'a>)>, ObjectError> {
        self.read(|image| CodeMap::new(image)?.functions(image))
    }

    /// What a linker or, once the object is linked, a loader has yet to fill in, in order of
    /// location. Those of debugging information are left out.
    ///
    /// # Errors
    ///
    /// The ELF file is damaged, or passes one of the [`limits`](crate::limits).
    pub fn relocations(&self) -> Result<Vec<Relocation<'a>>, ObjectError> {
        self.read(elf::relocations)
    }

    /// Each metadata note, whole. A linker leaves one for each object that it joins.
    ///
    /// # Errors
    ///
    /// The ELF file is damaged.
    pub fn metadata_notes(&self) -> Result<Vec<MetadataNote<'a>>, ObjectError> {
        let notes = self.read(Image::metadata_notes)?;
        Ok(notes.into_iter().map(MetadataNote::from_bytes).collect())
    }

    fn read<T>(&self, part: impl FnOnce(&Image<'a>) -> Result<T>) -> Result<T> {
        Image::parse(self.bytes)
            .and_then(|image| part(&image))
            .map_err(|error| error.at(self.place))
    }
}

/// Outside amdhsa the flags have one bit a feature, which is set for both "on" and "any".
fn graphics_target(flags: u32) -> Result<TargetId, amdgpu_targets::TargetError> {
    let bits = [
        (TargetFeature::Xnack, 0x100),
        (TargetFeature::Sramecc, 0x200),
    ];
    let off = bits.into_iter().filter(|(_, bit)| flags & bit == 0);
    Ok(off.fold(
        TargetId::from_elf_flags(flags & 0xff)?,
        |id, (feature, _)| id.with_setting(feature, Setting::Off).unwrap_or(id),
    ))
}

impl fmt::Debug for CodeObject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CodeObject")
            .field("target_id", &self.target_id)
            .field("version", &self.version)
            .finish_non_exhaustive()
    }
}
