//! JSON Schemas of answers, in the strict form that every provider takes: each field is required, and no other allowed.

use serde_json::{Value, json};

pub fn object(fields: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    let properties: serde_json::Map<String, Value> =
        fields.into_iter().map(|(name, kind)| (name.to_owned(), kind)).collect();
    let required: Vec<&String> = properties.keys().collect();
    json!({ "type": "object", "required": required, "properties": properties, "additionalProperties": false })
}

pub fn list(item: Value) -> Value {
    json!({ "type": "array", "items": item })
}

pub fn text() -> Value {
    json!({ "type": "string" })
}

pub fn number() -> Value {
    json!({ "type": "integer" })
}

pub fn one_of(words: &[&str]) -> Value {
    json!({ "type": "string", "enum": words })
}

pub fn or_null(kind: Value) -> Value {
    json!({ "anyOf": [kind, { "type": "null" }] })
}
