//! Edits JSON, with the comments and trailing commas that some agents allow.

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::Value;

use super::tree::{Step, Tree};

/// JavaScript writes half an emoji where it cuts a string, which the parser refuses. In such a file the start of each
/// surrogate's escape is swapped for a stand-in while it is edited.
const SURROGATE: &str = r"\ud";
const STAND_IN: &str = r"\uFDD0\uFDD1";

pub fn parse(text: &str) -> Result<CstRootNode> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let root = CstRootNode::parse(text, &options)
        .or_else(|_| CstRootNode::parse(&text.replace(SURROGATE, STAND_IN), &options))
        .context("it is not valid JSON")?;
    // An empty file counts as an empty map.
    root.object_value_or_create();
    Ok(root)
}

fn to_node(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_node).collect()),
        Value::Object(map) => {
            CstInputValue::Object(map.iter().map(|(key, value)| (key.clone(), to_node(value))).collect())
        }
    }
}

impl Tree for CstRootNode {
    fn value(&self) -> Result<Value> {
        self.to_serde_value().context("it is not valid JSON")
    }

    fn put(&mut self, parents: &[Step], last: Step, value: Option<&Value>) -> Option<()> {
        let parent = parents.iter().try_fold(CstRootNode::value(self)?, |node, step| match step {
            Step::Key(key) => node.as_object()?.get(key)?.value(),
            Step::Index(at) => node.as_array()?.elements().into_iter().nth(*at),
        })?;
        match last {
            Step::Key(key) => match (parent.as_object()?.get(key), value) {
                (Some(member), Some(value)) => member.set_value(to_node(value)),
                (None, Some(value)) => {
                    parent.as_object()?.append(key, to_node(value));
                }
                (member, None) => member?.remove(),
            },
            Step::Index(at) => {
                let list = parent.as_array()?;
                let old = list.elements().into_iter().nth(at);
                if let Some(value) = value {
                    list.insert(at, to_node(value));
                }
                if let Some(old) = old {
                    old.remove();
                }
            }
        }
        Some(())
    }

    fn text(&self) -> String {
        self.to_string().replace(STAND_IN, SURROGATE)
    }
}
