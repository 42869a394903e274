//! Standard output and standard error: JSON lines, styles, tables, and text made safe to print.

use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};

pub use amdgpu_targets::Escaped as Printable;
use anstyle::{AnsiColor, Style};
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

pub const HEADING: Style = Style::new().bold();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();

/// The exit status. The greatest of several is the one to report.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Fine = 0,
    Illegal = 1,
    BadInput = 2,
}

/// What a run does once nobody reads its output, as after `| head`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unread {
    /// It ends, since printing was all that it had to do.
    Stop,
    /// It goes on until it has found a fault, so that a run that was cut short is never a pass.
    ReachVerdict,
    /// It goes on to the end, since it writes files.
    Finish,
}

/// Buffered standard output, and the exit status so far.
pub struct Output {
    stream: BufWriter<Sink>,
    json: bool,
    coloured: bool,
    status: Status,
}

/// Standard output, which keeps its first failure. On the way up, that could pass for the input's.
struct Sink {
    stdout: StdoutLock<'static>,
    failure: Option<io::Error>,
    when_unread: Unread,
}

impl Sink {
    fn watch<T>(&mut self, result: io::Result<T>, as_if_read: T) -> io::Result<T> {
        result.or_else(|error| {
            let kind = error.kind();
            if kind == io::ErrorKind::BrokenPipe && self.when_unread != Unread::Stop {
                return Ok(as_if_read);
            }
            if kind != io::ErrorKind::Interrupted {
                self.failure.get_or_insert(error);
            }
            Err(kind.into())
        })
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.stdout.write(bytes);
        self.watch(written, bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let flushed = self.stdout.flush();
        self.watch(flushed, ())
    }
}

impl Output {
    pub fn new(json: bool) -> Self {
        let stdout = io::stdout();
        let coloured = anstream::AutoStream::choice(&stdout) != anstream::ColorChoice::Never;
        Self {
            stream: BufWriter::with_capacity(
                1 << 16,
                Sink {
                    stdout: stdout.lock(),
                    failure: None,
                    when_unread: Unread::Stop,
                },
            ),
            json,
            coloured,
            status: Status::Fine,
        }
    }

    pub fn when_unread(&mut self, course: Unread) {
        self.stream.get_mut().when_unread = course;
    }

    /// Call this before printing the cause, since a closed pipe may end the run there.
    pub fn raise_status(&mut self, status: Status) {
        self.status = self.status.max(status);
        if self.status != Status::Fine && self.stream.get_ref().when_unread == Unread::ReachVerdict
        {
            self.when_unread(Unread::Stop);
        }
    }

    pub fn status(&self) -> Status {
        self.status
    }

    /// Why standard output could not be written, if that has happened.
    pub fn failure(&self) -> Option<&io::Error> {
        self.stream.get_ref().failure.as_ref()
    }

    /// Whether `--json` was given.
    pub fn wants_json(&self) -> bool {
        self.json
    }

    /// From here on, as if `--json` had been given.
    pub fn use_json(&mut self) {
        self.json = true;
    }

    /// Whether output goes to a terminal and `NO_COLOR` is unset.
    pub fn is_coloured(&self) -> bool {
        self.coloured
    }

    /// `style`, or no style where colour is unwanted. Use as `{style}text{style:#}`.
    pub fn style(&self, style: Style) -> Style {
        if self.coloured { style } else { Style::new() }
    }

    /// Prints one JSON object on a line.
    pub fn json_line(&mut self, object: &impl Serialize) -> io::Result<()> {
        write_json(&mut self.stream, object)?;
        self.stream.write_all(b"\n")
    }

    /// Prints rows under a heading, each column as wide as its widest cell.
    pub fn table(&mut self, heading: &[&str], rows: &[Vec<String>]) -> io::Result<()> {
        let (lines, style) = (aligned(heading, rows), self.style(HEADING));
        let styles = std::iter::once(style).chain(std::iter::repeat(Style::new()));
        (lines.zip(styles)).try_for_each(|(line, style)| writeln!(self, "{style}{line}{style:#}"))
    }
}

/// The lines of a table, the heading first.
pub fn aligned(heading: &[&str], rows: &[Vec<String>]) -> impl Iterator<Item = String> {
    let heading: Vec<String> = heading.iter().map(|&cell| cell.to_owned()).collect();
    let mut widths = vec![0; heading.len()];
    for row in rows.iter().chain([&heading]) {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }
    std::iter::once(padded(&heading, &widths))
        .chain(rows.iter().map(move |row| padded(row, &widths)))
}

fn padded(row: &[String], widths: &[usize]) -> String {
    let mut line = String::new();
    for (cell, width) in row.iter().zip(widths) {
        line.push_str(cell);
        line.extend(std::iter::repeat_n(' ', width - cell.chars().count() + 2));
    }
    line.truncate(line.trim_end().len());
    line
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes)
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stream.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

/// Writes one JSON value.
#[inline]
pub fn write_json(writer: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut Serializer::with_formatter(writer, NoControlCodes))?)
}

/// Appends a JSON string. One that needs no escape, as nearly all do, is copied whole.
pub fn append_json_text(line: &mut Vec<u8>, text: &str) {
    let is_plain = |byte| matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\');
    // Without a branch for each byte, this is checked many bytes at a time.
    if text.bytes().fold(true, |all, byte| all & is_plain(byte)) {
        line.push(b'"');
        line.extend_from_slice(text.as_bytes());
        line.push(b'"');
    } else {
        write_json(line, &text).expect("memory takes every write");
    }
}

/// JSON allows DEL, the C1 codes and marks of direction as they are, but a terminal acts on them.
struct NoControlCodes;

impl Formatter for NoControlCodes {
    #[inline]
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        writer: &mut W,
        text: &str,
    ) -> io::Result<()> {
        // Without a branch for each byte, this is checked many bytes at a time.
        if text.bytes().fold(0, u8::max) < 0x7f {
            return writer.write_all(text.as_bytes());
        }
        text.chars().try_for_each(|character| {
            if !Printable::applies_to(character) {
                return write!(writer, "{character}");
            }
            character
                .encode_utf16(&mut [0; 2])
                .iter()
                .try_for_each(|unit| write!(writer, "\\u{unit:04x}"))
        })
    }
}

/// Prints an error on standard error.
pub fn complain(message: impl Display) {
    let message = message.to_string();
    // With standard error closed there is nowhere left to report to.
    let _ = writeln!(
        anstream::stderr(),
        "{ERROR}error:{ERROR:#} {}",
        Printable(&message)
    );
}

/// Prints a warning on standard error.
pub fn warn(message: impl Display) {
    let _ = writeln!(io::stderr(), "warning: {}", Printable(&message.to_string()));
}

/// Prints a remark on standard error.
pub fn note(message: impl Display) {
    let _ = writeln!(io::stderr(), "note: {}", Printable(&message.to_string()));
}
