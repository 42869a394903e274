//! One instruction: parsing, checking and encoding it.

use std::ops::Range;

use amdgpu_body::Op;
use amdgpu_codec::Inst;
use amdgpu_operands::asm::assembler::{Field, PlainReader, Reference, StatementParser, Term};
use amdgpu_operands::{LiteralWidth, Report, Verdict};
use amdgpu_targets::{Target, WaveSize};
use foldhash::HashMap;

use super::deferred::{Deferred, Fixup, Slot};
use super::fault::{Fault, Rule, Weight};
use super::limits;
use super::listing::Listing;
use super::options::Goal;
use super::pieces::Content;
use super::reader::line_end;
use super::session::Session;
use super::tokens::Scanner;
use super::waves::Waves;

/// How instructions are read at this point of the file.
pub(super) struct Code {
    pub parser: StatementParser,
    /// The wave size of each kernel by its label, if they are not all of one size.
    mixed: Option<HashMap<Box<str>, WaveSize>>,
    /// Operands are made legal.
    pub legalizes: bool,
    /// This is no kernel's code, so the first instruction that needs a wave size chooses it.
    is_wave_open: bool,
    /// Every instruction is a piece of its own, as any may change.
    pub gathers: bool,
}

impl Code {
    pub fn new(target: Target, waves: &Waves, legalizes: bool) -> Self {
        let (wave_size, mixed) = match waves {
            Waves::Same(wave_size) => (*wave_size, None),
            Waves::Mixed(kernels) => (target.wave_size(), Some(kernels.clone())),
        };
        Self {
            parser: StatementParser::new(target.with_wave_size(wave_size).unwrap_or(target)),
            is_wave_open: mixed.is_some(),
            mixed,
            legalizes,
            gathers: false,
        }
    }

    /// Takes note of a label, which may start a kernel or a function.
    #[inline]
    pub fn pass_label(&mut self, name: &str, is_function: bool) {
        match self.mixed.as_ref().map(|kernels| kernels.get(name)) {
            Some(Some(&wave_size)) => self.set_wave_size(wave_size),
            Some(None) => self.is_wave_open |= is_function,
            None => {}
        }
    }

    fn set_wave_size(&mut self, wave_size: WaveSize) {
        let target = self.parser.target();
        (self.parser).set_target(target.with_wave_size(wave_size).unwrap_or(target));
        self.is_wave_open = false;
    }

    /// A wave size in which the line that was parsed is legal.
    fn legal_wave_size(&self) -> Option<WaveSize> {
        let target = self.parser.target();
        let is_legal = |size| {
            target
                .with_wave_size(size)
                .is_ok_and(|it| self.parser.is_legal_on(it))
        };
        (target.processor().wave_sizes().iter().copied()).find(|&size| is_legal(size))
    }

    /// In a function of either wave size, takes the one that the line that was parsed needs.
    #[cold]
    fn choose_wave_size(&mut self) {
        if !self.parser.is_legal_on(self.parser.target())
            && let Some(wave_size) = self.legal_wave_size()
        {
            self.set_wave_size(wave_size);
        }
    }
}

impl Session<'_> {
    /// Whether an instruction needs more than its bytes to be added.
    #[inline]
    pub fn needs_places(&mut self) -> bool {
        self.options.wants_source_map
            || self.code.gathers
            || self.unit.virtuals.has_names()
            || self.unit.sections.current().nature.is_zeroed
    }

    /// Adds a legal instruction that needs nothing more. To check one, its size is enough.
    #[inline]
    pub fn append(&mut self, report: &Report<'_>) -> Option<()> {
        match self.goal {
            Goal::Check => self.unit.sections.current().size_bytes += report.size_bytes()? as u64,
            _ => (self.unit.sections).append(Inst::from_report(report).ok()?.bytes()),
        }
        Some(())
    }

    /// Takes lines of `text`, the top passage, for as long as they are plain and legal instructions,
    /// and says whether it took any. Most of a compiler's output comes this way, which neither
    /// allocates nor copies text.
    pub fn plain_lines(&mut self, text: &str) -> bool {
        let needs_more_care = self.flow.block.is_some()
            || self.flow.conditions.is_skipping()
            || self.flow.macros.hide_instructions
            || self.signs.listing == Listing::Table
            || self.goal == Goal::FindTarget
            || self.needs_places();
        if needs_more_care {
            return false;
        }
        let (mut reader, start) = (PlainReader::default(), self.flow.reader.position());
        while let Some(rest) = text.get(self.flow.reader.position()..)
            && let Some(line) = reader.read(rest, self.code.parser.target())
        {
            let len = match rest.as_bytes().get(line.len) {
                Some(b'\n') => line.len,
                _ => line_end(rest, line.len),
            };
            if len > limits::LINE_BYTES || self.append(&line.report).is_none() {
                break;
            }
            (self.unit.expressions.symbols).raise_next_free(line.next_free);
            let line = (self.goal == Goal::Check).then(|| self.flow.reader.next_outermost_line());
            self.log.count_instruction(line);
            self.flow.reader.pass(len, 1);
        }
        self.flow.reader.position() != start
    }

    /// Takes any other instruction.
    #[inline]
    pub fn instruction(&mut self, text: &str, mnemonic: Range<usize>) {
        let reference = (self.code.parser).parse(text, mnemonic.clone(), &mut self.unit);
        self.hold_distances(mnemonic.clone());
        self.place_virtuals();
        if self.code.is_wave_open {
            self.code.choose_wave_size();
        }
        let report = self.code.parser.report();
        let verdict = report.as_ref().map_or(Verdict::Error, Report::verdict);
        let size_bytes = report.as_ref().and_then(Report::size_bytes);
        // To check an instruction, its size is enough.
        let needs_bytes =
            size_bytes.is_some() && (self.goal == Goal::Assemble || reference.is_some());
        let encoded = report.as_ref().filter(|_| needs_bytes).map(|report| {
            let (inst, virtuals) = (Inst::from_report(report), &self.unit.virtuals.operands);
            inst.map(|inst| match virtuals.is_empty() {
                true => inst.into(),
                false => Op::with_virtuals(inst, report, virtuals),
            })
        });
        if verdict != Verdict::Ok
            && self.code.legalizes
            && reference.is_none()
            && let Some(ops) = self.legal_ops(mnemonic.clone())
        {
            self.count_registers();
            (ops.into_iter()).for_each(|op| self.emit(op, None, text, mnemonic.start));
        } else if verdict != Verdict::Ok && !self.explain_instruction(text) {
            return;
        } else if let Some(size_bytes) = size_bytes {
            self.count_registers();
            match encoded {
                _ if self.unit.sections.current().nature.is_zeroed => {
                    let fault = Fault::new(
                        Rule::Directive,
                        mnemonic.clone(),
                        "this section holds only zeros",
                    );
                    self.report_in(self.log.instruction_turn(), fault);
                }
                None => self.unit.sections.current().size_bytes += size_bytes as u64,
                Some(Ok(op)) => {
                    debug_assert_eq!(op.inst.size_bytes(), size_bytes);
                    self.emit(op, reference, text, mnemonic.start);
                }
                Some(Err(error)) => {
                    let fault = Fault::not_modelled(mnemonic.clone(), error);
                    self.report_in(self.log.instruction_turn(), fault);
                }
            }
        }
        let line =
            (self.goal == Goal::Check).then(|| self.flow.reader.outermost_line_at(mnemonic.start));
        self.log.count_instruction(line);
    }

    #[inline]
    fn count_registers(&mut self) {
        if self.unit.virtuals.operands.is_empty() {
            for operands in self.code.parser.operands() {
                self.unit.expressions.symbols.count_registers(operands);
            }
        }
    }

    #[inline]
    fn emit(&mut self, op: Op, reference: Option<Reference>, text: &str, position: usize) {
        let inst = &{ op.inst };
        let span = || position..position + Scanner::at(text, position).remainder().len();
        // Where a branch may need padding, the code is cut after it.
        let may_be_padded = reference
            .as_ref()
            .is_some_and(|it| it.field == Field::Branch)
            && self.unit.target.processor().is_gfx10_before_1030();
        let mut location = self.unit.sections.here();
        if self.code.gathers || may_be_padded {
            let gathered = (op, self.flow.reader.place(span()));
            let (content, size_bytes) =
                (Content::Instruction(Box::new(gathered)), inst.size_bytes());
            location = (self.unit.sections).add_piece(content, inst.bytes(), size_bytes as u64);
        } else {
            self.unit.sections.append(inst.bytes());
        }
        self.map_source(location, span);
        // The labels of a disassembly are headings, which are passed over.
        if let Some(reference) = reference.filter(|_| self.signs.listing == Listing::No) {
            let mut fixup = Fixup {
                value: Deferred {
                    term: Term::Pending(reference.pending),
                    place: self.flow.reader.place(reference.span),
                    turn: self.log.instruction_turn(),
                },
                location,
                slot: Slot::Branch(*inst),
            };
            if let Field::Literal(width) = reference.field {
                let bytes = if width == LiteralWidth::Bits64 { 8 } else { 4 };
                fixup.location.offset += (inst.bytes().len() - bytes) as u64;
                fixup.slot = Slot::Literal { bytes };
                self.unit.sections.patch(fixup.location, &[0; 8][..bytes]);
            }
            self.unit.awaited.fixups.push(fixup);
        }
    }

    /// Reports the findings of the line that was parsed. The answer is whether it is an
    /// instruction at all, and not a disassembler's heading.
    #[cold]
    fn explain_instruction(&mut self, text: &str) -> bool {
        if self.goal == Goal::Check && self.signs.listing.reads_heading(text) {
            return false;
        }
        let findings = self.code.parser.explain(text).findings();
        let mut faults: Vec<_> = findings.map(|it| self.excused(it.into(), text)).collect();
        faults.iter_mut().for_each(|it| self.name_virtuals(it));
        if let Some(error) = faults.iter_mut().find(|it| it.weight == Weight::Error) {
            if let Some(size) = self.code.legal_wave_size() {
                error.message += &format!("; the line is legal in {size}");
            }
            if self.is_doubtful() {
                let message = "this line is illegal here, but a condition may leave it out";
                let note = Fault::new(Rule::CONDITIONAL, error.span.clone(), message);
                faults.push(note.weighing(Weight::Unchecked));
            }
        }
        for fault in faults {
            self.report_in(self.log.instruction_turn(), fault);
        }
        true
    }

    /// What looks like a mistake may be a macro that the file cannot see, or part of one.
    fn excused(&self, fault: Fault, text: &str) -> Fault {
        let is_unknown = fault.rule == Rule::UNKNOWN_MNEMONIC;
        let code = Scanner::new(text).remainder();
        if fault.weight != Weight::Error {
            fault
        } else if self.signs.may_lack_macros && (is_unknown || fault.rule == Rule::SYNTAX) {
            let message = format!("{}; a macro that cannot be seen may mend it", fault.message);
            Fault::new(Rule::MACRO, fault.span, message).weighing(Weight::Unchecked)
        } else if code.contains('\\') {
            let message = "this line has a `\\` that is no parameter of a macro around it";
            Fault::new(Rule::MACRO, fault.span, message).weighing(Weight::Unresolved)
        } else {
            fault
        }
    }
}
