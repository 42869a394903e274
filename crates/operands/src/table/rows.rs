//! How the generated tables are written. A row refers to another by name, and the compiler turns the
//! names into indices, so the tables hold no pointers and loading them costs nothing.

use amdgpu_targets::{Processor, ProcessorSet};

/// Where a list starts in an array of many, and its length.
pub(crate) type Span = (u16, u8);

#[inline]
pub(crate) fn slice<T>(all: &'static [T], (start, len): Span) -> &'static [T] {
    &all[usize::from(start)..][..usize::from(len)]
}

/// The spans of lists of these lengths that lie end to end.
pub(crate) const fn spans<const N: usize>(lengths: [usize; N]) -> [Span; N] {
    let (mut spans, mut start, mut next) = ([(0, 0); N], 0, 0);
    while next < N {
        assert!(start <= u16::MAX as usize && lengths[next] <= u8::MAX as usize);
        spans[next] = (start as u16, lengths[next] as u8);
        (start, next) = (start + lengths[next], next + 1);
    }
    spans
}

/// The processors of all these families.
pub(crate) const fn union(mut families: &[&[Processor]]) -> ProcessorSet {
    let mut set = ProcessorSet::EMPTY;
    while let [family, others @ ..] = families {
        let mut members = *family;
        while let [member, rest @ ..] = members {
            (set, members) = (set.with(*member), rest);
        }
        families = others;
    }
    set
}

/// An enum whose variants stand for the indices of a table.
macro_rules! indices {
    ($names:ident: $($name:ident)+) => {
        #[allow(non_camel_case_types, dead_code, reason = "named as in assembly, and only ever cast")]
        #[repr(u16)]
        pub(crate) enum $names { $($name,)+ }
    };
}

/// A static array, and an enum of its rows' names.
macro_rules! named_rows {
    ($table:ident: $array:ty, $names:ident; $($name:ident = $row:expr;)+) => {
        crate::table::rows::indices!($names: $($name)+);
        pub(crate) static $table: $array = [$($row,)+];
    };
}

/// Constants of one type, for [`named_lists`] to list.
macro_rules! named_items {
    ($element:ty; $($name:ident = $item:expr;)+) => {
        $(#[allow(non_upper_case_globals)] const $name: $element = $item;)+
    };
}

/// A static array of lists end to end, and an enum of their names, which gives the [`Span`] of each.
macro_rules! named_lists {
    ($table:ident: $array:ty, $names:ident; $($name:ident = $len:literal [$($item:tt)*];)+) => {
        crate::table::rows::indices!($names: $($name)+);
        pub(crate) static $table: $array = [$($($item,)*)+];

        impl $names {
            pub(crate) const fn span(self) -> crate::table::rows::Span {
                static SPANS: &[crate::table::rows::Span] = &crate::table::rows::spans([$($len,)+]);
                SPANS[self as usize]
            }
        }
    };
}

pub(crate) use {indices, named_items, named_lists, named_rows};
