//! `gfxq disasm`. The expected text is `llvm-objdump`'s.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use crate::common::{fixture, gfxq, gfxq_with_input};
use crate::{column, folder, path_in};

/// `s_cbranch_scc0` over `v_fmac_f32` and a word that is no instruction, `s_endpgm`, and two bytes more.
const RAW: &[u8] = b"\x02\x00\x84\xbf\x02\x06\x02\x76\xff\xff\xff\xff\x00\x00\x81\xbf\x01\x02";

fn raw_listing(code: &[u8]) -> String {
    let folder = folder(&[("code.bin", code)]);
    let path = path_in(&folder, "code.bin");
    gfxq(&["disasm", "-t", "gfx942", "--raw", &path]).stdout
}

#[test]
fn raw_code_gives_an_object_for_each_instruction_and_each_stray_word() {
    let folder = folder(&[("code.bin", RAW)]);
    let path = path_in(&folder, "code.bin");
    let run = gfxq(&["disasm", "-t", "gfx942", "--raw", &path, "--json"]);
    let lines = run.json();
    assert_eq!(run.status, 0);
    let expected = json!({"file": path, "target": "gfx942", "symbol": null, "address": 4, "bytes": "02060276",
        "text": "v_fmac_f32_e32 v1, s2, v3", "reads": ["v1", "s2", "v3", "exec"], "writes": ["v1"]});
    assert_eq!(lines[1], expected);
    assert_eq!(lines[0]["reads"], json!(["scc"]));
    assert_eq!(
        column(&lines, "bytes"),
        json!(["020084bf", "02060276", "ffffffff", "000081bf", "0102"])
    );
    assert_eq!(column(&lines[2..], "text"), json!([null, "s_endpgm", null]));
}

#[test]
fn the_listing_for_people_has_labels_and_assembles_to_the_same_bytes() {
    let listing = raw_listing(&RAW[..16]);
    assert!(
        listing.contains("s_cbranch_scc0 .Lc ")
            && listing.contains("\n.Lc:\n")
            && !listing.contains('\x1b'),
        "{listing}"
    );
    let folder = folder(&[]);
    let again = path_in(&folder, "again.bin");
    gfxq_with_input(
        &["asm", "-t", "gfx942", "--raw", "-", "-o", &again],
        listing.as_bytes(),
    );
    assert_eq!(std::fs::read(again).unwrap(), RAW[..16]);
}

#[test]
fn every_container_is_read_and_a_kernel_can_be_chosen() {
    for name in [
        "demo-gfx942.co",
        "demo-gfx90a.o",
        "demo.hipfb",
        "libdemo.so",
        "no-sections.co",
    ] {
        let lines = gfxq(&["disasm", &fixture(name), "--kernel", "saxpy", "--json"]).json();
        assert!(
            lines.len() > 15
                && lines
                    .iter()
                    .all(|line| line["symbol"] == "saxpy" && line["text"].is_string()),
            "{name}"
        );
        assert!(
            lines.iter().any(|line| line["text"] == "s_endpgm"),
            "{name}"
        );
    }
    let whole = gfxq(&["disasm", &fixture("demo-gfx942.co")]).stdout;
    assert!(
        whole.contains("\n; histogram<6144>(unsigned int*, unsigned int const*)\n")
            && whole.contains("\nsaxpy:\n")
    );
}

#[test]
fn bad_usage_and_unknown_instructions_are_status_2() {
    let folder = folder(&[("code.bin", RAW)]);
    let path = path_in(&folder, "code.bin");
    let cases: [(&[&str], &str); 3] = [
        (&["disasm", "--raw", &path], "--target"),
        (
            &["disasm", "-t", "gfx1310", "--raw", &path],
            "the instructions of gfx1310 are not modelled",
        ),
        (
            &["disasm", "-t", "gfx900", "--raw", "missing.bin"],
            "cannot read missing.bin",
        ),
    ];
    for (args, message) in cases {
        let run = gfxq(args);
        assert!(
            run.status == 2 && run.stderr.contains(message),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn the_zeros_that_pad_a_function_are_listed_as_data() {
    let listing = gfxq(&["disasm", &fixture("demo-gfx942.co")]).stdout;
    assert!(listing.contains("\n    .zero "), "{listing}");
    let run = gfxq_with_input(&["check", "-t", "gfx942", "-"], listing.as_bytes());
    assert_eq!(run.status, 0, "{}", run.stdout);
}

#[test]
fn json_leaves_out_the_padding_that_llvm_skips() {
    // `llvm-objdump -d` prints this many.
    assert_eq!(
        gfxq(&["disasm", &fixture("demo-gfx942.co"), "--json"])
            .json()
            .len(),
        453
    );
    let zeros = gfxq_with_input(
        &["disasm", "-t", "gfx1100", "--raw", "-", "--json"],
        &[0; 8],
    )
    .json();
    assert_eq!(column(&zeros, "text"), json!(["v_illegal", "v_illegal"]));
}

#[test]
fn what_a_data_symbol_covers_is_not_decoded() {
    let lines = gfxq(&["disasm", &fixture("calls.o"), "--json"]).json();
    let last = &lines[lines.len() - 1..];
    assert_eq!(
        [column(last, "symbol"), column(last, "text")],
        [json!(["table"]), json!([null])]
    );
    let listing = gfxq(&["disasm", &fixture("calls.o")]).stdout;
    assert!(
        listing.contains("\n; section .text.other\nuntyped:\n")
            && listing.contains("\ntable:\n    .long 0x00000007 "),
        "{listing}"
    );
}

#[test]
fn a_write_that_keeps_a_part_is_marked() {
    // `v_add_f16 v0, v1, v2` and `v_add_f32 v0, v1, v2`.
    let code = [0x6400_0501_u32, 0x0600_0501]
        .map(u32::to_le_bytes)
        .concat();
    let lines = gfxq_with_input(&["disasm", "-t", "gfx1030", "--raw", "-", "--json"], &code).json();
    assert_eq!(column(&lines, "partial"), json!([["v0"], null]));
}

#[test]
fn a_branch_to_another_function_names_it() {
    let folder = folder(&[]);
    let (path, source) = (
        path_in(&folder, "f.co"),
        b".type f,@function\nf: s_branch g\n.type g,@function\ng: s_endpgm\n",
    );
    gfxq_with_input(&["asm", "-t", "gfx900", "-", "-o", &path], source);
    let run = gfxq(&["disasm", &path]);
    assert!(run.stdout.contains(": bf820000 <g>\n"), "{}", run.stdout);
    assert_eq!(run.stderr, "");
}

#[test]
fn the_listing_and_json_agree_on_bytes_that_start_a_longer_instruction() {
    let lines = [
        "v_mfma_ld_scale_b32 v1, v2",
        "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:11], v[12:19], v[20:23], v1, v2",
        "s_mov_b32 s0, 0x1234",
        "s_mov_b32 s0, 0x1235",
        "s_mov_b32 s0, 1",
        "s_nop 0",
    ];
    let (folder, source) = (folder(&[]), (lines.join("\n") + "\n").repeat(3));
    let path = path_in(&folder, "code.bin");
    gfxq_with_input(
        &["asm", "-t", "gfx950", "--raw", "-", "-o", &path],
        source.as_bytes(),
    );
    let objects = gfxq(&["disasm", "-t", "gfx950", "--raw", &path, "--json"]).json();
    let listing = gfxq(&["disasm", "-t", "gfx950", "--raw", &path]).stdout;
    assert_eq!((objects.len(), listing.lines().count()), (18, 20));
    for (object, line) in objects.iter().zip(listing.lines().skip(2)) {
        let (text, comment) = line.split_once(';').unwrap();
        assert_eq!(object["text"], text.trim());
        assert!(comment.starts_with(&format!(" {:06x}:", object["address"].as_u64().unwrap())));
    }
}

#[test]
fn labels_stand_where_branches_go_in_code_longer_than_their_reach() {
    const DWORDS: usize = 200_000;
    let (mut words, mut texts) = (Vec::new(), BTreeMap::new());
    while words.len() < DWORDS {
        let (dword, noise) = (
            words.len(),
            (words.len() as u32).wrapping_mul(0x9e37_79b9) >> 8,
        );
        let distance = [noise as i16, noise as i8 as i16, i16::MIN, i16::MAX][dword % 4];
        let (code, text, distance): (&[u32], _, _) = match noise % 13 {
            0..=2 => (
                &[0xbf82_0000 | u32::from(distance as u16)],
                "s_branch",
                Some(distance),
            ),
            // Its literal has the bits of a branch.
            3..=5 => (
                &[0xbe80_00ff, 0xbf82_fffe],
                "s_mov_b32 s0, 0xbf82fffe",
                None,
            ),
            6 => (&[u32::MAX], ".long 0xffffffff", None),
            _ => (&[0xbf81_0000], "s_endpgm", None),
        };
        texts.insert(dword, (text, distance));
        words.extend(code);
    }
    let goal = |dword: usize, distance: i16| {
        (dword + 1)
            .checked_add_signed(distance.into())
            .filter(|it| texts.contains_key(it))
    };
    let goals = BTreeSet::from_iter(texts.iter().filter_map(|(&dword, it)| goal(dword, it.1?)));
    let mut expected = Vec::new();
    for (&dword, &(text, distance)) in &texts {
        expected.extend(goals.get(&dword).map(|it| format!(".L{:x}:", 4 * it)));
        let text = match distance.map(|it| (it as u16, goal(dword, it))) {
            Some((_, Some(goal))) => format!("{text} .L{:x}", 4 * goal),
            Some((number, None)) => format!("{text} {number}"),
            None => text.to_owned(),
        };
        expected.push(format!("    {text:<56}; {:06x}", 4 * dword));
    }
    let code = Vec::from_iter(words.into_iter().flat_map(u32::to_le_bytes));
    let listing = raw_listing(&code);
    assert_eq!(listing.lines().count(), expected.len() + 2);
    for (line, expected) in listing.lines().skip(2).zip(&expected) {
        assert_eq!(line.split(": ").next().unwrap(), expected);
    }
}

#[test]
fn a_damaged_note_does_not_hide_the_code() {
    let mut file = std::fs::read(fixture("demo-gfx942.co")).unwrap();
    let key = b"amdhsa.kernels";
    let place = file.windows(key.len()).position(|it| it == key).unwrap();
    file[place + key.len()] = 0xc1;
    let folder = folder(&[("damaged.co", &file)]);
    let path = path_in(&folder, "damaged.co");
    assert_eq!(gfxq(&["inspect", &path]).status, 2);
    let (run, whole) = (
        gfxq(&["disasm", &path]),
        gfxq(&["disasm", &fixture("demo-gfx942.co")]),
    );
    assert_eq!(run.status, 0, "{}", run.stderr);
    assert!(run.stdout.lines().skip(1).eq(whole.stdout.lines().skip(1)));
}
