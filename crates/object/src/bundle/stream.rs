//! A zlib or zstd stream, and unpacking it to the size that its container declares.

use std::io::{self, Read};

use flate2::bufread::ZlibDecoder;
use zstd::zstd_safe;

use crate::error::{ErrorKind, ObjectError, Result};

pub(super) const WHAT: &str = "compressed bundle";
/// Deflate cannot shrink data further than this.
const BEST_ZLIB_RATIO: u64 = 1032;
/// The largest window that the zstd library takes.
const ZSTD_WINDOW_LOG: u32 = 31;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Method {
    Zlib,
    Zstd,
}

pub(super) struct Stream<'a> {
    pub method: Method,
    pub bytes: &'a [u8],
    pub unpacked_bytes: u64,
}

impl Stream<'_> {
    pub fn unpack(&self) -> Result<Vec<u8>> {
        self.check_declared_size()?;
        // One byte more shows a stream that is longer than declared.
        let room = self.unpacked_bytes + 1;
        let mut unpacked = Vec::new();
        unpacked
            .try_reserve_exact(room as usize)
            .map_err(|_| ErrorKind::OutOfMemory {
                bytes: self.unpacked_bytes,
            })?;
        let size = match self.method {
            Method::Zlib => ZlibDecoder::new(self.bytes)
                .take(room)
                .read_to_end(&mut unpacked)
                .map_err(bad_stream)?,
            // In one call, zstd needs no window beside the output.
            Method::Zstd => zstd_safe::decompress(&mut unpacked, self.bytes).map_err(bad_zstd)?,
        };
        if size as u64 != self.unpacked_bytes {
            return Err(self.wrong_size());
        }
        Ok(unpacked)
    }

    pub fn check_declared_size(&self) -> Result<()> {
        let is_possible = match self.method {
            Method::Zlib => self.unpacked_bytes <= self.bytes.len() as u64 * BEST_ZLIB_RATIO,
            Method::Zstd => zstd_safe::get_frame_content_size(self.bytes)
                .map_err(|_| ObjectError::damaged(WHAT, "it does not hold a zstd frame"))?
                .is_none_or(|size| size == self.unpacked_bytes),
        };
        if is_possible {
            Ok(())
        } else {
            Err(self.wrong_size())
        }
    }

    /// Unpacks only as much as fills `first`.
    pub fn peek(&self, first: &mut [u8]) -> Result<()> {
        let read = match self.method {
            Method::Zlib => ZlibDecoder::new(self.bytes).read_exact(first),
            Method::Zstd => zstd::Decoder::with_buffer(self.bytes).and_then(|mut decoder| {
                decoder.window_log_max(ZSTD_WINDOW_LOG)?;
                decoder.read_exact(first)
            }),
        };
        read.map_err(bad_stream)
    }

    /// Refuses bytes that reach past the stream, since they would hide the next bundle.
    pub fn check_extent(&self) -> Result<()> {
        let mut rest = self.bytes;
        while !rest.is_empty() {
            rest = &rest[self.method.stream_length(rest, self.unpacked_bytes)?..];
        }
        Ok(())
    }

    fn wrong_size(&self) -> ObjectError {
        let declared = self.unpacked_bytes;
        ObjectError::damaged(
            WHAT,
            format_args!("it does not unpack to the {declared} bytes that it declares"),
        )
    }
}

impl Method {
    /// The length of the stream that `bytes` starts with.
    pub fn stream_length(self, bytes: &[u8], unpacked_bytes: u64) -> Result<usize> {
        match self {
            Self::Zstd => zstd_safe::find_frame_compressed_size(bytes).map_err(bad_zstd),
            Self::Zlib => {
                let mut decoder = ZlibDecoder::new(bytes).take(unpacked_bytes + 1);
                io::copy(&mut decoder, &mut io::sink()).map_err(bad_stream)?;
                Ok(decoder.get_ref().total_in() as usize)
            }
        }
    }
}

/// Unpacks a compressed section of an ELF file, within the limits of a bundle.
#[cfg(feature = "dwarf")]
pub(crate) fn unpack_section(bytes: &[u8], unpacked_bytes: u64, is_zstd: bool) -> Result<Vec<u8>> {
    let options = super::ReadOptions::new();
    options.check_size(unpacked_bytes)?;
    options.check_ratio(unpacked_bytes, bytes.len())?;
    let method = if is_zstd { Method::Zstd } else { Method::Zlib };
    Stream {
        method,
        bytes,
        unpacked_bytes,
    }
    .unpack()
}

fn bad_stream(error: io::Error) -> ObjectError {
    ObjectError::damaged(WHAT, error)
}

fn bad_zstd(code: zstd_safe::ErrorCode) -> ObjectError {
    ObjectError::damaged(
        WHAT,
        format_args!("zstd says: {}", zstd_safe::get_error_name(code)),
    )
}
