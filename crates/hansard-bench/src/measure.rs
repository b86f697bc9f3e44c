//! Measures time, memory and the size of folders.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// How often a long command's memory is looked at.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// What a long command took.
#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub peak_megabytes: f64,
}

/// Runs a long command to its end.
pub fn cost(mut command: Command) -> Result<Cost> {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::null()).spawn()?;
    let mut peak_megabytes = f64::NAN;
    while child.try_wait()?.is_none() {
        peak_megabytes = memory(child.id(), "VmHWM:").unwrap_or(peak_megabytes);
        std::thread::sleep(POLL_INTERVAL);
    }
    ensure!(child.wait()?.success(), "{:?} failed", command.get_args().collect::<Vec<_>>());
    Ok(Cost { seconds: start.elapsed().as_secs_f64(), peak_megabytes })
}

pub fn milliseconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    let _output = work()?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

/// The time below which this share of the times lie. It is NaN if there are none.
pub fn percentile(mut times: Vec<f64>, share: f64) -> f64 {
    times.sort_by(f64::total_cmp);
    let place = (times.len() as f64 * share) as usize;
    times.get(place).copied().unwrap_or(f64::NAN)
}

/// The median milliseconds of doing `work` on each item.
pub fn median<I, T>(items: impl IntoIterator<Item = I>, mut work: impl FnMut(I) -> Result<T>) -> Result<f64> {
    let mut times = Vec::new();
    for item in items {
        times.push(milliseconds(|| work(item))?);
    }
    Ok(percentile(times, 0.5))
}

/// A field of `/proc/ID/status` in megabytes, so this works on Linux only.
pub fn memory(process: u32, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let (_, rest) = status.split_once(field)?;
    let kilobytes: f64 = rest.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes / 1024.0)
}

/// The size of all that is below the folder.
pub fn megabytes(folder: &Path) -> f64 {
    let bytes: u64 = files_below(folder).iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
    bytes as f64 / 1e6
}

/// The files at any depth. What cannot be read is left out.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else { return Vec::new() };
    let mut files = Vec::new();
    for entry in entries.flatten() {
        let path = entry.path();
        if path.is_dir() {
            files.extend(files_below(&path));
        } else {
            files.push(path);
        }
    }
    files
}
