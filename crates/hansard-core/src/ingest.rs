//! Capture and embedding in the foreground.

use std::path::PathBuf;

use anyhow::Result;
use hansard_store::Record;

use crate::capture::{Ingested, Targets, Writer};
use crate::config::Config;
use crate::derive::vectors;
use crate::home::Lock;
use crate::{Home, Progress, Refusal, upkeep};

impl Home {
    /// Reads the paths, or with none every agent's own folders, and returns once the text is searchable. With `embed`
    /// it also makes the vectors, on every core; without, it leaves them to the worker.
    pub fn ingest(&self, paths: &[PathBuf], embed: bool, progress: Progress) -> Result<Ingested> {
        let config = Config::load(&self.config)?;
        if !config.capture.enabled && !paths.is_empty() {
            return Err(Refusal::invalid(format!("capture is switched off in {}", self.config.display())));
        } else if embed && !config.semantic.enabled {
            return Err(Refusal::invalid(format!(
                "--embed needs [semantic], which is switched off in {}",
                self.config.display()
            )));
        }
        let targets = Targets::named(paths)?;
        let mut summary = Writer::acquire(self, &config, progress)?.capture(targets, &mut Vec::new())?;
        upkeep::tidy(self, &config, true, progress)?;
        if embed {
            let (_lock, record) = (self.lock(Lock::Vectors)?, Record::open_to_read(&self.record())?);
            while vectors::embed_some(self, &config, &record, crate::cores(), progress)? {}
            summary.notice = Some("All prose has its vectors.".to_owned());
        }
        if !config.capture.enabled {
            summary.notice = Some(format!("Capture is switched off in {}.", self.config.display()));
        } else if config.semantic.enabled
            && summary.events > 0
            && !self.hub().offline
            && self.hub().find(&config.semantic.model).is_none()
        {
            summary.notice = Some(format!(
                "For search by meaning, {} is being downloaded from Hugging Face in the background, once.",
                config.semantic.model
            ));
        }
        let has_slow_work = (config.semantic.enabled && !embed) || config.curate.provider.is_some();
        if has_slow_work || self.has_hints() {
            self.wake()?;
        }
        Ok(summary)
    }
}
