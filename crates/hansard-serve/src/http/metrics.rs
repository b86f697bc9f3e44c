//! Metrics in Prometheus's text format. Labels are routes and statuses, so their number is bounded.

use std::time::Duration;

use axum::http::StatusCode;
use hansard_core::status::Status;
use prometheus::{HistogramOpts, HistogramVec, IntGauge, IntGaugeVec, Opts, Registry, TextEncoder};

/// Upper bounds, in seconds.
const BUCKETS: [f64; 9] = [0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0];

/// What is measured while the server runs. The store's figures are read afresh for each scrape.
pub struct Metrics {
    request_seconds: HistogramVec,
}

impl Default for Metrics {
    fn default() -> Self {
        let options = HistogramOpts::new("http_request_duration_seconds", "Time to answer a request.");
        let histogram = HistogramVec::new(options.buckets(BUCKETS.to_vec()), &["route", "status"]);
        Self { request_seconds: histogram.expect("the names are valid") }
    }
}

impl Metrics {
    pub fn observe(&self, route: &str, status: StatusCode, took: Duration) {
        self.request_seconds.with_label_values(&[route, status.as_str()]).observe(took.as_secs_f64());
    }

    pub fn render(&self, status: &Status) -> prometheus::Result<String> {
        let registry = Registry::new_custom(Some("hansard".to_owned()), None)?;
        registry.register(Box::new(self.request_seconds.clone()))?;
        register_store(&registry, status)?;
        TextEncoder::new().encode_to_string(&registry.gather())
    }
}

fn register_store(registry: &Registry, status: &Status) -> prometheus::Result<()> {
    for (name, help, value) in [
        ("sessions", "Sessions in the record.", status.sessions),
        ("events", "Events in the record.", status.events),
        ("notes", "Notes in the record.", status.notes),
        ("unread_records", "Records of transcripts that could not be read.", status.unread_records),
        ("worker_running", "Whether the worker is running.", status.worker_running.into()),
        ("capture_stalled", "Whether capture is failing.", status.trouble.is_some().into()),
    ] {
        let gauge = IntGauge::new(name, help)?;
        gauge.set(value as i64);
        registry.register(Box::new(gauge))?;
    }

    let disk = IntGaugeVec::new(Opts::new("disk_bytes", "The store's files, by purpose."), &["part"])?;
    for (part, bytes) in &status.disk {
        disk.with_label_values(&[part]).set(*bytes as i64);
    }
    registry.register(Box::new(disk))?;

    let options = Opts::new("transcripts_behind", "Transcripts that are newer than the record.");
    let behind = IntGaugeVec::new(options, &["agent"])?;
    for agent in &status.agents {
        behind.with_label_values(&[&agent.agent]).set(agent.behind as i64);
    }
    registry.register(Box::new(behind))
}
