//! Finding the known name that a mistyped one was meant to be.

use core::cmp::Reverse;

use crate::Processor;

/// No name is longer, so the rows of the table of distances fit on the stack.
const LONGEST_NAME: usize = 64;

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
        let distances = [name, bare].map(|name| edit_distance(typed, name, usize::MAX));
        Some((distances.into_iter().flatten().min()?, shared_start, name))
    };
    let (edits, shared_start, name) = Processor::iter()
        .flat_map(Processor::spellings)
        .filter_map(ranked)
        .min_by_key(|&(edits, shared_start, _)| (edits, Reverse(shared_start)))?;
    (shared_start >= "gfx".len() || edits * 2 < typed.len()).then_some(name)
}

/// How many letters must be added, dropped, changed or swapped to make `name` of `typed`, if no more
/// than `limit`. Letter case does not count, and a name of over 64 bytes is near nothing.
///
/// Unlike `strsim` and the other libraries for this, it needs no allocator.
///
/// ```
/// use amdgpu_targets::edit_distance;
///
/// assert_eq!(edit_distance("GFX924", "gfx942", 2), Some(1));
/// assert_eq!(edit_distance("gfx1100", "gfx942", 2), None);
/// ```
pub fn edit_distance(typed: &str, name: &str, limit: usize) -> Option<usize> {
    let (typed, name) = (typed.as_bytes(), name.as_bytes());
    if name.len() > LONGEST_NAME || typed.len().abs_diff(name.len()) > limit {
        return None;
    }
    let same = |row: usize, column: usize| typed[row - 1].eq_ignore_ascii_case(&name[column - 1]);
    // A row has the distances from one start of `typed` to each start of `name`. Three are kept.
    let mut rows = [core::array::from_fn::<_, { LONGEST_NAME + 1 }, _>(|column| column); 3];
    for row in 1..=typed.len() {
        let [this, above, two_above] = [row, row + 2, row + 1].map(|number| number % 3);
        rows[this][0] = row;
        for column in 1..=name.len() {
            let changed = rows[above][column - 1] + usize::from(!same(row, column));
            let mut least = changed.min(rows[above][column].min(rows[this][column - 1]) + 1);
            if row > 1 && column > 1 && same(row, column - 1) && same(row - 1, column) {
                least = least.min(rows[two_above][column - 2] + 1);
            }
            rows[this][column] = least;
        }
        if rows[this][..=name.len()].iter().all(|&edits| edits > limit) {
            return None;
        }
    }
    Some(rows[typed.len() % 3][name.len()]).filter(|&edits| edits <= limit)
}

#[cfg(test)]
mod tests {
    use super::edit_distance;

    #[test]
    fn each_kind_of_slip_is_one_edit() {
        for (typed, name, edits) in [
            ("GFX90A", "gfx90a", 0),
            ("gfx90", "gfx90a", 1),
            ("gffx90a", "gfx90a", 1),
            ("gfx80a", "gfx90a", 1),
            ("gxf90a", "gfx90a", 1),
            ("kitten", "sitting", 3),
            ("", "abc", 3),
            ("abc", "", 3),
        ] {
            assert_eq!(edit_distance(typed, name, edits), Some(edits), "{typed}");
            assert!(
                (0..edits).all(|limit| edit_distance(typed, name, limit).is_none()),
                "{typed}"
            );
        }
    }
}
