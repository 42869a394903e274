//! Bytes in, buffers of whole lines out.
//!
//! A source file is read whole, because its target and wave size may be stated after its code. A
//! bare list of instructions, such as a disassembly, is read in parts, so memory does not grow.

use std::io::Read;
use std::rc::Rc;

use bstr::ByteVec;

use super::error::InputError;
use super::limits;
use super::reader::Passage;

const PART_BYTES: u64 = 1 << 16;

pub(super) struct Input<'a> {
    /// `None` once it has ended.
    stream: Option<Box<dyn Read + 'a>>,
    /// What has been read after the last line ending.
    carried: Vec<u8>,
}

impl<'a> Input<'a> {
    pub const fn ended() -> Self {
        Self {
            stream: None,
            carried: Vec::new(),
        }
    }

    /// The first buffer of a file, and the rest of it. That is nothing if the file `must_be_whole`.
    pub fn open(
        path: &str,
        stream: impl Read + 'a,
        must_be_whole: bool,
    ) -> Result<(Rc<Passage>, Self), InputError> {
        let mut input = Self {
            stream: Some(Box::new(stream)),
            carried: Vec::new(),
        };
        let mut text = input.next_part("", 1)?;
        if !input.has_ended() && (must_be_whole || text.lines().any(is_directive)) {
            let mut bytes = [text.as_bytes(), &input.carried].concat();
            input.read(&mut bytes, limits::FILE_BYTES)?;
            within_limit(&bytes)?;
            text = to_text(bytes, 1)?;
        }
        let first = Passage::new(without_byte_order_mark(text), path.into(), 1);
        Ok((Rc::new(first), input))
    }

    pub fn has_ended(&self) -> bool {
        self.stream.is_none()
    }

    /// `unread`, which starts on line `line`, and then some more lines.
    pub fn next_part(&mut self, unread: &str, line: u64) -> Result<String, InputError> {
        let mut bytes = [unread.as_bytes(), &self.carried].concat();
        loop {
            within_limit(&bytes)?;
            let start = bytes.len();
            self.read(&mut bytes, PART_BYTES.max(start as u64))?;
            // A CR at the very end may be half of a CRLF.
            let fresh = &bytes[start..];
            let fresh = fresh.strip_suffix(b"\r").unwrap_or(fresh);
            let end = match memchr::memrchr3(b'\n', b'\r', 0, fresh) {
                _ if self.has_ended() => bytes.len(),
                Some(last) => start + last + 1,
                // Only a directive may be so long, and the rest of the line need not be read to see it.
                None if bytes.len() > 2 * limits::LINE_BYTES
                    && unread.is_empty()
                    && !bytes.contains(&b'.') =>
                {
                    return Err(InputError::LongLine { line });
                }
                None => continue,
            };
            self.carried = bytes.split_off(end);
            return to_text(bytes, line);
        }
    }

    fn read(&mut self, bytes: &mut Vec<u8>, most: u64) -> Result<(), InputError> {
        if let Some(stream) = &mut self.stream {
            bytes.reserve(PART_BYTES as usize);
            if (stream.take(most).read_to_end(bytes)? as u64) < most {
                self.stream = None;
            }
        }
        Ok(())
    }
}

/// A disassembler prints `.long` and `.byte` for what it cannot decode.
fn is_directive(line: &str) -> bool {
    let name = line.trim_ascii_start().strip_prefix('.');
    name.is_some_and(|name| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && !name.starts_with("long")
            && !name.starts_with("byte")
    })
}

fn within_limit(bytes: &[u8]) -> Result<(), InputError> {
    if bytes.len() as u64 > limits::FILE_BYTES {
        return Err(InputError::LongFile);
    }
    Ok(())
}

/// Text whose lines end in a line feed alone. `line` is the number of the first.
pub(super) fn to_text(bytes: Vec<u8>, line: u64) -> Result<String, InputError> {
    let mut text = bytes.into_string_lossy();
    if memchr::memchr2(b'\r', 0, text.as_bytes()).is_some() {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
        if let Some((before, _)) = text.split_once('\0') {
            let line = line + count_lines(before);
            return Err(InputError::NotText { line });
        }
    }
    Ok(text)
}

/// An editor gives it no column.
pub(super) fn without_byte_order_mark(mut text: String) -> String {
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    text
}

pub(super) fn count_lines(text: &str) -> u64 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64
}
