//! Alignment and fills.

use std::ops::Range;

use amdgpu_codec::Inst;
use amdgpu_object::write::SectionKind;
use amdgpu_operands::{Operand, Statement, instruction};

use super::directive::{Directive, Tried};
use crate::text::expansion::over_limit;
use crate::text::fault::{Fault, Outcome, Weight};
use crate::text::limits;
use crate::text::scanner::Scanner;
use crate::text::sections::Location;
use crate::text::session::{Session, refusal};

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
            self.sections.current(),
            count.saturating_mul(pattern.len() as u64),
        );
        let (used, limit, shown) = match section.is_zeroed {
            _ if bytes == 0 || section.is_debug() => return Ok(()),
            true if pattern.iter().any(|&byte| byte != 0) => {
                return refusal(span, "this section holds only zeros");
            }
            true => (section.size_bytes, limits::ZEROED_BYTES, "2 GiB of zeros"),
            false => (
                self.sections.data_bytes,
                limits::OUTPUT_BYTES,
                "256 MiB of data",
            ),
        };
        if used.saturating_add(bytes) > limit {
            let message = format!("{bytes} more bytes would pass the limit of {shown}");
            return Err(over_limit(span, message));
        }
        self.map_source(|| span);
        self.sections.repeat(pattern, count);
        Ok(())
    }

    /// Gives the section this alignment, and says how many bytes are missing to reach it.
    fn gap_to(&mut self, align_bytes: u64) -> u64 {
        let section = self.sections.current();
        section.align_bytes = section.align_bytes.max(align_bytes);
        section.size_bytes.next_multiple_of(align_bytes) - section.size_bytes
    }

    /// Adds `pattern` over and over to a section other than the present one, and gives its start.
    pub(super) fn put_aside(
        &mut self,
        section: (&str, SectionKind),
        align_bytes: u64,
        (pattern, count): (&[u8], u64),
        span: Range<usize>,
    ) -> Outcome<Location> {
        self.sections.push();
        self.sections
            .switch(section.0, String::new(), section.1, section.0 == ".bss");
        let gap = self.gap_to(align_bytes);
        let start = self.put_repeated(&[0], gap, span.clone()).and_then(|()| {
            let start = self.sections.here();
            self.put_repeated(pattern, count, span).map(|()| start)
        });
        self.sections.pop();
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
    fn alignment(&mut self, line: &mut Scanner<'_>) -> Outcome<u64> {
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
        let gap = self.gap_to(align_bytes);
        if most.is_some_and(|most| gap > most as u64) {
            return Ok(());
        }
        if fill.is_none() && self.sections.current().kind == SectionKind::Code {
            let operands = [Operand::from(0)];
            let nop = Statement::new(instruction!(s_nop), &operands);
            if let Ok(nop) = Inst::new(nop, self.target) {
                let len = nop.bytes().len() as u64;
                self.put_repeated(&[0], gap % len, span.clone())?;
                return self.put_repeated(nop.bytes(), gap / len, span);
            }
        }
        if !gap.is_multiple_of(width as u64) {
            let message = format!("a gap of {gap} bytes cannot be filled {width} at a time");
            return refusal(span, message);
        }
        let pattern = fill.unwrap_or(0).to_le_bytes();
        self.put_repeated(&pattern[..width], gap / width as u64, span)
    }

    /// A count of values, each `width` bytes wide, and perhaps the value.
    fn block_of(&mut self, width: usize, line: &mut Scanner<'_>) -> Outcome {
        let start = line.token_start();
        let count = self.number_up_to(line, "a size", i64::MAX as u64)?;
        let fill = self.optional(line)?.unwrap_or(0);
        self.put_repeated(&fill.to_le_bytes()[..width], count, line.span_from(start))
    }

    /// `.fill count, size, value`, where only the low four bytes of the value count.
    fn fill(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let (start, count) = (line.token_start(), self.number(line)?);
        let size = self.optional(line)?.unwrap_or(1);
        let pattern = u64::from(self.optional(line)?.unwrap_or(0) as u32).to_le_bytes();
        let span = line.span_from(start);
        let (Ok(count), Ok(size)) = (u64::try_from(count), usize::try_from(size)) else {
            let message = "a fill with a negative count or size adds nothing";
            return Err(Fault::new("directive", span, message).weighing(Weight::Warning));
        };
        self.put_repeated(&pattern[..size.min(8)], count, span)
    }

    /// Fills up to an offset of this section.
    pub(super) fn origin(&mut self, line: &mut Scanner<'_>) -> Outcome {
        let (start, term) = (line.token_start(), self.term(line)?);
        let (span, here) = (line.span_from(start), self.sections.here());
        let value = self.expressions.evaluate(term);
        let value = value.map_err(|failure| self.explain(failure, span.clone()))?;
        let fill = self.optional(line)?.unwrap_or(0);
        let offset = match self.expressions.location(value) {
            Some(there) if there.section == here.section => Some(there.offset as i64),
            _ => value.as_number(),
        };
        match offset.and_then(|it| u64::try_from(it).ok()?.checked_sub(here.offset)) {
            Some(gap) => self.put_repeated(&[fill as u8], gap, span),
            None => refusal(span, "this is no later place in this section"),
        }
    }
}
