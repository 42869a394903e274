//! What each instruction does. Memory answers at once, so waits do nothing.

use amdgpu_codec::{Flow, Inst, Operation, Reg, reg};

use super::memory::Memory;
use super::wave::{FLAT_SCRATCH, Wave, register};
use super::{Result, access};

const LOW: u64 = u32::MAX as u64;
const HW_REG_FLAT_SCR_LO: u64 = 20;
const SPACES: [&str; 5] = ["global_", "flat_", "scratch_", "buffer_", "ds_"];
pub const UNKNOWN: &str = "this example does not emulate it";

/// What a wave does after an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Then {
    Next,
    /// It waits for the rest of its workgroup.
    Wait,
    End,
}

/// Runs the instruction at `wave.pc`.
pub fn execute(inst: &Inst, wave: &mut Wave, memory: &mut Memory) -> Result<Then> {
    let (opcode, name, address) = (inst.opcode(), inst.opcode().mnemonic(), wave.pc);
    wave.pc += inst.size_bytes() as u64;
    if let Some(target) = inst.branch_target(address) {
        if is_taken(name, wave)? {
            wave.pc = target;
        }
        return Ok(Then::Next);
    }
    let jumps = matches!(opcode.flow(), Flow::Call | Flow::Jump | Flow::Return);
    match name {
        "s_endpgm" => return Ok(Then::End),
        "s_barrier" | "s_barrier_wait" => return Ok(Then::Wait),
        "s_nop" | "v_nop" | "s_clause" | "s_delay_alu" | "s_barrier_signal" | "s_sendmsg" => {}
        "global_wb" | "s_setreg_imm32_b32" => {}
        _ if name.starts_with("s_wait") => {}
        _ if jumps || opcode.operation() == Some(Operation::GetPc) => {
            let (next, to) = (wave.pc, wave.read(inst, "src0")[0]);
            register(inst, "sdst").inspect(|&reg| wave.set(reg, next));
            wave.pc = if jumps { to } else { next };
        }
        "s_setreg_b32" => {
            let id = inst
                .operand_at(0)
                .and_then(|it| it.integer())
                .ok_or(UNKNOWN)? as u64
                % 64;
            let half = id
                .checked_sub(HW_REG_FLAT_SCR_LO)
                .and_then(|it| FLAT_SCRATCH.subreg(it as u32, 1));
            let value = wave.get(inst.register(1).ok_or(UNKNOWN)?)[0];
            wave.set(half.ok_or(UNKNOWN)?, value);
        }
        "v_readlane_b32" | "v_readfirstlane_b32" | "v_writelane_b32" => {
            move_lane(name, inst, wave)?
        }
        _ if inst.dual_opcode().is_some() => return Err(UNKNOWN.into()),
        _ if name.starts_with("s_load_") => access::load_scalars(inst, wave, memory)?,
        _ if SPACES.iter().any(|it| name.starts_with(it)) => {
            access::transfer(name, inst, wave, memory)?
        }
        _ if name.starts_with("s_") => scalar(name, inst, wave)?,
        _ => vector(name, inst, wave)?,
    }
    Ok(Then::Next)
}

fn is_taken(name: &str, wave: &mut Wave) -> Result<bool> {
    Ok(match name {
        "s_branch" => true,
        "s_cbranch_scc0" => !wave.scc,
        "s_cbranch_scc1" => wave.scc,
        "s_cbranch_execz" => wave.active_lanes().is_empty(),
        "s_cbranch_execnz" => !wave.active_lanes().is_empty(),
        _ => return Err(UNKNOWN.into()),
    })
}

fn move_lane(name: &str, inst: &Inst, wave: &mut Wave) -> Result<()> {
    let (result, from) = (inst.register(0).ok_or(UNKNOWN)?, wave.read(inst, "src0"));
    let lane = (wave.read(inst, "src1")[0] % u64::from(wave.lanes)) as usize;
    let first = wave.active_lanes().first().copied().unwrap_or(0);
    match name {
        "v_writelane_b32" => wave.set_lanes(result, &[lane], &from),
        "v_readlane_b32" => wave.set(result, from[lane]),
        _ => wave.set(result, from[first]),
    }
    Ok(())
}

fn scalar(name: &str, inst: &Inst, wave: &mut Wave) -> Result<()> {
    let result = register(inst, "sdst");
    let width = result.map_or(LOW, |reg| u64::MAX >> (64 - reg.bit_width()));
    let [a, b] = ["src0", "src1"].map(|it| wave.read(inst, it)[0] & width);
    let exec: Reg = if width == LOW {
        reg!(exec_lo)
    } else {
        reg!(exec)
    };
    let short = wave.read(inst, "simm16")[0] as i16 as u64 & LOW;
    let old = result.map_or(0, |reg| wave.get(reg)[0]);
    let flagged = |value: u64| (value, Some(value & width != 0));
    let sum = |sum: u64| (sum, Some(sum > LOW));
    let signed_sum = |a: u64, b: u64| (a + b, Some((a as i32).checked_add(b as i32).is_none()));
    // Later processors put `_co` in the names of some additions.
    let (value, scc) = match name.trim_end_matches("_b32").trim_end_matches("_b64") {
        "s_mov" => (a, None),
        "s_movk_i32" => (short, None),
        "s_cselect" => (if wave.scc { a } else { b }, None),
        "s_sext_i32_i16" => (a as i16 as u64, None),
        "s_mul_i32" => (a * b, None),
        "s_add_u32" | "s_add_co_u32" => sum(a + b),
        "s_addc_u32" | "s_add_co_ci_u32" => sum(a + b + u64::from(wave.scc)),
        "s_add_i32" | "s_add_co_i32" => signed_sum(a, b),
        "s_addk_i32" | "s_addk_co_i32" => signed_sum(old, short),
        "s_sub_u32" | "s_sub_co_u32" => (a.wrapping_sub(b), Some(b > a)),
        "s_and" => flagged(a & b),
        "s_andn2" | "s_and_not1" => flagged(a & !b),
        "s_or" => flagged(a | b),
        "s_xor" => flagged(a ^ b),
        "s_lshl" if width == LOW => flagged(a << (b & 31)),
        "s_bfe_u32" => flagged(a >> (b & 31) & ((1 << (b >> 16 & 63)) - 1)),
        "s_cmp_lt_u32" => (0, Some(a < b)),
        "s_cmp_eq_u32" => (0, Some(a == b)),
        "s_cmp_lg_u32" => (0, Some(a != b)),
        saving @ ("s_and_saveexec" | "s_or_saveexec" | "s_xor_saveexec") => {
            let old = wave.get(exec)[0];
            let new = match saving {
                "s_and_saveexec" => a & old,
                "s_or_saveexec" => a | old,
                _ => a ^ old,
            };
            wave.set(exec, new);
            (old, Some(new != 0))
        }
        _ => return Err(UNKNOWN.into()),
    };
    wave.scc = scc.unwrap_or(wave.scc);
    result.inspect(|&reg| wave.set(reg, value));
    Ok(())
}

fn vector(name: &str, inst: &Inst, wave: &mut Wave) -> Result<()> {
    let (lanes, mut mask) = (wave.active_lanes(), 0);
    let [first, second, third, mut values] =
        ["src0", "src1", "src2", "vdst"].map(|it| wave.read(inst, it));
    for &lane in &lanes {
        let [wide_a, wide_b, wide_c] = [first[lane], second[lane], third[lane]];
        let [a, b, c] = [wide_a, wide_b, wide_c].map(|value| value & LOW);
        let float = |bits: u64| f32::from_bits(bits as u32);
        let bits = |float: f32| (u64::from(float.to_bits()), false);
        let sum = |sum: u64| (sum, sum > LOW);
        // The result, and this lane's bit of a comparison or a carry.
        let (value, bit) = match name {
            "v_mov_b32" | "v_accvgpr_read_b32" | "v_accvgpr_write_b32" | "v_accvgpr_mov_b32" => {
                (a, false)
            }
            "v_cndmask_b32" => (if wide_c >> lane & 1 == 1 { b } else { a }, false),
            "v_add_u32" | "v_add_nc_u32" | "v_add_co_u32" | "v_add3_u32" => sum(a + b + c),
            "v_addc_co_u32" | "v_add_co_ci_u32" => sum(a + b + (wide_c >> lane & 1)),
            "v_sub_u32" | "v_sub_nc_u32" => (a.wrapping_sub(b), b > a),
            "v_subrev_u32" | "v_subrev_nc_u32" => (b.wrapping_sub(a), a > b),
            "v_and_b32" => (a & b, false),
            "v_or_b32" => (a | b, false),
            "v_xor_b32" => (a ^ b, false),
            "v_bfe_u32" => (a >> (b & 31) & ((1 << (c & 31)) - 1), false),
            "v_lshlrev_b32" => (b << (a & 31), false),
            "v_lshlrev_b64" => (wide_b << (a & 63), false),
            "v_lshl_add_u32" => ((a << (b & 31)) + c, false),
            "v_add_lshl_u32" => ((a + b) << (c & 31), false),
            "v_lshl_add_u64" => ((wide_a << (b & 7)).wrapping_add(wide_c), false),
            "v_mul_lo_u32" => (a * b, false),
            "v_mad_u64_u32" | "v_mad_co_u64_u32" => (a * b).overflowing_add(wide_c),
            "v_add_f32" => bits(float(a) + float(b)),
            "v_fma_f32" => bits(float(a).mul_add(float(b), float(c))),
            "v_fmac_f32" => bits(float(a).mul_add(float(b), float(values[lane]))),
            "v_cmp_gt_u32" => (0, a > b),
            "v_cmp_lt_u32" => (0, a < b),
            _ => return Err(UNKNOWN.into()),
        };
        values[lane] = value;
        mask |= u64::from(bit) << lane;
    }
    register(inst, "vdst").inspect(|&reg| wave.set_lanes(reg, &lanes, &values));
    register(inst, "sdst").inspect(|&reg| wave.set(reg, mask));
    Ok(())
}
