//! A row of `xtask/data/opcodes.tsv`, and its text.
//!
//! An operand is `name:holds:details...` and a modifier is `Kind:details...`. A detail is a word, or
//! `word=value`. A field is the instruction's bit for each bit of the value, lowest first, in runs:
//! `_,48-52` has no room for the lowest bit.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::{Context, Result};

use crate::{data, files};

pub const HEADING: &str = "# mnemonic\tfamilies\tencoding\tbytes\tbits\tmask\toperands\tmodifiers\ttraits\timplicit reads\timplicit writes\tLLVM's opcodes\n";

/// For each bit of a value, the bit of the instruction that holds it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field(pub BTreeMap<u32, u32>);

impl Field {
    /// Each is the first bit of the value, the first of the instruction, and the length.
    pub fn runs(&self) -> Vec<[u32; 3]> {
        let mut runs: Vec<[u32; 3]> = Vec::new();
        for (&bit, &position) in &self.0 {
            match runs.last_mut() {
                Some([first, start, len]) if (*first + *len, *start + *len) == (bit, position) => {
                    *len += 1
                }
                _ => runs.push([bit, position, 1]),
            }
        }
        runs
    }

    pub fn read(&self, bits: u128) -> u32 {
        let set = self
            .0
            .iter()
            .filter(|&(_, &position)| bits.checked_shr(position).unwrap_or(0) & 1 == 1);
        set.map(|(bit, _)| 1 << bit).sum()
    }

    /// Only an image's last addresses lie past bit 127, among no fixed bits.
    pub fn mask(&self) -> u128 {
        self.0.values().fold(0, |mask, &position| {
            mask | 1_u128.checked_shl(position).unwrap_or(0)
        })
    }

    pub fn parse(text: &str) -> Result<Self> {
        let (mut field, mut bit) = (Self::default(), 0);
        for run in text.split(',') {
            if run == "_" {
                bit += 1;
                continue;
            }
            let (first, last) = run.split_once('-').unwrap_or((run, run));
            for position in first.parse::<u32>()?..=last.parse()? {
                field.0.insert(bit, position);
                bit += 1;
            }
        }
        Ok(field)
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut parts, mut next) = (Vec::new(), 0);
        for [bit, start, len] in self.runs() {
            parts.extend((next..bit).map(|_| "_".to_owned()));
            parts.push(if len == 1 {
                start.to_string()
            } else {
                format!("{start}-{}", start + len - 1)
            });
            next = bit + len;
        }
        f.write_str(&parts.join(","))
    }
}

/// An operand or a modifier.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Part {
    pub name: String,
    /// A register class, or a word for what else stands in an operand. Empty for a modifier.
    pub holds: String,
    pub details: BTreeMap<String, String>,
}

impl Part {
    pub fn new(name: &str, holds: &str) -> Self {
        Self {
            name: name.to_owned(),
            holds: holds.to_owned(),
            details: BTreeMap::new(),
        }
    }

    pub fn has(&self, detail: &str) -> bool {
        self.details.contains_key(detail)
    }

    pub fn get(&self, detail: &str) -> Option<&str> {
        self.details.get(detail).map(String::as_str)
    }

    pub fn set(&mut self, detail: &str, value: impl ToString) {
        self.details.insert(detail.to_owned(), value.to_string());
    }

    pub fn mark(&mut self, detail: &str) {
        self.set(detail, "");
    }

    pub fn field(&self) -> Field {
        self.get("at")
            .and_then(|text| Field::parse(text).ok())
            .unwrap_or_default()
    }

    /// Every bit of the instruction that belongs to it.
    pub fn mask(&self) -> u128 {
        let bits = self
            .details
            .iter()
            .filter(|(detail, _)| detail.ends_with("-bit"));
        bits.filter_map(|(_, bit)| bit.parse::<u32>().ok())
            .fold(self.field().mask(), |mask, bit| mask | 1 << bit)
    }

    fn parse(text: &str, has_holds: bool) -> Self {
        let mut words = text.split(':');
        let name = words.next().unwrap_or_default();
        let mut part = Self::new(
            name,
            has_holds
                .then(|| words.next())
                .flatten()
                .unwrap_or_default(),
        );
        for word in words {
            let (detail, value) = word.split_once('=').unwrap_or((word, ""));
            part.set(detail, value);
        }
        part
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}{}",
            self.name,
            if self.holds.is_empty() { "" } else { ":" },
            self.holds
        )?;
        self.details.iter().try_for_each(|(detail, value)| {
            write!(
                f,
                ":{detail}{}{value}",
                if value.is_empty() { "" } else { "=" }
            )
        })
    }
}

/// An opcode, apart from who has it. Opcodes that are alike in all of this are one row.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Form {
    pub mnemonic: String,
    pub encoding: String,
    /// In bytes, without a literal.
    pub size: usize,
    /// The instruction with zero in each operand, and the default in each modifier.
    pub bits: u128,
    /// The bits that tell this opcode from others.
    pub mask: u128,
    pub operands: Vec<Part>,
    /// In the order that they are printed.
    pub modifiers: Vec<Part>,
    pub traits: BTreeSet<String>,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

impl Form {
    pub fn has(&self, name: &str) -> bool {
        self.traits.contains(name)
    }

    pub fn mark(&mut self, name: &str) {
        self.traits.insert(name.to_owned());
    }

    /// The value of a trait that is written `name=value`.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.traits
            .iter()
            .find_map(|it| it.strip_prefix(name)?.strip_prefix('='))
    }
}

pub struct Row {
    pub form: Form,
    pub families: Vec<String>,
    pub llvm_names: BTreeSet<String>,
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let words: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if words.is_empty() {
        "-".to_owned()
    } else {
        words.join(" ")
    }
}

pub fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split(' ').filter(|word| *word != "-")
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Form {
            mnemonic,
            encoding,
            size,
            bits,
            mask,
            ..
        } = &self.form;
        write!(
            f,
            "{mnemonic}\t{}\t{encoding}\t{size}\t{bits:x}\t{mask:x}",
            list(&self.families)
        )?;
        let form = &self.form;
        let lists = [
            list(&form.operands),
            list(&form.modifiers),
            list(&form.traits),
            list(&form.reads),
            list(&form.writes),
            list(&self.llvm_names),
        ];
        lists.iter().try_for_each(|list| write!(f, "\t{list}"))
    }
}

impl Row {
    pub fn all() -> Result<Vec<Self>> {
        let parse =
            |row: Vec<&str>| Self::parse(&row).with_context(|| format!("opcodes.tsv: {row:?}"));
        let mut rows = files::rows(&data("opcodes.tsv")?)
            .map(parse)
            .collect::<Result<Vec<_>>>()?;
        for absent in files::rows(&data("absent-opcodes.tsv")?) {
            let is_in = |column: usize, name: &str| words(absent[column]).any(|it| it == name);
            for row in rows.iter_mut().filter(|row| is_in(0, &row.form.mnemonic)) {
                row.families.retain(|family| !is_in(1, family));
            }
        }
        rows.retain(|row| !row.families.is_empty());
        Ok(rows)
    }

    fn parse(row: &[&str]) -> Result<Self> {
        let owned = |column: usize| words(row[column]).map(str::to_owned);
        let form = Form {
            mnemonic: row[0].to_owned(),
            encoding: row[2].to_owned(),
            size: row[3].parse()?,
            bits: u128::from_str_radix(row[4], 16)?,
            mask: u128::from_str_radix(row[5], 16)?,
            operands: words(row[6]).map(|text| Part::parse(text, true)).collect(),
            modifiers: words(row[7]).map(|text| Part::parse(text, false)).collect(),
            traits: owned(8).collect(),
            reads: owned(9).collect(),
            writes: owned(10).collect(),
        };
        Ok(Self {
            form,
            families: owned(1).collect(),
            llvm_names: owned(11).collect(),
        })
    }
}
