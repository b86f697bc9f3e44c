//! The kinds of argument that several tools take.

use std::borrow::Cow;

use anyhow::Result;
use hansard_core::request::Refusal;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use strum::VariantArray;

/// The description of every `project` argument.
pub const PROJECT: &str = "Another project's name, or \"all\". Default: this one";
/// How a request names the current project.
pub const CURRENT_PROJECT: &str = ".";

/// The project that a `project` argument asks for. None stands for all projects.
pub fn chosen_project(argument: Option<String>) -> Option<String> {
    match argument.as_deref() {
        None | Some("") => Some(CURRENT_PROJECT.to_owned()),
        Some("all") => None,
        Some(_) => argument,
    }
}

/// A string argument that counts as left out if it is empty, or is not a `T`. Its schema is that of `T`.
#[derive(Default)]
pub struct Lenient<T>(pub Option<T>);

impl<T> Lenient<T> {
    /// The value, or a refusal with this message if there is none.
    pub fn or_refuse(self, message: &str) -> Result<T> {
        self.0.ok_or_else(|| Refusal::invalid(message))
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        if value.as_str().is_none_or(str::is_empty) {
            return Ok(Self(None));
        }
        Ok(Self(T::deserialize(value).ok()))
    }
}

impl<T: JsonSchema> JsonSchema for Lenient<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        T::json_schema(generator)
    }
}

/// The schema of an enum as a bare list of words, without the variants that a model is not to be offered.
pub fn variants_except<T: VariantArray + PartialEq + Serialize>(hidden: &[T]) -> Schema {
    let offered: Vec<&T> = T::VARIANTS.iter().filter(|variant| !hidden.contains(variant)).collect();
    json_schema!({ "type": "string", "enum": offered })
}
