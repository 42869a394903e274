//! The widths of an image's data and address follow from its modifiers, and an export's sources
//! pair up under `compr`.

use amdgpu_targets::{Features, Generation};

use super::{Findings, Flow, Place, Placed, Problem, Reading, registers};
use crate::ModifierKind::{Compr, D16, Dim, Dmask};
use crate::table::instruction::Holds;
use crate::table::opcode::Quirks;
use crate::{Modifier, OperandValue, Properties};

/// The values of `dim` that are multisampled.
const MSAA: [i64; 2] = [6, 7];

pub(super) fn check(reading: &Reading, findings: &mut Findings) -> Flow {
    if reading.opcode.properties().contains(Properties::BVH) {
        return Ok(());
    }
    channels(reading, findings)?;
    data(reading, findings)?;
    address(reading, findings)
}

fn refuse(
    reading: &Reading,
    kind: crate::ModifierKind,
    why: &'static str,
    findings: &mut Findings,
) -> Flow {
    let (place, value) = reading.modifier(kind).unwrap_or((Place::Mnemonic, 0));
    findings.add(
        place,
        Problem::ModifierValue(Modifier::new(kind, value), why),
    )
}

fn channels(reading: &Reading, findings: &mut Findings) -> Flow {
    let (opcode, mask) = (reading.opcode, reading.value(Dmask).unwrap_or_default());
    if opcode
        .properties()
        .contains(Properties::LOADS | Properties::STORES)
        && ![1, 3, 15].contains(&mask)
    {
        refuse(
            reading,
            Dmask,
            "is not for an access that both loads and stores, which takes 1, 3 or 15",
            findings,
        )?;
    } else if opcode.has(Quirks::IMAGE_GATHER) && mask.count_ones() != 1 {
        refuse(
            reading,
            Dmask,
            "is not for a gather, which takes one channel",
            findings,
        )?;
    }
    if opcode.has(Quirks::IMAGE_MSAA) && reading.value(Dim).is_some_and(|dim| !MSAA.contains(&dim))
    {
        refuse(
            reading,
            Dim,
            "is not multisampled, as this load needs",
            findings,
        )?;
    }
    if reading.value(D16) == Some(1) && reading.target.generation() < Generation::Gfx8 {
        refuse(reading, D16, "needs gfx8 or later", findings)?;
    }
    Ok(())
}

fn require_dwords(
    reading: &Reading,
    placed: Placed,
    dwords: u32,
    why: &'static str,
    findings: &mut Findings,
) -> Flow {
    let Some(found) = placed
        .reg()
        .filter(|reg| reg.is_vector() && reg.dwords() != dwords)
    else {
        return Ok(());
    };
    let neighbour = registers::resized(found, dwords, reading.target)
        .filter(|&it| registers::admits(placed.slot, it, reading.target));
    findings.add(
        placed.place(),
        Problem::ImageWidth {
            found,
            dwords,
            why,
            neighbour,
        },
    )
}

fn data(reading: &Reading, findings: &mut Findings) -> Flow {
    let dwords = reading
        .opcode
        .image_data_dwords(|kind| reading.value(kind), reading.target);
    let why = if reading.target.has(Features::PACKED_D16) {
        "dmask, d16 and tfe"
    } else {
        "dmask and tfe"
    };
    reading
        .operands()
        .take(1)
        .try_for_each(|placed| require_dwords(reading, placed, dwords, why, findings))
}

/// Each address of a list is one register, but the last takes all that remain if it can be wider.
fn address(reading: &Reading, findings: &mut Findings) -> Flow {
    let Some(wanted) = reading
        .opcode
        .image_address_dwords(|kind| reading.value(kind), reading.target)
    else {
        return Ok(());
    };
    let (count, last) = (
        reading.opcode.image_address_operands(),
        reading
            .operands()
            .filter(|it| it.slot.role().is_vector_address())
            .last(),
    );
    let Some((last, found)) = last.and_then(|placed| Some((placed, placed.reg()?))) else {
        return Ok(());
    };
    let is_wide = matches!(last.slot.holds, Holds::Tuples(..)) || found.dwords() > 1;
    if count > wanted || count < wanted && count > 1 && !is_wide {
        return findings.add(
            last.place(),
            Problem::ImageAddresses {
                found: count,
                wanted,
            },
        );
    }
    // Assembly from before there were tuples of five to seven pads them to eight.
    if count == 1 && found.dwords() == 8 && (5..8).contains(&wanted) {
        return Ok(());
    }
    require_dwords(reading, last, wanted - (count - 1), "dim and a16", findings)
}

/// With `compr`, the first and third sources each hold two values, and stand for a pair.
pub(super) fn export(reading: &Reading, findings: &mut Findings) -> Flow {
    let value = |index: usize| reading.statement.operands[index].value();
    for index in [2, 4]
        .into_iter()
        .filter(|_| reading.value(Compr) == Some(1))
    {
        if let found @ OperandValue::Reg(_) = value(index)
            && found != value(index - 1)
        {
            let must_be = "the source before it, as compr has one register for both";
            findings.add(
                Place::Operand(index),
                Problem::Restricted { found, must_be },
            )?;
        }
    }
    Ok(())
}
