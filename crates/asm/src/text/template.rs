//! The body of a macro or a repeat, and putting arguments into it.
//!
//! A body is split once into its text and the places of its parameters. Each expansion is kept by
//! its arguments, with the [steps](super::steps) that its lines have come to.

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::fault::{Outcome, over_limit};
use super::input::count_lines;
use super::limits;
use super::reader::Passage;
use super::steps::{Outline, Script};

#[derive(Default)]
pub(super) struct Parameter {
    pub name: String,
    pub default: String,
    pub is_required: bool,
    /// It takes the rest of the line.
    pub is_variadic: bool,
}

#[derive(Default)]
pub(super) struct Parameters {
    pub all: Vec<Parameter>,
    places: HashMap<String, usize>,
}

impl Parameters {
    pub fn push(&mut self, parameter: Parameter) {
        self.places.insert(parameter.name.clone(), self.all.len());
        self.all.push(parameter);
    }

    pub fn place_of(&self, name: &str) -> Option<usize> {
        self.places.get(name).copied()
    }
}

pub(super) struct Template {
    pub parameters: Parameters,
    pub body: String,
    pub lines: u64,
    pub path: Arc<str>,
    pub first_line: u64,
    /// How often it has been called, if it is a macro.
    pub calls: Cell<u64>,
    /// As it reads without `.altmacro`, and with it.
    splits: [OnceCell<Split>; 2],
}

/// What one expansion puts in besides its arguments.
#[derive(Clone, Copy)]
pub(super) struct Counters {
    /// `\@`: how many macros have been called. A `.rept` leaves it as it is.
    pub calls: Option<u64>,
    /// `\+`: how often this body has been expanded.
    pub own: u64,
    /// Under `.altmacro`, a parameter needs no backslash, and `&` may end its name.
    pub is_alternate: bool,
}

/// What a run of a body's bytes is replaced with.
#[derive(Clone, Copy)]
enum Insert {
    Argument(usize),
    Calls,
    Own,
    Nothing,
}

struct Split {
    inserts: Vec<(Range<usize>, Insert)>,
    /// No two expansions need be alike.
    counts: bool,
    outline: Rc<Outline>,
    /// By their arguments, each ended by a NUL, which no text holds.
    expansions: RefCell<HashMap<String, Rc<Passage>>>,
}

/// What the templates of a file share.
#[derive(Default)]
pub(super) struct Expander {
    key: String,
    kept_bytes: usize,
}

/// Past this, expansions are made afresh each time.
const MOST_KEPT_BYTES: usize = 8 << 20;
const MOST_KEY_BYTES: usize = 1 << 10;
/// What keeping an expansion costs besides its text.
const BYTES_TO_KEEP: usize = 128;

fn name_len(text: &str) -> usize {
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.');
    text.bytes().take_while(is_name).count()
}

impl Template {
    pub fn new(parameters: Parameters, path: Arc<str>, first_line: u64) -> Self {
        Self {
            parameters,
            body: String::new(),
            lines: 0,
            path,
            first_line,
            calls: Cell::new(0),
            splits: Default::default(),
        }
    }

    pub fn close(mut self) -> Rc<Self> {
        self.lines = count_lines(&self.body);
        Rc::new(self)
    }

    /// What a call costs of the allowance of lines.
    #[inline]
    pub fn lines_to_call(&self) -> u64 {
        const PARAMETERS_A_LINE: u64 = 8;
        self.lines + self.parameters.all.len() as u64 / PARAMETERS_A_LINE
    }

    fn split(&self, is_alternate: bool) -> &Split {
        self.splits[usize::from(is_alternate)].get_or_init(|| {
            let inserts = self.inserts(is_alternate);
            Split {
                counts: (inserts.iter()).any(|it| matches!(it.1, Insert::Calls | Insert::Own)),
                outline: Rc::new(Outline::new(
                    &self.body,
                    inserts.iter().map(|it| it.0.start),
                )),
                inserts,
                expansions: RefCell::default(),
            }
        })
    }

    fn inserts(&self, is_alternate: bool) -> Vec<(Range<usize>, Insert)> {
        let finds_bare_names = is_alternate && !self.parameters.all.is_empty();
        let next_mark = |rest: &str| match finds_bare_names {
            true => rest.find(|it: char| it.is_ascii_alphanumeric() || "\\_$.".contains(it)),
            false => memchr::memchr(b'\\', rest.as_bytes()),
        };
        let (mut inserts, mut end) = (Vec::new(), 0);
        while let Some(start) = next_mark(&self.body[end..]).map(|plain| end + plain) {
            let is_escaped = self.body.as_bytes()[start] == b'\\';
            let name = start + usize::from(is_escaped);
            let rest = &self.body[name..];
            let (len, insert) = match rest.as_bytes() {
                [b'@', ..] => (1, Some(Insert::Calls)),
                [b'+', ..] => (1, Some(Insert::Own)),
                [b'(', b')', ..] => (2, Some(Insert::Nothing)),
                _ => {
                    let len = name_len(rest);
                    (
                        len,
                        self.parameters.place_of(&rest[..len]).map(Insert::Argument),
                    )
                }
            };
            end = name + len;
            inserts.extend(insert.map(|insert| (start..end, insert)));
            let may_join = insert.map_or(is_escaped, |it| matches!(it, Insert::Argument(_)));
            if is_alternate && may_join && self.body[end..].starts_with('&') {
                inserts.push((end..end + 1, Insert::Nothing));
                end += 1;
            }
        }
        inserts
    }

    /// Whether an expansion depends on nothing but its arguments.
    pub fn is_repeatable(&self, is_alternate: bool) -> bool {
        !self.split(is_alternate).counts
    }

    /// The body with an argument for each parameter.
    pub fn expand(
        &self,
        arguments: &[impl AsRef<str>],
        counters: Counters,
        expander: &mut Expander,
    ) -> Outcome<Rc<Passage>> {
        let (split, key) = (self.split(counters.is_alternate), &mut expander.key);
        let argument_bytes: usize = arguments.iter().map(|it| it.as_ref().len()).sum();
        let is_kept = !split.counts && argument_bytes <= MOST_KEY_BYTES;
        key.clear();
        for argument in arguments.iter().filter(|_| is_kept) {
            key.push_str(argument.as_ref());
            key.push('\0');
        }
        if is_kept && let Some(kept) = split.expansions.borrow().get(key) {
            return Ok(kept.clone());
        }
        let text = self.substitute(split, arguments, counters)?;
        // Only a comment can bring a line's end into an argument.
        let script =
            (count_lines(&text) == self.lines).then(|| Script::new(split.outline.clone(), &text));
        let kept_bytes = expander.kept_bytes + key.len() + text.len() + BYTES_TO_KEEP;
        let passage = Passage::new(text, self.path.clone(), self.first_line).with_script(script);
        let passage = Rc::new(passage);
        if is_kept && kept_bytes <= MOST_KEPT_BYTES {
            expander.kept_bytes = kept_bytes;
            (split.expansions.borrow_mut()).insert(key.clone(), passage.clone());
        }
        Ok(passage)
    }

    fn substitute(
        &self,
        split: &Split,
        arguments: &[impl AsRef<str>],
        counters: Counters,
    ) -> Outcome<String> {
        let (mut text, mut end) = (String::with_capacity(self.body.len() + 64), 0);
        for (marked, insert) in &split.inserts {
            text.push_str(&self.body[end..marked.start]);
            end = marked.end;
            match (*insert, counters.calls) {
                (Insert::Argument(index), _) => text.push_str(arguments[index].as_ref()),
                (Insert::Calls, None) => text.push_str(&self.body[marked.clone()]),
                (Insert::Calls, Some(calls)) => _ = write!(text, "{calls}"),
                (Insert::Own, _) => _ = write!(text, "{}", counters.own),
                (Insert::Nothing, _) => {}
            }
            if text.len() > self.body.len() + limits::SUBSTITUTED_BYTES {
                let limit = limits::SUBSTITUTED_BYTES >> 20;
                let message = format!("the arguments add more than the limit of {limit} MiB");
                return Err(over_limit(0..0, message));
            }
        }
        text.push_str(&self.body[end..]);
        Ok(text)
    }
}

/// Whether a line that starts with `word` needs an `.endr`.
pub(super) fn opens_repeat(word: &str) -> bool {
    matches!(word, ".rep" | ".rept" | ".irp" | ".irpc")
}
