//! Bytes as directives.

use std::fmt::{self, Write};

const DWORDS_A_LINE: usize = 8;

/// Writes `bytes` as `.long`s, with a `.fill` for each long run of one value.
pub(super) fn write_data(text: &mut String, bytes: &[u8]) -> fmt::Result {
    let (mut dwords, rest) = bytes.as_chunks::<4>();
    while let [first, ..] = dwords {
        let run = dwords.iter().take_while(|&it| it == first).count();
        let count = if run > DWORDS_A_LINE / 2 {
            run
        } else {
            dwords.len().min(DWORDS_A_LINE)
        };
        if run == count && run > 1 {
            writeln!(text, "\t.fill {run}, 4, {:#x}", u32::from_le_bytes(*first))?;
        } else {
            write_dwords(text, &dwords[..count])?;
            text.push('\n');
        }
        dwords = &dwords[count..];
    }
    rest.iter()
        .try_for_each(|byte| writeln!(text, "\t.byte {byte:#04x}"))
}

/// One `.long` without its line's end.
pub(super) fn write_dwords(text: &mut String, dwords: &[[u8; 4]]) -> fmt::Result {
    for (index, &dword) in dwords.iter().enumerate() {
        let lead = if index == 0 { "\t.long " } else { ", " };
        write!(text, "{lead}{:#010x}", u32::from_le_bytes(dword))?;
    }
    Ok(())
}
