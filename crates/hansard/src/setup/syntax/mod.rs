//! Edits a settings file as a value, and carries the difference into its text, so that comments and layout survive.

mod json;
mod toml;
mod yaml;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// A step from a map or a list to one of its members.
#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// A syntax tree that keeps every byte.
trait Tree {
    fn value(&self) -> Result<Value>;
    /// Sets, appends or with None removes the member `last` of what `parents` leads to. None if this syntax cannot.
    fn put(&mut self, parents: &[Step], last: Step, value: Option<&Value>) -> Option<()>;
    fn text(&self) -> String;
}

fn parse(path: &Path, text: &str) -> Result<Box<dyn Tree>> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    Ok(match path.extension().and_then(|extension| extension.to_str()) {
        Some("toml") => Box::new(toml::parse(&text)?),
        Some("yaml") => Box::new(yaml::parse(&text)?),
        _ => Box::new(json::parse(&text)?),
    })
}

pub fn value(path: &Path, text: &str) -> Result<Value> {
    parse(path, text)?.value()
}

/// The text after `edit`, or None if that changes nothing. It is read back, and refused unless it says what it should.
pub fn edited(path: &Path, text: &str, edit: impl FnOnce(&mut Value) -> Result<()>) -> Result<Option<String>> {
    const UNSAFE: &str = "it is written in a way that cannot be edited safely, with a repeated key perhaps";
    let mut tree = parse(path, text)?;
    let old = tree.value()?;
    ensure!(old.is_object(), "it does not hold a map of settings");
    let mut new = old.clone();
    edit(&mut new)?;
    if new == old {
        return Ok(None);
    }
    carry(&mut *tree, &[], &old, &new).context(UNSAFE)?;
    let mut after = tree.text();
    if text.contains("\r\n") {
        after = after.replace('\n', "\r\n");
    }
    if text.starts_with('\u{feff}') {
        after.insert(0, '\u{feff}');
    }
    ensure!(value(path, &after).is_ok_and(|read| read == new), UNSAFE);
    Ok(Some(after))
}

/// Makes the fewest edits that turn `old` into `new`.
fn carry(tree: &mut dyn Tree, path: &[Step], old: &Value, new: &Value) -> Option<()> {
    let below = |step| [path, &[step]].concat();
    match (old, new) {
        _ if old == new => {}
        (Value::Object(old), Value::Object(new)) => {
            for (key, value) in new {
                match old.get(key) {
                    Some(old) => carry(tree, &below(Step::Key(key)), old, value)?,
                    None => tree.put(path, Step::Key(key), Some(value))?,
                }
            }
            for key in old.keys().filter(|key| !new.contains_key(*key)) {
                tree.put(path, Step::Key(key), None)?;
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (at, (old, new)) in old.iter().zip(new).enumerate() {
                carry(tree, &below(Step::Index(at)), old, new)?;
            }
        }
        (Value::Array(old), Value::Array(new)) => {
            let mut kept = 0;
            for (at, item) in old.iter().enumerate() {
                match new.get(kept) {
                    Some(next) if next == item || !old[at..].contains(next) => {
                        carry(tree, &below(Step::Index(kept)), item, next)?;
                        kept += 1;
                    }
                    _ => tree.put(path, Step::Index(kept), None)?,
                }
            }
            for (at, item) in new.iter().enumerate().skip(kept) {
                tree.put(path, Step::Index(at), Some(item))?;
            }
        }
        _ => path.split_last().and_then(|(last, parents)| tree.put(parents, *last, Some(new)))?,
    }
    Some(())
}
