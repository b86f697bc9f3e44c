//! Capture and embedding in the foreground.

use std::path::PathBuf;

use anyhow::Result;
use hansard_derive::vectors;
use hansard_engine::capture::{self, Ingested, Targets};
use hansard_engine::erase;
use hansard_home::config::Config;
use hansard_home::{Home, Lock, Writer, cores};
use hansard_request::{Progress, Refusal};
use hansard_store::Record;

/// Reads the paths, or with none every agent's own folders, and returns once the text is searchable. With `embed`
/// it also makes the vectors, on every core; without, it leaves them to the worker.
pub fn ingest(home: &Home, paths: &[PathBuf], embed: bool, progress: Progress) -> Result<Ingested> {
    let config = Config::load(&home.config)?;
    let settings = home.config.display();
    if !config.capture.enabled && !paths.is_empty() {
        return Err(Refusal::invalid(format!("capture is switched off in {settings}")));
    }
    if embed && !config.semantic.enabled {
        return Err(Refusal::invalid(format!("--embed needs [semantic], which is switched off in {settings}")));
    }
    let targets = Targets::named(paths)?;
    let writer = Writer::acquire(home, &config, progress)?;
    let mut summary = capture::capture(&writer, targets, &mut Vec::new())?;
    drop(writer);
    erase::finish_and_expire(home, &config, true, progress)?;
    if embed {
        embed_everything(home, &config, progress)?;
        summary.notice = Some("All prose has its vectors.".to_owned());
    }
    if !config.capture.enabled {
        summary.notice = Some(format!("Capture is switched off in {settings}."));
    } else if summary.events > 0 && will_download_model(home, &config) {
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

fn embed_everything(home: &Home, config: &Config, progress: Progress) -> Result<()> {
    let _lock = home.lock(Lock::Vectors)?;
    let record = Record::open_to_read(&home.record_path())?;
    while vectors::embed_some(home, config, &record, cores(), progress)? {}
    Ok(())
}

fn will_download_model(home: &Home, config: &Config) -> bool {
    config.semantic.enabled && !home.hub().offline && home.hub().find(&config.semantic.model).is_none()
}
