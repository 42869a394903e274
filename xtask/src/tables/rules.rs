//! The manual's list of lint's rules, from the texts that `gfxq explain` prints.

use std::fmt::Write;

use amdgpu_object::LintRule;
use anyhow::Result;

const OPENING: &str = r#"# Rules

These and the [hazards](hazards.md) are the names that [lint](lint.md) reports, and that `--allow` and `--deny` take.
`gfxq explain NAME` adds the evidence, and a faulty and a mended example. So does the library:

```rust
let topic: amdgpu_object::Topic = "missing-wait".parse().unwrap();
assert!(topic.explanation().mended.contains("s_waitcnt"));
```"#;

pub fn page(stamp: &str) -> Result<String> {
    let (mut page, mut last_group) = (format!("{stamp}\n\n{OPENING}\n"), "");
    for rule in LintRule::iter() {
        let group = match rule {
            LintRule::Object(rule) => rule.group(),
            LintRule::Code(_) => "Code",
        };
        if std::mem::replace(&mut last_group, group) != group {
            writeln!(page, "\n| {group} | Severity | Found when |\n|---|---|---|")?;
        }
        let summary = rule.summary().replace('|', "\\|");
        writeln!(page, "| `{rule}` | {} | {summary} |", rule.severity())?;
    }
    Ok(page)
}
