use amdgpu_asm::limits;

use crate::support::{assembler, dwords, refusal};

#[test]
fn a_small_file_that_asks_for_too_much_is_refused_at_once() {
    let doubling = ".macro m x\nm \\x\\x\\x\\x\\x\\x\\x\\x\n.endm\nm abcdefgh";
    let long_names = format!(".rept 5000\n.globl {}\\+\n.endr", "n".repeat(100_000));
    for (text, message) in [
        (".rept 1000000000\ns_nop 0\n.endr", "8388608 lines"),
        (".rept 9223372036854775807\n\n.endr", "8388608 lines"),
        (
            ".rept 100\n.rept 100000000\ns_nop 0\n.endr\n.endr",
            "8388608 lines",
        ),
        (
            ".rept 999\n.rept 999\n.rept 999\n\n.endr\n.endr\n.endr",
            "8388608 lines",
        ),
        (".macro m\nm\nm\n.endm\nm", "20 deep"),
        (
            ".macro m\n.rept 2\nm\n.endr\n.endm\n.rept 1\nm\n.endr",
            "100 deep",
        ),
        (doubling, "16 MiB"),
        (".zero 1 << 40", "256 MiB"),
        (".fill 1 << 62, 8, 1", "256 MiB"),
        (".byte 1\n.p2align 31", "256 MiB"),
        (".org 1 << 40", "256 MiB"),
        (".bss\n.zero 1 << 40", "2 GiB"),
        (
            ".p2align 27\n.data\n.p2align 27\n.rodata\n.p2align 27",
            "256 MiB",
        ),
        (".zero n\n.data\n.zero n\nn = 200 << 20", "256 MiB"),
        (&long_names, "bytes of names"),
        (".rept 1000000\nv_bad\n.endr", "1000 errors"),
        (".rept 1000000\n.bad\n.endr", "1000 errors"),
    ] {
        let errors = refusal(&assembler("gfx900"), text);
        let limits = Vec::from_iter(errors.iter().filter(|it| it.rule() == "limit"));
        assert_eq!(limits.len(), 1, "{text}");
        assert!(
            limits[0].to_string().contains(message),
            "{text}: {}",
            limits[0]
        );
    }
}

#[test]
fn a_repeat_of_nothing_costs_nothing() {
    assert_eq!(
        dwords(&assembler("gfx900"), ".rept 1 << 62\n.endr\n.long 1"),
        [1]
    );
}

#[test]
fn a_line_without_end_is_refused() {
    let error = assembler("gfx900")
        .assemble("t.s", std::io::repeat(b'x'))
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "line 1 is longer than the limit of 1 MiB"
    );
}

#[test]
fn a_line_of_data_may_be_long() {
    let text = format!("\t.ascii \"{}\"", "abcd".repeat(limits::LINE_BYTES));
    assert_eq!(
        dwords(&assembler("gfx900"), &text),
        vec![0x6463_6261; limits::LINE_BYTES]
    );
}

#[test]
fn a_line_of_many_faults_gives_a_few_findings() {
    let items = Vec::from_iter((0..30_000).map(|index| format!(".Lnone{index}")));
    let errors = refusal(&assembler("gfx900"), &format!(".long {}", items.join(",")));
    assert_eq!(errors.len(), limits::FINDINGS_A_LINE);
}

#[test]
fn a_macro_may_have_many_parameters() {
    let list = |item: fn(usize) -> String| Vec::from_iter((0..10_000).map(item)).join(", ");
    let text = format!(
        ".macro m {}\n.long {}\n.endm\nm {}",
        list(|index| format!("p{index}")),
        list(|index| format!("\\p{index}")),
        list(|index| format!("p{index}={index}")),
    );
    assert_eq!(
        dwords(&assembler("gfx900"), &text),
        Vec::from_iter(0..10_000)
    );
}
