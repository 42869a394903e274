//! Pairing each kernel's metadata with its descriptor.
//!
//! A note's `.symbol` names the descriptor. A linker joins notes by putting one after another, so
//! an object may have many, and a weak kernel may be in several.

use std::collections::HashMap;

use amdgpu_targets::{Processor, TargetId};

use crate::elf::{DESCRIPTOR_SUFFIX, DescriptorSymbol, Image, SymbolTable};
use crate::error::{ObjectError, Result};
use crate::kernel::Home;
use crate::metadata::{self, Metadata};
use crate::{CodeObject, Kernel, limits};

/// The kernels of the notes in their order, then those that have only a descriptor, by address.
pub(crate) fn kernels<'a>(object: &CodeObject<'a>) -> Result<Vec<Kernel<'a>>> {
    let image = Image::parse(object.bytes())?;
    let (mut described, mut foreign_target) = (Vec::new(), None);
    let notes = (!object.skips_notes).then(|| image.metadata_notes());
    for note in notes.transpose()?.into_iter().flatten() {
        let target = metadata::read_note(note, &mut described, limits::kernels_in(object.bytes()))?;
        foreign_target =
            foreign_target.or(target.filter(|text| !names(text, object.target_id().processor())));
    }
    let (symbols, partners) = find_descriptors(&image, &described)?;
    let home = Home::new(object.bytes(), foreign_target);

    let mut kernels: Vec<Kernel<'a>> = Vec::with_capacity(described.len().max(symbols.len()));
    let mut owners: Vec<Option<usize>> = vec![None; symbols.len()];
    for (metadata, partner) in described.into_iter().zip(partners) {
        if let Some(partner) = partner {
            let owner = *owners[partner].get_or_insert(kernels.len());
            if kernels
                .get(owner)
                .is_some_and(|first| first.metadata() == Some(&metadata))
            {
                continue;
            }
        }
        let symbol = partner.map(|index| &symbols[index]);
        kernels.push(Kernel::new(
            object,
            metadata.name(),
            Some(metadata),
            symbol,
            home.clone(),
        ));
    }

    let mut alone: Vec<_> = symbols
        .iter()
        .zip(owners)
        .filter(|(_, owner)| owner.is_none())
        .collect();
    alone.sort_by_key(|(symbol, _)| symbol.location.address());
    for (symbol, _) in alone {
        let name = str::from_utf8(stem(symbol))
            .map_err(|_| ObjectError::damaged("ELF file", "a kernel's name is not UTF-8"))?;
        kernels.push(Kernel::new(object, name, None, Some(symbol), home.clone()));
    }
    Ok(kernels)
}

/// Whether a note's `amdhsa.target` is for `processor`, whatever its features.
fn names(target: &str, processor: Processor) -> bool {
    let (triple, _) = target.split_once(':').unwrap_or((target, ""));
    triple.ends_with(processor.name())
        || triple
            .parse::<TargetId>()
            .is_ok_and(|id| id.processor() == processor)
}

/// The descriptor symbols, and which of them each kernel of the notes names.
///
/// The dynamic symbols lie beside the notes, so the others are read only if those do not suffice.
fn find_descriptors<'a>(
    image: &Image<'a>,
    described: &[Metadata<'a>],
) -> Result<(Vec<DescriptorSymbol<'a>>, Vec<Option<usize>>)> {
    let dynamic = image.descriptors(SymbolTable::Dynamic)?;
    let partners = partners_in(&dynamic, described);
    if dynamic.is_empty() || partners.contains(&None) {
        let full = image.descriptors(SymbolTable::Full)?;
        if full.len() > dynamic.len() {
            let partners = partners_in(&full, described);
            return Ok((full, partners));
        }
    }
    Ok((dynamic, partners))
}

fn partners_in(symbols: &[DescriptorSymbol<'_>], described: &[Metadata<'_>]) -> Vec<Option<usize>> {
    if described.is_empty() {
        return Vec::new();
    }
    let by_name: HashMap<&[u8], usize> = symbols.iter().map(stem).zip(0..).collect();
    described
        .iter()
        .map(|metadata| by_name.get(metadata.symbol_stem().as_bytes()).copied())
        .collect()
}

fn stem<'a>(symbol: &DescriptorSymbol<'a>) -> &'a [u8] {
    &symbol.name[..symbol.name.len() - DESCRIPTOR_SUFFIX.len()]
}
