//! The symbols that a linker defines at the ends of a section, for code that walks it.

use std::collections::HashMap;

use super::input::{Input, Place, SectionId, SectionKind, Visibility};
use super::layout::{FINI_ARRAY, INIT_ARRAY, joined_name, priority};

/// The section that `name` is a bound of, whether it is the end, and who sees it.
fn bound(name: &str) -> Option<(&str, bool, Visibility)> {
    Some(match name {
        "__init_array_start" => (INIT_ARRAY, false, Visibility::Hidden),
        "__init_array_end" => (INIT_ARRAY, true, Visibility::Hidden),
        "__fini_array_start" => (FINI_ARRAY, false, Visibility::Hidden),
        "__fini_array_end" => (FINI_ARRAY, true, Visibility::Hidden),
        _ => match name.strip_prefix("__start_") {
            Some(section) => (section, false, Visibility::Protected),
            None => (name.strip_prefix("__stop_")?, true, Visibility::Protected),
        },
    })
}

/// Defines those that the input leaves undefined.
pub(super) fn define(input: &mut Input) {
    let mut order = Vec::from_iter(input.sections.iter().zip(0..));
    order.retain(|(section, _)| section.kind != SectionKind::Unloaded);
    order.sort_by_key(|(section, _)| priority(&section.name));
    let mut ends = HashMap::new();
    for &(section, index) in &order {
        let at = |offset| Place::At(SectionId(index), offset);
        let both = ends.entry(joined_name(&section.name)).or_insert([at(0); 2]);
        both[1] = at(section.size_bytes);
    }
    // A file without constructors has an empty list of them, and any place will do for that.
    let nowhere = order.first().map(|it| [Place::At(SectionId(it.1), 0); 2]);
    for symbol in input
        .symbols
        .iter_mut()
        .filter(|it| it.place == Place::Undefined)
    {
        let Some((section, is_end, visibility)) = symbol.name.as_deref().and_then(bound) else {
            continue;
        };
        let is_list = visibility == Visibility::Hidden;
        if let Some(ends) = ends.get(section).copied().or(nowhere.filter(|_| is_list)) {
            symbol.place = ends[usize::from(is_end)];
            if is_list || symbol.visibility == Visibility::Default {
                symbol.visibility = visibility;
            }
        }
    }
}
