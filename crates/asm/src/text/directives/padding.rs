//! Alignment and fills.

use std::fmt::Display;
use std::ops::Range;

use amdgpu_body::Alignment;
use amdgpu_object::write::SectionKind;
use amdgpu_operands::asm::assembler::Term;

use super::directive::{Directive, Tried};
use crate::text::deferred::fitted;
use crate::text::fault::{Fault, Outcome, Rule, Weight, over_limit, refusal};
use crate::text::limits;
use crate::text::pieces::{Content, Extent, Fill, Location, Stretch};
use crate::text::sections::Nature;
use crate::text::session::Session;
use crate::text::tokens::Scanner;

const MAX_ALIGN_POWER: u64 = 31;

impl Session<'_> {
    pub(super) fn padding_directive(
        &mut self,
        it: &Directive<'_>,
        line: &mut Scanner<'_>,
    ) -> Tried {
        Some(match it.name {
            ".align" | ".balign" => self.align(it, false, 1, line),
            ".balignw" => self.align(it, false, 2, line),
            ".balignl" | ".align32" => self.align(it, false, 4, line),
            ".p2align" => self.align(it, true, 1, line),
            ".p2alignw" => self.align(it, true, 2, line),
            ".p2alignl" => self.align(it, true, 4, line),
            ".zero" | ".space" | ".skip" | ".ds.b" | ".dcb.b" => self.block_of(1, line),
            ".ds" | ".ds.w" | ".dcb" | ".dcb.w" => self.block_of(2, line),
            ".ds.l" | ".dcb.l" => self.block_of(4, line),
            ".fill" => self.fill(line),
            ".org" => self.origin(line),
            _ => return None,
        })
    }

    pub(super) fn put(&mut self, bytes: &[u8], span: Range<usize>) -> Outcome {
        self.put_repeated(bytes, 1, span)
    }

    fn put_repeated(&mut self, pattern: &[u8], count: u64, span: Range<usize>) -> Outcome {
        let (section, bytes) = (
            self.unit.sections.current(),
            count.saturating_mul(pattern.len() as u64),
        );
        if bytes == 0 || section.is_debug() {
            return Ok(());
        } else if section.nature.is_zeroed && pattern.iter().any(|&byte| byte != 0) {
            return refusal(span, "this section holds only zeros");
        }
        let here = self.count_bytes(bytes, span.clone())?;
        self.map_source(here, || span);
        self.unit.sections.repeat(pattern, count);
        Ok(())
    }

    /// Counts so many more bytes of this section against the limits, and gives where they go.
    fn count_bytes(&mut self, bytes: u64, span: Range<usize>) -> Outcome<Location> {
        let sections = &mut self.unit.sections;
        let (here, section) = (sections.here(), sections.position(sections.here()).section);
        (sections.grow(section, 0, bytes)).map_err(|fault| fault.at(span))?;
        Ok(here)
    }

    /// Adds bytes whose number is final only at the end of the file, which reports any fault in it.
    pub(super) fn stretch(&mut self, extent: Extent, fill: Fill, span: Range<usize>) -> Outcome {
        let section = self.unit.sections.current();
        if section.is_debug() {
            return Ok(());
        } else if section.nature.is_zeroed && !fill.is_zero() {
            return refusal(span, "this section holds only zeros");
        }
        let stretch = Stretch {
            extent,
            fill,
            place: self.flow.reader.place(span.clone()),
            turn: self.log.turn(),
        };
        let start = self.unit.sections.position(self.unit.sections.here());
        let measured = self.unit.measure(&stretch, start, 0);
        // Under a condition that is not known, its faults may not count.
        let (content, size_bytes) = match self.is_doubtful() {
            true => return measured.map(drop).map_err(|fault| fault.at(span)),
            false => (Content::Stretch(Box::new(stretch)), measured.unwrap_or(0)),
        };
        self.count_bytes(size_bytes, span.clone())?;
        let location = self.unit.sections.add_piece(content, &[], size_bytes);
        self.map_source(location, || span);
        Ok(())
    }

    /// Gives the section this alignment, and fills up to it.
    fn align_to(&mut self, alignment: Alignment, fill: Fill, span: Range<usize>) -> Outcome {
        let (align_bytes, section) = (1_u64 << alignment.log2_bytes, self.unit.sections.current());
        // The linker may have to put as much before the section.
        let more = align_bytes.saturating_sub(section.align_bytes);
        if !section.is_debug() {
            self.count_bytes(more, span.clone())?;
        }
        self.unit.sections.current().align_bytes += more;
        self.stretch(Extent::Alignment(alignment), fill, span)
    }

    /// Adds `pattern` over and over to a section other than the present one, and gives its start.
    pub(super) fn put_aside(
        &mut self,
        (name, nature): (&str, Nature),
        align_bytes: u64,
        (pattern, count): (&[u8], u64),
        span: Range<usize>,
    ) -> Outcome<Location> {
        let section = self.unit.sections.named(name, String::new(), nature);
        self.unit.sections.push();
        self.unit.sections.switch(section, 0);
        let alignment = Alignment::new(align_bytes.ilog2() as u8);
        let start = self
            .align_to(alignment, Fill::byte(0), span.clone())
            .and_then(|()| {
                let start = self.unit.sections.mark();
                self.put_repeated(pattern, count, span).map(|()| start)
            });
        self.unit.sections.pop();
        start
    }

    /// Takes a comma and a number, if the statement has them. `,,` leaves one out.
    fn optional(&mut self, line: &mut Scanner<'_>) -> Outcome<Option<i64>> {
        if !line.eat(b',') || line.peek() == Some(b',') {
            return Ok(None);
        }
        self.number(line).map(Some)
    }

    /// Takes an alignment in bytes, where 0 is 1.
    pub(super) fn alignment(&mut self, line: &mut Scanner<'_>) -> Outcome<u64> {
        let start = line.token_start();
        match self
            .number_up_to(line, "an alignment", 1 << MAX_ALIGN_POWER)?
            .max(1)
        {
            bytes if bytes.is_power_of_two() => Ok(bytes),
            bytes => refusal(
                line.span_from(start),
                format_args!("{bytes} is not a power of two"),
            ),
        }
    }

    fn align(
        &mut self,
        it: &Directive<'_>,
        is_power: bool,
        width: usize,
        line: &mut Scanner<'_>,
    ) -> Outcome {
        let align_bytes = if is_power {
            1 << self.number_up_to(line, "a power of alignment", MAX_ALIGN_POWER)?
        } else {
            self.alignment(line)?
        };
        let (fill, most) = (self.optional(line)?, self.optional(line)?);
        let span = line.span_from(it.span.start);
        if align_bytes > limits::OUTPUT_BYTES {
            let limit = limits::OUTPUT_BYTES >> 20;
            return Err(over_limit(
                span,
                format_args!("an alignment is at most {limit} MiB"),
            ));
        } else if most.is_some_and(|most| most < 1) {
            return refusal(span, "the most bytes to add must be at least 1");
        }
        let alignment = Alignment {
            most_bytes: most.and_then(|it| it.try_into().ok()).unwrap_or(u32::MAX),
            ..Alignment::new(align_bytes.ilog2() as u8)
        };
        let nature = self.unit.sections.current().nature;
        let fill = match fill {
            None if nature == Nature::stored(SectionKind::Code) => Fill::Nops,
            _ => self.pattern(fill.unwrap_or(0), width, span.clone()),
        };
        self.align_to(alignment, fill, span)
    }

    /// The low `width` bytes of `value`, with a warning if that is not all of it.
    fn pattern(&mut self, value: i64, width: usize, span: Range<usize>) -> Fill {
        if width != 0 && fitted(value, width, 0..0).is_err() {
            self.warn(
                span,
                format_args!("{value} is cut to its low {} bits", 8 * width),
            );
        }
        Fill::Pattern {
            bits: value as u64,
            width,
        }
    }

    fn warn(&mut self, span: Range<usize>, message: impl Display) {
        self.report(Fault::new(Rule::Directive, span, message).weighing(Weight::Warning));
    }

    /// Adds `fill` so many times, which may be known only later.
    fn repeat_fill(&mut self, term: Term, fill: Fill, span: Range<usize>) -> Outcome {
        match (term, fill) {
            (Term::Known(count @ 0..), Fill::Pattern { bits, width }) => {
                self.put_repeated(&bits.to_le_bytes()[..width], count as u64, span)
            }
            _ => self.stretch(Extent::Count(term), fill, span),
        }
    }

    /// A count of values, each `width` bytes wide, and perhaps the value.
    fn block_of(&mut self, width: usize, line: &mut Scanner<'_>) -> Outcome {
        let (start, count) = (line.token_start(), self.term(line)?);
        let value = self.optional(line)?.unwrap_or(0);
        let fill = self.pattern(value, width, line.span_from(start));
        self.repeat_fill(count, fill, line.span_from(start))
    }

    /// `.fill count, size, value`, where only the low four bytes of the value count.
    fn fill(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let (start, count) = (line.token_start(), self.term(line)?);
        let (size, mut value) = (
            self.optional(line)?.unwrap_or(1),
            self.optional(line)?.unwrap_or(0),
        );
        let span = line.span_from(start);
        if size < 0 || matches!(count, Term::Known(..0)) {
            self.warn(span, "a fill with a negative count or size adds nothing");
            return Ok(());
        } else if size > 8 {
            self.warn(span.clone(), format_args!("a size of {size} is cut to 8"));
        }
        if size > 4 && u32::try_from(value).is_err() {
            let message = format!("{value} is cut to its low 32 bits, and the others are 0");
            self.warn(span.clone(), message);
            value &= i64::from(u32::MAX);
        }
        let fill = self.pattern(value, size.min(8) as usize, span.clone());
        self.repeat_fill(count, fill, span)
    }

    /// Fills up to an offset of this section.
    pub(super) fn origin(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let (start, term) = (line.token_start(), self.term(line)?);
        let span = line.span_from(start);
        let value = self.optional(line)?.unwrap_or(0);
        let fill = self.pattern(value, 1, span.clone());
        self.stretch(Extent::Origin(term), fill, span)
    }
}
