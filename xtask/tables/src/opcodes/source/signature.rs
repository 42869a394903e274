//! How an opcode is written: its operands and the modifiers that the assembler takes.

use std::fmt::Write;

use anyhow::{Context, Result};

use super::pool::{Lists, Pool};
use crate::names::{camel_case, class_variant};
use crate::opcodes::row::{Form, Part};

/// The start of LLVM's name for an operand type, and our `OperandKind`. The first that fits decides.
const KINDS: [(&str, &str); 6] = [
    ("REG_IMM_NOINLINE_", "RegOrLiteral"),
    ("REG_IMM_", "RegOrImm"),
    ("REG_INLINE_C_", "InlineOnly"),
    ("REG_INLINE_AC_", "AccumulatorInline"),
    ("INLINE_SPLIT_BARRIER_", "SplitBarrier"),
    ("KIMM", "Kimm"),
];

/// The rest of the name, and our `ValueType`.
#[rustfmt::skip]
const VALUE_TYPES: [(&str, &str); 17] = [
    ("INT16", "I16"), ("INT32", "I32"), ("INT64", "I64"), ("UINT64", "U64"), ("FP16", "F16"), ("BF16", "Bf16"),
    ("FP32", "F32"), ("FP64", "F64"), ("V2INT16", "V2I16"), ("V2FP16", "V2F16"), ("V2BF16", "V2Bf16"),
    ("V2FP16_SPLAT", "V2F16Splat"), ("V2INT32", "V2I32"), ("V2FP32", "V2F32"), ("16", "F16"), ("32", "F32"), ("64", "F64"),
];

const TRAITS: [&str; 9] = [
    "mac",
    "permlane16",
    "fp8-convert",
    "dual-x",
    "dual-y",
    "wave32-only",
    "wave64-only",
    "long",
    "address-list",
];

/// The lists whose legal elements a signature keeps, four bits for each.
const LISTS: [&str; 4] = ["OpSel", "NegLo", "NegHi", "IndexKey"];

/// Kinds that set the field of another.
const ALSO: [(&str, &str); 2] = [("Mul", "Div"), ("Swizzle", "Offset")];

fn typed(name: &str) -> Option<String> {
    let (rest, kind) = KINDS
        .iter()
        .find_map(|(start, kind)| Some((name.strip_prefix(start)?, kind)))?;
    let (_, value_type) = VALUE_TYPES.iter().find(|(llvm, _)| *llvm == rest)?;
    Some(format!(".typed({kind}, {value_type})"))
}

fn holds(part: &Part) -> Result<String> {
    let control = part
        .get("control")
        .map_or("None".to_owned(), |it| format!("Some(Control::{it})"));
    Ok(match (part.holds.as_str(), part.get("dwords")) {
        ("m0" | "null", _) => format!("Only(Special::{})", camel_case(&part.holds)),
        ("LaneMask" | "vcc" | "off" | "constant" | "branch" | "offset", _) => {
            camel_case(&part.holds)
        }
        (bits, _) if bits.parse::<u8>().is_ok() => {
            format!(
                "Field {{ bits: {bits}, may_be_negative: {}, control: {control} }}",
                part.has("signed")
            )
        }
        (class, Some(list)) => {
            let widths = list
                .split(',')
                .map(|dwords| Ok(1 << (dwords.parse::<u32>()? - 1)));
            let widths: u32 = widths.sum::<Result<_>>()?;
            format!("Tuples(RegClass::{}, {widths:#b})", class_variant(class))
        }
        (class, None) if part.has("given-bit") => {
            format!("ClassOrOff(RegClass::{})", class_variant(class))
        }
        (class, None) => format!("Class(RegClass::{})", class_variant(class)),
    })
}

/// The stem of its name, and its text.
fn slot(part: &Part) -> Result<(String, String)> {
    let mut text = format!(
        "OperandSlot::new(OperandRole::{}, {})",
        camel_case(&part.name),
        holds(part)?
    );
    if let Some(name) = part.get("type") {
        text += &typed(name).with_context(|| format!("{name} is no operand type"))?;
    }
    for modifier in ["neg", "abs", "sext"].into_iter().filter(|it| part.has(it)) {
        write!(text, ".takes(Source::{})", modifier.to_uppercase())?;
    }
    if part.has("out") {
        text += ".output()";
    }
    if let Some(tied) = part.get("tied") {
        text += if tied == "old" {
            ".tied(Tie::Kept)"
        } else {
            ".tied(Tie::Read)"
        };
    }
    Ok((part.name.clone(), text))
}

fn modifiers(form: &Form) -> Result<String> {
    let taken = form.modifiers.iter().filter(|part| !part.has("refused"));
    let also = |part: &Part| {
        ALSO.iter()
            .find(|(kind, _)| *kind == part.name)
            .map(|it| it.1)
    };
    let list = |mut kinds: Vec<&str>| {
        kinds.sort_unstable();
        Vec::from_iter(kinds.iter().map(|kind| format!("Kind::{kind}"))).join(", ")
    };
    let all = taken
        .clone()
        .flat_map(|part| [Some(part.name.as_str()), also(part)])
        .flatten();
    let required = taken
        .clone()
        .filter(|part| part.has("required"))
        .map(|part| part.name.as_str());
    let mut list_bits = 0;
    for part in taken {
        if let (Some(column), Some(bits)) = (
            LISTS.iter().position(|it| *it == part.name),
            part.get("takes"),
        ) {
            list_bits |= bits.parse::<u32>()? << (4 * column);
        }
    }
    Ok(format!(
        "Modifiers::new(&[{}], &[{}], {list_bits:#x})",
        list(all.collect()),
        list(required.collect())
    ))
}

#[derive(Default)]
pub struct Signatures {
    slots: Lists,
    modifiers: Pool,
    signatures: Pool,
}

impl Signatures {
    pub fn name(&mut self, form: &Form) -> Result<String> {
        let slots = self
            .slots
            .name(form.operands.iter().map(slot).collect::<Result<_>>()?);
        let reads = ["VCC", "M0"]
            .into_iter()
            .filter(|reg| form.reads.iter().any(|it| it == reg));
        let own = TRAITS
            .into_iter()
            .filter(|name| form.has(name))
            .map(|name| name.to_uppercase().replace('-', "_"));
        let traits = reads
            .map(|reg| format!("READS_{reg}"))
            .chain(own)
            .map(|name| format!("Traits::{name}"));
        let (traits, modifiers) = (
            Vec::from_iter(traits).join(", "),
            self.modifiers.name("takes", modifiers(form)?),
        );
        Ok(self.signatures.name(&form.encoding, format!(
            "InstructionSignature::new({}, SlotList::{slots}.span(), &[{traits}], ModifiersName::{modifiers} as u16)",
            form.encoding
        )))
    }

    pub fn source(&self) -> String {
        let imports = "use amdgpu_regs::{RegClass, Special};

            use crate::table::instruction::{Holds::*, InstructionEncoding::*, InstructionSignature, Modifiers, OperandSlot, OperandRole, Tie, Traits};
            use crate::table::rows::{named_items, named_lists, named_rows};
            use crate::{Control, ModifierKind as Kind, OperandKind::*, SourceModifiers as Source, ValueType::*};\n\n";
        [
            imports.to_owned(),
            self.slots.source("SLOTS", "OperandSlot", "SlotList"),
            self.modifiers
                .table("MODIFIERS", "Modifiers", "ModifiersName"),
            self.signatures
                .table("SIGNATURES", "InstructionSignature", "SignatureName"),
        ]
        .concat()
    }
}
