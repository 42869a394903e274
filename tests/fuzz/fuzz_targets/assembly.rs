//! Lines of assembly.
#![no_main]

use amdgpu_operands::Processor::{Gfx90a, Gfx1100, Gfx1250};
use amdgpu_operands::asm::LineChecker;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for target in [
        amdgpu_fuzz::target_for(text),
        Gfx90a.target(),
        Gfx1100.target(),
        Gfx1250.target(),
    ] {
        let mut checker = LineChecker::new(target);
        for line in text.lines() {
            let Some(checked) = checker.check(line) else {
                continue;
            };
            for finding in checked.findings() {
                assert!(
                    line.get(finding.span()).is_some(),
                    "the span is outside the line"
                );
                drop(finding.to_string());
            }
        }
        let _ = checker.finish();
    }
});
