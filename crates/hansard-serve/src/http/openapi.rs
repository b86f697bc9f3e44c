//! The OpenAPI document, made from the endpoints' own types.

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::Failure;
use super::endpoint::Endpoint;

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
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let mut generator =
        settings.with(|settings| settings.definitions_path = "/components/schemas".into()).into_generator();
    let mut paths = json!({});
    for endpoint in endpoints {
        paths[endpoint.path][endpoint.method.as_str().to_lowercase()] = operation(endpoint, &mut generator);
    }
    let failure = content(generator.subschema_for::<Failure>().to_value());
    let failures = FAILURES.map(|(status, meaning)| (status, json!({ "description": meaning, "content": failure })));
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Hansard", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "responses": Value::from_iter(failures),
            "schemas": generator.take_definitions(true),
        },
    })
}

fn content(schema: Value) -> Value {
    json!({ "application/json": { "schema": schema } })
}

fn operation(endpoint: &Endpoint, generator: &mut SchemaGenerator) -> Value {
    let (mut parameters, mut fields, mut required) = (Vec::new(), Map::new(), Vec::new());
    for (name, schema) in endpoint.input["properties"].as_object().into_iter().flatten() {
        let is_required = endpoint.input["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        let in_path = endpoint.path.contains(&format!("{{{name}}}"));
        if in_path || !endpoint.has_body() {
            let place = if in_path { "path" } else { "query" };
            parameters.push(
                json!({ "name": name, "in": place, "required": is_required || in_path, "schema": never_null(schema) }),
            );
        } else {
            fields.insert(name.clone(), schema.clone());
            required.extend(is_required.then_some(name));
        }
    }
    let success = json!({ "description": "Done", "content": content((endpoint.output)(generator).to_value()) });
    let failures = FAILURES.map(|(status, _)| (status, json!({ "$ref": format!("#/components/responses/{status}") })));
    let mut operation = json!({
        "summary": endpoint.summary,
        "x-whole-store": endpoint.needs.whole_store,
        "parameters": parameters,
        "responses": Value::from_iter([("200", success)].into_iter().chain(failures)),
    });
    if !fields.is_empty() {
        let schema =
            json!({ "type": "object", "properties": fields, "required": required, "additionalProperties": false });
        operation["requestBody"] = json!({ "required": true, "content": content(schema) });
    }
    operation
}

/// A parameter is left out, never null.
fn never_null(schema: &Value) -> Value {
    let fields = schema.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let plain = |name: &str, value: &Value| match (name, value) {
        ("type", Value::Array(types)) => types[0].clone(),
        ("enum", Value::Array(values)) => values.iter().filter(|value| !value.is_null()).cloned().collect(),
        _ => value.clone(),
    };
    fields.map(|(name, value)| (name, plain(name, value))).collect()
}
