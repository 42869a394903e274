//! Why something is not a register, or not one that a processor can use.

use core::fmt::{self, Display};

use amdgpu_targets::{Excerpt, Processor};

use crate::text::Tuple;
use crate::{Bank, Encoding, Reg};

/// What is wrong with a register. Each message names a legal neighbour where there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(
    missing_docs,
    reason = "the fields are what the variant's sentence names"
)]
pub enum RegError {
    /// The text is no register's name.
    #[error("`{text}` is not a register{}", Suggestion([*suggestion, None]))]
    #[non_exhaustive]
    UnknownName {
        text: Excerpt,
        suggestion: Option<Reg>,
    },
    /// The text is no class's name.
    #[error("`{text}` is not a register class; their names are LLVM's, such as SReg_64 or VGPR_32")]
    #[non_exhaustive]
    UnknownClass { text: Excerpt },
    /// The text starts as a register and then goes wrong.
    #[error("`{text}` is not a register: {reason}")]
    #[non_exhaustive]
    Malformed { text: Excerpt, reason: &'static str },
    /// An index is an expression whose value is unknown.
    #[error("the register index `{text}` is not a known number")]
    #[non_exhaustive]
    UnknownIndex { text: Excerpt },
    /// In a list, `next` does not extend the registers before it.
    #[error("the registers in a list must be consecutive, and {next} does not follow {previous}")]
    #[non_exhaustive]
    NotConsecutive { previous: Reg, next: Reg },
    /// A special register was asked for by number.
    #[error("there is no special register {index}: they have names, not numbers")]
    #[non_exhaustive]
    Unnumbered { index: u32 },
    /// No tuple has this many dwords.
    #[error("a tuple has 1 to 12, 16 or 32 registers, not {dwords}{}", nearest_widths(*bank, *index, *dwords))]
    #[non_exhaustive]
    NoSuchWidth { bank: Bank, index: u32, dwords: u32 },
    /// The tuple ends past the largest file of its kind.
    #[error(
        "{} is out of range: no processor has more than {} {bank}s",
        Tuple(*bank, *index, *dwords),
        bank.capacity()
    )]
    #[non_exhaustive]
    BeyondEveryProcessor { bank: Bank, index: u32, dwords: u32 },
    /// A scalar tuple starts where no processor allows.
    #[error(
        "{} must start at {}{}",
        Tuple(*bank, *index, *dwords),
        if *dwords == 2 { "an even register" } else { "a multiple of 4" },
        neighbours(*bank, *index, *dwords, bank.tuple_alignment(*dwords), fewest(*bank))
    )]
    #[non_exhaustive]
    MisalignedScalar { bank: Bank, index: u32, dwords: u32 },
    /// A vector tuple starts at an odd register on a processor that forbids it.
    #[error(
        "{reg} must start at an even register on {processor}{}",
        neighbours(reg.bank(), reg.slot(), reg.dwords(), 2, reg.bank().register_count(processor.target()))
    )]
    #[non_exhaustive]
    MisalignedVector { reg: Reg, processor: Processor },
    /// The processor lacks the register.
    #[error("{reg} does not exist on {processor}{}", Absence(*reg, *processor))]
    #[non_exhaustive]
    NotOnProcessor { reg: Reg, processor: Processor },
    /// The encoding names no register of this width.
    #[error("{encoding} is not a {bit_width}-bit register on {processor}")]
    #[non_exhaustive]
    NoSuchEncoding {
        encoding: Encoding,
        bit_width: u32,
        processor: Processor,
    },
}

/// Prints `; use A or B`, or as much of it as there is.
struct Suggestion([Option<Reg>; 2]);

impl Display for Suggestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut choices = self.0.iter().flatten().zip(["; use", " or"]);
        choices.try_for_each(|(reg, lead)| write!(f, "{lead} {reg}"))
    }
}

/// The aligned tuple below `index`, and the one above if a file of `count` registers has it.
fn neighbours(bank: Bank, index: u32, dwords: u32, alignment: u32, count: u32) -> Suggestion {
    let tuple = |start| Reg::new(bank, start, dwords).ok();
    let below = index - index % alignment;
    let above =
        tuple(below.saturating_add(alignment)).filter(|above| above.slot() + dwords <= count);
    Suggestion([tuple(below), above])
}

/// How many registers of `bank` every processor has.
fn fewest(bank: Bank) -> u32 {
    Processor::iter().fold(u32::MAX, |fewest, processor| {
        fewest.min(bank.register_count(processor.target()))
    })
}

fn nearest_widths(bank: Bank, index: u32, dwords: u32) -> Suggestion {
    let tuple = |dwords| Reg::new(bank, index, dwords).ok();
    Suggestion([
        (1..dwords.min(33)).rev().find_map(tuple),
        (dwords..=32).find_map(tuple),
    ])
}

/// Prints why a processor lacks a register.
struct Absence(Reg, Processor);

impl Display for Absence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (reg, target) = (self.0, self.1.target());
        let (bank, dwords) = (reg.bank(), reg.dwords());
        let count = bank.register_count(target);
        if reg.is_16_bit() && reg.whole().exists_on(target) {
            let suggestion = Suggestion([Some(reg.whole()), None]);
            write!(
                f,
                ", whose instructions cannot name half of this register{suggestion}"
            )
        } else if bank == Bank::Special {
            owners(reg, f)
        } else if count == 0 {
            write!(f, ", which has no {bank}s")
        } else {
            let start = count
                .checked_sub(dwords)
                .map(|start| start - start % bank.alignment(dwords, target));
            let last = start.and_then(|start| Reg::new(bank, start, dwords).ok());
            write!(f, ", which has {count} {bank}s")?;
            last.map_or(Ok(()), |last| write!(f, "; the last is {last}"))
        }
    }
}

/// Says which generations have a special register.
fn owners(reg: Reg, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let has = |processor: &Processor| reg.exists_on(processor.target());
    let generations = Processor::iter().filter(has).map(Processor::generation);
    let (Some(first), Some(last)) = (generations.clone().min(), generations.max()) else {
        return f.write_str(" or any other processor; only compilers name it");
    };
    let all = Processor::iter()
        .filter(|processor| processor.generation().is_between(first, last))
        .all(|p| has(&p));
    write!(
        f,
        "; it is an operand on {}{first}",
        if all { "" } else { "some of " }
    )?;
    if first == last {
        Ok(())
    } else {
        write!(f, " to {last}")
    }
}
