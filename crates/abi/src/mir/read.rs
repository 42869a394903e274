//! Reads `argumentInfo` from a block or from a whole file.

use alloc::borrow::Cow;
use core::iter;

use amdgpu_regs::Reg;
use amdgpu_targets::Excerpt;
use saphyr_parser::{Event, ScalarStyle};

use super::yaml::{Read, Reader};
use super::{MirError, MirErrorKind};
use crate::{ArgumentInfo, Input, Location};

const BLOCK: &str = "argumentInfo";

impl ArgumentInfo {
    /// Reads one `argumentInfo` block, with or without that first line, at any indentation.
    ///
    /// LLVM starts a function that is no kernel from the fixed ABI, and lays the block over it:
    ///
    /// ```
    /// use amdgpu_abi::{ArgumentInfo, Input};
    ///
    /// let partial = ArgumentInfo::from_mir("workItemIDY: { reg: '$vgpr0' , mask: 0xff00 }")?;
    /// let info = ArgumentInfo::FIXED_FUNCTION.overlaid(&partial);
    /// assert!(info.mir().to_string().contains("workItemIDY:     { reg: '$vgpr0', mask: 65280 }"));
    /// assert_eq!(info.get(Input::QueuePtr), ArgumentInfo::FIXED_FUNCTION.get(Input::QueuePtr));
    /// # Ok::<(), amdgpu_abi::MirError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The YAML is malformed, a key is unknown or repeated, or a location does not suit its key.
    #[doc(alias = "parseMachineFunctionInfo")]
    pub fn from_mir(block: &str) -> Result<Self, MirError> {
        let (mut reader, mut info) = (Reader::new(block), Self::EMPTY);
        while let Some(start) = reader.next_document()? {
            reader.map_from(start, |reader, key| match key {
                BLOCK => reader.block(&mut info),
                _ => reader.entry(key, &mut info),
            })?;
        }
        Ok(info)
    }
}

/// One function of a `.mir` file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MirFunction<'a> {
    name: Cow<'a, str>,
    argument_info: ArgumentInfo,
}

impl<'a> MirFunction<'a> {
    /// Each function in the text of a `.mir` file. The IR module and the functions' bodies are passed over.
    ///
    /// An error, such as those of [`ArgumentInfo::from_mir`], is the last item.
    ///
    /// ```
    /// use amdgpu_abi::{Input, MirFunction};
    ///
    /// let file = "---\nname: f\nmachineFunctionInfo:\n  argumentInfo:\n    workGroupIDX: { reg: '$sgpr6' }\n...\n";
    /// for function in MirFunction::read_all(file) {
    ///     let function = function?;
    ///     assert_eq!(function.name(), "f");
    ///     assert_eq!(function.argument_info().get(Input::WorkgroupIdX), "s6".parse().ok());
    /// }
    /// # Ok::<(), amdgpu_abi::MirError>(())
    /// ```
    pub fn read_all(text: &'a str) -> impl Iterator<Item = Result<Self, MirError>> {
        let mut unread = Some(Reader::new(text));
        iter::from_fn(move || {
            let mut reader = unread.take()?;
            let function = reader.next_function().transpose()?;
            unread = function.is_ok().then_some(reader);
            Some(function)
        })
    }

    /// Its name.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The slots that its `argumentInfo` fills; none if it has no such block.
    #[inline]
    pub const fn argument_info(&self) -> &ArgumentInfo {
        &self.argument_info
    }
}

impl<'a> Reader<'a> {
    fn next_function(&mut self) -> Read<Option<MirFunction<'a>>> {
        while let Some(start) = self.next_document()? {
            // The IR module is a block of text.
            if !matches!(start, Event::Scalar(_, ScalarStyle::Literal, ..)) {
                return self.function(start).map(Some);
            }
        }
        Ok(None)
    }

    fn function(&mut self, start: Event<'a>) -> Read<MirFunction<'a>> {
        let (mut name, mut argument_info) = (None, ArgumentInfo::EMPTY);
        self.map_from(start, |reader, key| match key {
            "name" => {
                let text = reader.scalar("a name")?;
                reader.set_once(&mut name, key, text)
            }
            "machineFunctionInfo" => reader.map(|reader, key| match key {
                BLOCK => reader.block(&mut argument_info),
                _ => reader.skip_unless_misplaced(key, "machineFunctionInfo"),
            }),
            _ => reader.skip_unless_misplaced(key, "a function"),
        })?;
        let name = name.ok_or_else(|| self.error(MirErrorKind::NoName))?;
        Ok(MirFunction {
            name,
            argument_info,
        })
    }

    /// Other keys are LLVM's to judge, but ours at the wrong depth or in the wrong case would be lost unseen.
    fn skip_unless_misplaced(&mut self, key: &str, within: &'static str) -> Read<()> {
        let is_ours = [BLOCK, "machineFunctionInfo"]
            .iter()
            .any(|ours| ours.eq_ignore_ascii_case(key));
        if is_ours || key.parse::<Input>().is_ok() {
            Err(self.unknown(key, within))
        } else {
            self.skip()
        }
    }

    fn block(&mut self, info: &mut ArgumentInfo) -> Read<()> {
        self.map(|reader, key| reader.entry(key, info))
    }

    fn entry(&mut self, key: &str, info: &mut ArgumentInfo) -> Read<()> {
        let input = key.parse().ok().filter(|input: &Input| input.is_in_mir());
        let input = input.ok_or_else(|| self.unknown(key, BLOCK))?;
        if info.get(input).is_some() {
            return Err(self.error(MirErrorKind::DuplicateKey {
                key: Excerpt::new(key),
            }));
        }
        let (place, mask) = self.location(input)?;
        let placed = place
            .with_mask(mask.unwrap_or(u32::MAX))
            .and_then(|location| info.set(input, location));
        placed.map_err(|error| self.error(MirErrorKind::Location { input, error }))
    }

    fn location(&mut self, input: Input) -> Read<(Location, Option<u32>)> {
        let (mut reg, mut offset, mut mask) = (None, None, None);
        self.map(|reader, key| match key {
            "reg" => reader
                .reg(input)
                .and_then(|value| reader.set_once(&mut reg, key, value)),
            "offset" => reader
                .number()
                .and_then(|value| reader.set_once(&mut offset, key, value)),
            "mask" => reader
                .number()
                .and_then(|value| reader.set_once(&mut mask, key, value)),
            _ => Err(reader.unknown(key, input.name())),
        })?;
        match (reg, offset) {
            (Some(reg), None) => Ok((Location::reg(reg), mask)),
            (None, Some(offset)) => Ok((Location::stack(offset), mask)),
            _ => Err(self.error(MirErrorKind::NotOnePlace { input })),
        }
    }

    fn reg(&mut self, input: Input) -> Read<Reg> {
        match self.scalar("a register such as '$sgpr4_sgpr5'")?.parse() {
            Ok(reg) if input.class().contains(reg) => Ok(reg),
            Ok(reg) => Err(self.error(MirErrorKind::WrongClass { input, reg })),
            Err(error) => Err(self.error(MirErrorKind::Register { input, error })),
        }
    }

    /// As in LLVM, a leading 0 means octal.
    fn number(&mut self) -> Read<u32> {
        const EXPECTED: &str = "a number below 2^32";
        let text = self.scalar(EXPECTED)?;
        let (digits, radix) = match text.as_bytes() {
            [b'0', b'x' | b'X', ..] => (&text[2..], 16),
            [b'0', b'b' | b'B', ..] => (&text[2..], 2),
            [b'0', b'o', ..] => (&text[2..], 8),
            [b'0', ..] => (&text[..], 8),
            _ => (&text[..], 10),
        };
        u32::from_str_radix(digits, radix).map_err(|_| self.expected(EXPECTED, &text))
    }

    fn set_once<T>(&self, slot: &mut Option<T>, key: &str, value: T) -> Read<()> {
        match slot.replace(value) {
            Some(_) => Err(self.error(MirErrorKind::DuplicateKey {
                key: Excerpt::new(key),
            })),
            None => Ok(()),
        }
    }

    fn unknown(&self, key: &str, within: &'static str) -> MirError {
        self.error(MirErrorKind::UnknownKey {
            key: Excerpt::new(key),
            within,
        })
    }
}
