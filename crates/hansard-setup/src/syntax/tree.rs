//! What every syntax must be able to do, and how the difference between two values is turned into such edits.

use anyhow::Result;
use serde_json::{Map, Value};

/// A step from a map or a list to one of its members.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// A syntax tree that keeps every byte.
pub trait Tree {
    fn value(&self) -> Result<Value>;
    /// Sets, appends or with None removes the member `last` of what `parents` leads to. None if this syntax cannot.
    fn put(&mut self, parents: &[Step], last: Step, value: Option<&Value>) -> Option<()>;
    fn text(&self) -> String;
}

/// Makes the fewest edits that turn `old` into `new`, at the place that `path` leads to. None if the syntax cannot.
pub fn carry(tree: &mut dyn Tree, path: &[Step], old: &Value, new: &Value) -> Option<()> {
    match (old, new) {
        _ if old == new => Some(()),
        (Value::Object(old), Value::Object(new)) => carry_map(tree, path, old, new),
        (Value::Array(old), Value::Array(new)) => carry_list(tree, path, old, new),
        _ => {
            let (last, parents) = path.split_last()?;
            tree.put(parents, *last, Some(new))
        }
    }
}

fn below<'a>(path: &[Step<'a>], step: Step<'a>) -> Vec<Step<'a>> {
    [path, &[step]].concat()
}

fn carry_map(tree: &mut dyn Tree, path: &[Step], old: &Map<String, Value>, new: &Map<String, Value>) -> Option<()> {
    for (key, value) in new {
        match old.get(key) {
            Some(old) => carry(tree, &below(path, Step::Key(key)), old, value)?,
            None => tree.put(path, Step::Key(key), Some(value))?,
        }
    }
    for key in old.keys().filter(|key| !new.contains_key(*key)) {
        tree.put(path, Step::Key(key), None)?;
    }
    Some(())
}

/// Items are edited in place. If the length differs, an old item is removed when the one that is wanted in its place
/// comes later in the old list, or none is wanted.
fn carry_list(tree: &mut dyn Tree, path: &[Step], old: &[Value], new: &[Value]) -> Option<()> {
    let mut kept = 0;
    for (at, item) in old.iter().enumerate() {
        match new.get(kept) {
            Some(wanted) if old.len() == new.len() || wanted == item || !old[at..].contains(wanted) => {
                carry(tree, &below(path, Step::Index(kept)), item, wanted)?;
                kept += 1;
            }
            _ => tree.put(path, Step::Index(kept), None)?,
        }
    }
    for (at, item) in new.iter().enumerate().skip(kept) {
        tree.put(path, Step::Index(at), Some(item))?;
    }
    Some(())
}
