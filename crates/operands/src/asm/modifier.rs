//! One trailing modifier: `glc`, `noglc`, `offset:16`, `dst_sel:WORD_1` or `op_sel:[0,1]`.

use super::cursor::{Cursor, Parsed};
use super::expression::starts_operator;
use super::problem::Problem;
use crate::argument::modifier::Values;
use crate::{Modifier, ModifierKind};

impl Cursor<'_> {
    /// Takes the rest of the modifier that `word` begins. `None` if it begins something else.
    #[inline]
    pub(super) fn modifier(&mut self, word: &str) -> Parsed<Option<Modifier>> {
        let start = self.position - word.len();
        let kind = ModifierKind::named(word);
        let end = self.position;
        // The `::` of a VOPD pair is no colon.
        if !self.eat(b':') || self.bytes().starts_with(b":") {
            self.position = end;
            let negated = || ModifierKind::named(word.strip_prefix("no")?);
            let flag = kind
                .map(Modifier::flag)
                .or_else(|| Some(Modifier::new(negated()?, 0)));
            // A symbol may have the name of a flag.
            let is_symbol =
                matches!(self.bytes(), [next, ..] if starts_operator(*next) && *next != b'/');
            return Ok(
                flag.filter(|flag| matches!(flag.kind().values(), Values::Flag) && !is_symbol)
            );
        }
        let Some(kind) = kind else {
            self.position = start + word.len();
            return self.fail(
                start,
                Problem::UnknownName {
                    what: "modifier",
                    name: self.excerpt_from(start),
                },
            );
        };
        let value = match (kind, kind.values()) {
            (ModifierKind::Offset, _) if self.eat_call("swizzle") => {
                return Ok(Some(Modifier::new(ModifierKind::Swizzle, self.swizzle()?)));
            }
            (ModifierKind::ThLoad, _) => return self.temporal_hint().map(Some),
            (ModifierKind::Format, _) if self.eat(b'[') => self.buffer_format()?,
            (ModifierKind::Dim, Values::Named(names)) => self.dimension(names)? as i64,
            (_, Values::Flag) => {
                return self.fail(start, Problem::Malformed("this modifier takes no value"));
            }
            (_, Values::Named(names))
                if self.peek().is_some_and(|byte| byte.is_ascii_alphabetic()) =>
            {
                self.choice(kind.name(), names)? as i64
            }
            (_, Values::List { len, element_bits }) => self.list(kind, len, element_bits)?,
            _ => self.integer()?,
        };
        Ok(Some(Modifier::new(kind, value)))
    }

    /// A list of bits may be short; a list of lanes is whole.
    fn list(&mut self, kind: ModifierKind, len: u8, element_bits: u8) -> Parsed<i64> {
        self.expect(b'[')?;
        let mut packed = 0;
        for index in 0..len {
            packed |= self.integer_in(kind.name(), 0..=(1 << element_bits) - 1)?
                << (index * element_bits);
            if index + 1 == len || element_bits == 1 && self.peek() == Some(b']') {
                break;
            }
            self.expect(b',')?;
        }
        self.expect(b']')?;
        Ok(packed)
    }

    fn temporal_hint(&mut self) -> Parsed<Modifier> {
        let word = self.peek_word();
        let (kind, synonym) = match word {
            "TH_DEFAULT" => (ModifierKind::ThLoad, Some(0)),
            "TH_ATOMIC_RT_RETURN" => (ModifierKind::ThAtomic, Some(1)),
            _ if word.starts_with("TH_STORE") => (ModifierKind::ThStore, None),
            _ if word.starts_with("TH_ATOMIC") => (ModifierKind::ThAtomic, None),
            _ => (ModifierKind::ThLoad, None),
        };
        let value = match (synonym, kind.values()) {
            (None, Values::Named(names)) => self.choice(kind.name(), names)?,
            _ => {
                self.word();
                synonym.unwrap_or_default()
            }
        };
        Ok(Modifier::new(kind, value as i64))
    }
}
