//! Edits a settings file as a value, and carries the difference into its text, so that comments and layout survive.

mod json;
mod toml;
mod tree;
mod yaml;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use self::tree::{Tree, carry};

fn parse(path: &Path, text: &str) -> Result<Box<dyn Tree>> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    Ok(match path.extension().and_then(|extension| extension.to_str()) {
        Some("toml") => Box::new(toml::parse(&text)?),
        Some("yaml") => Box::new(yaml::parse(&text)?),
        _ => Box::new(json::parse(&text)?),
    })
}

/// The settings in a file's text. Its name says which syntax it has.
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
