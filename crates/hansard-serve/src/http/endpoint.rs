//! A route of the API. One definition gives its handler, its checks and its part of the OpenAPI document.

use std::sync::Arc;

use anyhow::Result;
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, RawPathParams, Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, on};
use axum::{Extension, Router};
use hansard_core::Hansard;
use hansard_core::request::Refusal;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::guard::{Caller, Needs};
use super::{Failure, Server};

type Handler = dyn Fn(&Hansard, &Caller, Value) -> Result<Vec<u8>> + Send + Sync;

pub struct Endpoint {
    pub method: Method,
    pub path: &'static str,
    pub summary: &'static str,
    pub needs: Needs,
    /// The schema of the one object that the path's parameters make with the query, or else with the body.
    pub input: Value,
    pub output: fn(&mut SchemaGenerator) -> Schema,
    handler: Box<Handler>,
}

impl Endpoint {
    /// Any method but GET needs a token that writes. Tokens that are limited to projects are refused, unless
    /// [`Self::narrowable`] follows.
    pub fn new<In: DeserializeOwned + JsonSchema + 'static, Out: Serialize + JsonSchema + 'static>(
        method: Method,
        path: &'static str,
        summary: &'static str,
        handle: impl Fn(&Hansard, &Caller, In) -> Result<Out> + Send + Sync + 'static,
    ) -> Self {
        let inlining = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
        Self {
            needs: Needs { writes: method != Method::GET, whole_store: true },
            input: inlining.into_generator().subschema_for::<In>().to_value(),
            output: SchemaGenerator::subschema_for::<Out>,
            handler: Box::new(move |store, caller, input| {
                let input = serde_json::from_value(input).map_err(|error| Refusal::invalid(error.to_string()))?;
                Ok(serde_json::to_vec(&handle(store, caller, input)?)?)
            }),
            method,
            path,
            summary,
        }
    }

    /// Says that all of the answer comes through the record, which shows a limited token its projects only.
    pub fn narrowable(mut self) -> Self {
        self.needs.whole_store = false;
        self
    }

    pub fn has_body(&self) -> bool {
        self.method != Method::GET
    }

    pub fn add_to(self, router: Router<Arc<Server>>) -> Router<Arc<Server>> {
        let method = MethodFilter::try_from(self.method.clone()).expect("a standard method");
        let (path, endpoint) = (self.path, Arc::new(self));
        let handler = move |State(server), Extension(caller), request| endpoint.answer(server, caller, request);
        router.route(path, on(method, handler))
    }

    async fn answer(
        self: Arc<Self>,
        server: Arc<Server>,
        caller: Caller,
        request: Request,
    ) -> Result<Response, Failure> {
        caller.check(self.needs)?;
        let (input, asker) = (self.input_of(request).await?, caller.clone());
        let json = server.with_store(&caller, move |store| (self.handler)(store, &asker, input.into())).await?;
        Ok(([(header::CONTENT_TYPE, "application/json")], json).into_response())
    }

    async fn input_of(&self, request: Request) -> Result<Map<String, Value>, Failure> {
        let (mut parts, body) = request.into_parts();
        let in_path = RawPathParams::from_request_parts(&mut parts, &()).await;
        let in_path = in_path.map_err(|error| invalid(error.body_text()))?;
        let mut input = match self.has_body() {
            true => json_body(Request::from_parts(parts, body)).await?,
            false => self.query(parts.uri.query().unwrap_or_default())?,
        };
        let known = &self.input["properties"];
        if let Some(unknown) = input.keys().find(|name| known.get(name).is_none()) {
            let names: Vec<&str> = known.as_object().into_iter().flatten().map(|(name, _)| name.as_str()).collect();
            return Err(invalid(format!("`{unknown}` is unknown; this takes [{}]", names.join(", "))));
        }
        input.extend(in_path.iter().map(|(name, value)| (name.to_owned(), value.into())));
        Ok(input)
    }

    /// A query has only text, so the schema says what each value is.
    fn query(&self, query: &str) -> Result<Map<String, Value>, Failure> {
        let mut input = Map::new();
        for (name, text) in form_urlencoded::parse(query.as_bytes()) {
            let types = &self.input["properties"][&*name]["type"];
            let value = match types.as_str().or(types[0].as_str()) {
                Some("array") => {
                    let earlier = input.get(&*name).and_then(Value::as_array).cloned().unwrap_or_default();
                    earlier.into_iter().chain(text.split(',').map(Value::from)).collect()
                }
                Some("integer") => {
                    text.parse::<u64>().map_err(|_| invalid(format!("`{name}` is a whole number")))?.into()
                }
                Some("boolean") => {
                    text.parse::<bool>().map_err(|_| invalid(format!("`{name}` is true or false")))?.into()
                }
                _ => text.into(),
            };
            input.insert(name.into_owned(), value);
        }
        Ok(input)
    }
}

fn invalid(message: String) -> Failure {
    Failure::new(StatusCode::BAD_REQUEST, message)
}

/// The body, with lone surrogates mended.
pub async fn body_text(request: Request) -> Result<String, Failure> {
    let bytes =
        Bytes::from_request(request, &()).await.map_err(|error| Failure::new(error.status(), error.body_text()))?;
    Ok(hansard_core::mended_json(&bytes))
}

async fn json_body(request: Request) -> Result<Map<String, Value>, Failure> {
    let kind = request.headers().get(header::CONTENT_TYPE);
    let is_json = kind.is_some_and(|kind| kind.as_bytes().to_ascii_lowercase().starts_with(b"application/json"));
    match body_text(request).await? {
        text if text.is_empty() => Ok(Map::new()),
        _ if !is_json => Err(Failure::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "send `Content-Type: application/json`")),
        text => serde_json::from_str(&text).map_err(|error| invalid(format!("the body is not a JSON object: {error}"))),
    }
}
