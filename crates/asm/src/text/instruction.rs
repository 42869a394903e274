//! One instruction: parsing, checking and encoding it.

use std::ops::Range;

use amdgpu_codec::Inst;
use amdgpu_operands::asm::assembler::{Field, PlainReader, Reference, Term};
use amdgpu_operands::{LiteralWidth, Report, Verdict};

use super::deferred::{Deferred, Fixup, Slot};
use super::fault::{Fault, Weight};
use super::limits;
use super::listing::Listing;
use super::options::Goal;
use super::reader::line_end;
use super::scanner::Scanner;
use super::scope::Scope;
use super::session::Session;

impl Session<'_> {
    /// Takes lines of `text`, the top buffer, for as long as they are plain and legal instructions.
    /// Most of a compiler's output comes this way, which neither allocates nor copies text.
    pub fn plain_lines(&mut self, text: &str) {
        let needs_more_care = self.block.is_some()
            || self.conditions.is_skipping()
            || self.macros.hide_instructions
            || self.signs.listing == Listing::Table
            || self.options.wants_source_map
            || self.sections.current().is_zeroed
            || self.goal == Goal::FindTarget;
        if needs_more_care {
            return;
        }
        let mut reader = PlainReader::default();
        while let Some(rest) = text.get(self.reader.position()..)
            && let Some(line) = reader.read(rest, self.target)
        {
            let len = match rest.as_bytes().get(line.len) {
                Some(b'\n') => line.len,
                _ => line_end(rest, line.len),
            };
            if len > limits::LINE_BYTES {
                return;
            } else if self.goal == Goal::Check {
                self.sections.current().size_bytes += line.report.size_bytes().unwrap_or(0) as u64;
            } else if let Ok(inst) = Inst::from_report(&line.report) {
                self.sections.append(inst.bytes());
            } else {
                return;
            }
            self.expressions.symbols.raise_next_free(line.next_free);
            let line = self.reader.pass_line(self.reader.position() + len);
            self.log
                .count_instruction((self.goal == Goal::Check).then_some(line));
        }
    }

    /// Takes any other instruction.
    #[inline]
    pub fn instruction(&mut self, text: &str, mnemonic: Range<usize>) {
        let mut scope = Scope {
            expressions: &mut self.expressions,
            sections: &self.sections,
        };
        let reference = self.parser.parse(text, mnemonic.clone(), &mut scope);
        let report = self.parser.report();
        let verdict = report.as_ref().map_or(Verdict::Error, Report::verdict);
        let size_bytes = report.as_ref().and_then(Report::size_bytes);
        // To check an instruction, its size is enough.
        let needs_bytes =
            size_bytes.is_some() && (self.goal == Goal::Assemble || reference.is_some());
        let encoded = report
            .as_ref()
            .filter(|_| needs_bytes)
            .map(Inst::from_report);
        if verdict != Verdict::Ok && !self.explain_instruction(text) {
            return;
        }
        if let Some(size_bytes) = size_bytes {
            for operands in self.parser.operands() {
                self.expressions.symbols.count_registers(operands);
            }
            match &encoded {
                _ if self.sections.current().is_zeroed => {
                    let fault = Fault::new(
                        "directive",
                        mnemonic.clone(),
                        "this section holds only zeros",
                    );
                    self.report_in(self.log.instruction_turn(), fault);
                }
                None => self.sections.current().size_bytes += size_bytes as u64,
                Some(Ok(inst)) => {
                    debug_assert_eq!(inst.size_bytes(), size_bytes);
                    self.emit(inst, reference, text, mnemonic.start);
                }
                Some(Err(error)) => {
                    let fault = Fault::not_modelled(mnemonic.clone(), error);
                    self.report_in(self.log.instruction_turn(), fault);
                }
            }
        }
        let line =
            (self.goal == Goal::Check).then(|| self.reader.outermost_line_at(mnemonic.start));
        self.log.count_instruction(line);
    }

    #[inline]
    fn emit(&mut self, inst: &Inst, reference: Option<Reference>, text: &str, position: usize) {
        self.map_source(|| position..position + Scanner { text, position }.remainder().len());
        let location = self.sections.here();
        self.sections.append(inst.bytes());
        // The labels of a disassembly are headings, which are passed over.
        if let Some(reference) = reference.filter(|_| self.signs.listing == Listing::No) {
            let mut fixup = Fixup {
                value: Deferred {
                    term: Term::Pending(reference.pending),
                    place: self.reader.place(reference.span),
                    turn: self.log.instruction_turn(),
                },
                location,
                slot: Slot::Branch(*inst),
            };
            if let Field::Literal(width) = reference.field {
                let bytes = if width == LiteralWidth::Bits64 { 8 } else { 4 };
                fixup.location.offset += (inst.bytes().len() - bytes) as u64;
                fixup.slot = Slot::Literal { bytes };
                self.sections.patch(fixup.location, &[0; 8][..bytes]);
            }
            self.fixups.push(fixup);
        }
    }

    /// Reports the findings of the line that was parsed. The answer is whether it is an
    /// instruction at all, and not a disassembler's heading.
    #[cold]
    fn explain_instruction(&mut self, text: &str) -> bool {
        if self.goal == Goal::Check && self.signs.listing.reads_heading(text) {
            return false;
        }
        let findings = self.parser.explain(text).findings();
        let mut faults: Vec<_> = findings.map(|it| self.excused(it.into(), text)).collect();
        if let Some(error) = faults.iter_mut().find(|it| it.weight == Weight::Error) {
            let mut sizes = self.target.processor().wave_sizes().iter();
            let legal = sizes.find(|&&size| {
                (self.target.with_wave_size(size)).is_ok_and(|it| self.parser.is_legal_on(it))
            });
            if let Some(size) = legal {
                error.message += &format!("; the line is legal in {size}");
            }
            if self.is_doubtful() {
                let message = "this line is illegal here, but a condition may leave it out";
                let note = Fault::new("conditional", error.span.clone(), message);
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
        let is_unknown = fault.rule == "unknown-mnemonic";
        let code = Scanner::new(text).remainder();
        if fault.weight != Weight::Error {
            fault
        } else if self.signs.may_lack_macros && (is_unknown || fault.rule == "syntax") {
            let message = format!("{}; a macro that cannot be seen may mend it", fault.message);
            Fault::new("macro", fault.span, message).weighing(Weight::Unchecked)
        } else if code.contains('\\') {
            let message = "this line has a `\\` that is no parameter of a macro around it";
            Fault::new("macro", fault.span, message).weighing(Weight::Unresolved)
        } else {
            fault
        }
    }
}
