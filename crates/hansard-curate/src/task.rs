//! What every kind of job gives the scheduler: a question for the model, and a way to use the answer.

use anyhow::Result;
use hansard_model::text::without_spans;
use hansard_model::{Time, Uid};
use hansard_store::{Job, Tx};
use serde::de::DeserializeOwned;

/// One call's worth of a job.
pub struct Task {
    pub prompt: String,
    /// The JSON Schema of the answer.
    pub schema: serde_json::Value,
    pub handler: Box<dyn AnswerHandler>,
}

/// What a task has to remember until its answer comes. The record may have changed in the meantime.
pub trait AnswerHandler {
    /// Validates the answer, stores what holds, and moves the job on.
    fn apply(self: Box<Self>, tx: &Tx, answer: &str, job: &mut Job, now: Time) -> Result<Outcome>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The answer had the form that was asked for, whether or not anything in it was stored.
    Accepted,
    /// It did not, and the call counts as a failure.
    Unusable,
}

/// The first JSON object in an answer, which models like to wrap in prose or a code fence.
pub fn decode<T: DeserializeOwned>(answer: &str) -> Option<T> {
    let answer = without_spans(answer.to_owned(), "think");
    let start = answer.find('{')?;
    serde_json::Deserializer::from_str(&answer[start..]).into_iter().next()?.ok()
}

/// Whether the record still has all of these events. An answer must not be stored if the model saw one that has been
/// forgotten since.
pub fn all_remain(tx: &Tx, events: &[Uid]) -> Result<bool> {
    let mut all_remain = true;
    for event in events {
        all_remain &= tx.event_row_by_uid(*event)?.is_some();
    }
    Ok(all_remain)
}
