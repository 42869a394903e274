//! What each rule says of itself is true.

use amdgpu_analysis::{Finding, Rule, Severity};
use amdgpu_asm::Assembler;
use amdgpu_object::CodeObject;

fn lint(source: &str) -> Vec<Finding> {
    let assembly = Assembler::new().assemble("example.s", source.as_bytes());
    let assembly = assembly.unwrap_or_else(|error| panic!("{source}\n{error}"));
    let object = CodeObject::parse(assembly.object()).unwrap();
    object.kernel("k").unwrap().program().unwrap().lint()
}

#[test]
fn each_faulty_example_is_found_and_its_twin_is_clean() {
    for rule in Rule::iter() {
        let example = rule.explanation().example();
        let rules = |code: String| {
            let findings = lint(&example.source(&code)).into_iter();
            let shown = findings.filter(|it| it.rule() == rule || it.severity() > Severity::Note);
            Vec::from_iter(shown.map(|it| it.rule()))
        };
        assert_eq!(rules(example.faulty()), [rule], "{rule}");
        assert_eq!(rules(example.mended()), [], "{rule}");
    }
}
