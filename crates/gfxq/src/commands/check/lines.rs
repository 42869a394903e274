//! The lines of a stream, in memory that does not grow with it.

use std::io::Read;

use anyhow::{Result, bail};
use bstr::ByteSlice;

const MAX_LINE_BYTES: usize = 1 << 20;
const READ_BYTES: usize = 1 << 16;

/// Calls `visit` with the number of each line and its text, without its ending, which is LF, CRLF or CR.
pub fn for_each(
    mut input: impl Read,
    mut visit: impl FnMut(u64, &str) -> Result<()>,
) -> Result<()> {
    let mut buffer = Vec::new();
    let mut count = 0_u64;
    loop {
        let is_last = (&mut input)
            .take(READ_BYTES as u64)
            .read_to_end(&mut buffer)?
            < READ_BYTES;
        // A CR at the very end may be half of a CRLF.
        let settled = buffer.strip_suffix(b"\r").unwrap_or(&buffer);
        let whole = if is_last {
            buffer.len()
        } else {
            memchr::memrchr2(b'\n', b'\r', settled).map_or(0, |end| end + 1)
        };
        let first_len = memchr::memchr2(b'\n', b'\r', &buffer).unwrap_or(buffer.len());
        // Only the first line can be longer than one read.
        if first_len > MAX_LINE_BYTES {
            bail!("line {} is longer than the limit of 1 MiB", count + 1);
        }
        // The standard library's lossy conversion would add a tenth to a run.
        let text = buffer[..whole].to_str_lossy();
        split(&text, &mut count, &mut visit)?;
        if is_last {
            return Ok(());
        }
        buffer.drain(..whole);
    }
}

fn split(
    mut text: &str,
    count: &mut u64,
    visit: &mut impl FnMut(u64, &str) -> Result<()>,
) -> Result<()> {
    if *count == 0 {
        // An editor gives a byte order mark no column.
        text = text.trim_start_matches('\u{feff}');
    }
    while !text.is_empty() {
        let end = memchr::memchr3(b'\n', b'\r', 0, text.as_bytes()).unwrap_or(text.len());
        let (line, rest) = text.split_at(end);
        *count += 1;
        text = match rest.as_bytes() {
            [0, ..] => bail!(
                "line {count} holds a NUL byte, so this is not UTF-8 assembly; \
                 save UTF-16 as UTF-8, or disassemble a binary with llvm-objdump -d"
            ),
            [b'\r', b'\n', ..] => &rest[2..],
            [] => rest,
            _ => &rest[1..],
        };
        visit(*count, line)?;
    }
    Ok(())
}
