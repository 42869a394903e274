//! Twin kernels for the faults that people report, and for alarms that proved false.

use amdgpu_analysis::{Rule, Severity};

use crate::kernel;

/// The worst finding in one twin, and its message.
fn worst(row: &[&str], twin: &str) -> Option<(Severity, String)> {
    let &[_, processor, wave, _, _, descriptor, body, ..] = row else {
        panic!("{row:?}");
    };
    let mut directives = String::from(
        "user_sgpr_kernarg_segment_ptr 1, next_free_vgpr 64, next_free_sgpr 96, group_segment_fixed_size 1024",
    );
    if ["gfx90a", "gfx942"].contains(&processor) {
        directives += ", accum_offset 64";
    }
    for directive in descriptor.split_whitespace() {
        directives += &format!(", {}", directive.replace('=', " "));
    }
    let program = kernel(
        &format!("{processor} wave{wave}"),
        &directives,
        &body.replace("{}", twin),
    );
    let findings = program
        .lint()
        .into_iter()
        .filter(|it| it.rule() != Rule::RegisterUnset);
    findings.map(|it| (it.severity(), it.to_string())).max()
}

#[test]
fn each_faulty_twin_is_found_and_each_sound_one_is_clean() {
    let mut wrong = Vec::new();
    for line in include_str!("verdicts.tsv").lines().skip(2) {
        let row = Vec::from_iter(line.split('\t'));
        let (name, least) = (
            row[3],
            if row[4] == "error" {
                Severity::Error
            } else {
                Severity::Warning
            },
        );
        if worst(&row, row[7]).is_none_or(|(severity, _)| severity < least) {
            wrong.push(format!("{name} is missed"));
        }
        if let Some((Severity::Warning | Severity::Error, message)) = worst(&row, row[8]) {
            wrong.push(format!("{name} is sound, but: {message}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
