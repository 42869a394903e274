//! Seeded sources with sections, symbols and references of each kind that `ld.lld` links.

use std::fmt::Write;

use fastrand::Rng;

use crate::random::pick;

const SECTIONS: [(&str, &str); 15] = [
    (".text", "ax"),
    (".text.cold", "ax"),
    ("code", "ax"),
    (".rodata", "a"),
    (".rodata.table", "a"),
    ("constants", "a"),
    (".data", "aw"),
    (".data.counter", "aw"),
    ("variables", "aw"),
    (".data.rel.ro", "aw"),
    (".init_array", "aw"),
    (".init_array.101", "aw"),
    (".fini_array", "aw"),
    (".bss", "aw"),
    (".bss.buffer", "aw"),
];
const NOTE: &str =
    ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels: []\n.end_amdgpu_metadata\n";

pub fn random(seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    let mut text = NOTE.repeat(rng.usize(..3)) + "s_endpgm\n";
    // Each name, and whether the distance to it is fixed.
    let mut symbols = vec![
        ("external".to_owned(), false),
        ("optional".to_owned(), false),
    ];
    text += ".weak optional\n";
    let sections: Vec<_> = SECTIONS.into_iter().filter(|_| rng.bool()).collect();
    for (index, (section, flags)) in sections.iter().enumerate() {
        _ = writeln!(
            text,
            ".section {section},\"{flags}\"\n.p2align {}",
            pick(rng, &[2, 3, 6, 8, 13])
        );
        for number in 0..rng.usize(1..4) {
            let name = format!("symbol_{index}_{number}");
            let (directives, is_fixed): (&[&str], _) = pick(
                rng,
                &[
                    (&[][..], true),
                    (&[".globl"], false),
                    (&[".weak"], false),
                    (&[".globl", ".protected"], true),
                    (&[".globl", ".hidden"], true),
                ],
            );
            directives
                .iter()
                .for_each(|directive| _ = writeln!(text, "{directive} {name}"));
            // We bind a pointer to an untyped global in the file, which `assembler` has a case of.
            let kinds = &["function", "object", "notype"][..2 + usize::from(is_fixed)];
            let (kind, size) = (pick(rng, kinds), 8 * rng.u32(1..200));
            _ = writeln!(
                text,
                ".type {name},@{kind}\n.size {name},{size}\n{name}: .zero {size}"
            );
            symbols.push((name, is_fixed));
        }
    }
    for (section, flags) in sections
        .iter()
        .filter(|(section, _)| !section.starts_with(".bss"))
    {
        _ = writeln!(text, ".section {section},\"{flags}\"");
        for _ in 0..rng.usize(..4) {
            let ((name, is_fixed), addend) =
                (&symbols[rng.usize(..symbols.len())], rng.i32(-16..16));
            let (lead, forms): (_, &[&str]) = match (*flags, is_fixed) {
                ("ax", true) => (
                    "s_mov_b32 s0,",
                    &["@rel32@lo", "@rel32@hi", "@gotpcrel32@lo"],
                ),
                ("ax", false) => (
                    "s_mov_b32 s0,",
                    &["@gotpcrel32@lo", "@gotpcrel32@hi", "@gotpcrel"],
                ),
                ("a", true) => (pick(rng, &[".long", ".quad"]), &["-."]),
                ("a", false) => continue,
                _ => (".quad", &[""]),
            };
            _ = writeln!(text, "{lead} {name}{}{addend:+}", pick(rng, forms));
        }
    }
    text
}
