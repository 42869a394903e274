//! Where each line and label lies.

use alloc::vec;
use alloc::vec::Vec;

use crate::body::Body;
use crate::error::BodyError;
use crate::line::Item;
use crate::reference::Label;

/// What a 32-bit distance can span.
const MOST_BYTES: u64 = i32::MAX as u64;

#[derive(Clone, Debug)]
pub(crate) struct Positions {
    /// Where each line starts, and then the end.
    starts: Vec<u32>,
    /// The line of each label.
    lines: Vec<Option<u32>>,
}

impl Positions {
    pub fn new(body: &Body) -> Result<Self, BodyError> {
        let mut starts = Vec::with_capacity(body.lines.len() + 1);
        let mut lines = vec![None; body.label_count()];
        let mut offset = 0;
        for (line, index) in body.lines.iter().zip(0..) {
            let origin = line.origin;
            starts.push(offset as u32);
            if let Item::Label(label) = line.item {
                let place = lines.get_mut(label.index());
                let place = place.ok_or(BodyError::Unbound { label })?;
                if place.replace(index).is_some() {
                    return Err(BodyError::BoundTwice { label, origin });
                }
            }
            offset += line.item.size_bytes_at(offset);
            if offset > MOST_BYTES {
                let most_bytes = MOST_BYTES;
                return Err(BodyError::TooLarge { most_bytes, origin });
            }
        }
        starts.push(offset as u32);
        Ok(Self { starts, lines })
    }

    /// Where the line starts; past the last line, the end.
    #[inline]
    pub fn start(&self, line: usize) -> u64 {
        self.starts[line].into()
    }

    pub fn starts(&self) -> &[u32] {
        &self.starts
    }

    #[inline]
    pub fn line_of(&self, label: Label) -> Result<usize, BodyError> {
        let line = self.lines.get(label.index()).copied().flatten();
        Ok(line.ok_or(BodyError::Unbound { label })? as usize)
    }

    #[inline]
    pub fn of(&self, label: Label) -> Result<u64, BodyError> {
        Ok(self.start(self.line_of(label)?))
    }

    /// The bytes from the end of a line to `label`.
    #[inline]
    pub fn distance(&self, line: usize, label: Label) -> Result<i64, BodyError> {
        Ok(self.of(label)? as i64 - self.start(line + 1) as i64)
    }

    /// The line that holds the byte at `offset`.
    pub fn line_at(&self, offset: u64) -> Option<usize> {
        let after = (self.starts).partition_point(|&start| u64::from(start) <= offset);
        (after < self.starts.len()).then(|| after - 1)
    }
}
