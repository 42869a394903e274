//! The functions of an object for a graphics driver, which has no descriptors.
//!
//! Each becomes a [`Kernel`] whose [`Metadata`] holds what the object states of it. Nothing says
//! what its registers hold at entry.

mod config;
mod pal;
mod registers;

use std::collections::BTreeMap;

use amdgpu_targets::{Target, WaveSize};

use crate::elf::{Image, Location};
use crate::error::{ObjectError, Result, within};
use crate::kernel::{Home, Origin};
use crate::{CodeObject, Kernel, Metadata, Os, SymbolKind, limits};
use registers::Registers;

/// Mesa's kernels start with an `amd_kernel_code_t` of this size.
pub(crate) const CODE_HEADER_BYTES: u64 = 256;
/// Where that has the base 2 logarithm of the wave size.
const HEADER_WAVE_SIZE_OFFSET: usize = 103;

/// What an object states of one function. The exact figures outrank those of the registers.
#[derive(Clone, Default)]
struct Stated<'a> {
    exact: Option<Metadata<'a>>,
    registers: Registers,
    wave_size: Option<WaveSize>,
    /// The wave size if neither the object nor the code shows one.
    likely_wave_size: Option<WaveSize>,
}

pub(crate) fn functions<'a>(object: &CodeObject<'a>) -> Result<Vec<Kernel<'a>>> {
    let image = Image::parse(object.bytes())?;
    let (home, entries) = (Home::new(object.bytes(), None), entries(object, &image)?);
    let stated: Vec<_> = if object.os() == Os::Pal {
        let by_name = pal::read(&image)?;
        let of = |entry: &Entry<'_>| by_name.get(entry.name).cloned().unwrap_or_default();
        entries.iter().map(of).collect()
    } else {
        config::read(&image, entries.len())?
    };
    let kernels = entries.iter().zip(stated).map(|(entry, mut stated)| {
        stated.wave_size = (stated.wave_size.or(entry.wave_size)).or(object.assumed_wave_size);
        let origin = Origin::Shader(entry.location);
        let mut kernel = Kernel::bare(entry.name, object.target_id().into(), origin, home.clone());
        let named = settle_wave_size(&mut kernel, &stated);
        let metadata = stated.exact.unwrap_or_else(Metadata::empty);
        let metadata = stated.registers.complete(metadata, kernel.target());
        kernel.with_figures(metadata.with_name(entry.name), named)
    });
    Ok(kernels.collect())
}

struct Entry<'a> {
    name: &'a str,
    location: Location,
    wave_size: Option<WaveSize>,
}

/// The function symbols in order of location. Assembly may have only labels, or none.
fn entries<'a>(object: &CodeObject<'a>, image: &Image<'a>) -> Result<Vec<Entry<'a>>> {
    let (symbols, sections) = (image.symbols()?, object.code_sections()?);
    let sections = BTreeMap::from_iter(sections.iter().map(|it| (it.code().location(), it.code())));
    let bytes_from = |location: Location| {
        let (_, code) = sections.range(..=location).next_back()?;
        code.bytes().get(code.offset_of(location)?..)
    };
    let has_functions =
        (symbols.iter()).any(|it| it.kind() == SymbolKind::Function || it.is_code_header);
    let mut found = BTreeMap::new();
    for symbol in &symbols {
        let is_entry = match symbol.kind() {
            SymbolKind::Function => true,
            SymbolKind::Untyped => !has_functions && !symbol.is_local(),
            _ => symbol.is_code_header,
        };
        let start = symbol.location().filter(|_| is_entry);
        let Some((mut location, bytes)) = start.and_then(|it| Some((it, bytes_from(it)?))) else {
            continue;
        };
        let mut wave_size = None;
        if symbol.is_code_header {
            location = location.with_address(location.address().saturating_add(CODE_HEADER_BYTES));
            let lanes =
                (bytes.get(HEADER_WAVE_SIZE_OFFSET)).and_then(|&it| 1u32.checked_shl(it.into()));
            wave_size = lanes.and_then(WaveSize::from_lanes);
        }
        let name = (symbol.borrowed_name())
            .ok_or_else(|| ObjectError::damaged("ELF file", "a function's name is not UTF-8"))?;
        found.entry(location).or_insert(Entry {
            name,
            location,
            wave_size,
        });
    }
    within(
        "kernels in a code object",
        found.len() as u64,
        limits::KERNELS,
    )?;
    if found.is_empty() {
        let whole = |&location| Entry {
            name: ".text",
            location,
            wave_size: None,
        };
        return Ok(sections.keys().map(whole).collect());
    }
    Ok(found.into_values().collect())
}

/// Gives the kernel its wave size, and gives the VGPRs and AGPRs that its code names.
///
/// Mesa's format has no place for the wave size, and `llc` leaves it out of PAL's. So the code is
/// asked: it names all of `exec` only in wave64, and its VGPRs fill blocks of one size or the other.
fn settle_wave_size(kernel: &mut Kernel<'_>, stated: &Stated<'_>) -> [u32; 2] {
    let sized = |target: Target, size: Option<WaveSize>| {
        size.and_then(|it| target.with_wave_size(it).ok())
            .unwrap_or(target)
    };
    kernel.target = sized(kernel.target, stated.wave_size);
    let (named, by_masks) = signs_in_code(kernel).unwrap_or_default();
    if stated.wave_size.is_none() {
        let vgprs = stated
            .exact
            .as_ref()
            .and_then(Metadata::vgprs)
            .unwrap_or(named[0]);
        let by_blocks = stated.registers.wave_size_for(vgprs, kernel.target);
        let shown = by_masks.or(by_blocks).or(stated.likely_wave_size);
        let sizes = [WaveSize::Wave32, WaveSize::Wave64].map(|it| kernel.target.with_wave_size(it));
        kernel.is_wave_size_assumed = shown.is_none() && sizes.iter().all(|it| it.is_ok());
        kernel.target = sized(kernel.target, shown);
    }
    named
}

#[cfg(feature = "analysis")]
pub(crate) fn signs_in_code(kernel: &Kernel<'_>) -> Option<([u32; 2], Option<WaveSize>)> {
    use amdgpu_regs::{Bank, Special};

    let program = kernel.program().ok()?;
    let names = |special: Special| {
        let mut operands = program.steps().iter().flat_map(|it| it.inst().operands());
        operands.any(|it| it.reg() == Some(special.reg()))
    };
    let by_masks = (names(Special::Exec).then_some(WaveSize::Wave64)).or_else(|| {
        (names(Special::ExecLo) && !names(Special::ExecHi)).then_some(WaveSize::Wave32)
    });
    let pressure = program.pressure();
    Some((
        [Bank::Vgpr, Bank::Agpr].map(|it| pressure.used(it)),
        by_masks,
    ))
}

#[cfg(not(feature = "analysis"))]
pub(crate) fn signs_in_code(_: &Kernel<'_>) -> Option<([u32; 2], Option<WaveSize>)> {
    None
}
