//! A route of the API. One definition gives its handler, its checks and its part of the OpenAPI document.

use std::sync::Arc;

use anyhow::Result;
use axum::extract::{FromRequestParts, RawPathParams, Request, State};
use axum::http::{Method, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, on};
use axum::{Extension, Router};
use hansard_core::request::Refusal;
use hansard_core::requests::Requests;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::body::json_body;
use super::caller::Caller;
use super::failure::Failure;
use super::server::Server;
use crate::needs::Needs;
use crate::schema::InputSchema;

/// Decodes the input, asks the back end, and encodes the reply as JSON.
type Handler = dyn Fn(&dyn Requests, &Caller, Value) -> Result<Vec<u8>> + Send + Sync;

pub struct Endpoint {
    pub method: Method,
    pub path: &'static str,
    pub summary: &'static str,
    pub needs: Needs,
    /// The input is one object: the path's parameters, with the query of a GET or the body of any other method.
    pub input: InputSchema,
    pub output: fn(&mut SchemaGenerator) -> Schema,
    handler: Box<Handler>,
}

impl Endpoint {
    /// Any method but GET needs a token that writes. Tokens that are limited to projects are refused, unless
    /// [`Self::allow_limited_tokens`] follows.
    pub fn new<In: DeserializeOwned + JsonSchema + 'static, Out: Serialize + JsonSchema + 'static>(
        method: Method,
        path: &'static str,
        summary: &'static str,
        handle: impl Fn(&dyn Requests, &Caller, In) -> Result<Out> + Send + Sync + 'static,
    ) -> Self {
        Self {
            needs: Needs { writes: method != Method::GET, whole_store: true },
            input: InputSchema::of::<In>(),
            output: SchemaGenerator::subschema_for::<Out>,
            handler: Box::new(move |store, caller, input| {
                let input = serde_json::from_value(input).map_err(|error| Refusal::invalid(error.to_string()))?;
                let reply = handle(store, caller, input)?;
                Ok(serde_json::to_vec(&reply)?)
            }),
            method,
            path,
            summary,
        }
    }

    /// This is safe only if all of the answer comes through the record, which shows such a token its projects alone.
    pub fn allow_limited_tokens(mut self) -> Self {
        self.needs.whole_store = false;
        self
    }

    pub fn has_body(&self) -> bool {
        self.method != Method::GET
    }

    pub fn add_to(self, router: Router<Arc<Server>>) -> Router<Arc<Server>> {
        let method = MethodFilter::try_from(self.method.clone()).expect("a standard method");
        let path = self.path;
        let endpoint = Arc::new(self);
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
        let input = self.input_of(request).await?;
        let owned_caller = caller.clone();
        let json = server.with_store(&caller, move |store| (self.handler)(store, &owned_caller, input.into())).await?;
        Ok(([(header::CONTENT_TYPE, "application/json")], json).into_response())
    }

    async fn input_of(&self, request: Request) -> Result<Map<String, Value>, Failure> {
        let (mut parts, body) = request.into_parts();
        let in_path = RawPathParams::from_request_parts(&mut parts, &()).await;
        let in_path = in_path.map_err(|rejection| Failure::invalid(rejection.body_text()))?;
        let mut input = if self.has_body() {
            json_body(Request::from_parts(parts, body)).await?
        } else {
            self.parse_query(parts.uri.query().unwrap_or_default())?
        };
        if let Some(unknown) = self.input.unknown_in(&input) {
            let known = self.input.listed_names();
            return Err(Failure::invalid(format!("`{unknown}` is unknown; this takes [{known}]")));
        }
        for (name, value) in &in_path {
            input.insert(name.to_owned(), value.into());
        }
        Ok(input)
    }

    /// A query has only text, so the schema says what each value is.
    fn parse_query(&self, query: &str) -> Result<Map<String, Value>, Failure> {
        let mut input = Map::new();
        for (name, text) in form_urlencoded::parse(query.as_bytes()) {
            let must_be = |what: &str| Failure::invalid(format!("`{name}` is {what}"));
            let value = match self.input.type_of(&name) {
                // A list is given with commas, or by repeating the parameter, or both.
                Some("array") => {
                    let mut items = input.get(&*name).and_then(Value::as_array).cloned().unwrap_or_default();
                    items.extend(text.split(',').map(Value::from));
                    items.into()
                }
                Some("integer") => text.parse::<u64>().map_err(|_| must_be("a whole number"))?.into(),
                Some("boolean") => text.parse::<bool>().map_err(|_| must_be("true or false"))?.into(),
                _ => text.into(),
            };
            input.insert(name.into_owned(), value);
        }
        Ok(input)
    }
}
