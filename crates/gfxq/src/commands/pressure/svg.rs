//! A picture of a kernel's live registers against its code.
//!
//! The code runs from left to right. On top is how many vector registers are live, with the counts
//! at which occupancy steps. Below, each register has a row that is filled where it is live.

use std::fmt::{self, Write};

use amdgpu_analysis::{Bank, LiveRange, Pressure, Program};
use amdgpu_regs::budget::Budget;
use amdgpu_survey::{Measure, Peak, demangled};

use super::detail::advice;
use crate::output::Printable;

const LEFT: f64 = 60.0;
const PLOT_WIDTH: f64 = 1000.0;
const RIGHT: f64 = LEFT + PLOT_WIDTH;
const WIDTH: f64 = RIGHT + 140.0;
const CHART_TOP: f64 = 100.0;
const CHART_HEIGHT: f64 = 260.0;
const GAP: f64 = 44.0;
/// Labels that are closer would overlap.
const LINE_HEIGHT: f64 = 13.0;
const TITLE_CHARACTERS: usize = 120;
const BANKS: [(Bank, &str, &str); 3] = [
    (Bank::Vgpr, "v", "#2a78c2"),
    (Bank::Agpr, "a", "#e08a1e"),
    (Bank::Sgpr, "s", "#3f9b5c"),
];
const RULE: &str = "#555555";
const MARK: &str = "#c0272d";

struct Picture<'a> {
    program: &'a Program,
    pressure: &'a Pressure,
    svg: String,
}

pub fn draw(measure: &Measure, program: &Program, pressure: &Pressure, peak: &Peak) -> String {
    let mut picture = Picture {
        program,
        pressure,
        svg: String::new(),
    };
    let height = picture
        .fill(measure, peak)
        .expect("a string takes every write");
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height:.0}\" \
         viewBox=\"0 0 {WIDTH} {height:.0}\" font-family=\"sans-serif\" font-size=\"12\">\n\
         <rect width=\"{WIDTH}\" height=\"{height:.0}\" fill=\"#ffffff\"/>\n{}</svg>\n",
        picture.svg
    )
}

impl Picture<'_> {
    /// Gives the height.
    fn fill(&mut self, measure: &Measure, peak: &Peak) -> Result<f64, fmt::Error> {
        self.heading(measure, peak)?;
        self.chart(measure)?;
        let (ranges, mut bottom) = (self.program.live_ranges(), CHART_TOP + CHART_HEIGHT);
        for bank in BANKS.into_iter().filter(|it| self.pressure.peak(it.0) > 0) {
            bottom = self.rows(bank, &ranges, bottom + GAP)?;
        }
        let steps = self.program.steps();
        if let Some(index) = steps
            .iter()
            .position(|it| Some(it.address()) == measure.peak_address)
        {
            let x = (self.x(index) + self.x(index + 1)) / 2.0;
            self.line([x, CHART_TOP - 4.0, x, bottom], MARK, false)?;
            let label = format!("peak at {:#x}", steps[index].address());
            self.text([x, CHART_TOP - 8.0], "middle", MARK, &label)?;
        }
        Ok(bottom + GAP)
    }

    fn heading(&mut self, measure: &Measure, peak: &Peak) -> fmt::Result {
        let name = demangled(if measure.name.is_empty() {
            &measure.file
        } else {
            &measure.name
        });
        let mut title = String::from_iter(name.chars().take(TITLE_CHARACTERS));
        title += if title.len() < name.len() { "..." } else { "" };
        writeln!(
            self.svg,
            r#"<text x="{LEFT}" y="26" font-size="15" font-weight="bold">{}</text>"#,
            escaped(&title)
        )?;
        let about = if measure.exact { "" } else { "about " };
        let peaks = BANKS
            .map(|(bank, ..)| (bank, self.pressure.peak(bank)))
            .into_iter();
        let peaks = Vec::from_iter(
            peaks
                .filter(|it| it.1 > 0)
                .map(|(bank, count)| format!("{count} {bank}s")),
        );
        let waves = measure
            .occupancy
            .map_or("does not fit".to_owned(), |it| format!("occupancy {it}"));
        let facts = format!(
            "{}, {} instructions, {waves}. Live at most: {about}{}.",
            measure.target,
            self.program.steps().len(),
            if peaks.is_empty() {
                "none".to_owned()
            } else {
                peaks.join(", ")
            }
        );
        self.text([LEFT, 46.0], "start", RULE, &facts)?;
        self.text([LEFT, 63.0], "start", RULE, &advice(peak.next_step))
    }

    fn chart(&mut self, measure: &Measure) -> fmt::Result {
        let budget = Budget::new(self.program.target());
        let combined = |vgprs, agprs| budget.combined_vgprs(vgprs, agprs).unwrap_or(vgprs + agprs);
        let allocated =
            (measure.allocated_vgprs).map(|it| combined(it, measure.allocated_agprs.unwrap_or(0)));
        let most = combined(measure.peak_vgprs, measure.peak_agprs).max(allocated.unwrap_or(0));
        // Of the occupancies that allow one count, the highest is the step.
        let waves = (1..=self.program.target().max_waves_per_simd()).rev();
        let mut steps =
            Vec::from_iter(waves.filter_map(|it| Some((budget.max_vgprs(it).ok()?, it))));
        steps.dedup_by_key(|it| it.0);
        steps.truncate(steps.partition_point(|it| it.0 < most) + 1);
        let top = f64::from(steps.last().map_or(0, |it| it.0).max(most)) * 1.04;
        let y = |count: u32| CHART_TOP + CHART_HEIGHT * (1.0 - f64::from(count) / top);

        self.frame(CHART_TOP, CHART_HEIGHT)?;
        if measure.peak_agprs > 0 {
            self.area(BANKS[1].2, |vgprs, agprs| {
                y(if agprs > 0 { combined(vgprs, agprs) } else { 0 })
            })?;
        }
        self.area(BANKS[0].2, |vgprs, _| y(vgprs))?;
        let mut labelled = f64::MIN;
        for &(count, waves) in steps.iter().rev() {
            self.line([LEFT, y(count), RIGHT, y(count)], RULE, true)?;
            if y(count) - labelled >= LINE_HEIGHT {
                labelled = y(count);
                self.text(
                    [LEFT - 6.0, labelled + 4.0],
                    "end",
                    RULE,
                    &count.to_string(),
                )?;
                let label = format!(
                    "{} up to {count}",
                    crate::scan::counted(waves as usize, "wave")
                );
                self.text([RIGHT + 6.0, labelled + 4.0], "start", RULE, &label)?;
            }
        }
        if let Some(count) = allocated {
            self.line([LEFT, y(count), RIGHT, y(count)], MARK, false)?;
            self.text(
                [LEFT + 6.0, y(count) + 13.0],
                "start",
                MARK,
                &format!("{count} allocated"),
            )?;
        }
        Ok(())
    }

    /// Where several instructions share a pixel, the fullest stands for them, so no peak is lost.
    fn area(&mut self, colour: &str, y: impl Fn(u32, u32) -> f64) -> fmt::Result {
        let (live, floor) = (self.pressure.live(), CHART_TOP + CHART_HEIGHT);
        let per_pixel = live.len().div_ceil(PLOT_WIDTH as usize).max(1);
        write!(self.svg, r#"<path fill="{colour}" d="M{LEFT} {floor}"#)?;
        for (index, counts) in live.chunks(per_pixel).enumerate() {
            let heights = counts
                .iter()
                .map(|it| y(it.count(Bank::Vgpr), it.count(Bank::Agpr)));
            let end = self.x(index * per_pixel + counts.len());
            write!(self.svg, "V{:.1}H{end:.1}", heights.fold(floor, f64::min))?;
        }
        writeln!(self.svg, r#"V{floor}Z"/>"#)
    }

    /// Draws a row for each register of a bank, and gives where they end.
    fn rows(
        &mut self,
        (bank, letter, colour): (Bank, &str, &str),
        ranges: &[LiveRange],
        top: f64,
    ) -> Result<f64, fmt::Error> {
        let own = ranges.iter().filter(|it| it.reg().bank() == bank);
        let mut bars: Vec<(u32, f64, f64)> = Vec::new();
        for (row, steps) in own.filter_map(|it| Some((it.reg().index()?, it.steps()))) {
            let (start, end) = (self.x(steps.start), self.x(steps.end));
            match bars.last_mut() {
                // A gap that cannot be seen would only make the file larger.
                Some(last) if last.0 == row && start - last.2 < 0.5 => last.2 = end,
                _ => bars.push((row, start, end)),
            }
        }
        let count = bars.iter().map(|it| it.0 + 1).max().unwrap_or(1);
        let pitch = (400.0 / f64::from(count))
            .clamp(2.0, if bank == Bank::Sgpr { 3.0 } else { 14.0 })
            .floor();
        let height = pitch * f64::from(count);
        self.frame(top, height)?;
        self.text(
            [RIGHT + 6.0, top + 11.0],
            "start",
            colour,
            &format!("live {bank}s"),
        )?;
        write!(self.svg, r#"<path fill="{colour}" d=""#)?;
        let thickness = if pitch > 2.0 { pitch - 1.0 } else { pitch };
        for (row, start, end) in bars {
            let (y, width) = (top + pitch * f64::from(row), (end - start).max(0.5));
            write!(
                self.svg,
                "M{start:.1} {y}h{width:.1}v{thickness}h-{width:.1}z"
            )?;
        }
        writeln!(self.svg, r#""/>"#)?;
        let stride = ((2.0 * LINE_HEIGHT / pitch) as usize).next_power_of_two();
        for row in (0..count).step_by(stride) {
            let y = top + pitch * (f64::from(row) + 0.5) + 4.0;
            self.text([LEFT - 6.0, y], "end", RULE, &format!("{letter}{row}"))?;
        }
        Ok(top + height)
    }

    /// The ground of a panel, with addresses under it.
    fn frame(&mut self, top: f64, height: f64) -> fmt::Result {
        const TICKS: usize = 10;
        writeln!(
            self.svg,
            r##"<rect x="{LEFT}" y="{top}" width="{PLOT_WIDTH}" height="{height}" fill="#f2f2f2"/>"##
        )?;
        let (steps, bottom) = (self.program.steps(), top + height);
        for (index, step) in steps
            .iter()
            .enumerate()
            .step_by(steps.len().div_ceil(TICKS).max(1))
        {
            let x = self.x(index);
            self.line([x, bottom, x, bottom + 4.0], RULE, false)?;
            self.text(
                [x, bottom + 17.0],
                "middle",
                RULE,
                &format!("{:#x}", step.address()),
            )?;
        }
        Ok(())
    }

    fn x(&self, step: usize) -> f64 {
        LEFT + PLOT_WIDTH * step as f64 / self.program.steps().len().max(1) as f64
    }

    fn line(&mut self, [x1, y1, x2, y2]: [f64; 4], colour: &str, is_dashed: bool) -> fmt::Result {
        let dashes = if is_dashed {
            r#" stroke-dasharray="4 4""#
        } else {
            ""
        };
        writeln!(
            self.svg,
            r#"<line x1="{x1:.1}" y1="{y1:.1}" x2="{x2:.1}" y2="{y2:.1}" stroke="{colour}"{dashes}/>"#
        )
    }

    fn text(&mut self, [x, y]: [f64; 2], anchor: &str, colour: &str, text: &str) -> fmt::Result {
        writeln!(
            self.svg,
            r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}" fill="{colour}">{}</text>"#,
            escaped(text)
        )
    }
}

fn escaped(text: &str) -> String {
    let text = Printable(text).to_string();
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
