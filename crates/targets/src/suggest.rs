//! Finding the known name that a mistyped one was meant to be.

use core::cmp::Reverse;

use crate::Processor;

/// No name is longer, so a row of the edit-distance table fits on the stack.
const LONGEST_NAME: usize = 31;

/// The name that `typed` was most likely meant to be. A product's name, such as `mi300`, is near none.
pub(crate) fn nearest(typed: &str) -> Option<&'static str> {
    with_decimal_stepping(typed).or_else(|| fewest_edits(typed))
}

/// Joining the numbers of an ISA version makes `gfx9010` of gfx90a.
fn with_decimal_stepping(typed: &str) -> Option<&'static str> {
    let number: u32 = typed.strip_prefix("gfx")?.parse().ok()?;
    let is_meant = |processor: &Processor| {
        let isa = processor.isa_version();
        isa.stepping() > 9 && number == isa.major() * 1000 + isa.minor() * 100 + isa.stepping()
    };
    Processor::iter().find(is_meant).map(Processor::name)
}

/// Of equals, the first that starts most alike.
fn fewest_edits(typed: &str) -> Option<&'static str> {
    let ranked = |name: &'static str| {
        let pairs = typed.bytes().zip(name.bytes());
        let shared_start = pairs.take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count();
        // People leave out the `gfx`, which should cost nothing.
        let bare = name.strip_prefix("gfx").unwrap_or(name);
        let edits = edit_distance(typed, name).min(edit_distance(typed, bare));
        (edits, shared_start, name)
    };
    let (edits, shared_start, name) = Processor::iter()
        .flat_map(Processor::spellings)
        .map(ranked)
        .min_by_key(|&(edits, shared_start, _)| (edits, Reverse(shared_start)))?;
    (shared_start >= "gfx".len() || edits * 2 < typed.len()).then_some(name)
}

fn edit_distance(typed: &str, name: &str) -> usize {
    let mut row: [usize; LONGEST_NAME + 1] = core::array::from_fn(|column| column);
    for typed_byte in typed.bytes() {
        let mut diagonal = row[0];
        row[0] += 1;
        for (column, name_byte) in name.bytes().take(LONGEST_NAME).enumerate() {
            let replaced = diagonal + usize::from(!typed_byte.eq_ignore_ascii_case(&name_byte));
            diagonal = row[column + 1];
            row[column + 1] = replaced.min(diagonal + 1).min(row[column] + 1);
        }
    }
    row[name.len().min(LONGEST_NAME)]
}
