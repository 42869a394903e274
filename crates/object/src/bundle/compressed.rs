//! Compressed offload bundles.
//!
//! `CCOB` is followed by a 16-bit version and method, the total size, the unpacked size and an
//! 8-byte hash, and then by one zlib or zstd stream that holds a plain bundle. Sizes have 32 bits
//! in version 2 and 64 in version 3. Version 1 has no total size, so it ends where its stream does.

use std::io::{self, Read};

use flate2::bufread::ZlibDecoder;
use zstd::zstd_safe;

use super::{plain, walk};
use crate::bytes::{Fields, range};
use crate::error::{ErrorKind, ObjectError, Result, within};
use crate::limits;

pub(super) const MAGIC: &[u8] = b"CCOB";
const WHAT: &str = "compressed bundle";
const HASH_BYTES: u64 = 8;
/// Above this size, the start of a stream is looked at before room is made for all of it.
const LARGE_BYTES: u64 = 64 << 20;
/// Deflate cannot shrink data further than this.
const BEST_ZLIB_RATIO: u64 = 1032;

#[derive(Clone, Copy, Debug)]
enum Method {
    Zlib,
    Zstd,
}

pub(super) struct Compressed<'a> {
    method: Method,
    stream: &'a [u8],
    pub unpacked_bytes: u64,
    /// The size with the header.
    pub end: usize,
}

/// Whether `bytes` starts with the magic and a known version and method. Four letters alone also
/// turn up by chance.
pub(super) fn is_likely_start(bytes: &[u8]) -> bool {
    matches!(bytes.strip_prefix(MAGIC), Some([1..=3, 0, 0 | 1, 0, ..]))
}

impl<'a> Compressed<'a> {
    /// Reads the header of the compressed bundle that `bytes` starts with.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut fields = Fields::new(bytes, "the compressed bundle's header");
        fields.take(MAGIC.len() as u64)?;
        let (version, method) = (fields.integer(2)?, fields.integer(2)?);
        let (total_bytes, unpacked_bytes) = match version {
            1 => (None, fields.integer(4)?),
            2 => (Some(fields.integer(4)?), fields.integer(4)?),
            3 => (Some(fields.integer(8)?), fields.integer(8)?),
            _ => {
                return Err(unsupported(
                    "compressed bundle version",
                    version,
                    "versions 1, 2 and 3 are",
                ));
            }
        };
        let method = match method {
            0 => Method::Zlib,
            1 => Method::Zstd,
            _ => {
                return Err(unsupported(
                    "compression method",
                    method,
                    "0 (zlib) and 1 (zstd) are",
                ));
            }
        };
        fields.take(HASH_BYTES)?;
        within(
            "unpacked bytes in a bundle",
            unpacked_bytes,
            limits::UNPACKED_BYTES,
        )?;

        let start = fields.position();
        let end = match total_bytes {
            Some(total) => range(bytes, 0, total, "the compressed bundle")?.len(),
            None => start + method.stream_length(&bytes[start..], unpacked_bytes)?,
        };
        let stream = bytes.get(start..end).ok_or_else(|| {
            ObjectError::damaged(
                WHAT,
                format_args!("its total size, {end}, is less than its header"),
            )
        })?;
        let allowed =
            (end as u64 * limits::UNPACKED_RATIO).max(limits::UNPACKED_BYTES_AT_ANY_RATIO);
        within(
            "unpacked bytes for a bundle of its size",
            unpacked_bytes,
            allowed,
        )?;
        // A zlib stream is measured by unpacking it, so only if a bundle seems to start inside.
        let is_suspect = || walk::search(&bytes[start..]).is_some_and(|at| at < stream.len());
        if matches!(method, Method::Zstd) || is_suspect() {
            method.check_extent(stream, unpacked_bytes)?;
        }
        Ok(Self {
            method,
            stream,
            unpacked_bytes,
            end,
        })
    }

    /// The plain bundle inside.
    pub fn unpack(&self) -> Result<Vec<u8>> {
        self.check_declared_size()?;
        if self.unpacked_bytes > LARGE_BYTES {
            plain::check_magic(&self.first_bytes().map_err(bad_stream)?)?;
        }
        // One byte more shows a stream that is longer than declared.
        let room = self.unpacked_bytes + 1;
        let mut unpacked = Vec::new();
        unpacked
            .try_reserve_exact(room as usize)
            .map_err(|_| ErrorKind::OutOfMemory {
                bytes: self.unpacked_bytes,
            })?;
        let size = match self.method {
            Method::Zlib => ZlibDecoder::new(self.stream)
                .take(room)
                .read_to_end(&mut unpacked)
                .map_err(bad_stream)?,
            // In one call, zstd needs no window beside the output.
            Method::Zstd => zstd_safe::decompress(&mut unpacked, self.stream).map_err(bad_zstd)?,
        };
        if size as u64 != self.unpacked_bytes {
            return Err(self.wrong_size());
        }
        Ok(unpacked)
    }

    fn check_declared_size(&self) -> Result<()> {
        let is_possible = match self.method {
            Method::Zlib => self.unpacked_bytes <= self.stream.len() as u64 * BEST_ZLIB_RATIO,
            Method::Zstd => zstd_safe::get_frame_content_size(self.stream)
                .map_err(|_| ObjectError::damaged(WHAT, "it does not hold a zstd frame"))?
                .is_none_or(|size| size == self.unpacked_bytes),
        };
        if is_possible {
            Ok(())
        } else {
            Err(self.wrong_size())
        }
    }

    fn first_bytes(&self) -> io::Result<[u8; plain::MAGIC.len()]> {
        let mut first = [0; plain::MAGIC.len()];
        match self.method {
            Method::Zlib => ZlibDecoder::new(self.stream).read_exact(&mut first)?,
            Method::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(self.stream)?;
                decoder.window_log_max(limits::UNPACKED_BYTES.ilog2())?;
                decoder.read_exact(&mut first)?;
            }
        }
        Ok(first)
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
    /// Refuses a total size that reaches past the stream, since it would hide the next bundle.
    fn check_extent(self, mut stream: &[u8], unpacked_bytes: u64) -> Result<()> {
        while !stream.is_empty() {
            stream = &stream[self.stream_length(stream, unpacked_bytes)?..];
        }
        Ok(())
    }

    /// The length of the stream that `bytes` starts with.
    fn stream_length(self, bytes: &[u8], unpacked_bytes: u64) -> Result<usize> {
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

fn unsupported(what: &'static str, value: u64, supported: &'static str) -> ObjectError {
    ErrorKind::Unsupported {
        what,
        value: value as u32,
        supported,
    }
    .into()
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
