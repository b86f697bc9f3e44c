//! Metrics in Prometheus's text format. Labels are routes and statuses, so their number is bounded.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::Extension;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use hansard_core::status::Status;

use super::guard::{Caller, Needs};
use super::{Failure, Server};

/// Upper bounds, in seconds.
const BUCKETS: [f64; 9] = [0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0];

#[derive(Default)]
pub struct Metrics(Mutex<BTreeMap<(String, u16), Timings>>);

#[derive(Clone, Default)]
struct Timings {
    within: [u64; BUCKETS.len()],
    count: u64,
    seconds: f64,
}

impl Metrics {
    pub fn observe(&self, route: &str, status: StatusCode, took: Duration) {
        let (mut all, seconds) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), took.as_secs_f64());
        let timings = all.entry((route.to_owned(), status.as_u16())).or_default();
        timings.within.iter_mut().zip(BUCKETS).for_each(|(count, bound)| *count += u64::from(seconds <= bound));
        timings.count += 1;
        timings.seconds += seconds;
    }

    fn write(&self, out: &mut Exposition) {
        const NAME: &str = "http_request_duration_seconds";
        out.family(NAME, "histogram", "Time to answer a request.");
        for ((route, status), timings) in self.0.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            let status = status.to_string();
            let labels = [("route", route.as_str()), ("status", &status)];
            let bounds = BUCKETS.iter().map(f64::to_string).chain(["+Inf".to_owned()]);
            for (bound, count) in bounds.zip(timings.within.iter().chain([&timings.count])) {
                out.sample(&format!("{NAME}_bucket"), &[labels[0], labels[1], ("le", &bound)], count);
            }
            out.sample(&format!("{NAME}_sum"), &labels, timings.seconds);
            out.sample(&format!("{NAME}_count"), &labels, timings.count);
        }
    }
}

#[derive(Default)]
struct Exposition(String);

impl Exposition {
    fn family(&mut self, name: &str, kind: &str, help: &str) {
        let _ = writeln!(self.0, "# HELP hansard_{name} {help}\n# TYPE hansard_{name} {kind}");
    }

    fn sample(&mut self, name: &str, labels: &[(&str, &str)], value: impl Display) {
        let escaped = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        let labels: Vec<String> = labels.iter().map(|(name, text)| format!("{name}=\"{}\"", escaped(text))).collect();
        let labels = if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
        let _ = writeln!(self.0, "hansard_{name}{labels} {value}");
    }

    fn store(&mut self, status: &Status) {
        for (name, help, value) in [
            ("sessions", "Sessions in the record.", status.sessions),
            ("events", "Events in the record.", status.events),
            ("notes", "Notes in the record.", status.notes),
            ("unread_records", "Records of transcripts that could not be read.", status.unread_records),
            ("worker_running", "Whether the worker is running.", status.worker_running.into()),
            ("capture_stalled", "Whether capture is failing.", status.trouble.is_some().into()),
        ] {
            self.family(name, "gauge", help);
            self.sample(name, &[], value);
        }
        self.family("disk_bytes", "gauge", "The store's files, by purpose.");
        status.disk.iter().for_each(|(part, bytes)| self.sample("disk_bytes", &[("part", part)], bytes));
        self.family("transcripts_behind", "gauge", "Transcripts that are newer than the record.");
        status
            .agents
            .iter()
            .for_each(|agent| self.sample("transcripts_behind", &[("agent", &agent.agent)], agent.behind));
    }
}

pub async fn serve(
    State(server): State<Arc<Server>>,
    Extension(caller): Extension<Caller>,
) -> Result<impl IntoResponse, Failure> {
    caller.check(Needs { writes: false, whole_store: true })?;
    let mut out = Exposition::default();
    out.store(&server.with_store(&caller, |store| store.status(&|_| None)).await?);
    server.metrics.write(&mut out);
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], out.0))
}
