//! Edits TOML, and keeps the comments above a table that it removes.

use anyhow::{Result, anyhow};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table};

use super::tree::{Step, Tree};

pub fn parse(text: &str) -> Result<DocumentMut> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let line = error.span().map_or(0, |span| text.bytes().take(span.start).filter(|byte| *byte == b'\n').count());
        anyhow!("it is not valid TOML: {} on line {}", error.message(), line + 1)
    })
}

/// None for what is not written as TOML here: a null, or a number that is not whole.
fn to_item(value: &Value) -> Option<Item> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64()?.into(),
        Value::String(text) => text.into(),
        Value::Array(items) => toml_edit::value(items.iter().map(to_inline).collect::<Option<toml_edit::Array>>()?),
        Value::Object(map) => {
            let mut table = map.iter().map(|(key, value)| Some((key, to_item(value)?))).collect::<Option<Table>>()?;
            table.set_implicit(true);
            table.into()
        }
    })
}

fn to_inline(value: &Value) -> Option<toml_edit::Value> {
    to_item(value)?.into_value().ok()
}

impl Tree for DocumentMut {
    fn value(&self) -> Result<Value> {
        Ok(toml::from_str(&self.to_string())?)
    }

    fn put(&mut self, parents: &[Step], last: Step, value: Option<&Value>) -> Option<()> {
        let parent = parents.iter().try_fold(self.as_item_mut(), |node, step| match step {
            Step::Key(key) => node.get_mut(key),
            Step::Index(at) => node.get_mut(at),
        })?;
        match (last, value) {
            (Step::Key(key), Some(value)) if parent.is_inline_table() => parent[key] = to_inline(value)?.into(),
            (Step::Key(key), Some(value)) => parent[key] = to_item(value)?,
            (Step::Key(key), None) => {
                // What stands above a table may be about something else, such as settings that are commented out.
                let gone = parent.as_table_like_mut()?.remove(key)?;
                let above = comments_above(&gone);
                self.set_trailing(above + self.trailing().as_str()?);
            }
            (Step::Index(at), value) => {
                let list = parent.as_array_mut()?;
                if at < list.len() {
                    list.remove(at);
                }
                if let Some(value) = value {
                    list.insert(at, to_inline(value)?);
                }
            }
        }
        Some(())
    }

    fn text(&self) -> String {
        self.to_string()
    }
}

fn comments_above(item: &Item) -> String {
    let Some(table) = item.as_table() else { return String::new() };
    let prefix = table.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default();
    let mut comments = if prefix.contains('#') { prefix.to_owned() } else { String::new() };
    for (_, member) in table {
        comments += &comments_above(member);
    }
    comments
}
