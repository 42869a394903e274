//! A module as assembly that both our assembler and `llvm-mc` take.

mod data;
mod kernels;
mod lines;
mod names;
mod virtuals;

use std::fmt::{self, Write};

use amdgpu_body::{Alignment, Item, Label, Layout, Place, Reference, Value};
use amdgpu_object::SymbolKind;
use amdgpu_object::write::{Binding, SectionKind, Visibility};
use amdgpu_targets::{Features, Setting, Target, WaveSize};
use foldhash::{HashMap, HashSet};

use super::error::LiftError;
use super::{Destination, Header, Kernel, Meaning, Module};
use crate::Assembler;
use data::write_data;
use kernels::{Block, Statable};
use names::{Names, quoted};
use virtuals::Virtualised;

struct Printer<'a> {
    module: &'a Module,
    layouts: &'a [Layout],
    names: Names,
    /// By the section and label of the descriptor.
    kernels: HashMap<(usize, Label), (&'a Kernel, Option<Block>)>,
    /// The visibility to state for a kernel's code, where its block decides that; `None` for a
    /// descriptor's symbol, which the block defines.
    set_by_block: HashMap<usize, Option<Visibility>>,
    /// The labels that something names.
    named: HashSet<(usize, Label)>,
    /// By section, if virtual registers are asked for.
    virtualised: HashMap<usize, Virtualised>,
}

impl Module {
    /// The module as assembly. Unedited, that gives the same code, descriptors, metadata, data and
    /// exported symbols. What text cannot carry is written as data, with the text as a comment.
    ///
    /// # Errors
    ///
    /// As for [`code_object`](Self::code_object), or a symbol has a name that assembly cannot spell.
    pub fn source(&mut self) -> Result<String, LiftError> {
        self.print(false)
    }

    /// The same with each kernel on virtual registers, one for each value, and with its register
    /// counts left out. A kernel that calls, indexes registers or cannot move stays as it is, with a
    /// comment. Only our assembler takes this.
    ///
    /// # Errors
    ///
    /// As for [`source`](Self::source).
    pub fn virtual_source(&mut self) -> Result<String, LiftError> {
        self.print(true)
    }

    fn print(&mut self, is_virtual: bool) -> Result<String, LiftError> {
        let layouts = self.lay_out()?;
        let mut printer = Printer {
            module: self,
            layouts: &layouts,
            names: Names::new(self, &layouts)?,
            kernels: HashMap::default(),
            set_by_block: HashMap::default(),
            named: HashSet::default(),
            virtualised: HashMap::default(),
        };
        printer.prepare()?;
        if is_virtual {
            printer.virtualise();
        }
        let mut text = String::with_capacity(layouts.iter().map(|it| 6 * it.bytes().len()).sum());
        printer
            .write(&mut text)
            .map_err(|_| LiftError::ForeignReference)?;
        if let Some(remark) = self.tie_between_sections() {
            let assembly = Assembler::new().assemble("lifted.s", text.as_bytes());
            self.check_sections_stay(assembly.map_err(|_| LiftError::Moved { remark })?.object())?;
        }
        Ok(text)
    }
}

impl Printer<'_> {
    fn prepare(&mut self) -> Result<(), LiftError> {
        let (module, mut statable) = (self.module, Statable::default());
        for kernel in &module.kernels {
            let block = self.block_for(kernel, &mut statable);
            if let Some(block) = block {
                let visibility = module.symbols[block.descriptor_symbol]
                    .attributes
                    .visibility;
                self.set_by_block.extend([
                    (block.code_symbol, Some(visibility)),
                    (block.descriptor_symbol, None),
                ]);
            }
            if block.is_none() || kernel.prefetches_code {
                self.named
                    .insert((kernel.section, module.entry_spot(kernel)?.label));
            }
            self.kernels.insert(
                (kernel.descriptor.section, kernel.descriptor.label),
                (kernel, block),
            );
        }
        for symbol in &module.symbols {
            if let Meaning::At(spot) = symbol.meaning {
                let labels = symbol
                    .end
                    .into_iter()
                    .chain((spot.addend != 0).then_some(spot.label));
                self.named.extend(labels.map(|label| (spot.section, label)));
            }
        }
        for (index, section) in module.sections.iter().enumerate() {
            self.named
                .extend(section.body.pins().map(|(from, ..)| (index, from)));
            for line in section.body.lines() {
                match (&line.item, line.op().and_then(|op| op.reference.as_ref())) {
                    (Item::Value(value), _) => self.note_value(index, value)?,
                    (_, Some(Reference::Literal(value))) => self.note_value(index, value)?,
                    (_, Some(Reference::Branch(to))) => self.note_place(index, *to)?,
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn virtualise(&mut self) {
        let module = self.module;
        let has_raw_note = module.sections.iter().any(|it| it.header.name == ".note")
            || module
                .notes
                .iter()
                .any(|note| kernels::exact_yaml(note).is_none());
        let obstacle = |kernel: &Kernel| {
            let (_, block) = self.kernels[&(kernel.descriptor.section, kernel.descriptor.label)];
            (block.is_none() || has_raw_note)
                .then_some("its descriptor or metadata must be written as data")
        };
        let sections = HashSet::from_iter(module.kernels.iter().map(|it| it.section));
        let virtualised = sections.into_iter().map(|it| {
            (
                it,
                Virtualised::new(module, it, &self.layouts[it], obstacle),
            )
        });
        self.virtualised = virtualised.collect();
    }

    fn is_virtual(&self, kernel: &Kernel) -> bool {
        self.virtualised
            .get(&kernel.section)
            .is_some_and(|it| it.includes(kernel))
    }

    fn note_value(&mut self, section: usize, value: &Value) -> Result<(), LiftError> {
        self.named.extend(value.from.map(|from| (section, from)));
        self.note_place(section, value.to)
    }

    fn note_place(&mut self, section: usize, place: Place) -> Result<(), LiftError> {
        if let Destination::Spot(spot) = self.module.link_of(section, place)?.to
            && self
                .names
                .symbol_for(self.module, self.layouts, spot)
                .is_none()
        {
            self.named.insert((spot.section, spot.label));
        }
        Ok(())
    }

    fn write(&self, text: &mut String) -> fmt::Result {
        let module = self.module;
        let target = module
            .sections
            .first()
            .map_or(Target::new(module.target_id), |it| it.body.target());
        if self.virtualised.is_empty() {
            writeln!(
                text,
                "// For llvm-mc: -triple=amdgcn-amd-amdhsa -mcpu={}{}",
                target.processor(),
                llvm_features(target)
            )?;
        }
        for remark in &module.remarks {
            writeln!(text, "// Note: {remark}.")?;
        }
        writeln!(text, ".amdhsa_code_object_version {}", module.version)?;
        writeln!(
            text,
            ".amdgcn_target \"amdgcn-amd-amdhsa--{}\"",
            module.target_id
        )?;
        for (index, symbol) in module.symbols.iter().enumerate() {
            if let Meaning::Number(_) | Meaning::Undefined = symbol.meaning {
                self.write_attributes(text, index)?;
            }
            if let Meaning::Number(number) = symbol.meaning {
                writeln!(text, ".set {}, {number:#x}", self.names.symbols[index])?;
            }
        }
        // A kernel's block takes the attributes that its code's symbol has by then.
        let mut order = Vec::from_iter(0..module.sections.len());
        order.sort_by_key(|&index| module.sections[index].header.kind != SectionKind::Code);
        order
            .into_iter()
            .try_for_each(|index| self.write_section(text, index))?;
        let uncounted = module.kernels.iter().filter(|it| self.is_virtual(it));
        let uncounted = HashSet::from_iter(uncounted.map(|it| format!("{}.kd", it.name)));
        module
            .notes
            .iter()
            .try_for_each(|note| kernels::write_note(text, note, &uncounted))
    }

    fn write_attributes(&self, text: &mut String, index: usize) -> fmt::Result {
        let (symbol, name) = (&self.module.symbols[index], &self.names.symbols[index]);
        let it = &symbol.attributes;
        let binding = match it.binding {
            Binding::Local => None,
            Binding::Weak => Some("weak"),
            _ => Some("globl"),
        };
        let visibility = match self
            .set_by_block
            .get(&index)
            .copied()
            .flatten()
            .unwrap_or(it.visibility)
        {
            Visibility::Protected => Some("protected"),
            Visibility::Hidden => Some("hidden"),
            Visibility::Internal => Some("internal"),
            _ => None,
        };
        for directive in [binding, visibility].into_iter().flatten() {
            writeln!(text, ".{directive} {name}")?;
        }
        match it.kind {
            SymbolKind::Function => writeln!(text, ".type {name},@function")?,
            SymbolKind::Data => writeln!(text, ".type {name},@object")?,
            _ => {}
        }
        match (symbol.meaning, symbol.end) {
            (Meaning::At(spot), Some(end)) => writeln!(
                text,
                ".size {name}, {}-{name}",
                self.names.label(spot.section, end)
            ),
            _ if it.size_bytes != 0 => writeln!(text, ".size {name}, {}", it.size_bytes),
            _ => Ok(()),
        }
    }

    fn write_section(&self, text: &mut String, index: usize) -> fmt::Result {
        let (header, body) = (
            &self.module.sections[index].header,
            &self.module.sections[index].body,
        );
        let virtualised = self.virtualised.get(&index);
        let body = virtualised.map_or(body, |it| &it.body);
        write_header(text, header)?;
        let mut pins = HashMap::<Label, Vec<(Label, u64)>>::default();
        body.pins()
            .for_each(|(from, to, bytes)| pins.entry(to).or_default().push((from, bytes)));
        let mut lines = body.lines().iter();
        while let Some(line) = lines.next() {
            match &line.item {
                Item::Op(op) => self.write_op(text, index, op)?,
                Item::Data(bytes) => write_data(text, bytes)?,
                Item::Value(value) => self.write_value(text, index, value)?,
                Item::Align(alignment) => write_alignment(text, *alignment)?,
                &Item::Label(label) => {
                    // A true comparison is -1, and `.org` cannot go back.
                    for &(from, bytes) in pins.get(&label).into_iter().flatten() {
                        let from = self.names.label(index, from);
                        writeln!(
                            text,
                            "\t.org .+((.-{from})!={bytes})  // this must stay {bytes} bytes after {from}"
                        )?;
                    }
                    self.write_label(text, index, label)?;
                    virtualised.map_or(Ok(()), |it| it.write_declarations(text, label))?;
                    if let Some(&(kernel, block)) = self.kernels.get(&(index, label)) {
                        self.write_descriptor(text, kernel, block.is_some())?;
                        lines.next();
                    }
                }
            }
        }
        if header.is_zeroed && header.size_bytes != 0 {
            writeln!(text, "\t.zero {}", header.size_bytes)?;
        }
        Ok(())
    }

    fn write_label(&self, text: &mut String, section: usize, label: Label) -> fmt::Result {
        let own = self.names.label(section, label);
        if self.named.contains(&(section, label)) {
            writeln!(text, "{own}:")?;
        }
        for &index in self
            .names
            .at_label
            .get(&(section, label))
            .into_iter()
            .flatten()
        {
            let (symbol, name) = (&self.module.symbols[index], &self.names.symbols[index]);
            if self.set_by_block.get(&index) == Some(&None) {
                continue;
            }
            if symbol.attributes.kind == SymbolKind::Function {
                text.push('\n');
            }
            self.write_attributes(text, index)?;
            match symbol.meaning {
                Meaning::At(spot) if spot.addend != 0 => {
                    writeln!(text, ".set {name}, {own}{:+}", spot.addend)?
                }
                _ => writeln!(text, "{name}:")?,
            }
        }
        Ok(())
    }
}

/// What `llvm-mc` does not learn from the file.
fn llvm_features(target: Target) -> String {
    let mut features = Vec::new();
    for (name, setting) in [
        ("sramecc", target.id().sramecc()),
        ("xnack", target.id().xnack()),
    ] {
        match setting {
            Setting::On => features.push(format!("+{name}")),
            Setting::Off => features.push(format!("-{name}")),
            _ => {}
        }
    }
    if target.wave_size() == WaveSize::Wave64 && target.has(Features::WAVE32)
        || target.wave_size() != Target::new(target.id()).wave_size()
    {
        features.push(format!("+wavefrontsize{}", target.wave_size().lanes()));
    }
    if target.has(Features::TRUE16) {
        features.push("+real-true16".into());
    }
    if features.is_empty() {
        String::new()
    } else {
        format!(" -mattr={}", features.join(","))
    }
}

fn write_header(text: &mut String, header: &Header) -> fmt::Result {
    let flags = match header.kind {
        SectionKind::Code => "\"ax\",@progbits",
        SectionKind::ReadOnly => "\"a\",@progbits",
        SectionKind::Note => "\"a\",@note",
        SectionKind::Data if header.is_zeroed => "\"aw\",@nobits",
        // The type of `.init_array` follows from its name.
        SectionKind::Data => "\"aw\"",
        _ => "\"\"",
    };
    writeln!(text, "\n.section {},{flags}", quoted(&header.name))?;
    match header.log2_align_bytes {
        0 => Ok(()),
        log2 => write_alignment(text, Alignment::new(log2)),
    }
}

fn write_alignment(text: &mut String, alignment: Alignment) -> fmt::Result {
    let log2 = alignment.log2_bytes;
    match (alignment.fill, alignment.most_bytes) {
        (None, u32::MAX) => writeln!(text, "\t.p2align {log2}"),
        (None, most) => writeln!(text, "\t.p2align {log2},, {most}"),
        (Some(fill), u32::MAX) => writeln!(text, "\t.p2alignl {log2}, {fill:#x}"),
        (Some(fill), most) => writeln!(text, "\t.p2alignl {log2}, {fill:#x}, {most}"),
    }
}
