//! Writes `argumentInfo` as `llc` does.

use core::fmt::{self, Display};

use amdgpu_regs::Bank;

use crate::{ArgumentInfo, Input, Location};

/// Values line up after keys of up to this length.
const KEY_WIDTH: usize = 15;

impl ArgumentInfo {
    /// The `argumentInfo` block, with LLVM's keys, order and spelling, and a newline after each line.
    ///
    /// As in LLVM, inputs in trap temporaries are left out. In a file the block is indented by two spaces.
    ///
    /// ```
    /// let block = amdgpu_abi::ArgumentInfo::FIXED_FUNCTION.mir().to_string();
    /// assert!(block.starts_with("argumentInfo:\n  privateSegmentBuffer: { reg: '$sgpr0_sgpr1_sgpr2_sgpr3' }\n"));
    /// assert!(block.ends_with("  workItemIDZ:     { reg: '$vgpr31', mask: 1072693248 }\n"));
    /// ```
    #[doc(alias = "convertArgumentInfo")]
    pub fn mir(&self) -> impl Display + Copy {
        Block(self)
    }
}

#[derive(Clone, Copy)]
struct Block<'a>(&'a ArgumentInfo);

impl Display for Block<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut entries = self.0.iter().filter(is_written).peekable();
        writeln!(
            f,
            "argumentInfo:{}",
            if entries.peek().is_none() { " {}" } else { "" }
        )?;
        entries.try_for_each(|(input, location)| write_entry(f, input, location))
    }
}

fn is_written(&(input, location): &(Input, Location)) -> bool {
    input.is_in_mir() && location.as_reg().is_none_or(|reg| reg.bank() != Bank::Ttmp)
}

fn write_entry(f: &mut fmt::Formatter<'_>, input: Input, location: Location) -> fmt::Result {
    let padding = KEY_WIDTH.saturating_sub(input.name().len());
    write!(f, "  {input}:{:padding$} {{ ", "")?;
    if let Some(reg) = location.as_reg() {
        write!(f, "reg: '{}'", reg.mir())?;
    }
    if let Some(offset) = location.stack_offset_bytes() {
        write!(f, "offset: {offset}")?;
    }
    if let Some(mask) = location.mask() {
        write!(f, ", mask: {mask}")?;
    }
    f.write_str(" }\n")
}
