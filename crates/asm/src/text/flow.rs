//! Which line comes next: the stack of buffers, and the conditions, macros and blocks that steer it.

use std::rc::Rc;

use amdgpu_operands::asm::assembler::is_mnemonic;
use foldhash::HashMap;

use super::conditions::{Condition, Conditions};
use super::deferred::Block;
use super::error::InputError;
use super::limits;
use super::place::Via;
use super::reader::{Frame, Passage, Reader, Site};
use super::template::{Counters, Expander, Template, opens_repeat};

/// What expansions have cost so far.
#[derive(Default)]
pub(super) struct Spent {
    pub lines: u64,
    pub bytes: u64,
    pub errors: usize,
    /// The assignments and conditions, by which one round of a repeat can differ from the next.
    pub choices: u64,
}

impl Spent {
    #[inline]
    pub fn add(&mut self, lines: u64, bytes: usize) {
        self.lines += lines.max(1);
        self.bytes += bytes as u64;
    }
}

#[derive(Default)]
pub(super) struct Macros {
    pub defined: HashMap<String, Rc<Template>>,
    pub expander: Expander,
    pub calls: u64,
    pub name_bytes: usize,
    pub is_alternate: bool,
    /// One has had the name of an instruction.
    pub hide_instructions: bool,
    /// It changes when a line that has a step may come to mean something else.
    pub edition: u64,
}

impl Macros {
    pub fn define(&mut self, name: String, template: Rc<Template>) {
        self.hide_instructions |= is_mnemonic(&name);
        let has_step = matches!(&*name, ".set" | ".equ") || opens_repeat(&name);
        self.edition += u64::from(has_step || is_mnemonic(&name.to_ascii_lowercase()));
        self.name_bytes += name.len();
        self.defined.insert(name, template);
    }

    pub fn purge(&mut self, name: &str) -> Option<()> {
        self.defined.remove(name)?;
        self.name_bytes -= name.len();
        self.edition += 1;
        Some(())
    }

    /// Those of the first round of a repeat.
    pub fn counters(&self, calls: Option<u64>) -> Counters {
        Counters {
            calls,
            own: 0,
            is_alternate: self.is_alternate,
        }
    }

    pub fn counters_of_call(&self, template: &Template) -> Counters {
        Counters {
            own: template.calls.get(),
            ..self.counters(Some(self.calls))
        }
    }

    #[inline]
    pub fn count_call(&mut self, template: &Template) {
        self.calls += 1;
        template.calls.set(template.calls.get() + 1);
    }
}

pub(super) struct Flow<'a> {
    pub reader: Reader<'a>,
    pub conditions: Conditions,
    pub macros: Macros,
    /// The block whose lines are being gathered.
    pub block: Option<Block>,
    pub spent: Spent,
    pub has_stopped: bool,
}

impl<'a> Flow<'a> {
    pub fn new(reader: Reader<'a>) -> Self {
        Self {
            reader,
            conditions: Conditions::default(),
            macros: Macros::default(),
            block: None,
            spent: Spent::default(),
            has_stopped: false,
        }
    }

    #[inline]
    pub fn is_at_macro_depth(&self) -> bool {
        self.reader.top.expansions == limits::MACRO_DEPTH
    }

    /// Goes on in `passage`. The caller has made sure that the limits allow it.
    #[inline]
    pub fn enter(&mut self, passage: Rc<Passage>, cause: (Via, Site), lines: u64) {
        self.spent.add(lines, passage.source.text.len());
        self.reader.push(passage, cause, self.conditions.len());
    }

    #[inline]
    pub fn restart(&mut self, passage: Rc<Passage>) {
        self.place_condition();
        self.reader.top.restart(passage);
    }

    /// Reads more of the file that was given, if it has more.
    pub fn refill(&mut self) -> Result<bool, InputError> {
        self.place_condition();
        self.reader.refill()
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Frame> {
        self.place_condition();
        self.reader.pop()
    }

    /// Leaves every expansion, so that a limit is reported once and not at each level.
    pub fn unwind(&mut self) {
        while let Some(frame) = self.pop() {
            self.conditions.truncate(frame.conditions);
        }
    }

    /// A condition can stay open after the passage that opened it has gone.
    #[inline]
    fn place_condition(&mut self) {
        if let Some(Condition { site, .. }) = self.conditions.outermost()
            && matches!(site, Site::Open { depth, .. } if *depth == self.reader.below.len())
        {
            *site = Site::Placed(self.reader.place_of(site.clone()));
        }
    }
}
