//! The OpenAPI document, made from the endpoints' own types.

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::endpoint::Endpoint;
use super::failure::Failure;
use crate::schema::never_null;

/// The statuses with which any endpoint can fail, and what each means.
const FAILURES: [(&str, &str); 7] = [
    ("400", "The request makes no sense"),
    ("401", "The token is missing, wrong or revoked"),
    ("403", "The token does not allow this, or the Host or Origin is foreign"),
    ("404", "There is no such thing, or the token cannot see it"),
    ("413", "The body is too large"),
    ("415", "The body is not JSON"),
    ("503", "An index is being rebuilt, or the request took too long"),
];

pub fn document(endpoints: &[Endpoint]) -> Value {
    let mut settings = SchemaSettings::draft2020_12().for_serialize();
    settings.definitions_path = "/components/schemas".into();
    let mut generator = settings.into_generator();
    let mut paths = json!({});
    for endpoint in endpoints {
        let method = endpoint.method.as_str().to_lowercase();
        paths[endpoint.path][method] = operation(endpoint, &mut generator);
    }
    let failure = content(generator.subschema_for::<Failure>().to_value());
    let mut failures = json!({});
    for (status, meaning) in FAILURES {
        failures[status] = json!({ "description": meaning, "content": failure });
    }
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Hansard", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "responses": failures,
            "schemas": generator.take_definitions(true),
        },
    })
}

fn content(schema: Value) -> Value {
    json!({ "application/json": { "schema": schema } })
}

fn operation(endpoint: &Endpoint, generator: &mut SchemaGenerator) -> Value {
    let mut parameters = Vec::new();
    let mut body_fields = Map::new();
    let mut required_in_body = Vec::new();
    for (name, schema) in endpoint.input.fields() {
        let is_required = endpoint.input.required().any(|required| required == name);
        if endpoint.path.contains(&format!("{{{name}}}")) {
            parameters.push(json!({ "name": name, "in": "path", "required": true, "schema": never_null(schema) }));
        } else if endpoint.has_body() {
            body_fields.insert(name.to_owned(), schema.clone());
            if is_required {
                required_in_body.push(name);
            }
        } else {
            let schema = never_null(schema);
            parameters.push(json!({ "name": name, "in": "query", "required": is_required, "schema": schema }));
        }
    }
    let mut operation = json!({
        "summary": endpoint.summary,
        "x-whole-store": endpoint.needs.whole_store,
        "parameters": parameters,
        "responses": responses(endpoint, generator),
    });
    if !body_fields.is_empty() {
        let schema = json!({
            "type": "object",
            "properties": body_fields,
            "required": required_in_body,
            "additionalProperties": false,
        });
        operation["requestBody"] = json!({ "required": true, "content": content(schema) });
    }
    operation
}

fn responses(endpoint: &Endpoint, generator: &mut SchemaGenerator) -> Value {
    let reply = (endpoint.output)(generator).to_value();
    let mut responses = json!({ "200": { "description": "Done", "content": content(reply) } });
    for (status, _) in FAILURES {
        responses[status] = json!({ "$ref": format!("#/components/responses/{status}") });
    }
    responses
}
