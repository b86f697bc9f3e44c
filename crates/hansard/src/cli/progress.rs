//! A progress bar on stderr, drawn only on a terminal.

use std::sync::atomic::{AtomicBool, Ordering};

use hansard_core::request::Step;
use indicatif::{ProgressBar, ProgressStyle};

pub struct Bar {
    bar: ProgressBar,
    /// Indexing runs alongside reading, and gets the bar only once that is done.
    is_reading: AtomicBool,
    has_waited: AtomicBool,
}

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Self { bar: ProgressBar::new(1).with_style(style), is_reading: false.into(), has_waited: false.into() }
    }

    /// The bar goes when the reporter is dropped.
    pub fn reporter(self) -> impl Fn(Step) + Sync {
        move |step| self.show(step)
    }

    fn show(&self, step: Step) {
        let (label, done, total) = match step {
            Step::Waiting(why) if why.starts_with("paused") && !self.has_waited.swap(true, Ordering::Relaxed) => {
                return self.bar.suspend(|| crate::stderr::tell(why));
            }
            Step::Waiting(why) => return self.bar.set_message(format!("Waiting for another Hansard process: {why}")),
            Step::Downloading(model) => {
                return self.bar.suspend(|| {
                    crate::stderr::tell(&format!("Downloading {model} from Hugging Face, once, for search by meaning"))
                });
            }
            Step::Reading { done, total } => {
                self.is_reading.store(done < total, Ordering::Relaxed);
                ("Reading", done, total)
            }
            Step::Indexing { .. } if self.is_reading.load(Ordering::Relaxed) => return,
            Step::Indexing { done, total } => ("Indexing", done, total),
            Step::Embedding { done, total } => ("Embedding", done, total),
            Step::Linking { done, total } => ("Linking", done, total),
        };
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
