//! A progress bar on standard error, for long work on a terminal only.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// Work that ends sooner shows no bar.
const DELAY: Duration = Duration::from_millis(400);

pub struct Progress {
    bar: ProgressBar,
    start: Option<Instant>,
}

impl Progress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}")
            .expect("the template is fixed");
        let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::hidden());
        Self {
            bar: bar.with_style(style).with_finish(ProgressFinish::AndClear),
            start: Some(Instant::now()),
        }
    }

    pub fn reach(&mut self, reached: amdgpu_survey::Progress) {
        if self
            .start
            .take_if(|start| start.elapsed() > DELAY)
            .is_some()
        {
            // This target draws nothing unless standard error is a terminal.
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.set_length(reached.total_bytes);
        self.bar.set_position(reached.done_bytes);
    }

    /// Takes the bar off the screen while `print` runs.
    pub fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }
}
