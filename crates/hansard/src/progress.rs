//! A progress bar on stderr, drawn only on a terminal.

use std::sync::atomic::{AtomicBool, Ordering};

use hansard_core::request::Step;
use indicatif::{ProgressBar, ProgressStyle};

use crate::stderr::tell;

pub struct Bar {
    bar: ProgressBar,
    /// Indexing runs alongside reading, and gets the bar only once that is done.
    is_reading: AtomicBool,
    /// A pause is explained once, on a line of its own.
    has_told_of_pause: AtomicBool,
}

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Self {
            bar: ProgressBar::new(1).with_style(style),
            is_reading: AtomicBool::new(false),
            has_told_of_pause: AtomicBool::new(false),
        }
    }

    /// The bar is cleared from the screen when the reporter is dropped.
    pub fn reporter(self) -> impl Fn(Step) + Sync {
        move |step| self.show(step)
    }

    fn show(&self, step: Step) {
        match step {
            Step::Waiting(why) => self.show_wait(why),
            Step::Downloading(model) => {
                self.tell_above(&format!("Downloading {model} from Hugging Face, once, for search by meaning"));
            }
            Step::Reading { done, total } => {
                self.is_reading.store(done < total, Ordering::Relaxed);
                self.advance("Reading", done, total);
            }
            Step::Indexing { .. } if self.is_reading.load(Ordering::Relaxed) => {}
            Step::Indexing { done, total } => self.advance("Indexing", done, total),
            Step::Embedding { done, total } => self.advance("Embedding", done, total),
            Step::Linking { done, total } => self.advance("Linking", done, total),
        }
    }

    fn show_wait(&self, why: &str) {
        if why.starts_with("paused") && !self.has_told_of_pause.swap(true, Ordering::Relaxed) {
            self.tell_above(why);
        } else {
            self.bar.set_message(format!("Waiting for another Hansard process: {why}"));
        }
    }

    /// Writes a line that stays, and that is seen even where no bar is drawn.
    fn tell_above(&self, message: &str) {
        self.bar.suspend(|| tell(message));
    }

    fn advance(&self, label: &'static str, done: u64, total: u64) {
        self.bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
        self.bar.set_message(label);
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
