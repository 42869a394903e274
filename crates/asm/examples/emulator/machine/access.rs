//! Loads and stores of whole dwords. Memory answers at once.

use amdgpu_codec::{Inst, ModifierKind};

use super::Result;
use super::execute::UNKNOWN;
use super::memory::Memory;
use super::wave::{FLAT_SCRATCH, Wave, register};

/// A buffer's description starts with an address of 48 bits.
const ADDRESS: u64 = (1 << 48) - 1;

fn offset(inst: &Inst) -> u64 {
    inst.modifier(ModifierKind::Offset).unwrap_or(0) as u64
}

pub fn load_scalars(inst: &Inst, wave: &mut Wave, memory: &mut Memory) -> Result<()> {
    let parts = ["sbase", "soffset", "offset"].map(|name| wave.read(inst, name)[0]);
    let address = parts.into_iter().fold(offset(inst), u64::wrapping_add);
    let result = register(inst, "sdst").ok_or(UNKNOWN)?;
    for index in 0..result.dwords() {
        wave.dword(result, index)
            .fill(memory.load(address + 4 * u64::from(index))?);
    }
    Ok(())
}

/// `name` is like `global_load_dwordx2` or `ds_store_b32`. A buffer is taken to be scratch.
pub fn transfer(name: &str, inst: &Inst, wave: &mut Wave, memory: &mut Memory) -> Result<()> {
    let [space, verb, size] = name.split('_').collect::<Vec<_>>()[..] else {
        return Err(UNKNOWN.into());
    };
    let is_whole = size.starts_with("dword") || ["b32", "b64", "b96", "b128"].contains(&size);
    let is_load = match verb {
        "load" | "read" if is_whole => true,
        "store" | "write" if is_whole => false,
        _ => return Err(UNKNOWN.into()),
    };
    let data = ["vdst", "vdata", "data0"]
        .into_iter()
        .find_map(|it| register(inst, it));
    let (data, lanes) = (data.ok_or(UNKNOWN)?, u64::from(wave.lanes));
    let (shared, own) = (
        wave.read(inst, "saddr")[0],
        wave.read(inst, if space == "ds" { "addr" } else { "vaddr" }),
    );
    let base = match space {
        "ds" => wave.lds,
        "scratch" => wave.get(FLAT_SCRATCH)[0],
        "buffer" => (wave.read(inst, "srsrc")[0] & ADDRESS) + wave.read(inst, "soffset")[0],
        _ => 0,
    };
    let active = wave.active_lanes();
    for index in 0..data.dwords() {
        let dwords = wave.dword(data, index);
        for &lane in &active {
            let bytes = [own[lane], offset(inst), 4 * u64::from(index)]
                .into_iter()
                .fold(shared, u64::wrapping_add);
            let dword = memory.dword(base.wrapping_add(match space {
                "scratch" | "buffer" => bytes.wrapping_mul(lanes) + 4 * lane as u64,
                _ => bytes,
            }))?;
            match is_load {
                true => dwords[lane] = u32::from_le_bytes(*dword),
                false => *dword = dwords[lane].to_le_bytes(),
            }
        }
    }
    Ok(())
}
