//! The errors that a caller can act on, each of which an interface reports in its own way.

/// A request that cannot be met, as opposed to a store that has failed.
#[derive(Debug, strum::Display)]
pub enum Refusal {
    #[strum(to_string = "{0}")]
    NotFound(String),
    #[strum(to_string = "{0}")]
    Invalid(String),
    /// Someone else has changed the same thing since it was read.
    #[strum(to_string = "{0}")]
    Conflict(String),
    /// It will work once the worker has caught up.
    #[strum(to_string = "{0}")]
    NotYet(String),
}

impl std::error::Error for Refusal {}

impl Refusal {
    pub fn not_found(message: impl Into<String>) -> anyhow::Error {
        Self::NotFound(message.into()).into()
    }

    pub fn invalid(message: impl Into<String>) -> anyhow::Error {
        Self::Invalid(message.into()).into()
    }

    pub fn conflict(message: impl Into<String>) -> anyhow::Error {
        Self::Conflict(message.into()).into()
    }
}
