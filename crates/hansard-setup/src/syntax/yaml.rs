//! Edits YAML. New members are written in the flow style, which is JSON and is valid at any indentation.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use yaml_edit::{Document, MappingEntry, YamlFile, YamlNode};

use super::tree::{Step, Tree};

/// The tree is parsed anew for each edit, from the text that the last one left.
pub struct Yaml(String);

pub fn parse(text: &str) -> Result<Yaml> {
    let file: YamlFile = text.parse().context("it is not valid YAML")?;
    ensure!(file.documents().count() <= 1, "it holds more than one YAML document");
    Ok(Yaml(text.to_owned()))
}

fn root(document: &Document) -> Option<YamlNode> {
    let map = document.as_mapping().map(YamlNode::Mapping);
    map.or(document.as_sequence().map(YamlNode::Sequence)).or(document.as_scalar().map(YamlNode::Scalar))
}

/// An alias or a tagged node counts as its text, so nothing is ever merged into one.
fn plain(node: YamlNode) -> Value {
    match node {
        YamlNode::Mapping(map) => map.entries().map(plain_member).collect(),
        YamlNode::Sequence(items) => items.values().map(plain).collect(),
        YamlNode::Scalar(scalar) if !scalar.is_quoted() && scalar.is_null() => Value::Null,
        YamlNode::Scalar(scalar) => scalar.as_string().into(),
        other => other.to_string().into(),
    }
}

fn plain_member(entry: MappingEntry) -> (String, Value) {
    let name = match entry.key_node() {
        Some(YamlNode::Scalar(key)) => key.as_string(),
        Some(other) => other.to_string(),
        None => String::new(),
    };
    (name, entry.value_node().map(plain).unwrap_or_default())
}

/// A new top-level key, with a line for each member.
fn block(key: &str, value: &Value) -> Option<String> {
    let members = value.as_object()?.iter().map(|(name, member)| format!("  {name}: {member}\n"));
    Some(format!("{key}:\n{}", members.collect::<String>()))
}

fn set_member(parent: &YamlNode, step: Step, value: &Value) -> Option<()> {
    let node = root(&value.to_string().parse().ok()?)?;
    match step {
        Step::Key(key) => parent.as_mapping()?.set(key, node),
        Step::Index(at) => {
            let list = parent.as_sequence()?;
            if at == list.len() {
                list.push(node);
            } else if !list.set(at, node) {
                return None;
            }
        }
    }
    Some(())
}

fn remove_member(parent: &YamlNode, step: Step) -> Option<()> {
    match step {
        Step::Key(key) => {
            parent.as_mapping()?.remove(key)?;
        }
        Step::Index(at) => {
            parent.as_sequence()?.remove(at)?;
        }
    }
    Some(())
}

impl Yaml {
    fn append_block(&mut self, key: &str, value: &Value) -> Option<()> {
        if !self.0.is_empty() && !self.0.ends_with('\n') {
            self.0.push('\n');
        }
        self.0 += &block(key, value)?;
        Some(())
    }

    /// A document that has lost its last key is spelled `{}`, below which the user could add no line.
    fn remove_empty_braces(&mut self) {
        let Some(at) = self.0.rfind("{}") else { return };
        let braces = if self.0[at..].starts_with("{}\n") { "{}\n" } else { "{}" };
        self.0.replace_range(at..at + braces.len(), "");
    }
}

impl Tree for Yaml {
    fn value(&self) -> Result<Value> {
        let value = self.0.parse::<YamlFile>()?.document().as_ref().and_then(root).map(plain);
        Ok(value.filter(|value| !value.is_null()).unwrap_or_else(|| json!({})))
    }

    fn put(&mut self, parents: &[Step], last: Step, value: Option<&Value>) -> Option<()> {
        let file: YamlFile = self.0.parse().ok()?;
        let top = file.document().and_then(|document| document.as_mapping());
        if let ([], Step::Key(key), Some(value)) = (parents, last, value)
            && top.as_ref().is_none_or(|top| !top.is_flow_style() && !top.contains_key(key))
        {
            return self.append_block(key, value);
        }
        let parent = parents.iter().try_fold(YamlNode::Mapping(top?), |node, step| match step {
            Step::Key(key) => node.get(*key),
            Step::Index(at) => node.get_item(*at),
        })?;
        match value {
            Some(value) => set_member(&parent, last, value)?,
            None => remove_member(&parent, last)?,
        }
        self.0 = file.to_string();
        if parents.is_empty() && parent.as_mapping()?.is_empty() {
            self.remove_empty_braces();
        }
        Some(())
    }

    fn text(&self) -> String {
        self.0.clone()
    }
}
