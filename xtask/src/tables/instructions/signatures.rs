//! The signatures of one family's instructions.

use std::collections::{BTreeMap, BTreeSet};

use amdgpu_targets::WaveSize;
use anyhow::Result;

use super::operands::{self, Names, Slot, Words};
use super::reference::{self, Family, Mode, Opcode, Sample, without_suffix};
use super::trials::{self, Finding};

/// The encodings in the order that the assembler prefers them.
const PREFERENCE: [&str; 12] = [
    "Vop1", "Vop2", "Vopc", "Vop3", "Vop3p", "Sdwa", "Dpp", "Dpp8", "Vop3Dpp", "Vop3Dpp8", "Vopd",
    "Vopd3",
];

/// Modifiers whose values, not their presence, select an opcode.
const FORMATS: [&str; 4] = ["Cbsz", "Blgp", "MatrixAFmt", "MatrixBFmt"];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signature {
    pub encoding: &'static str,
    pub operands: Vec<String>,
    pub traits: BTreeSet<&'static str>,
    pub modifiers: BTreeSet<&'static str>,
    pub required: BTreeSet<&'static str>,
    pub list_bits: u32,
}

impl Signature {
    /// A signature with nothing known but its encoding.
    pub fn bare(encoding: &'static str) -> Self {
        Self {
            encoding,
            operands: Vec::new(),
            traits: BTreeSet::new(),
            modifiers: BTreeSet::new(),
            required: BTreeSet::new(),
            list_bits: 0,
        }
    }
}

/// One instruction of a sample line, and what is known of it so far.
struct Subject<'a> {
    sample: &'a Sample,
    halves: Vec<Words>,
    half: usize,
    slots: Vec<Slot>,
    signature: Signature,
    has_short_spelling: bool,
}

impl Subject<'_> {
    fn line(&self, changed: &Words) -> String {
        let words = self.halves.iter().enumerate();
        let lines: Vec<_> = words
            .map(|(half, words)| if half == self.half { changed } else { words }.line())
            .collect();
        lines.join(" :: ")
    }

    fn learn(&mut self, finding: Finding) {
        match finding {
            Finding::Takes(kind) => drop(self.signature.modifiers.insert(kind)),
            Finding::DoesWithout(kind) => drop(self.signature.required.remove(kind)),
            Finding::ListBit(bit) => self.signature.list_bits |= 1 << bit,
            Finding::Operand(place, detail) => self.slots[place].details.push(detail.to_owned()),
            Finding::Literal(place) => {
                let ty = &mut self.slots[place].details[0];
                *ty = ty.replace("REG_INLINE_C", "REG_IMM");
            }
            Finding::Short => self.has_short_spelling = true,
        }
    }

    fn signatures(&self) -> Vec<Signature> {
        let spelling = |short: bool| {
            let kept = (0..self.slots.len())
                .filter(|&place| !short || !trials::is_omissible(&self.slots, place));
            Signature {
                operands: kept.map(|place| self.slots[place].text()).collect(),
                ..self.signature.clone()
            }
        };
        [false, true]
            .into_iter()
            .take(1 + usize::from(self.has_short_spelling))
            .map(spelling)
            .collect()
    }
}

/// What does not depend on the processor.
pub struct Context<'a> {
    pub opcodes: &'a [Opcode],
    names: Names,
    predicates: BTreeMap<String, BTreeSet<usize>>,
}

impl<'a> Context<'a> {
    pub fn new(opcodes: &'a [Opcode]) -> Result<Self> {
        let predicates = reference::predicates(amdgpu_targets::Processor::Gfx900)?;
        Ok(Self {
            opcodes,
            names: Names::new(opcodes)?,
            predicates,
        })
    }

    fn subjects<'s>(&self, sample: &'s Sample) -> Result<Vec<Subject<'s>>> {
        let opcode = &self.opcodes[sample.opcode];
        let halves: Vec<_> = sample.line.split(" :: ").map(Words::new).collect();
        let subject = |(half, words): (usize, &Words)| {
            let mut signature = Signature::bare(opcode.encoding());
            let reads = |name: &str| opcode.implicit_reads.iter().any(|read| read == name);
            let holds = |predicate: &str| self.predicates[predicate].contains(&sample.opcode);
            let traits = [
                (
                    "READS_VCC",
                    reads("VCC") && (halves.len() == 1 || words.mnemonic.contains("cndmask")),
                ),
                ("READS_M0", reads("M0")),
                ("MAC", holds("mac")),
                ("PERMLANE16", holds("permlane16")),
                ("FP8_CONVERT", holds("fp8-convert")),
                (["DUAL_X", "DUAL_Y"][half], halves.len() == 2),
            ];
            signature
                .traits
                .extend(traits.iter().filter(|(_, has)| *has).map(|(name, _)| name));
            let own = words
                .modifiers
                .iter()
                .filter_map(|word| trials::kind(opcode.encoding(), word));
            signature.required.extend(
                own.filter(|kind| !FORMATS.contains(kind) && !trials::is_dpp_control(kind)),
            );
            let slots = operands::slots(words, sample, opcode, &self.names)?;
            Ok(Subject {
                sample,
                halves: halves.clone(),
                half,
                slots,
                signature,
                has_short_spelling: false,
            })
        };
        halves.iter().enumerate().map(subject).collect()
    }

    /// Runs every trial on `samples`, which assemble in `mode`.
    fn study<'s>(&self, mode: Mode, samples: &[&'s Sample]) -> Result<Vec<Subject<'s>>> {
        let mut subjects = Vec::new();
        for sample in samples {
            subjects.extend(self.subjects(sample)?);
        }
        let (mut findings, mut lines) = (Vec::new(), Vec::new());
        for (index, subject) in subjects.iter().enumerate() {
            let words = &subject.halves[subject.half];
            for (finding, changed) in
                trials::trials(words, &subject.slots, subject.signature.encoding)
            {
                findings.push((index, finding));
                lines.push(subject.line(&changed));
            }
        }
        for ((index, finding), answer) in findings.into_iter().zip(mode.assemble(&lines)?) {
            let subject = &mut subjects[index];
            let is_same = |opcode: usize| match finding {
                // Some short spellings have an opcode of their own.
                Finding::Short => self.opcodes[opcode].encoding() == subject.signature.encoding,
                _ => opcode == subject.sample.opcode,
            };
            if answer.is_ok_and(is_same) {
                subject.learn(finding);
            }
        }
        Ok(subjects)
    }

    /// Each mnemonic's signatures, in the order to try them.
    pub fn signatures(&self, family: &Family) -> Result<BTreeMap<String, Vec<Signature>>> {
        let mut waves: BTreeMap<usize, BTreeSet<bool>> = BTreeMap::new();
        let mut subjects = Vec::new();
        for (mode, samples) in &family.samples {
            let new: Vec<_> = samples
                .iter()
                .filter(|sample| !waves.contains_key(&sample.opcode))
                .collect();
            subjects.extend(self.study(*mode, &new)?);
            for sample in samples {
                waves
                    .entry(sample.opcode)
                    .or_default()
                    .insert(mode.wave_size == WaveSize::Wave32);
            }
        }
        let mut found: BTreeMap<_, BTreeSet<bool>> = BTreeMap::new();
        for subject in &subjects {
            let mnemonic = without_suffix(&subject.halves[subject.half].mnemonic);
            for signature in subject.signatures() {
                found
                    .entry((mnemonic, signature))
                    .or_default()
                    .extend(&waves[&subject.sample.opcode]);
            }
        }
        let mut signatures: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for ((mnemonic, mut signature), waves) in found {
            if waves.len() < family.processors[0].wave_sizes().len() {
                signature.traits.insert(if waves.contains(&true) {
                    "WAVE32_ONLY"
                } else {
                    "WAVE64_ONLY"
                });
            }
            signatures
                .entry(mnemonic.to_owned())
                .or_default()
                .push(signature);
        }
        for list in signatures.values_mut() {
            list.sort_by_key(|it| {
                let rank = PREFERENCE
                    .iter()
                    .position(|encoding| *encoding == it.encoding);
                (rank, it.required.len(), usize::MAX - it.operands.len())
            });
        }
        Ok(signatures)
    }
}
