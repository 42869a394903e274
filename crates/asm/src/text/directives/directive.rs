//! What every family of directives is given, and gives back.

use std::borrow::Cow;
use std::ops::Range;

use crate::text::deferred::{Block, Contents};
use crate::text::fault::Outcome;
use crate::text::session::Session;

/// A directive's name in lower case, and where it was written.
pub(super) struct Directive<'a> {
    pub name: &'a str,
    pub span: Range<usize>,
}

/// `None` if the directive is not one of the family's.
pub(super) type Tried = Option<Outcome>;

pub(super) fn lower_case(word: &str) -> Cow<'_, str> {
    if word.bytes().any(|byte| byte.is_ascii_uppercase()) {
        word.to_ascii_lowercase().into()
    } else {
        word.into()
    }
}

impl Session<'_> {
    /// Opens a block that the directive `it` starts.
    pub(super) fn open(
        &mut self,
        it: &Directive<'_>,
        ends: (&'static str, &'static str),
        contents: Contents,
    ) {
        self.flow.block = Some(Block {
            opener: ends.0,
            closer: ends.1,
            place: self.flow.reader.place(it.span.clone()),
            contents,
        });
    }
}
