//! Kernels on virtual registers.

use std::fmt::{self, Write};
use std::ops::Range;

use amdgpu_body::{Bank, Body, Half, Item, Label, Layout, Op, Virtual};
use amdgpu_object::{MetadataNote, MetadataValue};
use foldhash::{HashMap, HashSet};

use crate::lift::error::Remark;
use crate::lift::sweep::second_entry_bytes;
use crate::lift::{Kernel, Module};

/// What the assembler works out for a kernel on virtual registers.
pub(super) const COUNT_DIRECTIVES: [&str; 3] = [
    ".amdhsa_next_free_vgpr ",
    ".amdhsa_next_free_sgpr ",
    ".amdhsa_accum_offset ",
];
const COUNT_KEYS: [&str; 3] = [".vgpr_count", ".sgpr_count", ".agpr_count"];

/// One section's code on virtual registers.
pub(super) struct Virtualised {
    pub body: Body,
    /// By the label of each kernel: the indices of its virtual registers, or why it has none.
    kernels: HashMap<Label, Result<Range<usize>, String>>,
    /// The number of each virtual register within its kernel.
    numbers: Vec<usize>,
}

impl Virtualised {
    /// `obstacle` says why the source could not leave a kernel's counts out.
    pub fn new(
        module: &Module,
        section: usize,
        layout: &Layout,
        obstacle: impl Fn(&Kernel) -> Option<&'static str>,
    ) -> Self {
        let mut body = module.sections[section].body.clone();
        let (mut first, mut numbers, mut outcomes) = (0, Vec::new(), Vec::new());
        for outcome in body.make_virtual() {
            let count = *outcome.as_ref().unwrap_or(&0);
            outcomes.push(
                outcome
                    .map(|_| first..first + count)
                    .map_err(|it| it.to_string()),
            );
            numbers.extend(0..count);
            first += count;
        }
        let (mut kernels, mut is_kept) = (HashMap::default(), vec![false; first]);
        for kernel in module.kernels.iter().filter(|it| it.section == section) {
            let start = body.entries()[kernel.entry].start;
            let origin = layout.offset_of(start).and_then(|it| layout.line_at(it));
            let address = origin.map(|line| module.address_of(section, body.lines()[line].origin));
            let holds = |remark: &Remark| matches!(*remark, Remark::Unfollowed { from, to, .. } if address.is_some_and(|it| (from..to).contains(&it)));
            let pinned = module
                .remarks
                .iter()
                .any(holds)
                .then_some("its code cannot move");
            let descriptor = body.entries()[kernel.entry].descriptor.unwrap_or_default();
            let second_entry = second_entry_bytes(&descriptor, descriptor.target(module.target_id));
            let preloads = second_entry.map(|_| "it preloads arguments, and so has two entries");
            let outcome = match pinned.or(preloads).or_else(|| obstacle(kernel)) {
                Some(why) => Err(why.to_owned()),
                None => outcomes[kernel.entry].clone(),
            };
            if let Ok(range) = &outcome {
                is_kept[range.clone()].fill(true);
            }
            kernels.insert(start, outcome);
        }
        for line in body.lines_mut() {
            if let Item::Op(op) = &mut line.item {
                op.virtuals.retain(|it| is_kept[it.reg.index()]);
            }
        }
        Self {
            body,
            kernels,
            numbers,
        }
    }

    pub fn includes(&self, kernel: &Kernel) -> bool {
        let outcome = self.kernels.get(&self.body.entries()[kernel.entry].start);
        outcome.is_some_and(|it| it.as_ref().is_ok_and(|registers| !registers.is_empty()))
    }

    /// What follows the label of a kernel.
    pub fn write_declarations(&self, text: &mut String, label: Label) -> fmt::Result {
        match self.kernels.get(&label) {
            None => Ok(()),
            Some(Err(why)) => writeln!(text, "\t// This kernel keeps its registers: {why}."),
            Some(Ok(range)) => self.body.virtuals()[range.clone()]
                .iter()
                .try_for_each(|&it| {
                    let (letter, number) = (letter(it), self.numbers[it.index()]);
                    writeln!(text, "\t.{letter}gprs {letter}reg{number}, {}", it.dwords())
                }),
        }
    }

    /// `spelled`, which is the text of `op`, with the name of each virtual register in place of its stand-in.
    pub fn rename(&self, op: &Op, spelled: &str) -> Result<String, fmt::Error> {
        let (mut text, mut rest) = (String::new(), spelled);
        for (position, operand) in op.inst.operands().enumerate() {
            let Some(reg) = operand.reg().map(|it| it.to_string()) else {
                continue;
            };
            let is_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.');
            let stands_alone = |&(at, _): &(usize, &str)| {
                !rest[..at].ends_with(is_word) && !rest[at + reg.len()..].starts_with(is_word)
            };
            let found = rest.match_indices(&reg).find(stands_alone);
            let part = op
                .virtuals
                .iter()
                .find(|it| usize::from(it.position) == position);
            match (found, part) {
                (Some((at, _)), Some(part)) => {
                    text.push_str(&rest[..at]);
                    self.write_part(&mut text, part.reg)?;
                    rest = &rest[at + reg.len()..];
                }
                (Some((at, _)), None) => {
                    text.push_str(&rest[..at + reg.len()]);
                    rest = &rest[at + reg.len()..];
                }
                (None, Some(_)) => return Err(fmt::Error),
                (None, None) => {}
            }
        }
        Ok(text + rest)
    }

    fn write_part(&self, text: &mut String, part: Virtual) -> fmt::Result {
        write!(text, "{}reg{}", letter(part), self.numbers[part.index()])?;
        match (part.first(), part.dwords()) {
            (_, dwords) if dwords == self.body.virtuals()[part.index()].dwords() => {}
            (first, 1) => write!(text, "[{first}]")?,
            (first, dwords) => write!(text, "[{first}:{}]", first + dwords - 1)?,
        }
        text.write_str(match part.half() {
            None => "",
            Some(Half::Low) => ".l",
            Some(Half::High) => ".h",
        })
    }
}

fn letter(reg: Virtual) -> char {
    match reg.bank() {
        Bank::Sgpr => 's',
        Bank::Agpr => 'a',
        _ => 'v',
    }
}

/// `note` without the register counts of the kernels whose descriptors have these names.
pub(super) fn without_counts(
    note: &MetadataNote<'_>,
    symbols: &HashSet<String>,
) -> Option<MetadataNote<'static>> {
    let mut root = note.to_value().ok()?;
    let MetadataValue::Array(kernels) = root.get_mut("amdhsa.kernels")? else {
        return None;
    };
    for kernel in kernels {
        let symbol = kernel.get(".symbol").and_then(MetadataValue::as_str);
        if symbol.is_some_and(|it| symbols.contains(it))
            && let MetadataValue::Map(entries) = kernel
        {
            entries.retain(|(key, _)| key.as_str().is_none_or(|it| !COUNT_KEYS.contains(&it)));
        }
    }
    Some(MetadataNote::from_value(&root))
}
