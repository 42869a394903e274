//! One kernel's code beside its live registers, and an account of its peak.

use std::fmt::{self, Write};

use amdgpu_analysis::{Bank, Pressure, Program};
use amdgpu_survey::{NextStep, Peak};

use crate::output::aligned;
use crate::scan::counted;

/// The bar of a listing is scaled down to at most so many columns.
const BAR_COLUMNS: u32 = 32;

pub fn text(program: &Program, pressure: &Pressure, peak: &Peak) -> String {
    let mut text = String::new();
    // Writing to a string cannot fail.
    let _ = listing(program, pressure, &mut text).and(account(program, pressure, peak, &mut text));
    text
}

/// Each instruction, beside the registers that are live before it. VGPRs are `#`, and AGPRs `=`.
fn listing(program: &Program, pressure: &Pressure, text: &mut String) -> fmt::Result {
    let most = pressure.peak(Bank::Vgpr) + pressure.peak(Bank::Agpr);
    let per_column = most.div_ceil(BAR_COLUMNS).max(1);
    let columns = |count: u32| count.div_ceil(per_column) as usize;
    let width = columns(pressure.peak(Bank::Vgpr)) + columns(pressure.peak(Bank::Agpr));
    writeln!(text, "\n address  sgprs  vgprs  agprs")?;
    for (step, live) in program.steps().iter().zip(pressure.live()) {
        let [sgprs, vgprs, agprs] =
            [Bank::Sgpr, Bank::Vgpr, Bank::Agpr].map(|bank| live.count(bank));
        let bar = "#".repeat(columns(vgprs)) + &"=".repeat(columns(agprs));
        let (address, inst) = (step.address(), step.inst());
        let mark = if pressure.peak_address() == Some(address) {
            '>'
        } else {
            ' '
        };
        writeln!(
            text,
            "{address:#8x}  {sgprs:5}  {vgprs:5}  {agprs:5}  {bar:width$} {mark} {inst}"
        )?;
    }
    Ok(())
}

fn account(program: &Program, pressure: &Pressure, peak: &Peak, text: &mut String) -> fmt::Result {
    let Some(address) = pressure.peak_address() else {
        return Ok(());
    };
    let place =
        |address: Option<u64>, otherwise: &str| match address.and_then(|it| program.step_at(it)) {
            Some(step) => {
                let inst = step.inst().to_string();
                format!(
                    "{:#x} {}",
                    step.address(),
                    inst.split(' ').next().unwrap_or_default()
                )
            }
            None => otherwise.to_owned(),
        };
    let rows = peak.live_at_peak.iter().map(|held| {
        vec![
            held.reg.clone(),
            place(held.set_at, "entry or a call"),
            place(held.next_read_at, "-"),
        ]
    });
    writeln!(text, "\nAt the peak, before {address:#x}:")?;
    for line in aligned(&["live", "set at", "next read at"], &Vec::from_iter(rows)) {
        writeln!(text, "{line}")?;
    }
    writeln!(text, "\n{}", advice(peak.next_step))
}

/// What one more wave takes, as a sentence.
pub fn advice(step: Option<NextStep>) -> String {
    let Some(step) = step else {
        return "Fewer registers or less LDS would gain no wave.".to_owned();
    };
    let (allocated, most) = (step.allocated_vgprs_over, step.most_vgprs);
    let vgprs = match step.live_vgprs_over {
        0 => format!(
            "at most {most} vector registers, which is {allocated} fewer; those that are live would fit"
        ),
        live => format!(
            "at most {most} vector registers, which is {allocated} fewer; {live} of those live at the peak must go"
        ),
    };
    let needs = [
        (
            step.sgprs_over,
            format!("{} fewer", counted(step.sgprs_over as usize, "SGPR")),
        ),
        (step.lds_over, format!("{} bytes less LDS", step.lds_over)),
        (allocated, vgprs),
    ];
    let needs = Vec::from_iter(needs.into_iter().filter(|it| it.0 > 0).map(|it| it.1));
    format!(
        "For {} waves it needs {}.",
        step.waves_per_simd,
        needs.join(", and ")
    )
}
