//! Where we pad more than LLVM on purpose.

use amdgpu_analysis::wait_state_audit::Padding;

/// Any pair.
const ANY: &[&str] = &[""];
/// LLVM looks for nothing more once an instruction uses `m0`, and it leaves exports out.
const USES_M0: &[&str] = &[" lds", " gds", "addtid", "exp "];

/// These read the old value of their result, which LLVM does not tie.
const READS_RESULT: &[&str] = &["UNUSED_PRESERVE", "v_pk_fmac_f16", "v_cvt_pkaccum_u8_f32"];

/// A row, words of which the last two lines hold one, and the exception.
const EXCEPTIONS: [(&str, &[&str], &str); 15] = [
    ("vskip-getreg", ANY, "vskip-wait-states"),
    ("vskip-vector", ANY, "vskip-wait-states"),
    ("vcc-vccz", ANY, "zero-flag-wait-states"),
    ("exec-execz", ANY, "zero-flag-wait-states"),
    ("dot-matrix", ANY, "dot-into-matrix"),
    ("sgemm-xdl-addend", ANY, "sgemm-into-xdl"),
    ("xdl-mixed-chain", ANY, "mixed-accumulator-chain"),
    ("xdl-gemm-mixed-chain", ANY, "mixed-accumulator-chain"),
    ("sgemm-mixed-chain", ANY, "mixed-accumulator-chain"),
    ("agpr-read-memory", USES_M0, "form-left-unpadded"),
    ("across-agpr-move", USES_M0, "form-left-unpadded"),
    ("transcendental", READS_RESULT, "form-left-unpadded"),
    ("dgemm-read", READS_RESULT, "form-left-unpadded"),
    ("exec-permlane", &["v_cmpx_class"], "form-left-unpadded"),
    ("m0-index", &["_f16", "_f32_e64"], "form-left-unpadded"),
];

/// Why `ours` goes before the last of `lines` where LLVM puts `llvm`. Without the rows that exceptions are
/// about, the two must be equal.
pub fn name(lines: &[String], ours: &Padding, llvm: u32) -> Option<&'static str> {
    if llvm == 0
        && ours
            .missing
            .iter()
            .all(|&(cell, missing)| (cell.states, missing) == (20, 1))
    {
        return Some("twentieth-wait-state");
    }
    let pair = lines[lines.len().saturating_sub(2)..].join("; ");
    let exception = |row: &str| {
        let mut fitting = EXCEPTIONS
            .iter()
            .filter(|(_, words, _)| words.iter().any(|word| pair.contains(word)));
        fitting.find(|it| it.0 == row).map(|it| it.2)
    };
    let shared = ours
        .missing
        .iter()
        .filter(|(cell, _)| exception(cell.row).is_none());
    let shared = shared.map(|&(_, missing)| missing).max().unwrap_or(0);
    let (largest, _) = ours.missing.iter().max_by_key(|(_, missing)| missing)?;
    exception(largest.row).filter(|_| shared == llvm)
}
