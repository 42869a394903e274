//! Bytes that are no instruction, and statements that have no bytes.

use amdgpu_codec::{Decoder, Inst, Special, Statement, instruction, reg};
use amdgpu_operands::InstructionEncoding;
use amdgpu_tests::{message, target};

use crate::{assemble, decode};

#[test]
fn each_error_says_what_is_wrong() {
    let cases = [
        (
            "gfx900",
            "ffffffff",
            "0xffffffff starts no instruction of gfx900",
        ),
        (
            "gfx900",
            "ff02007e",
            "the instruction needs 8 bytes, and the code ends after 4",
        ),
        (
            "gfx900",
            "0000",
            "the instruction needs 4 bytes, and the code ends after 2",
        ),
        (
            "gfx1200",
            "9cf902cd6203ba83",
            "src2 of v_interp_p10_f16_f32 cannot have code 238 on gfx1200",
        ),
        (
            "gfx900",
            "d102007e",
            "src0 of v_mov_b32 cannot have code 209 on gfx900",
        ),
        (
            "gfx90a",
            "020081d2040f0200",
            "v[7:8] of v_mul_f64 must start at an even register on gfx90a",
        ),
        (
            "gfx900",
            "f902007e01070600",
            "the field of dst_sel in v_mov_b32 cannot be 7 on gfx900",
        ),
    ];
    for (processor, hex, expected) in cases {
        assert_eq!(message(decode(hex, target(processor))), expected);
    }
    assert_eq!(
        message(Decoder::new(target("gfx1310"))),
        "the instructions of gfx1310 are not modelled"
    );
    let operands = [reg!(s[0]).into(), reg!(v[1]).into()];
    let copy = Statement::new(instruction!(s_mov_b32), &operands);
    assert!(message(Inst::new(copy, target("gfx900"))).ends_with("on gfx900, not v1"));
    assert_eq!(
        message(Inst::new(copy, target("gfx1310"))),
        "the instructions of gfx1310 are not modelled"
    );
}

#[test]
fn the_first_instruction_of_a_processor_needs_little_stack() {
    let decode = || decode("02060276", target("gfx941")).unwrap().to_string();
    let thread = std::thread::Builder::new().stack_size(192 << 10);
    let text = thread.spawn(decode).unwrap().join().unwrap();
    assert_eq!(text, "v_fmac_f32_e32 v1, s2, v3");
}

#[test]
fn gfx1250_has_no_dual_dot2acc() {
    for kind in ["f16", "bf16"] {
        let line = format!("v_dual_dot2acc_f32_{kind} v0, v1, v2 :: v_dual_mov_b32 v3, v4");
        let older = assemble(&line, target("gfx1200")).unwrap();
        for processor in ["gfx1250", "gfx1251"] {
            let refusal = assemble(&line, target(processor)).unwrap_err();
            assert!(refusal.contains(processor), "{refusal}");
            let decoder = Decoder::new(target(processor)).unwrap();
            assert!(decoder.decode(older.bytes()).is_err());
        }
    }
}

#[test]
fn bits_that_mean_nothing_are_kept() {
    // Older compilers leave the unused destination of `v_cmpx` zero, where LLVM 22 writes `exec`.
    let old = decode("0000f4d402000200", target("gfx1030")).unwrap();
    assert_eq!(
        (old.to_string().as_str(), old.bytes()[0]),
        ("v_cmpx_gt_u64_e64 s[2:3], v[0:1]", 0)
    );
    assert_eq!(
        assemble(&old.to_string(), target("gfx1030"))
            .unwrap()
            .bytes()[0],
        0x7e
    );
}

#[test]
fn the_lane_moves_are_vop3_from_gfx8() {
    for line in ["v_readlane_b32 s0, v1, 2", "v_writelane_b32 v0, s1, 2"] {
        let encoding = |processor| {
            assemble(line, target(processor))
                .unwrap()
                .opcode()
                .encoding()
        };
        assert_eq!(
            ["gfx700", "gfx900", "gfx1100"].map(encoding),
            [
                InstructionEncoding::Vop2,
                InstructionEncoding::Vop3,
                InstructionEncoding::Vop3
            ]
        );
    }
}

#[test]
fn looser_spellings_are_taken_where_llvm_takes_them() {
    let cases = [
        ("gfx900", "v_add_u32 v0, --1, v1", true),
        ("gfx900", "v_add_f32 v0, --1, v1", false),
        ("gfx900", "v_add_u32_e64 v0, sext(1), v1", true),
        ("gfx900", "v_add3_u32 v0, sext(1), v1, v2", false),
        ("gfx900", "v_sqrt_f64_e32 v[0:1], abs(0x40240000)", false),
        ("gfx900", "v_sqrt_f64 v[0:1], neg(1)", true),
        ("gfx900", "s_branch .5", false),
        ("gfx803", "v_mac_f32_sdwa v0, v1, v2 dst_sel:DWORD", true),
        ("gfx803", "v_mac_f32_sdwa v0, v1, v2 dst_sel:WORD_1", false),
        (
            "gfx1030",
            "tbuffer_load_format_x v0, off, s[0:3], format:22, 0",
            true,
        ),
        (
            "gfx1100",
            "V_DUAL_MOV_B32 v0, v1 :: v_dual_mov_b32 v3, v2",
            true,
        ),
        (
            "gfx1100",
            "v_dual_mov_b32 v0, v1 :: V_DUAL_MOV_B32 v3, v2",
            false,
        ),
        (
            "gfx1250",
            "v_wmma_f32_16x16x32_bf16 v[16:23], v[0:7], v[8:15], v[16:23] neg_hi:[0,1,0]",
            false,
        ),
    ];
    for (processor, line, is_legal) in cases {
        assert_eq!(
            assemble(line, target(processor)).is_ok(),
            is_legal,
            "{line}"
        );
    }
}

/// `llvm-mc` takes `s_movrels_b32 s0, src_scc`, and refuses `src_shared_base` there.
#[test]
fn a_value_that_no_text_can_put_in_an_operand_is_refused_there() {
    let is_taken = |source: Special| {
        let operands = [reg!(s[0]).into(), source.into()];
        Inst::new(
            Statement::new(instruction!(s_movrels_b32), &operands),
            target("gfx900"),
        )
        .is_ok()
    };
    assert_eq!(
        [Special::SrcScc, Special::SharedBaseLo].map(is_taken),
        [true, false]
    );
}
