//! Finding the known name that a mistyped one was meant to be.

/// No name is longer, so a row of the edit-distance table fits on the stack.
const LONGEST_NAME: usize = 31;

/// The name that is fewest edits from `typed`; of equals, the first that starts most alike.
pub(crate) fn nearest(typed: &str, names: impl Iterator<Item = &'static str>) -> &'static str {
    let rank = |name: &&str| {
        let pairs = typed.bytes().zip(name.bytes());
        let shared_start = pairs.take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count();
        // People leave out the `gfx`, which should cost nothing.
        let bare = name.strip_prefix("gfx").unwrap_or(name);
        let edits = edit_distance(typed, name).min(edit_distance(typed, bare));
        (edits, core::cmp::Reverse(shared_start))
    };
    names.min_by_key(rank).unwrap_or_default()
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
