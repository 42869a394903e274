//! Which line comes next: the stack of buffers, and the conditions, macros and blocks that steer it.

use std::sync::Arc;

use foldhash::HashMap;

use super::conditions::Conditions;
use super::deferred::Block;
use super::reader::Reader;
use super::template::Template;

/// What expansions have cost so far.
#[derive(Default)]
pub(super) struct Spent {
    pub lines: u64,
    pub bytes: u64,
    pub errors: usize,
    /// The assignments and conditions, by which one round of a repeat can differ from the next.
    pub choices: u64,
}

#[derive(Default)]
pub(super) struct Macros {
    /// Each with the number of its calls.
    pub defined: HashMap<String, (Arc<Template>, u64)>,
    pub calls: u64,
    pub is_alternate: bool,
    /// One has had the name of an instruction.
    pub hide_instructions: bool,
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
}
