//! The manual's table of hazards, from the catalogue that `gfxq explain` reads too.

use std::fmt::Write;

use amdgpu_analysis::Hazard;
use amdgpu_targets::Processor;
use anyhow::Result;

const OPENING: &str = r#"# The hazards

`gfxq explain NAME` adds each one's remedy, evidence and example. [Hazards and wait states](wait-states.md) says how they
are found and mended. `va_vdst(0)` and its like are counts of `s_waitcnt_depctr`, which gfx12 calls `s_wait_alu`.

```rust
use amdgpu_analysis::{Hazard, Processor};

let on_gfx1100 = Hazard::iter().filter(|hazard| hazard.processors().contains(Processor::Gfx1100));
assert!(on_gfx1100.map(Hazard::name).any(|name| name == "valu-trans-use"));
```

| Name | At worst | On | Trigger | Ended by |
|---|---|---|---|---|
"#;

pub fn page(stamp: &str) -> Result<String> {
    let mut page = format!("{stamp}\n\n{OPENING}");
    for hazard in Hazard::iter() {
        let size = hazard
            .wave_size()
            .map(|size| format!(", wave{}", size.lanes()));
        let on = processors(hazard) + &size.unwrap_or_default();
        let (severity, trigger, end) = (hazard.severity(), hazard.trigger(), hazard.ended_by());
        writeln!(
            page,
            "| `{hazard}` | {severity} | {on} | {trigger} | {end} |"
        )?;
    }
    Ok(page)
}

/// The processors that have it, as runs of those in the order of their names.
fn processors(hazard: Hazard) -> String {
    // These are numbered among the processors with matrix instructions, and have none.
    let is_out_of_order = |it: &Processor| matches!(it, Processor::Gfx909 | Processor::Gfx90c);
    let mut all = Vec::from_iter(
        Processor::iter().filter(|it| it.instructions_are_modelled() && !it.is_generic()),
    );
    all.retain(|it| !is_out_of_order(it));
    let has = |processor: &Processor| hazard.processors().contains(*processor);
    let runs = all
        .chunk_by(|a, b| has(a) == has(b))
        .filter(|run| has(&run[0]));
    let spelled = runs.map(|run| match run {
        [first, .., last] => format!("{first} to {last}"),
        _ => run[0].to_string(),
    });
    Vec::from_iter(spelled).join(", ")
}
