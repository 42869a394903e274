//! The directives that are AMDGPU's own: the target, descriptors and metadata.

use amdgpu_abi::{DescriptorField, KernelDescriptor};
use amdgpu_object::write::{Binding, SectionKind, Visibility, elf_note};
use amdgpu_object::{MetadataNote, SymbolKind};
use amdgpu_regs::Bank;
use amdgpu_targets::{CodeObjectVersion, Excerpt, Features, Generation, Target, TargetId};

use super::directive::{Directive, Tried};
use crate::text::deferred::{Block, Contents, KernelBlock, Key, Note};
use crate::text::fault::{Fault, Outcome, Rule, Weight, refusal};
use crate::text::options::Goal;
use crate::text::place::SourcePlace;
use crate::text::sections::Nature;
use crate::text::session::Session;
use crate::text::symbols::Definition;
use crate::text::tokens::{Scanner, Tokens};

const NOTE_ALIGN_BYTES: u64 = 4;

/// The directives of Mesa, PAL and code object version 2, each with the one that closes it, if any.
const FOREIGN: [(&str, &str); 8] = [
    (".amd_kernel_code_t", ".end_amd_kernel_code_t"),
    (".amdgpu_pal_metadata", ".end_amdgpu_pal_metadata"),
    (".amd_amdgpu_hsa_metadata", ".end_amd_amdgpu_hsa_metadata"),
    (".amd_amdgpu_pal_metadata", ""),
    (".amd_amdgpu_isa", ""),
    (".amdgpu_hsa_kernel", ""),
    (".hsa_code_object_version", ""),
    (".hsa_code_object_isa", ""),
];

impl Session<'_> {
    pub(super) fn kernel_directive(&mut self, it: &Directive<'_>, line: &mut Scanner<'_>) -> Tried {
        let outcome = match it.name {
            ".amdgcn_target" => self.state_target(line),
            ".amdhsa_code_object_version" => self.state_version(line),
            ".amdhsa_kernel" => self.open_kernel(it, line),
            ".amdgpu_lds" => return Some(self.lds_variable(line)),
            ".sgprs" => return Some(self.declare(Bank::Sgpr, line)),
            ".vgprs" => return Some(self.declare(Bank::Vgpr, line)),
            ".agprs" => return Some(self.declare(Bank::Agpr, line)),
            ".legalize_operands" => return Some(self.set_legalizing(it.span.clone(), line)),
            ".amdgpu_metadata" => {
                let contents = Contents::Metadata(String::new(), Vec::new());
                self.open(it, (".amdgpu_metadata", ".end_amdgpu_metadata"), contents);
                Ok(())
            }
            name => self.foreign(it, *FOREIGN.iter().find(|ends| ends.0 == name)?, line),
        };
        self.signs.is_whole = true;
        Some(outcome)
    }

    fn foreign(
        &mut self,
        it: &Directive<'_>,
        ends: (&'static str, &'static str),
        line: &mut Scanner<'_>,
    ) -> Outcome {
        line.position = line.text.len();
        if !ends.1.is_empty() {
            self.open(it, ends, Contents::Ignored);
        }
        // `llvm-mc` still takes the others for Mesa and PAL, whose instructions can be checked.
        let is_withdrawn = it.name.starts_with(".hsa_") || it.name.ends_with("hsa_metadata");
        if self.goal == Goal::Check && !is_withdrawn {
            return Ok(());
        }
        let message = format!(
            "`{}` is not for code object versions 4 to 6, which describe a kernel with \
             `.amdhsa_kernel` and `.amdgpu_metadata`",
            it.name
        );
        refusal(it.span.clone(), message)
    }

    fn state_target(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let (start, text) = (line.token_start(), line.string()?);
        let (span, stated) = (line.span_from(start), text.parse::<TargetId>());
        self.signs.target.get_or_insert(stated);
        self.flow.has_stopped |= self.goal == Goal::FindTarget;
        let wanted = format!("amdgcn-amd-amdhsa--{}", self.unit.target.id());
        match stated {
            // A target that is given to `check` stands, whatever the file says.
            _ if self.goal == Goal::Check && self.options.target.is_some() => Ok(()),
            Err(error) => Err(Fault::new(Rule::Target, span, error)),
            Ok(id) if id == self.unit.target.id() && text.contains("-amd-amdhsa-") => Ok(()),
            Ok(_) => {
                let origin = match self.options.target {
                    Some(_) => "was asked for",
                    None => "the file is assembled for",
                };
                let message =
                    format!("this is not the target that {origin}, which is \"{wanted}\"");
                Err(Fault::new(Rule::Target, span, message))
            }
        }
    }

    fn state_version(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let start = line.token_start();
        let number = self.number_up_to(line, "a version", u32::MAX.into())?;
        self.unit.version = CodeObjectVersion::new(number as u32)
            .map_err(|error| Fault::new(Rule::Target, line.span_from(start), error))?;
        Ok(())
    }

    /// `.amdgpu_lds name, size, alignment`, which only declares a symbol.
    fn lds_variable(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let (start, name) = (line.token_start(), line.name()?);
        let span = line.span_from(start);
        line.comma()?;
        let most_bytes = self.unit.target.max_lds_bytes().into();
        let size_bytes = self.number_up_to(line, "a size in LDS", most_bytes)?;
        let align_bytes = match line.eat(b',') {
            true => self.alignment(line)? as u32,
            false => 4,
        };
        let id = self.define(name, span, Definition::Lds { align_bytes })?;
        let symbol = &mut self.unit.expressions.symbols[id];
        (symbol.kind, symbol.size_bytes) = (SymbolKind::Data, size_bytes);
        Ok(())
    }

    fn open_kernel(&mut self, it: &Directive<'_>, line: &mut Scanner<'_>) -> Outcome {
        const ENDS: (&str, &str) = (".amdhsa_kernel", ".end_amdhsa_kernel");
        self.open(it, ENDS, Contents::Ignored);
        let (start, name) = (line.token_start(), line.name()?);
        let (span, location) = (line.span_from(start), self.unit.sections.mark());
        if self.unit.sections.current().nature.is_zeroed {
            return refusal(span, "this section holds only zeros");
        }
        let descriptor = self.define(
            &format!("{name}.kd"),
            span.clone(),
            Definition::Label(location),
        )?;
        self.put(&[0; KernelDescriptor::SIZE_BYTES], span.clone())?;

        // The descriptor is exported as its code is by now, where code that is still to come counts
        // as global. Code that is exported stays here.
        let symbols = &mut self.unit.expressions.symbols;
        let entry = symbols.id(name);
        let (binding, visibility) = (symbols[entry].binding, symbols[entry].visibility);
        let is_to_come = symbols[entry].definition == Definition::None;
        let symbol = &mut symbols[descriptor];
        symbol.binding = (binding.or(symbol.binding)).or(is_to_come.then_some(Binding::Global));
        symbol.visibility = visibility;
        (symbol.kind, symbol.size_bytes) = (SymbolKind::Data, KernelDescriptor::SIZE_BYTES as u64);
        if visibility == Visibility::Default {
            symbols[entry].visibility = Visibility::Protected;
        }
        self.unit.awaited.descriptors.push((descriptor, entry));
        // Under an unknown condition, or for another processor, the settings cannot be judged.
        let stated = self
            .signs
            .target
            .and_then(Result::ok)
            .filter(|_| self.goal == Goal::Check);
        if !self.is_doubtful()
            && stated.is_none_or(|it| it.processor() == self.unit.target.processor())
        {
            let kernel = KernelBlock {
                entry,
                location,
                place: self.flow.reader.place(span),
                turn: self.log.turn(),
                settings: Vec::new(),
                is_damaged: false,
            };
            self.open(it, ENDS, Contents::Kernel(kernel));
        }
        Ok(())
    }

    pub(super) fn kernel_line(&mut self, line: &mut Scanner<'_>) -> Outcome {
        if matches!(line.peek(), None | Some(b'#')) {
            return Ok(());
        }
        let (start, word) = (line.position, line.token());
        let span = line.span_from(start);
        let setting = key(word, self.unit.target)
            .map_err(|message| Fault::new(Rule::Descriptor, span.clone(), message))
            .and_then(|key| Ok((key, self.deferred(line)?)));
        let Some(Block {
            contents: Contents::Kernel(kernel),
            ..
        }) = &mut self.flow.block
        else {
            return Ok(());
        };
        let (key, value) = setting.inspect_err(|_| kernel.is_damaged = true)?;
        if kernel.settings.iter().any(|earlier| earlier.0 == key) {
            return Err(Fault::new(
                Rule::Descriptor,
                span,
                "the kernel has already set this",
            ));
        }
        kernel.settings.push((key, value));
        line.end()
    }

    pub(super) fn close_metadata(
        &mut self,
        yaml: &str,
        places: &[SourcePlace],
        opener: SourcePlace,
    ) {
        let is_virtual = !self.unit.virtuals.declarations.is_empty();
        let (turn, block) = (self.log.turn(), opener.clone());
        let awaited = |note, refusal| Note {
            note,
            place: block,
            turn,
            refusal,
        };
        let read = match is_virtual {
            true => MetadataNote::from_uncounted_yaml(yaml),
            false => MetadataNote::from_yaml(yaml),
        };
        match read {
            Ok(note) if is_virtual => self.unit.awaited.notes.push(awaited(note, None)),
            // Kernels on virtual registers may still follow.
            Ok(note) if self.code.gathers && self.unit.awaited.kernels.is_empty() => {
                self.unit.awaited.notes.push(awaited(note, None))
            }
            Ok(note) => {
                let (section, bytes) = (
                    (".note", Nature::stored(SectionKind::Note)),
                    elf_note(&note),
                );
                if let Err(fault) = self.put_aside(section, NOTE_ALIGN_BYTES, (&bytes, 1), 0..0) {
                    self.report_at(self.log.turn(), opener, fault);
                }
            }
            Err(error) => {
                let place = places.get(error.line() - 1).map_or(opener, |line| {
                    let skipped = line.text().chars().take(error.column() - 1);
                    let mut rest = Scanner::new(line.text());
                    rest.position = skipped.map(char::len_utf8).sum();
                    let (start, len) = (line.bytes.start + rest.position, rest.token().len());
                    SourcePlace {
                        bytes: start..start + len,
                        ..line.clone()
                    }
                });
                let weight = match self.signs.may_lack_macros {
                    true => Weight::Unchecked,
                    false => Weight::Error,
                };
                let fault = Fault::new(Rule::Metadata, 0..0, error).weighing(weight);
                match MetadataNote::from_uncounted_yaml(yaml) {
                    Ok(note) if !self.is_doubtful() => self
                        .unit
                        .awaited
                        .notes
                        .push(awaited(note, Some((place, fault)))),
                    _ => self.report_at(turn, place, fault),
                }
            }
        }
    }
}

fn key(word: &str, target: Target) -> Result<Key, String> {
    let (generation, name) = (target.generation(), word.strip_prefix(".amdhsa_"));
    let is_architected = target.has(Features::ARCHITECTED_FLAT_SCRATCH);
    let scratch = Key::Field(DescriptorField::PrivateSegment);
    let (key, exists) = match name.unwrap_or_default() {
        "next_free_vgpr" => (Key::NextFreeVgpr, true),
        "next_free_sgpr" => (Key::NextFreeSgpr, true),
        "accum_offset" => (
            Key::AccumOffset,
            DescriptorField::AccumOffset.exists_on(target),
        ),
        "reserve_vcc" => (Key::ReserveVcc, true),
        "reserve_flat_scratch" => (
            Key::ReserveFlatScratch,
            generation >= Generation::Gfx7 && !is_architected,
        ),
        "reserve_xnack_mask" => (Key::ReserveXnackMask, generation >= Generation::Gfx8),
        "enable_private_segment" => (scratch, is_architected),
        "system_sgpr_private_segment_wavefront_offset" => (scratch, !is_architected),
        name => match DescriptorField::from_directive(name) {
            Some(field) => (Key::Field(field), field.exists_on(target)),
            None => {
                let word = Excerpt::new(word);
                return Err(format!(
                    "`{word}` is no setting of a kernel, nor `.end_amdhsa_kernel`"
                ));
            }
        },
    };
    match exists {
        true => Ok(key),
        false => Err(format!("{} has no `{word}`", target.processor())),
    }
}

/// Adds a line to `yaml`. The assembler's comments go, except inside YAML's quotes.
pub(super) fn push_without_comments(line: &mut Scanner<'_>, yaml: &mut String) -> Outcome {
    let (mut is_first, mut is_comment, mut outcome) = (true, false, Ok(()));
    loop {
        let end = line.position;
        let Some(next) = line.peek().filter(|&next| next != b'#' || !is_first) else {
            break;
        };
        let gap = &line.text[end..line.position];
        yaml.push_str(&gap[..gap.find(['/', '\n']).unwrap_or(gap.len())]);
        let start = line.position;
        let quoted = (next == b'\'').then(|| line.text[start + 1..].find(['\'', '\n']));
        match quoted
            .flatten()
            .filter(|&len| line.bytes()[len + 1] == b'\'')
        {
            Some(len) => line.position += len + 2,
            None => _ = line.token(),
        }
        yaml.push_str(line.text[start..line.position].trim_end_matches('\n'));
        is_comment |= next == b'#' && !gap.is_empty();
        if !is_comment {
            outcome = outcome.and_then(|()| line.require_utf8(start));
        }
        is_first = false;
    }
    yaml.push('\n');
    outcome
}
