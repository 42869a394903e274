//! A progress bar on standard error, for long work on a terminal only.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Work that ends sooner shows no bar.
const DELAY: Duration = Duration::from_millis(400);

pub struct Progress {
    bar: Option<ProgressBar>,
    start: Instant,
}

impl Progress {
    pub fn new() -> Self {
        Self {
            bar: None,
            start: Instant::now(),
        }
    }

    pub fn reach(&mut self, reached: amdgpu_survey::Progress) {
        if self.start.elapsed() > DELAY {
            let bar = self.bar.get_or_insert_with(new_bar);
            bar.set_length(reached.total_bytes);
            bar.set_position(reached.done_bytes);
        }
    }

    /// Takes the bar off the screen while `print` runs.
    pub fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

/// It draws nothing unless standard error is a terminal.
fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}")
        .expect("the template is fixed");
    (ProgressBar::no_length().with_style(style)).with_finish(ProgressFinish::AndClear)
}
