//! Errors as HTTP replies.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use hansard_core::request::Refusal;
use hansard_model::text::one_line;
use schemars::JsonSchema;
use serde::Serialize;

const MAX_MESSAGE_BYTES: usize = 1000;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Failure {
    #[serde(skip)]
    status: StatusCode,
    /// What went wrong, and what to do about it.
    pub error: String,
}

impl Failure {
    pub fn new(status: StatusCode, message: impl AsRef<str>) -> Self {
        Self { status, error: one_line(message.as_ref(), MAX_MESSAGE_BYTES) }
    }

    pub fn forbidden(message: &str) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub fn invalid(message: String) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// Takes its status from a back end's error, and its message from what the back end says of that error.
    pub fn explained(error: &anyhow::Error, explanation: String) -> Self {
        let status = match error.downcast_ref() {
            Some(Refusal::NotFound(_)) => StatusCode::NOT_FOUND,
            Some(Refusal::Invalid(_)) => StatusCode::BAD_REQUEST,
            Some(Refusal::Conflict(_)) => StatusCode::CONFLICT,
            Some(Refusal::NotYet(_)) => StatusCode::SERVICE_UNAVAILABLE,
            None => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self { status, error: explanation }
    }

    /// The same reply, with the bare message in place of JSON.
    pub fn into_plain_text(self) -> Response {
        let message = self.error.clone();
        let (mut parts, _) = self.into_response().into_parts();
        parts.headers.remove(header::CONTENT_TYPE);
        (parts, message).into_response()
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some([(header::WWW_AUTHENTICATE, "Bearer")]),
            StatusCode::SERVICE_UNAVAILABLE => Some([(header::RETRY_AFTER, "2")]),
            _ => None,
        };
        (self.status, advice, Json(self)).into_response()
    }
}
