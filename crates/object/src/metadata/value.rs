//! Any MessagePack value, as a tree.

use std::borrow::Cow;

use rmp::encode::{self, ByteBuf};

use super::msgpack::{Reader, Token, damaged, within_depth};
use crate::error::Result;

/// A part of a metadata note, whatever its key.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "DocNode")]
#[non_exhaustive]
pub enum MetadataValue<'a> {
    /// No value.
    Nil,
    /// `true` or `false`.
    Bool(bool),
    /// An integer from 0 up.
    Unsigned(u64),
    /// An integer below 0. Any other is written, and so read back, as [`Unsigned`](Self::Unsigned).
    Negative(i64),
    /// A floating-point number.
    Float(f64),
    /// A string.
    Text(Cow<'a, str>),
    /// Raw bytes.
    Binary(Cow<'a, [u8]>),
    /// A MessagePack extension's type and data.
    Extension(i8, Cow<'a, [u8]>),
    /// Values in order.
    Array(Vec<Self>),
    /// Keys and their values, in the order of the note.
    Map(Vec<(Self, Self)>),
}

impl<'a> MetadataValue<'a> {
    /// The value of `key`, if this is a map that has it.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let mut entries = self.as_map()?.iter();
        entries
            .rfind(|(it, _)| it.as_str() == Some(key))
            .map(|(_, value)| value)
    }

    /// The same, to change.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Self::Map(entries) = self else {
            return None;
        };
        let entry = entries.iter_mut().rfind(|(it, _)| it.as_str() == Some(key));
        entry.map(|(_, value)| value)
    }

    /// The string, if this is one.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The integer, if this is one and is not negative.
    pub fn as_u64(&self) -> Option<u64> {
        match self {
            Self::Unsigned(value) => Some(*value),
            _ => None,
        }
    }

    /// The elements, if this is an array.
    pub fn as_array(&self) -> Option<&[Self]> {
        match self {
            Self::Array(elements) => Some(elements),
            _ => None,
        }
    }

    /// The entries, if this is a map.
    pub fn as_map(&self) -> Option<&[(Self, Self)]> {
        match self {
            Self::Map(entries) => Some(entries),
            _ => None,
        }
    }

    /// The first value of `bytes`.
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self> {
        Self::read(&mut Reader::new(bytes), 0)
    }

    fn read(reader: &mut Reader<'a>, depth: u64) -> Result<Self> {
        within_depth(depth)?;
        let token = reader.token()?;
        let mut inner = || Self::read(reader, depth + 1);
        Ok(match token {
            Token::Nil => Self::Nil,
            Token::Bool(value) => Self::Bool(value),
            Token::Unsigned(value) => Self::Unsigned(value),
            Token::Negative(value) => Self::Negative(value),
            Token::Float(value) => Self::Float(value),
            Token::Text(bytes) => {
                Self::text(str::from_utf8(bytes).map_err(|_| damaged("a string is not UTF-8"))?)
            }
            Token::Binary(bytes) => Self::Binary(bytes.into()),
            Token::Extension(bytes) => Self::Extension(bytes[0] as i8, bytes[1..].into()),
            Token::Array(length) => {
                Self::Array((0..length).map(|_| inner()).collect::<Result<_>>()?)
            }
            Token::Map(length) => {
                let entries = (0..length).map(|_| Ok((inner()?, inner()?)));
                Self::Map(entries.collect::<Result<_>>()?)
            }
        })
    }

    pub(super) fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self::Text(text.into())
    }

    /// Replaces the value of `key` in this map, or adds it where sorted keys would have it.
    pub(super) fn set(&mut self, key: &'static str, value: Self) {
        let Self::Map(entries) = self else {
            return;
        };
        match entries.iter_mut().rfind(|(it, _)| it.as_str() == Some(key)) {
            Some((_, old)) => *old = value,
            None => {
                let index = entries.partition_point(|(it, _)| it.as_str() < Some(key));
                entries.insert(index, (Self::text(key), value));
            }
        }
    }

    /// A map of those of `entries` that have a value, which are in order of key.
    pub(super) fn map<const N: usize>(entries: [(&'static str, Option<Self>); N]) -> Self {
        debug_assert!(entries.is_sorted_by_key(|it| it.0));
        let mut map = Vec::with_capacity(N);
        map.extend(
            (entries.into_iter()).filter_map(|(key, value)| Some((Self::text(key), value?))),
        );
        Self::Map(map)
    }

    /// Its MessagePack, with each value in the shortest form, as LLVM writes it.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = ByteBuf::with_capacity(1024);
        self.write(&mut bytes);
        bytes.into_vec()
    }

    fn write(&self, out: &mut ByteBuf) {
        // Writing to memory cannot fail.
        match self {
            Self::Nil => _ = encode::write_nil(out),
            Self::Bool(value) => _ = encode::write_bool(out, *value),
            Self::Unsigned(value) => _ = encode::write_uint(out, *value),
            Self::Negative(value) => _ = encode::write_sint(out, *value),
            Self::Float(value)
                if f64::from(*value as f32) == *value && (*value as f32).is_normal() =>
            {
                _ = encode::write_f32(out, *value as f32);
            }
            Self::Float(value) => _ = encode::write_f64(out, *value),
            Self::Text(text) => _ = encode::write_str(out, text),
            Self::Binary(bytes) => _ = encode::write_bin(out, bytes),
            Self::Extension(kind, bytes) => {
                _ = encode::write_ext_meta(out, bytes.len() as u32, *kind);
                out.as_mut_vec().extend_from_slice(bytes);
            }
            Self::Array(elements) => {
                _ = encode::write_array_len(out, elements.len() as u32);
                elements.iter().for_each(|element| element.write(out));
            }
            Self::Map(entries) => {
                _ = encode::write_map_len(out, entries.len() as u32);
                for (key, value) in entries {
                    key.write(out);
                    value.write(out);
                }
            }
        }
    }
}
