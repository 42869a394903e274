//! Matching the words of a sample line with the operands of its opcode.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};

use super::reference::{Opcode, Sample, without_suffix};

/// LLVM numbers the operands' names and ships no spelling of them. Each is known by an opcode that
/// has it, and its place there.
const NAMES: [(&str, &str, usize); 33] = [
    ("vdst", "V_ADD_F32_e32_vi", 0),
    ("src0", "V_ADD_F32_e32_vi", 1),
    ("src1", "V_ADD_F32_e32_vi", 2),
    ("src2", "V_ADDC_CO_U32_e64_gfx9", 4),
    ("sdst", "V_ADDC_CO_U32_e64_gfx9", 1),
    ("vdata", "BUFFER_LOAD_DWORD_OFFEN_vi", 0),
    ("vaddr", "BUFFER_LOAD_DWORD_OFFEN_vi", 1),
    ("srsrc", "BUFFER_LOAD_DWORD_OFFEN_vi", 2),
    ("soffset", "BUFFER_LOAD_DWORD_OFFEN_vi", 3),
    ("offset", "BUFFER_LOAD_DWORD_OFFEN_vi", 4),
    ("saddr", "GLOBAL_LOAD_DWORD_SADDR_vi", 1),
    ("addr", "DS_WRITE2_B32_vi", 0),
    ("data0", "DS_WRITE2_B32_vi", 1),
    ("data1", "DS_WRITE2_B32_vi", 2),
    ("simm16", "S_MOVK_I32_vi", 1),
    ("sdata", "S_STORE_DWORD_IMM_vi", 0),
    ("sbase", "S_STORE_DWORD_IMM_vi", 1),
    ("imm", "V_MADMK_F32_vi", 2),
    ("idx", "V_SMFMAC_F32_16X16X32_F16_gfx940", 3),
    (
        "scale_src0",
        "V_MFMA_SCALE_F32_16X16X128_F8F6F4_f4_f4_gfx940_acd",
        6,
    ),
    (
        "scale_src1",
        "V_MFMA_SCALE_F32_16X16X128_F8F6F4_f4_f4_gfx940_acd",
        7,
    ),
    ("src0", "V_PERMLANE16_SWAP_B32_e32_gfx1250", 1),
    ("src0", "V_SWAPREL_B32_gfx10", 1),
    ("vaddr0", "TENSOR_LOAD_TO_LDS_gfx1250", 0),
    ("vaddr1", "TENSOR_LOAD_TO_LDS_gfx1250", 1),
    ("vaddr2", "TENSOR_LOAD_TO_LDS_gfx1250", 2),
    ("vaddr3", "TENSOR_LOAD_TO_LDS_gfx1250", 3),
    ("src2", "V_DUAL_FMA_F32_e64_X_ADD_F32_e32_e96_gfx1250", 7),
    ("src2", "V_DUAL_ADD_F32_e32_X_FMA_F32_e64_e96_gfx1250", 11),
    ("imm", "V_DUAL_FMAAK_F32_X_FMAAK_F32_gfx11", 4),
    ("vdst", "V_DUAL_SUB_F32_e32_X_SUB_F32_e32_gfx11", 0),
    ("vdst", "V_DUAL_SUB_F32_e32_X_SUB_F32_e32_gfx11", 1),
    ("", "S_ABS_I32_gfx10", 0),
];

const BRANCH_TYPE: usize = 4;

/// How the printer starts each operand that is spelled by its fields.
const CONTROLS: [(&str, &str); 6] = [
    ("vmcnt(", "WaitCounts"),
    ("depctr_", "DependencyCounts"),
    ("instid0(", "AluDelay"),
    ("hwreg(", "HardwareRegister"),
    ("sendmsg(", "Message"),
    ("gpr_idx(", "GprIndexMode"),
];

/// The spelling of each of LLVM's numbers for an operand's name.
pub struct Names(BTreeMap<String, &'static str>);

impl Names {
    pub fn new(opcodes: &[Opcode]) -> Result<Self> {
        let number = |(name, example, place): (&'static str, &str, usize)| {
            let opcode = opcodes.iter().find(|opcode| opcode.name == example);
            Ok((
                opcode
                    .with_context(|| format!("LLVM has no {example}"))?
                    .operand_names[place]
                    .clone(),
                name,
            ))
        };
        Ok(Self(NAMES.into_iter().map(number).collect::<Result<_>>()?))
    }
}

/// An instruction as written: one half of a dual-issue line, or all of any other.
#[derive(Clone)]
pub struct Words {
    pub mnemonic: String,
    pub operands: Vec<String>,
    pub modifiers: Vec<String>,
}

impl Words {
    pub fn new(line: &str) -> Self {
        let (mnemonic, rest) = line.split_once(' ').unwrap_or((line, ""));
        let (mut operands, mut modifiers) = (Vec::<String>::new(), Vec::new());
        let mut expects_operand = true;
        for word in rest.split_whitespace() {
            let bare = word.trim_end_matches(',').to_owned();
            let is_modifier = word == "gds"
                || word.contains(':') && !word.contains("[")
                || word.starts_with("dpp8");
            match operands.last_mut() {
                Some(last) if last.contains('(') && (!last.ends_with(')') || !expects_operand) => {
                    *last += if expects_operand { ", " } else { " " };
                    *last += &bare;
                }
                _ if expects_operand && !is_modifier => operands.push(bare),
                _ => modifiers.push(bare),
            }
            expects_operand = word.ends_with(',');
        }
        Self {
            mnemonic: mnemonic.to_owned(),
            operands,
            modifiers,
        }
    }

    pub fn line(&self) -> String {
        format!(
            "{} {} {}",
            self.mnemonic,
            self.operands.join(", "),
            self.modifiers.join(" ")
        )
    }
}

/// An operand as the data file has it.
#[derive(Clone)]
pub struct Slot {
    pub name: &'static str,
    /// A register class, or a word for what else stands there.
    pub holds: String,
    /// The type of its constants, its control, and the marks that trials add.
    pub details: Vec<String>,
}

impl Slot {
    fn new(name: &'static str, holds: &str) -> Self {
        Self {
            name,
            holds: holds.to_owned(),
            details: Vec::new(),
        }
    }

    pub fn text(&self) -> String {
        [self.name, &self.holds]
            .into_iter()
            .chain(self.details.iter().map(String::as_str))
            .collect::<Vec<_>>()
            .join(":")
    }
}

/// An operand as the probe describes it.
struct Described<'a> {
    name: &'static str,
    is_output: bool,
    class: &'a str,
    type_number: usize,
    spelling: &'a str,
}

impl Described<'_> {
    fn constant_type(&self, mnemonic: &str) -> Option<String> {
        let name = crate::llvm::OPERAND_TYPES
            .split_whitespace()
            .nth(self.type_number.checked_sub(13)?)?;
        // LLVM has one type for both; the hardware extends a literal by the operation's sign.
        let is_unsigned = name.ends_with("INT64") && !mnemonic.contains("_i64");
        (!self.is_output).then(|| {
            if is_unsigned {
                name.replace("INT64", "UINT64")
            } else {
                name.to_owned()
            }
        })
    }

    fn register(&self, mnemonic: &str) -> Slot {
        let mut slot = Slot::new(self.name, self.class.trim_end_matches("_Align2"));
        slot.details.extend(self.constant_type(mnemonic));
        slot.details
            .extend(self.is_output.then(|| "out".to_owned()));
        slot
    }

    fn immediate(&self, mnemonic: &str, word: &str) -> Slot {
        let control = CONTROLS
            .iter()
            .find(|(start, _)| word.starts_with(start))
            .map(|(_, control)| *control);
        let (name, holds) = match (self.name, control) {
            _ if self.constant_type(mnemonic).is_some() => (self.name, "constant"),
            _ if self.type_number == BRANCH_TYPE => ("simm16", "branch"),
            (_, Some("GprIndexMode")) => (self.name, "4"),
            (_, Some(_)) | ("simm16", _) => ("simm16", "16"),
            ("offset", _) => ("offset", "offset"),
            ("sdata", _) => ("sdata", "7"),
            _ => ("imm", "32"),
        };
        let mut slot = Slot::new(name, holds);
        slot.details
            .extend(self.constant_type(mnemonic).or(control.map(str::to_owned)));
        slot
    }
}

/// What stands in each written operand of `words`, which is all or half of `sample`.
pub fn slots(words: &Words, sample: &Sample, opcode: &Opcode, names: &Names) -> Result<Vec<Slot>> {
    let mut described = Vec::new();
    for text in sample.operands.split_whitespace() {
        let fields: Vec<_> = text.splitn(4, ':').collect();
        let index: usize = fields[0].parse()?;
        described.push(Described {
            name: names
                .0
                .get(&opcode.operand_names[index])
                .copied()
                .unwrap_or("?"),
            is_output: index < opcode.outputs,
            class: fields[1],
            type_number: fields[2].parse()?,
            spelling: fields[3],
        });
    }
    let mnemonic = without_suffix(&words.mnemonic);
    let mut immediates: Vec<_> = described
        .iter()
        .filter(|it| it.class.is_empty() && it.name != "?")
        .collect();
    if mnemonic == "s_setreg_imm32_b32" {
        immediates.reverse();
    }
    let mut immediates = immediates.into_iter();
    let mut slots: Vec<Slot> = Vec::new();
    for (place, word) in words.operands.iter().enumerate() {
        let mut slot = match (
            described.iter().find(|it| it.spelling == word),
            word.as_str(),
        ) {
            (Some(operand), _) => operand.register(mnemonic),
            // LLVM gives it a pair, to keep it even.
            (_, "v0") if mnemonic.starts_with("ds_gws_") => Slot::new("data0", "AV_32"),
            (_, "vcc" | "vcc_lo") if place < 2 => Slot {
                details: vec!["out".to_owned()],
                ..Slot::new("sdst", "vcc")
            },
            (_, "vcc" | "vcc_lo") => Slot::new("src2", "vcc"),
            (_, "off") if place + 1 == words.operands.len() => Slot::new("saddr", "off"),
            (_, "off") => Slot::new("vaddr", "off"),
            (_, "m0") => Slot::new("src0", "m0"),
            (_, "null") => Slot::new("sdst", "null"),
            _ => match immediates.next() {
                Some(operand) => operand.immediate(mnemonic, word),
                None => bail!("no operand of {} is `{word}`", opcode.name),
            },
        };
        // Scalar instructions with one source, and the halves of a pair, leave their names out.
        if slot.name.is_empty() || slot.name == "?" && opcode.name.starts_with("V_DUAL") {
            let has_source = slots.iter().any(|slot| slot.name == "src0");
            let is_output = slot.details.iter().any(|detail| detail == "out");
            slot.name = if is_output {
                "sdst"
            } else if has_source {
                "src1"
            } else {
                "src0"
            };
        }
        if slot.name == "?" {
            bail!("`{word}` of {} has no known name", opcode.name);
        }
        slots.push(slot);
    }
    Ok(slots)
}
