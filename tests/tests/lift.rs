//! Lifting. A source is assembled and lifted, and both then get the same edit: the results must agree.

use amdgpu_asm::lift::{LiftError, Line, Module, Origin, Remark, Unfollowed};
use amdgpu_asm::{Assembler, AssemblyError, FixOptions, Fixed};
use amdgpu_codec::{Inst, Statement, instruction};
use amdgpu_object::CodeObject;
use amdgpu_tests::{fixture, message, seeded};
use proptest::prelude::*;

const MARK: &str = "s_sleep 1";
const GROWN: &str = "s_sleep 1\n\ts_sleep 2";

fn kernel(target: &str, code: &str, rest: &str) -> String {
    let accum = if target.starts_with("gfx94") || target == "gfx950" {
        ".amdhsa_accum_offset 256"
    } else {
        ""
    };
    format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--{target}\"\n.text\n.globl k\n.type k,@function\n.p2align 8\nk:\n{}\n\
         .size k, .-k\n{}\n.rodata\n.p2align 6\n.amdhsa_kernel k\n.amdhsa_user_sgpr_kernarg_segment_ptr 1\n\
         .amdhsa_kernarg_size 8\n.amdhsa_next_free_vgpr 256\n.amdhsa_next_free_sgpr 96\n{accum}\n.end_amdhsa_kernel\n",
        code.replace("; ", "\n"),
        rest.replace("; ", "\n"),
    )
}

fn assemble(text: &str) -> Result<Vec<u8>, AssemblyError> {
    Ok(Assembler::new()
        .assemble("k.s", text.as_bytes())?
        .into_object())
}

fn lift(file: &[u8]) -> Module {
    Module::lift(&CodeObject::parse(file).unwrap()).unwrap()
}

/// All that is loaded but the tables of symbols, which may be in another order, and then those.
fn loaded(file: &[u8]) -> (Vec<Vec<u8>>, Vec<String>) {
    let object = CodeObject::parse(file).unwrap();
    let code = object.code_sections().unwrap();
    let mut parts = Vec::from_iter(code.iter().map(|it| it.code().bytes().to_vec()));
    parts.extend(
        object
            .metadata_notes()
            .unwrap()
            .iter()
            .map(|it| it.bytes().to_vec()),
    );
    let segments = object.segments().unwrap();
    let mut facts = Vec::new();
    for symbol in object
        .symbols()
        .unwrap()
        .iter()
        .filter(|it| !it.is_local() || it.size_bytes() != 0)
    {
        let start = symbol.value();
        let bytes = segments.iter().find_map(|it| {
            it.bytes()
                .get(start.checked_sub(it.address())? as usize..)?
                .get(..symbol.size_bytes() as usize)
        });
        facts.push(format!("{symbol:?} {bytes:?}"));
    }
    let relocations = object.relocations().unwrap().into_iter();
    facts.extend(relocations.map(|it| {
        format!(
            "{:?} {:?} {} {:?}",
            it.location(),
            it.kind(),
            it.addend(),
            it.symbol().map(|it| it.name())
        )
    }));
    facts.sort();
    (parts, facts)
}

/// Puts an instruction after each `s_sleep 1`.
fn grow(module: &mut Module) {
    for (_, body) in module.code_mut() {
        let added = Inst::new(
            Statement::new(instruction!(s_sleep), &[2.into()]),
            body.target(),
        )
        .unwrap();
        body.rewrite(|_, line, lines| {
            let is_marked = line.op().is_some_and(|op| op.inst.to_string() == MARK);
            lines.push(line);
            lines.extend(is_marked.then(|| Line::new(added, Origin::default())));
        });
    }
}

#[track_caller]
fn assert_moves_as_its_source(text: &str) {
    let (file, grown) = (
        assemble(text).unwrap(),
        assemble(&text.replace(MARK, GROWN)).unwrap(),
    );
    let mut module = lift(&file);
    assert_eq!(module.remarks(), []);
    let source = module.source().unwrap();
    assert_eq!(loaded(&module.code_object().unwrap()), loaded(&file));
    assert_eq!(
        loaded(&assemble(&source).unwrap()),
        loaded(&file),
        "{source}"
    );
    assert_eq!(
        loaded(&assemble(&source.replace(MARK, GROWN)).unwrap()),
        loaded(&grown),
        "{source}"
    );
    grow(&mut module);
    assert_eq!(loaded(&module.code_object().unwrap()), loaded(&grown));
}

#[test]
fn every_linked_fixture_comes_back_the_same() {
    for name in [
        "demo-gfx942.co",
        "demo-gfx1100.co",
        "demo-gfx1200.co",
        "calls.co",
        "gemm-gfx942.co",
        "no-symbols.co",
    ] {
        let file = std::fs::read(fixture(name)).unwrap();
        let mut module = lift(&file);
        assert_eq!(
            loaded(&module.code_object().unwrap()),
            loaded(&file),
            "{name}"
        );
        assert_eq!(
            loaded(&assemble(&module.source().unwrap()).unwrap()),
            loaded(&file),
            "{name}"
        );
    }
}

#[test]
fn an_unlinked_object_gives_what_the_linker_makes_of_it() {
    let [unlinked, linked] = ["calls.o", "calls.co"].map(|it| std::fs::read(fixture(it)).unwrap());
    assert_eq!(
        loaded(&lift(&unlinked).code_object().unwrap()),
        loaded(&linked)
    );
    assert_eq!(
        loaded(&assemble(&lift(&unlinked).source().unwrap()).unwrap()),
        loaded(&linked)
    );
}

#[test]
fn branches_calls_data_and_pointers_follow_their_targets() {
    let address = |symbol: &str, kind: &str| {
        format!(
            "s_getpc_b64 s[4:5]; 1:; {MARK}; s_add_u32 s4, s4, {symbol}@{kind}32@lo+(.-1b)+4; {MARK}; \
             s_addc_u32 s5, s5, {symbol}@{kind}32@hi+(.-1b)+4"
        )
    };
    let code = format!(
        "again: {MARK}; s_cbranch_scc0 out; {}; s_swappc_b64 s[30:31], s[4:5]; {}; {}; {}; {}; \
         s_load_dword s6, s[4:5], 0; s_call_b64 s[30:31], f; s_cbranch_scc1 again; {MARK}; out: s_endpgm",
        address("f", "rel"),
        address("table", "rel"),
        address("zeros", "rel"),
        address("shared", "gotpcrel"),
        address("inline", "rel"),
    );
    // The first word of `inline` is -1.0156, and also a branch.
    let rest = format!(
        ".p2align 6; inline: .long 0xbf820001, 0xbf800001, 0xbf810000; .type f,@function; f: {MARK}; s_setpc_b64 s[30:31]; .size f, .-f; \
         .rodata; .type table,@object; table: .long 1, 2, 3; .size table, 12; \
         .data; .p2align 3; .globl shared; .type shared,@object; shared: .quad f, table+4, shared; .size shared, 24; \
         .bss; .zero 8; .type zeros,@object; zeros: .zero 4000; .size zeros, 4000"
    );
    for target in ["gfx900", "gfx942", "gfx1030", "gfx1100"] {
        assert_moves_as_its_source(&kernel(target, &code, &rest));
    }
}

#[test]
fn long_branches_are_followed_as_people_and_compilers_write_them() {
    let forward = "s_getpc_b64 s[4:5]; 1: s_add_i32 s6, far-1b-4, 4; s_add_u32 s4, s4, s6; s_addc_u32 s5, s5, 0; s_setpc_b64 s[4:5]";
    let backward = "s_getpc_b64 s[4:5]; 1: s_add_i32 s6, k-1b-4, 4; s_abs_i32 s6, s6; s_sub_u32 s4, s4, s6; s_subb_u32 s5, s5, 0; s_setpc_b64 s[4:5]";
    let filler = format!("{MARK}; .rept 40; s_mov_b32 s9, 0; .endr");
    assert_moves_as_its_source(&kernel(
        "gfx942",
        &format!("{forward}; {filler}; far: {filler}; {backward}"),
        "",
    ));
    let code = format!(
        "s_get_pc_i64 s[4:5]; 1: s_add_nc_u64 s[4:5], s[4:5], far@rel64+(.-1b)+4; s_set_pc_i64 s[4:5]; {filler}; far: s_endpgm"
    );
    assert_moves_as_its_source(&kernel("gfx1250", &code, ""));
}

#[test]
fn what_depends_on_an_unfollowed_address_may_not_move() {
    let cases = format!("cases: {MARK}; s_branch out; s_sleep 3; s_branch out; out: s_endpgm");
    let base = "s_getpc_b64 s[4:5]; s_add_u32 s4, s4, cases@rel32@lo+4; s_addc_u32 s5, s5, cases@rel32@hi+12";
    let stride = "s_add_u32 s4, s4, s2; s_addc_u32 s5, s5, 0; s_setpc_b64 s[4:5]";
    for (code, why) in [
        (
            format!("{base}; {stride}; {cases}"),
            Unfollowed::ComputedJump,
        ),
        (
            format!("s_getpc_b64 s[4:5]; {stride}; {cases}"),
            Unfollowed::ComputedJump,
        ),
        (
            format!("s_getpc_b64 s[4:5]; v_mov_b32 v1, s4; {cases}"),
            Unfollowed::ProgramCounter,
        ),
        (
            format!(
                "s_getpc_b64 s[4:5]; s_add_u32 s4, s4, 20; s_addc_u32 s5, s5, 0; s_setpc_b64 s[4:5]; {cases}"
            ),
            Unfollowed::FixedDistance,
        ),
        (
            format!(".long 0xffffffff; {cases}"),
            Unfollowed::Undecodable,
        ),
    ] {
        let file = assemble(&kernel("gfx942", &code, "")).unwrap();
        let mut module = lift(&file);
        assert!(
            matches!(module.remarks(), [Remark::Unfollowed { why: found, .. }] if *found == why),
            "{code}: {:?}",
            module.remarks()
        );
        let source = module.source().unwrap();
        assert!(source.contains(&why.to_string()));
        assert_eq!(loaded(&assemble(&source).unwrap()), loaded(&file));
        assert!(assemble(&source.replace(MARK, GROWN)).is_err(), "{source}");
        assert!(assemble(&source.replace(MARK, "")).is_err(), "{source}");
        grow(&mut module);
        assert!(
            matches!(module.code_object(), Err(LiftError::Moved { .. })),
            "{code}"
        );
    }
}

#[test]
fn bits_that_no_text_carries_come_back() {
    // An `s_waitcnt` with a bit that no counter has, and a descriptor with a reserved byte set.
    let text = kernel("gfx942", ".long 0xbf8c00f0; s_endpgm", "");
    let mut file = assemble(&text).unwrap();
    let address = CodeObject::parse(&file)
        .unwrap()
        .kernel("k")
        .unwrap()
        .descriptor_address()
        .unwrap();
    file[address as usize + 30] = 7;
    let source = lift(&file).source().unwrap();
    assert!(
        source.contains("\t.long 0xbf8c00f0  // s_waitcnt "),
        "{source}"
    );
    assert!(source.contains("\nk.kd:\n// "), "{source}");
    assert_eq!(loaded(&assemble(&source).unwrap()), loaded(&file));
}

#[test]
fn the_prefetch_follows_the_code_and_preloading_keeps_its_second_entry() {
    let code = format!("{MARK}; .rept 30; s_mov_b32 s9, 0; .endr; s_endpgm");
    let with = |text: String, setting: &str| {
        text.replace(
            ".end_amdhsa_kernel",
            &format!("{setting}\n.end_amdhsa_kernel"),
        )
    };
    let text = kernel("gfx1101", &code, "").replace(".size k, .-k", ".Lend:\n.size k, .-k");
    assert_moves_as_its_source(&with(text, ".amdhsa_inst_pref_size (.Lend-k+127)/128"));

    let code = format!("{MARK}; s_branch 1f; .p2align 8; 1: {MARK}; s_endpgm");
    assert_moves_as_its_source(&with(
        kernel("gfx942", &code, ""),
        ".amdhsa_user_sgpr_kernarg_preload_length 2",
    ));
}

#[test]
fn fix_inserts_what_is_missing_and_trim_takes_out_what_is_not_needed() {
    let text = std::fs::read_to_string(fixture("faults/missing-wait-states.bad.s")).unwrap();
    let fix = |file: &[u8], options| {
        Fixed::of_object(&CodeObject::parse(file).unwrap(), options).unwrap()
    };
    let fixed = fix(&assemble(&text).unwrap(), FixOptions::new());
    let good = std::fs::read_to_string(fixture("faults/missing-wait-states.good.s")).unwrap();
    assert_eq!(loaded(fixed.object()), loaded(&assemble(&good).unwrap()));
    assert_eq!(
        fix(fixed.object(), FixOptions::new()).object(),
        fixed.object()
    );

    let wasteful = good.replace("s_endpgm", "s_nop 7\ns_endpgm");
    let wasteful =
        Vec::from_iter(
            wasteful
                .lines()
                .map(|line| match line.split_once("next_free_vgpr") {
                    Some((head, _)) => format!("{head}next_free_vgpr 512"),
                    None => line.to_owned(),
                }),
        );
    let trimmed = fix(
        &assemble(&wasteful.join("\n")).unwrap(),
        FixOptions::new().with_trimming(true),
    );
    let done = Vec::from_iter(trimmed.fixes().iter().map(|it| it.to_string()));
    assert!(done[0].ends_with("VGPRs, not 512"), "{done:?}");
    assert_eq!(done.last().unwrap(), "removed `s_nop 7`");
    let kernel = CodeObject::parse(trimmed.object())
        .unwrap()
        .kernels()
        .unwrap()
        .remove(0);
    assert_eq!(kernel.occupancy().unwrap().waves_per_simd(), 8);
    assert_eq!(kernel.lint(), []);
}

#[test]
fn an_object_without_sections_is_refused() {
    let file = std::fs::read(fixture("no-sections.co")).unwrap();
    assert!(
        message(Module::lift(&CodeObject::parse(&file).unwrap()))
            .starts_with("it has no section table")
    );
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn damage_gives_an_error_or_an_object_that_reads(
        name in prop::sample::select(&["calls.co", "calls.o"][..]),
        changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..12),
    ) {
        let mut file = std::fs::read(fixture(name))?;
        changes.iter().for_each(|(at, byte)| *at.get_mut(&mut file) = *byte);
        if let Ok(object) = CodeObject::parse(&file) && let Ok(mut module) = Module::lift(&object) {
            _ = (module.source(), module.fix(FixOptions::new().with_trimming(true)));
            if let Ok(written) = module.code_object() {
                prop_assert!(CodeObject::parse(&written).is_ok());
            }
        }
    }
}
