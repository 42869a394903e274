//! `with_fixes`. Each file must give the object of its twin, in which the remedies are written out.

use amdgpu_asm::Assembly;

use crate::support::{assembler, refusal};

const LOAD: &str = "s_load_dword s4, s[0:1], 0";
const WAIT: &str = "s_waitcnt lgkmcnt(0)";

/// `«a|b»` is `a` in the file that is mended, and `b` in its twin.
fn mended(target: &str, pattern: &str) -> Assembly {
    let [faulty, sound] = [0, 1].map(|side| {
        let parts = pattern
            .split(['«', '»'])
            .zip([false, true].into_iter().cycle());
        String::from_iter(parts.map(|(part, is_choice)| match is_choice {
            true => part.split('|').nth(side).unwrap(),
            false => part,
        }))
    });
    let fixer = assembler(target).with_fixes().with_source_map();
    let mended = fixer.assemble("t.s", faulty.as_bytes()).unwrap();
    let twin = assembler(target).assemble("t.s", sound.as_bytes()).unwrap();
    assert_eq!(mended.code(), twin.code());
    assert_eq!(mended.object(), twin.object());
    let again = fixer.assemble("t.s", sound.as_bytes()).unwrap();
    assert_eq!((again.fixes().len(), again.object()), (0, twin.object()));
    mended
}

#[test]
fn symbols_sizes_data_and_descriptors_follow_the_code() {
    let assembly = mended(
        "gfx900",
        &format!(
            ".macro use\n«|{WAIT}»\nv_mov_b32 v0, s4\n.endm
             .globl k, f\n.type k,@function\n.type f,@function
             k: {LOAD}\nagain: use\ns_cbranch_scc1 again\ns_mov_b32 s5, end - k\ns_endpgm
             end: .size k, end - k\n.long end - again\n.fill (64 - (. - k)) / 4, 4, 7
             .p2align 8\nf: s_waitcnt 0\n{LOAD}\nuse\ns_setpc_b64 s[30:31]\n.size f, . - f
             .org 512\n.uleb128 end - k
             .rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 6
             .amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_kernarg_size end - k
             .end_amdhsa_kernel\n.space end - k\n.long f - .\n.data\n.quad end"
        ),
    );
    let fixes = assembly.fixes().iter();
    let fixes = fixes.map(|it| {
        (
            it.function(),
            it.place().unwrap().line(),
            it.place().unwrap().outermost().line(),
        )
    });
    assert_eq!(
        Vec::from_iter(fixes),
        [(Some("k"), 3, 9), (Some("f"), 3, 19)]
    );
    let done = assembly.fixes()[0].to_string();
    assert!(
        done.starts_with(&format!("inserted `{WAIT}` before `")),
        "{done}"
    );
}

#[test]
fn a_branch_by_a_number_keeps_its_goal() {
    mended(
        "gfx900",
        &format!("s_cbranch_scc1 «3|4»\n{LOAD}\n«|{WAIT}»\nv_mov_b32 v0, s4\ns_endpgm"),
    );
}

#[test]
fn instructions_that_are_written_as_data_are_mended_too() {
    // `s_load_dword s4, s[0:1], 0` and `v_mov_b32 v0, s4`.
    mended(
        "gfx900",
        &format!(".long 0xc0020100, 0\n«|{WAIT}»\n.long 0x7e000204\ns_endpgm"),
    );
}

#[test]
fn a_distance_from_the_program_counter_keeps_its_goal() {
    for (relocation, goal) in [("rel32", "near"), ("rel32", "far"), ("gotpcrel32", "far")] {
        mended(
            "gfx900",
            &format!(
                "{LOAD}\ns_getpc_b64 s[6:7]\ns_getpc_b64 s[8:9]\n«|{WAIT}»
                 s_add_u32 s4, s6, {goal}@{relocation}@lo+«8|12»
                 s_addc_u32 s5, s7, {goal}@{relocation}@hi+«16|20»
                 s_endpgm\nnear: .long 1\n.rodata\nfar: .long 2"
            ),
        );
    }
}

#[test]
fn the_code_behind_a_far_jump_is_mended() {
    for [low, high] in [
        ["there@rel32@lo+4", "there@rel32@hi+12"],
        ["(there-here)&4294967295", "(there-here)>>32"],
    ] {
        mended(
            "gfx900",
            &format!(
                "{LOAD}\ns_getpc_b64 s[6:7]\nhere: s_add_u32 s6, s6, {low}
                 s_addc_u32 s7, s7, {high}\ns_setpc_b64 s[6:7]\n.long -1
                 there: «|{WAIT}»\nv_mov_b32 v0, s4\ns_endpgm"
            ),
        );
    }
}

#[test]
fn a_branch_that_a_fix_puts_at_the_faulty_offset_is_padded() {
    let assembly = mended(
        "gfx1010",
        &format!(
            "s_cbranch_scc1 end\n{LOAD}\n«|{WAIT}»\nv_mov_b32 v0, s4
             .rept 59\ns_nop 1\n.endr\nend: s_endpgm"
        ),
    );
    assert_eq!(assembly.code()[0], 64);
}

#[test]
fn a_distance_that_cannot_follow_the_code_is_refused() {
    let fixer = assembler("gfx900").with_fixes();
    let code = format!("a: {LOAD}\nv_mov_b32 v0, s4\nb: s_endpgm");
    for (before, after, rule) in [
        ("s_getpc_b64 s[6:7]\ns_add_u32 s6, s6, 24", "", "fix"),
        ("", ".if b - a == 12\n.endif", "expression"),
        ("", "ds_write_b32 v0, v0 offset:b-a", "expression"),
    ] {
        let text = format!("{before}\n{code}\n{after}");
        assert!(assembler("gfx900").assemble("t.s", text.as_bytes()).is_ok());
        assert_eq!(refusal(&fixer, &text)[0].rule(), rule, "{text}");
    }
}
