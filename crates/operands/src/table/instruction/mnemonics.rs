//! The shape of the generated table of mnemonics.

use core::ops::Range;

use amdgpu_targets::Processor;

use crate::table::generated::instructions::{DISTANCES, MnemonicName};
use crate::table::generated::opcodes::OPCODES;
use crate::table::generated::processors::{PROCESSOR_SETS, SetName};
use crate::table::rows::{Span, slice};

/// No mnemonic is longer, with its suffix.
pub(crate) const LONGEST_SPELLING: usize = 64;

/// A mnemonic's opcodes on one set of processors: the set's number, the first opcode of the mnemonic
/// or of the one that an alias stands for, and a span of `DISTANCES` from that opcode.
pub(crate) struct Forms(pub u16, pub u16, pub Span);

/// Turns the second number of each from a mnemonic's into its first opcode's.
pub(crate) const fn located<const N: usize>(mut forms: [Forms; N]) -> [Forms; N] {
    // There are fewer mnemonics than forms.
    let (mut firsts, mut opcode, mut next) = ([0; N], OPCODES.len(), 0);
    while opcode > 0 {
        opcode -= 1;
        firsts[OPCODES[opcode].1 as usize] = opcode as u16;
    }
    while next < N {
        forms[next].1 = firsts[forms[next].1 as usize];
        next += 1;
    }
    forms
}

/// Another name for an instruction, on one set of processors. Both are numbers of mnemonics.
pub(crate) struct Alias {
    pub name: u16,
    pub stands_for: u16,
    processors: u16,
}

pub(crate) const fn alias(
    name: MnemonicName,
    processors: SetName,
    stands_for: MnemonicName,
) -> Alias {
    Alias {
        name: name as u16,
        stands_for: stands_for as u16,
        processors: processors as u16,
    }
}

impl Alias {
    pub fn holds_on(&self, processor: Processor) -> bool {
        PROCESSOR_SETS[usize::from(self.processors)].contains(processor)
    }
}

/// All names end to end, all rows likewise, and where each mnemonic starts in both.
pub(crate) struct Mnemonics {
    pub names: &'static str,
    pub rows: &'static [Forms],
    pub starts: &'static [[u32; 2]],
}

/// Running totals of `lengths`, whose first entry is zero.
pub(crate) const fn starts<const N: usize>(lengths: [[usize; 2]; N]) -> [[u32; 2]; N] {
    let (mut starts, mut next) = ([[0; 2]; N], 1);
    while next < N {
        let ([name, row], [letters, rows]) = (starts[next - 1], lengths[next]);
        assert!(letters + "_e64_dpp".len() <= LONGEST_SPELLING);
        starts[next] = [name + letters as u32, row + rows as u32];
        next += 1;
    }
    starts
}

/// Makes a [`Mnemonics`] from lines of `name (processors mnemonic order) ...;`.
macro_rules! mnemonics {
    ($table:ident; $($name:ident $(($set:ident $owner:ident $order:ident))*;)+) => {
        crate::table::rows::indices!(MnemonicName: $($name)+);
        pub(crate) static $table: Mnemonics = Mnemonics {
            // The blanks let `padded` read as much after the last name as after any other.
            names: concat!($(stringify!($name),)+ "                                                                "),
            rows: &located([$($(Forms(SetName::$set as u16, MnemonicName::$owner as u16, Order::$order.span()),)*)+]),
            starts: &starts([[0, 0], $([stringify!($name).len(), <[&str]>::len(&[$(stringify!($set)),*])]),+]),
        };
    };
}
pub(crate) use mnemonics;

impl Mnemonics {
    #[inline]
    pub const fn len(&self) -> u16 {
        self.starts.len() as u16 - 1
    }

    #[inline]
    const fn range(&self, number: u16, column: usize) -> Range<usize> {
        let number = number as usize;
        self.starts[number][column] as usize..self.starts[number + 1][column] as usize
    }

    #[inline]
    pub fn name(&self, number: u16) -> &'static str {
        &self.names[self.range(number, 0)]
    }

    #[inline]
    pub const fn bytes(&self, number: u16) -> &'static [u8] {
        let range = self.range(number, 0);
        self.names
            .as_bytes()
            .split_at(range.end)
            .0
            .split_at(range.start)
            .1
    }

    /// The name and the bytes that follow it, and its length.
    #[inline(always)]
    pub fn padded(&self, number: u16) -> (&'static [u8; LONGEST_SPELLING], usize) {
        let range = self.range(number, 0);
        let padded = self.names.as_bytes()[range.start..].first_chunk();
        (
            padded.expect("the names end in blanks"),
            range.end - range.start,
        )
    }

    /// The numbers of its opcodes on `processor`, in the order to try them.
    #[inline]
    pub fn forms(
        &self,
        number: u16,
        processor: Processor,
    ) -> impl ExactSizeIterator<Item = u16> + Clone + use<> {
        let mut rows = self.rows[self.range(number, 1)].iter();
        let row = rows.find(|row| PROCESSOR_SETS[usize::from(row.0)].contains(processor));
        let (first, span) = row.map_or((0, (0, 0)), |row| (row.1, row.2));
        slice(&DISTANCES, span)
            .iter()
            .map(move |&distance| first + u16::from(distance))
    }

    /// One of its opcodes on some processor, unless assembly cannot name any.
    #[inline]
    pub fn any_form(&self, number: u16) -> Option<u16> {
        let row = self.rows[self.range(number, 1)].first()?;
        Some(row.1 + u16::from(slice(&DISTANCES, row.2)[0]))
    }
}
