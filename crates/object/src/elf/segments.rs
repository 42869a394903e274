//! A linked object as a loader sees it: by program headers and the dynamic table alone.

use object::LittleEndian as LE;
use object::elf::{self, ProgramHeader64, Sym64};
use object::read::elf::{Dyn, FileHeader, GnuHashTable, HashTable, ProgramHeader};

use super::image::Symbols;
use super::{Header, damaged, header};
use crate::bytes::range;
use crate::error::{ObjectError, Result, within};
use crate::limits;

pub(super) struct Segments<'a> {
    bytes: &'a [u8],
    headers: &'a [ProgramHeader64<LE>],
}

impl<'a> Segments<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let headers = header(bytes)?.program_headers(LE, bytes).map_err(damaged)?;
        within(
            "segments in a code object",
            headers.len() as u64,
            limits::SEGMENTS,
        )?;
        if headers.is_empty() {
            return Err(ObjectError::damaged(
                "ELF file",
                "it has neither sections nor segments",
            ));
        }
        for header in headers {
            range(bytes, header.p_offset(LE), header.p_filesz(LE), "a segment")?;
        }
        Ok(Self { bytes, headers })
    }

    /// The offset, size and alignment of each run of notes.
    pub fn note_areas(&self) -> impl Iterator<Item = (u64, u64, u64)> {
        self.of_type(elf::PT_NOTE)
            .map(|header| (header.p_offset(LE), header.p_filesz(LE), header.p_align(LE)))
    }

    /// What is loaded from `address` to the end of its segment.
    pub fn bytes_from(&self, address: u64) -> Result<&'a [u8]> {
        let found = self.of_type(elf::PT_LOAD).find_map(|header| {
            let offset = usize::try_from(address.checked_sub(header.p_vaddr(LE))?).ok()?;
            header
                .data(LE, self.bytes)
                .ok()?
                .get(offset..)
                .filter(|rest| !rest.is_empty())
        });
        found.ok_or_else(|| {
            ObjectError::damaged(
                "ELF file",
                format_args!("no segment holds address {address:#x}"),
            )
        })
    }

    pub fn symbols(&self) -> Result<Symbols<'a>> {
        let (Some(entries), Some(names)) =
            (self.table(elf::DT_SYMTAB)?, self.table(elf::DT_STRTAB)?)
        else {
            return Ok(Symbols::default());
        };
        let (entries, _) =
            object::pod::slice_from_bytes::<Sym64<LE>>(entries, self.symbol_count()? as usize)
                .map_err(|()| {
                    ObjectError::damaged("ELF file", "its dynamic symbols run past their segment")
                })?;
        Ok(Symbols { entries, names })
    }

    /// Only a hash table tells how many dynamic symbols there are.
    fn symbol_count(&self) -> Result<u32> {
        if let Some(table) = self.table(elf::DT_HASH)? {
            return Ok(HashTable::<Header>::parse(LE, table)
                .map_err(damaged)?
                .symbol_table_length());
        }
        let table = self.table(elf::DT_GNU_HASH)?;
        let table =
            table.ok_or_else(|| ObjectError::damaged("ELF file", "it has no symbol hash table"))?;
        // A table that hashes no symbol has no length, and an object that defines none no kernel.
        Ok(GnuHashTable::<Header>::parse(LE, table)
            .map_err(damaged)?
            .symbol_table_length(LE)
            .unwrap_or(0))
    }

    /// The bytes from where the dynamic table's entry for `tag` points.
    fn table(&self, tag: u32) -> Result<Option<&'a [u8]>> {
        let Some(header) = self.of_type(elf::PT_DYNAMIC).next() else {
            return Ok(None);
        };
        let entries = header
            .dynamic(LE, self.bytes)
            .map_err(damaged)?
            .unwrap_or_default();
        let entry = entries.iter().find(|entry| entry.tag32(LE) == Some(tag));
        entry
            .map(|entry| self.bytes_from(entry.d_val(LE)))
            .transpose()
    }

    fn of_type(&self, kind: u32) -> impl Iterator<Item = &'a ProgramHeader64<LE>> {
        self.headers
            .iter()
            .filter(move |header| header.p_type(LE) == kind)
    }
}
