//! The JSON Schemas of inputs, which both check a request and describe it to clients.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

/// The schema of a struct, with no `$ref` in it.
pub struct InputSchema(Value);

impl InputSchema {
    pub fn of<T: JsonSchema>() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
        Self(settings.into_generator().subschema_for::<T>().to_value())
    }

    /// Takes an object's schema.
    pub fn from_value(schema: Value) -> Self {
        Self(schema)
    }

    pub fn field(&self, name: &str) -> Option<&Value> {
        self.0["properties"].get(name)
    }

    /// Each field's name and schema, in the struct's order.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Value)> {
        let fields = self.0["properties"].as_object().into_iter().flatten();
        fields.map(|(name, schema)| (name.as_str(), schema))
    }

    /// The names of the fields that cannot be left out.
    pub fn required(&self) -> impl Iterator<Item = &str> {
        self.0["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    /// The JSON type of a field that is not null.
    pub fn type_of(&self, name: &str) -> Option<&str> {
        let types = &self.0["properties"][name]["type"];
        types.as_str().or(types[0].as_str())
    }

    /// The first name in `input` that is not a field.
    pub fn unknown_in<'a>(&self, input: &'a Map<String, Value>) -> Option<&'a String> {
        input.keys().find(|name| self.0["properties"].get(name).is_none())
    }

    /// The fields' names, for a message.
    pub fn listed_names(&self) -> String {
        let names: Vec<&str> = self.fields().map(|(name, _)| name).collect();
        names.join(", ")
    }
}

/// The schema of an optional field that is left out rather than set to null.
pub fn never_null(schema: &Value) -> Value {
    let mut plain = Map::new();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let value = match (keyword.as_str(), value) {
            (_, Value::Null) => continue,
            ("type", Value::Array(types)) => types[0].clone(),
            ("enum", Value::Array(values)) => values.iter().filter(|value| !value.is_null()).cloned().collect(),
            _ => value.clone(),
        };
        plain.insert(keyword.clone(), value);
    }
    plain.into()
}
