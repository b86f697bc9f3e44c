//! YAML. New members are written in the flow style, which is JSON and is valid at any indentation.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use yaml_edit::{Document, YamlFile, YamlNode};

use super::{Step, Tree};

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
        YamlNode::Mapping(map) => {
            let name = |key: YamlNode| key.as_scalar().map_or_else(|| key.to_string(), |key| key.as_string());
            let member = |entry: yaml_edit::MappingEntry| {
                (entry.key_node().map(name).unwrap_or_default(), entry.value_node().map(plain).unwrap_or_default())
            };
            map.entries().map(member).collect()
        }
        YamlNode::Sequence(items) => items.values().map(plain).collect(),
        YamlNode::Scalar(scalar) if !scalar.is_quoted() && scalar.is_null() => Value::Null,
        YamlNode::Scalar(scalar) => scalar.as_string().into(),
        other => other.to_string().into(),
    }
}

/// A new top-level key, with a line for each member.
fn block(key: &str, value: &Value) -> Option<String> {
    let members = value.as_object()?.iter().map(|(name, member)| format!("  {name}: {member}\n"));
    Some(format!("{key}:\n{}", members.collect::<String>()))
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
            self.0 += if self.0.is_empty() || self.0.ends_with('\n') { "" } else { "\n" };
            self.0 += &block(key, value)?;
            return Some(());
        }
        let parent = parents.iter().try_fold(YamlNode::Mapping(top?), |node, step| match step {
            Step::Key(key) => node.get(*key),
            Step::Index(at) => node.get_item(*at),
        })?;
        let node = value.map(|value| root(&value.to_string().parse().ok()?));
        match (last, node) {
            (Step::Key(key), Some(node)) => parent.as_mapping()?.set(key, node?),
            (Step::Key(key), None) => drop(parent.as_mapping()?.remove(key)?),
            (Step::Index(at), Some(node)) if at == parent.as_sequence()?.len() => parent.as_sequence()?.push(node?),
            (Step::Index(at), Some(node)) => parent.as_sequence()?.set(at, node?).then_some(())?,
            (Step::Index(at), None) => drop(parent.as_sequence()?.remove(at)?),
        }
        self.0 = file.to_string();
        // A map that lost its last key would be spelled `{}`, below which the user could add no line.
        if parents.is_empty()
            && parent.as_mapping()?.is_empty()
            && let Some(at) = self.0.rfind("{}")
        {
            self.0.replace_range(at..at + if self.0[at..].starts_with("{}\n") { 3 } else { 2 }, "");
        }
        Some(())
    }

    fn text(&self) -> String {
        self.0.clone()
    }
}
