//! The two fast paths give what the general parser does: that for plain lines, and that for the
//! lines of macros. A block comment keeps a line off both.

use std::sync::LazyLock;

use amdgpu_asm::{Assembler, AssemblyError, InputError};
use amdgpu_codec::Inst;
use amdgpu_operands::Verdict;
use amdgpu_operands::asm::LineChecker;
use amdgpu_operands::asm::assembler::PlainReader;
use amdgpu_tests::{recorded, seeded, target};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::assembler;

/// The object or the findings, and what `check` says of each line.
fn outcome(assembler: &Assembler, text: &str) -> (Result<Vec<u8>, Vec<String>>, Vec<String>) {
    let assembled = match assembler.assemble("t.s", text.as_bytes()) {
        Ok(assembly) => Ok(assembly.into_object()),
        Err(AssemblyError::Refused(errors)) => Err(Vec::from_iter(errors.iter().map(|it| {
            let trail = Vec::from_iter(it.place().trail().map(|(_, place)| place.to_string()));
            format!("{} {} {trail:?}", it.rule(), it.place().line())
        }))),
        Err(error) => Err(vec![error.to_string()]),
    };
    let mut checked = Vec::new();
    let end = assembler.check("t.s", text.as_bytes(), |it| {
        checked.push(format!("{} {:?}", it.line(), it.verdict()));
        Ok::<(), InputError>(())
    });
    checked.extend(end.err().map(|error| error.to_string()));
    (assembled, checked)
}

fn assert_same(target: &str, text: &str) {
    let (assembler, slow) = (assembler(target), text.replace('\n', " /**/\n"));
    assert_eq!(
        outcome(&assembler, text),
        outcome(&assembler, &slow),
        "{text}"
    );
}

const EXPRESSIONS: &[&str] = &[
    "x", "y", "\\a", "x+1", "(x+y)%4", "x*2&6", "x<y", "!x", "y-x", "\\a+\\b", "3", "max(x,2)",
];
const RARE_EXPRESSIONS: &[&str] = &[
    "later",
    "4/x",
    "\\@",
    "\\+",
    ".amdgcn.next_free_vgpr",
    "-x",
    "end-.",
];
const STATEMENTS: &[&str] = &[
    "x = (E) & 7",
    ".set y, (E) & 3",
    "v_mov_b32 v[(E)&7], E",
    "v_add_f64 v[x:x+1], -v[y*2:y*2+1], |s[2*x:2*x+1]|",
    "ds_write_b32 v0, v[y] offset:(E)&63",
    "s_add_u32 s[x], s1, E",
    "s_waitcnt vmcnt(x)",
    "v_mov_b32 v0, v1",
    "global_load_dword v0, v[2:3], off",
    ".long E",
    "leaf x, 1",
    "leaf b=y",
    "leaf",
    "",
];
const RARE_STATEMENTS: &[&str] = &[
    ".exitm",
    ".if E",
    ".endif",
    ".else",
    ".altmacro",
    ".noaltmacro",
    "off = 3",
    "x = end",
    "leaf %x, <y>",
    "v_mov_b32 v[E], E",
    "v_mov_b32 v0, off",
    "1: s_cbranch_scc0 1b",
    ".purgem leaf\n.macro leaf a=2, b=1\n.long \\a\n.endm",
    ".ifndef hidden\nhidden = 1\n.macro v_mov_b32 a:vararg\n.long 9\n.endm\n.endif",
    ".section .data\n.long x\n.text",
];
const BLOCKS: &[&str] = &[
    ".if E\nA.endif",
    ".IFEQ E\nA.ELSE\nB.ENDIF",
    ".if E\nA.elseif x\nB.else\nA.endif",
    ".ifc \\a, x\nA.else\nB.endif",
    ".ifdef hidden\nA.endif",
    ".rept (E) & 3\nA.endr",
    ".irp a, 1, x\nA.endr",
    ".irpc b, 02\nA.endr",
];

fn form(
    usual: &'static [&'static str],
    rare: &'static [&'static str],
) -> impl Strategy<Value = String> {
    let expression = prop_oneof![30 => select(EXPRESSIONS), 1 => select(RARE_EXPRESSIONS)];
    let form = prop_oneof![25 => select(usual), 1 => select(rare)];
    (form, expression).prop_map(|(form, expression)| {
        let places = [" E\n", "(E)", "[E]"];
        let fill = |text: String, place: &str| text.replace(place, &place.replace('E', expression));
        places.into_iter().fold(format!("{form}\n"), fill)
    })
}

fn statements() -> impl Strategy<Value = String> {
    let nested = form(STATEMENTS, RARE_STATEMENTS).prop_recursive(3, 24, 3, |inner| {
        let run = || prop::collection::vec(inner.clone(), 1..4).prop_map(|it| it.concat());
        (form(BLOCKS, BLOCKS), run(), run()).prop_map(|(block, a, b)| {
            block
                .replace("\nB.", &format!("\n{b}."))
                .replace("\nA.", &format!("\n{a}."))
        })
    });
    prop::collection::vec(nested, 1..5).prop_map(|it| it.concat())
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn the_lines_of_macros_do_what_their_text_says(body in statements()) {
        assert_same("gfx900", &format!(
            "x = 0\ny = 1\n.macro leaf a=1, b=2\nx = (\\a + \\b + x) & 7\ns_nop x\n.endm
             .macro tree a, b\n{body}.endm
             .rept 4\ntree x, 2\ntree 1, y\n.endr\nlater = 2\nend: .long .amdgcn.next_free_vgpr\n"
        ));
    }
}

static SHIPPED: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| recorded("disassembly.tsv"));

proptest! {
    #![proptest_config(seeded(8000))]

    #[test]
    fn a_plain_line_is_what_the_general_parser_makes_of_it(
        row in any::<Index>(),
        edits in prop::collection::vec((any::<Index>(), select(&b"01289x[]:, -vsa;"[..]), 0..2_usize), 0..3),
    ) {
        let row = row.get(&SHIPPED);
        let (target, mut line) = (target(&row[0]), row[1].clone());
        let operands = line.find(' ').unwrap_or(0);
        for (place, byte, replaced) in edits {
            let place = operands + place.index(line.len() - operands);
            line.replace_range(place..place + replaced, &char::from(byte).to_string());
        }
        if let Some(plain) = PlainReader::default().read(&line, target) {
            let mut checker = LineChecker::new(target);
            let general = checker.check(&line).and_then(|it| it.report()).expect(&line);
            prop_assert_eq!(general.verdict(), Verdict::Ok, "{}", line);
            prop_assert_eq!(Inst::from_report(&plain.report).ok(), Inst::from_report(&general).ok(), "{}", line);
        }
    }
}
