//! The route at which Prometheus reads the metrics.

use std::sync::Arc;

use axum::Extension;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;

use super::caller::Caller;
use super::failure::Failure;
use super::server::Server;
use crate::needs::Needs;

pub async fn serve(
    State(server): State<Arc<Server>>,
    Extension(caller): Extension<Caller>,
) -> Result<impl IntoResponse, Failure> {
    caller.check(Needs { writes: false, whole_store: true })?;
    let status = server.with_store(&caller, |store| store.status(&|_| None)).await?;
    let text = server.metrics.render(&status);
    let text = text.map_err(|error| Failure::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?;
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text))
}
