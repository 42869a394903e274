//! Links what `llvm-mc` assembles, with our writer and with `ld.lld -shared`, and compares all
//! that a loader sees. Then reads metadata blocks, good and bad, beside `llvm-mc`.

mod metadata;
mod source;

use std::collections::HashMap;
use std::path::Path;

use amdgpu_object::write::{Binding, ObjectWriter, Section, SectionKind, Symbol, Visibility};
use amdgpu_object::{CodeObject, RelocationKind, SymbolKind};
use anyhow::{Context, Result, bail, ensure};
use object::read::elf::{ElfFile64, ElfSection64, SectionHeader};
use object::{
    LittleEndian as LE, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, elf,
};
use rayon::prelude::*;

use super::{Args, Report};
use crate::{files, llvm};

const SEEDS: u64 = 60;
const FIXTURES: [&str; 3] = ["demo-gfx90a.o", "generic.o", "calls.o"];
const ASSEMBLE: [&str; 3] = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj"];

pub fn compare(_: &Args) -> Result<Report> {
    let random = (0..SEEDS).into_par_iter().map(|seed| {
        let version = format!("--amdhsa-code-object-version={}", 4 + seed % 3);
        let answer = llvm::run(
            "llvm-mc",
            &[&ASSEMBLE[..], &[&version]].concat(),
            source::random(seed),
        )?;
        ensure!(answer.succeeded, "seed {seed}: {}", answer.stderr);
        compare_links(&format!("seed {seed}"), &answer.stdout)
    });
    let mut parts = random.collect::<Result<Vec<_>>>()?;
    for name in FIXTURES {
        let unlinked = std::fs::read(files::workspace("tests/fixtures").join(name))?;
        parts.push(compare_links(name, &unlinked)?);
    }
    parts.push(metadata::compare()?);
    Ok(parts.into_iter().collect())
}

fn compare_links(case: &str, unlinked: &[u8]) -> Result<Report> {
    compare_with_lld(case, &link(unlinked).context(case.to_owned())?, unlinked)
}

/// What `ld.lld -shared` makes of `unlinked`.
pub(super) fn lld(unlinked: &[u8]) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let [input, output] = ["in.o", "out.co"].map(|name| folder.path().join(name));
    std::fs::write(&input, unlinked)?;
    let [input_name, output_name] = [&input, &output].map(|path| path.to_string_lossy());
    let answer = llvm::run("ld.lld", &["-shared", &input_name, "-o", &output_name], "")?;
    ensure!(answer.succeeded, "{}", answer.stderr);
    Ok(std::fs::read(&output)?)
}

/// Compares our `linked` file with what `ld.lld` makes of `unlinked`.
pub(super) fn compare_with_lld(case: &str, linked: &[u8], unlinked: &[u8]) -> Result<Report> {
    let (mut report, folder) = (Report::default(), tempfile::tempdir()?);
    let [ours, theirs] = ["ours.co", "lld.co"].map(|name| folder.path().join(name));
    std::fs::write(&ours, linked)?;
    std::fs::write(&theirs, lld(unlinked).context(case.to_owned())?)?;

    let all = llvm::run("llvm-readelf", &["--all", &ours.to_string_lossy()], "")?;
    report.compare((all.succeeded, &*all.stderr), (true, ""), || {
        format!("{case}: complaints")
    });
    let (ours, theirs) = (loader_view(&ours)?, loader_view(&theirs)?);
    let difference = ours
        .iter()
        .zip(&theirs)
        .find(|(ours, theirs)| ours != theirs);
    match difference {
        Some((ours, theirs)) => report.compare(ours, theirs, || case.to_owned()),
        None => report.compare(ours.len(), theirs.len(), || format!("{case}: lines")),
    }
    Ok(report)
}

/// The headers, tables and bytes that are loaded. Only the order of the names in `.dynstr` is free.
pub(super) fn loader_view(path: &Path) -> Result<Vec<String>> {
    let tables = [
        "-lrd",
        "--dyn-syms",
        "--hash-table",
        "--gnu-hash-table",
        &path.to_string_lossy(),
    ];
    let printed = llvm::run("llvm-readelf", &tables, "")?.text();
    let loaded = printed
        .lines()
        .filter(|line| !line.trim_start().starts_with("None "));
    let mut lines: Vec<String> = loaded.map(str::to_owned).collect();

    let bytes = std::fs::read(path)?;
    let file = ElfFile64::<LE>::parse(&*bytes)?;
    lines.push(format!(
        "{:?} {:?}",
        file.elf_header().e_ident,
        file.flags()
    ));
    for section in file.sections().filter(|section| section.address() != 0) {
        let (name, mut header) = (section.name()?, *section.elf_section_header());
        header.sh_name.set(LE, 0);
        lines.push(format!("{name} {header:?}"));
        if !matches!(name, ".dynsym" | ".dynstr") {
            lines.push(format!("{name} {:02x?}", section.data()?));
        }
    }
    Ok(lines)
}

/// Hands an unlinked object's sections, symbols and relocations to our writer.
fn link(unlinked: &[u8]) -> Result<Vec<u8>> {
    let (header, file) = (
        CodeObject::parse(unlinked)?,
        ElfFile64::<LE>::parse(unlinked)?,
    );
    let mut writer = ObjectWriter::new(header.target_id(), header.version())?;
    let (mut sections, mut symbols) = (HashMap::new(), HashMap::new());
    for section in file.sections() {
        if let Some(ours) = our_section(&section)? {
            sections.insert(section.index(), writer.add_section(ours));
        }
    }
    for symbol in file.symbols() {
        let (name, value, raw) = (symbol.name()?, symbol.address(), symbol.elf_symbol());
        let ours = match symbol.section_index() {
            Some(index) if raw.st_type() == elf::STT_SECTION => {
                Symbol::unnamed(sections[&index], 0)
            }
            Some(index) => Symbol::at(name, sections[&index], value),
            None if symbol.is_undefined() => Symbol::undefined(name),
            None => Symbol::absolute(name, value),
        };
        let ours = ours
            .with_size_bytes(symbol.size())
            .with_binding(match raw.st_bind() {
                elf::STB_LOCAL => Binding::Local,
                elf::STB_WEAK => Binding::Weak,
                _ => Binding::Global,
            });
        let ours = ours.with_visibility(match raw.st_visibility() {
            elf::STV_DEFAULT => Visibility::Default,
            elf::STV_PROTECTED => Visibility::Protected,
            _ => Visibility::Hidden,
        });
        let ours = ours.with_kind(match raw.st_type() {
            elf::STT_FUNC => SymbolKind::Function,
            elf::STT_OBJECT => SymbolKind::Data,
            _ => SymbolKind::Untyped,
        });
        symbols.insert(symbol.index(), writer.add_symbol(ours));
    }
    for section in file.sections() {
        for (offset, relocation) in section.relocations() {
            let (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(symbol)) =
                (relocation.flags(), relocation.target())
            else {
                bail!("a relocation has no symbol");
            };
            let kind = RelocationKind::from_repr(r_type).context("an unknown relocation")?;
            let (section, symbol) = (sections[&section.index()], symbols[&symbol]);
            writer.add_reference(section, offset, kind, symbol, relocation.addend());
        }
    }
    Ok(writer.finish()?)
}

fn our_section(section: &ElfSection64<'_, '_, LE>) -> Result<Option<Section>> {
    let (name, header) = (section.name()?, section.elf_section_header());
    let has = |flag: u32| header.sh_flags(LE) & u64::from(flag) != 0;
    let kind = match header.sh_type(LE) {
        elf::SHT_SYMTAB | elf::SHT_STRTAB | elf::SHT_RELA => return Ok(None),
        elf::SHT_NOTE => SectionKind::Note,
        _ if !has(elf::SHF_ALLOC) => SectionKind::Unloaded,
        _ if has(elf::SHF_EXECINSTR) => SectionKind::Code,
        _ if has(elf::SHF_WRITE) => SectionKind::Data,
        _ => SectionKind::ReadOnly,
    };
    let ours = match header.sh_type(LE) {
        elf::SHT_NOBITS => Section::zeroed(name, section.size()),
        _ => Section::new(name, kind, section.data()?.to_vec()),
    };
    Ok(Some(ours.with_align_bytes(section.align().max(1))))
}
