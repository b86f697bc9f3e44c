//! Capture and embedding in the foreground.

use std::path::PathBuf;

use anyhow::Result;
use hansard_derive::vectors;
use hansard_engine::capture::{self, Ingested, Targets};
use hansard_engine::erase;
use hansard_home::config::Config;
use hansard_home::{Home, Lock, Writer};
use hansard_request::{Progress, Refusal};
use hansard_store::Record;

/// Reads the paths, or with none every agent's own folders, and returns once the text is searchable. With `embed`
/// it also makes the vectors, on every core; without, it leaves them to the worker.
pub fn ingest(home: &Home, paths: &[PathBuf], embed: bool, progress: Progress) -> Result<Ingested> {
    let config = Config::load(&home.config)?;
    if !config.capture.enabled && !paths.is_empty() {
        return Err(Refusal::invalid(format!("capture is switched off in {}", home.config.display())));
    } else if embed && !config.semantic.enabled {
        return Err(Refusal::invalid(format!(
            "--embed needs [semantic], which is switched off in {}",
            home.config.display()
        )));
    }
    let targets = Targets::named(paths)?;
    let mut summary = capture::capture(&Writer::acquire(home, &config, progress)?, targets, &mut Vec::new())?;
    erase::tidy(home, &config, true, progress)?;
    if embed {
        let (_lock, record) = (home.lock(Lock::Vectors)?, Record::open_to_read(&home.record())?);
        while vectors::embed_some(home, &config, &record, hansard_home::cores(), progress)? {}
        summary.notice = Some("All prose has its vectors.".to_owned());
    }
    if !config.capture.enabled {
        summary.notice = Some(format!("Capture is switched off in {}.", home.config.display()));
    } else if config.semantic.enabled
        && summary.events > 0
        && !home.hub().offline
        && home.hub().find(&config.semantic.model).is_none()
    {
        summary.notice = Some(format!(
            "For search by meaning, {} is being downloaded from Hugging Face in the background, once.",
            config.semantic.model
        ));
    }
    let has_slow_work = (config.semantic.enabled && !embed) || config.curate.provider.is_some();
    if has_slow_work || home.has_hints() {
        home.wake()?;
    }
    Ok(summary)
}
