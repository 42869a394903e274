use std::fs;

use amdgpu_asm::{Assembler, Verdict, Via};

use crate::support::{assembler, checked, dwords, refusal};

#[test]
fn files_are_found_in_the_folders_given_and_beside_the_includer() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("sub")).unwrap();
    for (name, text) in [
        (
            "sub/a.inc",
            &b"\xef\xbb\xbf.include \"b.inc\"\r\n.long 2"[..],
        ),
        (
            "sub/b.inc",
            b".macro m\n.long 3\n.endm\n.long 1 ; caf\xe9\n",
        ),
        ("data.bin", b"\0\0\x04\0\0\0\xff"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let assembler = assembler("gfx900").with_include_folder(folder.path());
    let text = ".include \"sub/a.inc\"\nm\n.incbin \"data.bin\", 2, 4";
    assert_eq!(dwords(&assembler, text), [1, 2, 3, 4]);
    assert_eq!(
        refusal(&assembler.without_files(), text)[0].rule(),
        "include"
    );
}

#[test]
fn an_included_line_has_its_own_place_and_the_line_of_the_include() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.inc"), "s_nop 0\n\nv_bad").unwrap();
    let (assembler, text) = (
        assembler("gfx900").with_include_folder(folder.path()),
        "\n.include \"a.inc\"",
    );
    let errors = refusal(&assembler, text);
    let place = errors[0].place();
    assert!(place.path().ends_with("a.inc") && place.line() == 3);
    assert!(
        place
            .trail()
            .map(|(via, it)| (via, it.path()))
            .eq([(Via::Include, "t.s")])
    );
    assert_eq!(
        checked(&assembler, text),
        [
            (2, Verdict::Ok, ""),
            (2, Verdict::Error, "unknown-mnemonic")
        ]
    );
}

#[test]
fn a_file_that_includes_itself_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let text = ".include \"a.s\"\n.include \"a.s\"\n";
    fs::write(folder.path().join("a.s"), text).unwrap();
    let errors = refusal(
        &assembler("gfx900").with_include_folder(folder.path()),
        text,
    );
    assert_eq!(
        Vec::from_iter(errors.iter().map(|it| it.rule())),
        ["limit", "limit"]
    );
}

#[test]
fn only_an_ordinary_file_is_read() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("a")).unwrap();
    let errors = refusal(
        &assembler("gfx900").with_include_folder(folder.path()),
        ".incbin \"a\"",
    );
    assert!(errors[0].to_string().contains("no such file"));
}

#[test]
fn a_target_or_wave_size_may_be_stated_after_any_amount_of_code() {
    let nops = "s_nop 0\n".repeat(12_000);
    let late_target = format!("{nops}.amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n");
    assert_eq!(dwords(&Assembler::new(), &late_target).len(), 12_000);

    let block = ".amdhsa_kernel k\n.amdhsa_next_free_vgpr 2\n.amdhsa_next_free_sgpr 0\n.amdhsa_wavefront_size32 0\n.end_amdhsa_kernel\n";
    let late_wave = format!("k:\n{nops}v_cmp_eq_u32 vcc, v0, v1\n.rodata\n{block}");
    assert_eq!(dwords(&assembler("gfx1030"), &late_wave).len(), 12_001);
}
