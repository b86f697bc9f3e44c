//! Putting our entries into an agent's settings and taking them out, as plain values. Nothing here knows of files.

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use super::agents::{Server, Shape, Table};
use super::launcher::Launcher;

const NAME: &str = "hansard";
const BRIDGE: &str = include_str!("plugins/bridge.ts");

/// The map under `key`, which is made if it is missing.
pub fn section<'a>(settings: &'a mut Value, key: &str) -> Result<&'a mut Map<String, Value>> {
    let section = &mut settings[key];
    if section.is_null() {
        *section = json!({});
    }
    section.as_object_mut().with_context(|| format!("`{key}` is not a map of names"))
}

/// Lets `remove` at the map under `key`, and drops the map if that empties it.
fn shrink(settings: &mut Value, key: &str, remove: impl FnOnce(&mut Map<String, Value>)) {
    if let Some(Value::Object(section)) = settings.get_mut(key).filter(|section| **section != json!({})) {
        remove(section);
        if section.is_empty() {
            settings.as_object_mut().map(|settings| settings.shift_remove(key));
        }
    }
}

/// Drops the items that `keep` refuses. False if that leaves none of a list that had some.
fn thin(list: &mut Value, keep: impl FnMut(&mut Value) -> bool) -> bool {
    let Some(items) = list.as_array_mut().filter(|items| !items.is_empty()) else { return true };
    items.retain_mut(keep);
    !items.is_empty()
}

/// Offers each hook of ours in an event's list to `keep`, with whether it is in a group. False if none at all remain.
fn sift(list: &mut Value, launcher: &Launcher, mut keep: impl FnMut(&mut Value, bool) -> bool) -> bool {
    let mut offer = |hook: &mut Value, is_grouped| {
        !hook["command"].as_str().is_some_and(|command| launcher.is_hook_command(command)) || keep(hook, is_grouped)
    };
    thin(list, |item| match item.get_mut("hooks") {
        Some(group) => thin(group, |hook| offer(hook, true)),
        None => offer(item, false),
    })
}

/// A hook of ours stays where it is, with whatever the user added to it. One in a shape or under an event that this
/// version does not write is removed.
pub fn add_hooks(settings: &mut Value, agent: &str, table: &Table, launcher: &Launcher) -> Result<()> {
    let (command, wants_group) = (launcher.hook_command(agent, table.shell)?, table.shape == Shape::Grouped);
    if table.shape == Shape::Versioned && settings["version"].is_null() {
        settings["version"] = 1.into();
    }
    let hooks = section(settings, "hooks")?;
    hooks
        .retain(|event, list| table.events.iter().any(|(ours, _)| ours == event) || sift(list, launcher, |_, _| false));
    for (event, tool) in table.events {
        let list = hooks.entry(*event).or_insert(Value::Null);
        if list.is_null() {
            *list = json!([]);
        }
        let mut is_present = false;
        sift(list, launcher, |hook, is_grouped| {
            hook["command"] = command.as_str().into();
            if wants_group {
                hook["type"] = "command".into();
            }
            is_grouped == wants_group && !std::mem::replace(&mut is_present, true)
        });
        let list = list.as_array_mut().with_context(|| format!("`hooks.{event}` is not a list"))?;
        let group = json!([{ "type": "command", "command": command }]);
        list.extend((!is_present).then(|| match tool {
            _ if !wants_group => json!({ "command": command }),
            Some(tool) => json!({ "matcher": tool, "hooks": group }),
            None => json!({ "hooks": group }),
        }));
    }
    Ok(())
}

pub fn remove_hooks(settings: &mut Value, launcher: &Launcher) {
    shrink(settings, "hooks", |hooks| hooks.retain(|_, list| sift(list, launcher, |_, _| false)));
}

/// Keys and variables that the user added to our entry stay.
pub fn add_server(settings: &mut Value, server: &Server, launcher: &Launcher) -> Result<()> {
    let entry = section(settings, server.key)?.entry(NAME).or_insert(Value::Null);
    if !entry.is_object() {
        *entry = json!({});
    }
    for (key, wanted) in (server.entry)(launcher).as_object().into_iter().flatten() {
        let Value::Object(variables) = wanted else {
            entry[key] = wanted.clone();
            continue;
        };
        if !variables.contains_key("HANSARD_HOME") {
            shrink(entry, key, |present| drop(present.shift_remove("HANSARD_HOME")));
        }
        if !variables.is_empty() {
            section(entry, key)?.extend(variables.clone());
        }
    }
    Ok(())
}

pub fn remove_server(settings: &mut Value, server: &Server) {
    shrink(settings, server.key, |servers| drop(servers.shift_remove(NAME)));
}

/// Whether Claude Code's settings switch on our plugin, which brings the same hooks and server.
pub fn enables_plugin(settings: &Value) -> bool {
    let mut plugins = settings["enabledPlugins"].as_object().into_iter().flatten();
    plugins.any(|(name, is_on)| name.starts_with("hansard@") && *is_on == true)
}

/// A plugin as one file. The bridge is not exported from it, since OpenCode calls every export as a plugin.
pub fn plugin(source: &str, launcher: &Launcher) -> String {
    let launch = json!({ "program": launcher.program, "env": launcher.variables });
    let bridge = BRIDGE.replace("export function", "function");
    bridge.replace(r#"{ program: "hansard", env: {} }"#, &launch.to_string())
        + &source.replace(r#"import { hook } from "./bridge.ts";"#, "")
}

pub fn is_our_plugin(text: &str) -> bool {
    text.contains("Written by `hansard setup`")
}
