//! Reading a request's body.

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::{StatusCode, header};
use hansard_core::mended_json;
use serde_json::{Map, Value};

use super::failure::Failure;

/// The body, with lone surrogates mended.
pub async fn body_text(request: Request) -> Result<String, Failure> {
    match Bytes::from_request(request, &()).await {
        Ok(bytes) => Ok(mended_json(&bytes)),
        Err(rejection) => Err(Failure::new(rejection.status(), rejection.body_text())),
    }
}

/// The body as a JSON object. An empty body is an empty object.
pub async fn json_body(request: Request) -> Result<Map<String, Value>, Failure> {
    let content_type = request.headers().get(header::CONTENT_TYPE);
    let is_json =
        content_type.is_some_and(|kind| kind.as_bytes().to_ascii_lowercase().starts_with(b"application/json"));
    let text = body_text(request).await?;
    if text.is_empty() {
        return Ok(Map::new());
    }
    if !is_json {
        return Err(Failure::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "send `Content-Type: application/json`"));
    }
    serde_json::from_str(&text).map_err(|error| Failure::invalid(format!("the body is not a JSON object: {error}")))
}
