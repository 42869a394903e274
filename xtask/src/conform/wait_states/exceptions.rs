//! Where we pad more than LLVM on purpose.

use amdgpu_analysis::wait_state_audit::{Cell, Padding};

/// Any pair.
const ANY: &[&str] = &[""];
/// LLVM looks for nothing more once an instruction uses `m0`, and it leaves exports out.
const USES_M0: &[&str] = &[" lds", " gds", "addtid", "exp "];

/// These read the old value of their result, which LLVM does not tie.
const READS_RESULT: &[&str] = &["UNUSED_PRESERVE", "v_pk_fmac_f16", "v_cvt_pkaccum_u8_f32"];

/// The one pair of `matrix-result-use` that LLVM passes over: a vector instruction reads an `f64` product.
const DGEMM_READ: usize = 3;

/// A hazard, words of which the last two lines hold one, and the exception.
const EXCEPTIONS: [(&str, &[&str], &str); 11] = [
    ("vskip", ANY, "vskip-wait-states"),
    ("valu-then-zero-flag", ANY, "zero-flag-wait-states"),
    ("dot-then-matrix", ANY, "dot-into-matrix"),
    ("sgemm-then-xdl-addend", ANY, "sgemm-into-xdl"),
    ("matrix-mixed-chain", ANY, "mixed-accumulator-chain"),
    ("wide-store-sgpr-offset", ANY, "wide-store-sgpr-offset"),
    ("agpr-move-then-memory", USES_M0, "form-left-unpadded"),
    ("trans-forwarding", READS_RESULT, "form-left-unpadded"),
    ("matrix-result-use", READS_RESULT, "form-left-unpadded"),
    (
        "valu-exec-then-lane",
        &["v_cmpx_class"],
        "form-left-unpadded",
    ),
    ("m0-then-index", &["_f16", "_f32_e64"], "form-left-unpadded"),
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
    let exception = |cell: Cell| {
        let mut fitting = EXCEPTIONS
            .iter()
            .filter(|(_, words, _)| words.iter().any(|word| pair.contains(word)));
        let is_another_pair = cell.hazard == "matrix-result-use" && cell.pair != DGEMM_READ;
        fitting
            .find(|it| it.0 == cell.hazard && !is_another_pair)
            .map(|it| it.2)
    };
    let shared = ours
        .missing
        .iter()
        .filter(|(cell, _)| exception(*cell).is_none());
    let shared = shared.map(|&(_, missing)| missing).max().unwrap_or(0);
    let (largest, _) = ours.missing.iter().max_by_key(|(_, missing)| missing)?;
    exception(*largest).filter(|_| shared == llvm)
}
