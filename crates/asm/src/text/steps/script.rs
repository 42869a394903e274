//! Where the step of each line of an expansion is kept.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::Step;
use crate::text::reader::line_end;
use crate::text::template::opens_repeat;
use crate::text::tokens::Scanner;

/// What is known of one line.
pub(super) struct Slot {
    pub len: usize,
    /// It can matter even where a condition leaves it out.
    pub steers: bool,
    pub is_seen: Cell<bool>,
    /// With the [edition](crate::text::flow::Macros::edition) of the macros that it holds for.
    pub step: RefCell<Option<Box<(u64, Step)>>>,
}

impl Slot {
    fn new(line: &str) -> Self {
        let code = line.trim_ascii_start();
        let may_steer = may_be_conditional(code) || matches!(code.as_bytes(), [b'#' | ..b' ', ..]);
        Self {
            len: line.len(),
            steers: may_steer || has_block_comment(line),
            is_seen: Cell::new(false),
            step: RefCell::new(None),
        }
    }
}

pub(super) fn may_be_conditional(code: &str) -> bool {
    let is = |name: &str| {
        code.get(..name.len())
            .is_some_and(|it| it.eq_ignore_ascii_case(name))
    };
    code.starts_with('.') && (is(".if") || is(".else") || is(".endif"))
}

pub(super) fn has_block_comment(line: &str) -> bool {
    line.as_bytes().windows(2).any(|pair| pair == b"/*")
}

enum Line {
    /// It is the same in every expansion, so they share its step.
    Fixed(Slot),
    /// Its place among the lines that each expansion keeps for itself.
    Varying(usize),
}

/// The lines of a template.
pub(in crate::text) struct Outline {
    lines: Vec<Line>,
    varying: usize,
}

impl Outline {
    /// `inserts` are the bytes of `body` at which something is put in, in order.
    pub fn new(body: &str, inserts: impl Iterator<Item = usize>) -> Self {
        let (mut inserts, mut end) = (inserts.peekable(), 0);
        // The step of a repeat stands for its whole body, so it varies if any line of that does.
        let (mut lines, mut open_repeats) = (Vec::<(&str, bool)>::new(), Vec::<usize>::new());
        for text in body.split_terminator('\n') {
            end += text.len() + 1;
            let mut varies = has_block_comment(text);
            while inserts.next_if(|&at| at < end).is_some() {
                varies = true;
            }
            let word = Scanner::new(text).next_word();
            open_repeats.extend(opens_repeat(word).then_some(lines.len()));
            lines.push((text, varies));
            if varies {
                open_repeats.drain(..).for_each(|line| lines[line].1 = true);
            } else if word == ".endr" {
                open_repeats.pop();
            }
        }
        let mut varying = 0;
        let lines = lines.into_iter().map(|(text, varies)| {
            varying += usize::from(varies);
            match varies {
                true => Line::Varying(varying - 1),
                false => Line::Fixed(Slot::new(text)),
            }
        });
        Self {
            lines: lines.collect(),
            varying,
        }
    }
}

/// The lines of one expansion.
pub(in crate::text) struct Script {
    outline: Rc<Outline>,
    own: Vec<Slot>,
}

impl Script {
    pub fn new(outline: Rc<Outline>, text: &str) -> Self {
        let (mut own, mut start) = (Vec::with_capacity(outline.varying), 0);
        for line in &outline.lines {
            start += 1 + match line {
                Line::Fixed(slot) => slot.len,
                Line::Varying(_) => {
                    let line = &text[start..line_end(text, start)];
                    own.push(Slot::new(line));
                    line.len()
                }
            };
        }
        Self { outline, own }
    }

    #[inline]
    pub(super) fn slot(&self, line: usize) -> Option<&Slot> {
        match self.outline.lines.get(line)? {
            Line::Fixed(slot) => Some(slot),
            Line::Varying(index) => self.own.get(*index),
        }
    }
}
