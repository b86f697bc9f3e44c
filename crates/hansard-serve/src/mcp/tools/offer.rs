//! The part of a request that a tool offers. The request says what each field is; this only picks and words them.

use schemars::Schema;
use serde_json::{Map, Value, json};

use crate::schema::InputSchema;

/// One field of a request, as a tool's argument.
#[derive(Clone, Copy)]
pub struct Offer {
    name: &'static str,
    /// The request's own description is for people, and longer than a model needs. Empty if the name says enough.
    description: &'static str,
    is_required: bool,
    /// For an enum, the list of the variants that are offered.
    variants: Option<fn() -> Schema>,
}

pub const fn offer(name: &'static str, description: &'static str) -> Offer {
    Offer { name, description, is_required: false, variants: None }
}

impl Offer {
    pub const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    pub const fn one_of(self, variants: fn() -> Schema) -> Self {
        Self { variants: Some(variants), ..self }
    }

    fn schema(&self, request: &InputSchema) -> Value {
        let field = request.field(self.name).unwrap_or_else(|| panic!("the request has no field `{}`", self.name));
        let mut schema = match self.variants {
            Some(variants) => variants().to_value(),
            None => field.clone(),
        };
        // A keyword that is null is left out of what a client is told.
        schema["description"] = if self.description.is_empty() { Value::Null } else { self.description.into() };
        schema
    }
}

/// The schema of the offered fields, in their order.
pub fn narrowed(request: &InputSchema, offers: &[Offer]) -> InputSchema {
    let mut properties = Map::new();
    let mut required = Vec::new();
    for offer in offers {
        properties.insert(offer.name.to_owned(), offer.schema(request));
        if offer.is_required {
            required.push(offer.name);
        }
    }
    InputSchema::from_value(json!({ "properties": properties, "required": required }))
}
