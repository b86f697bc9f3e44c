//! Putting our entries into an agent's settings and taking them out, as plain values. Nothing here knows of files.

use anyhow::{Context, Result};
use hansard_agents::{EntryShape, HookEvent, HookTable, Server};
use serde_json::{Map, Value, json};

use crate::launcher::{Launcher, STORE_VARIABLE};

const SERVER_NAME: &str = "hansard";

/// The map under `key`, which is made if it is missing.
pub fn section<'a>(settings: &'a mut Value, key: &str) -> Result<&'a mut Map<String, Value>> {
    let section = &mut settings[key];
    if section.is_null() {
        *section = json!({});
    }
    section.as_object_mut().with_context(|| format!("`{key}` is not a map of names"))
}

/// Calls `remove` on the map under `key`, and drops the map if that empties it. One that was empty already stays.
fn remove_from_section(settings: &mut Value, key: &str, remove: impl FnOnce(&mut Map<String, Value>)) {
    let Some(settings) = settings.as_object_mut() else { return };
    let Some(Value::Object(section)) = settings.get_mut(key) else { return };
    if section.is_empty() {
        return;
    }
    remove(section);
    if section.is_empty() {
        settings.shift_remove(key);
    }
}

fn remove_member(settings: &mut Value, key: &str, member: &str) {
    remove_from_section(settings, key, |section| {
        section.shift_remove(member);
    });
}

/// Drops the items that `keep` refuses. Returns whether the list itself should stay, which it does unless this has
/// emptied it.
fn retain_items(list: &mut Value, keep: impl FnMut(&mut Value) -> bool) -> bool {
    match list {
        Value::Array(items) if !items.is_empty() => {
            items.retain_mut(keep);
            !items.is_empty()
        }
        _ => true,
    }
}

/// Where a hook stands in its event's list.
#[derive(Clone, Copy, PartialEq)]
enum Placement {
    InGroup,
    Alone,
}

/// As [`retain_items`], for an event's list. Only the hooks that are ours are offered to `keep`.
fn retain_our_hooks(
    list: &mut Value,
    launcher: &Launcher,
    mut keep: impl FnMut(&mut Value, Placement) -> bool,
) -> bool {
    let is_ours = |hook: &Value| hook["command"].as_str().is_some_and(|command| launcher.is_hook_command(command));
    retain_items(list, |item| match item.get_mut("hooks") {
        Some(group) => retain_items(group, |hook| !is_ours(hook) || keep(hook, Placement::InGroup)),
        None => !is_ours(item) || keep(item, Placement::Alone),
    })
}

/// Returns whether the list itself should stay.
fn remove_our_hooks(list: &mut Value, launcher: &Launcher) -> bool {
    retain_our_hooks(list, launcher, |_, _| false)
}

/// A hook of ours stays where it is, with whatever the user added to it. One in a shape or under an event that this
/// version does not write is removed.
pub fn add_hooks(
    settings: &mut Value,
    agent: &str,
    table: HookTable,
    events: &[HookEvent],
    launcher: &Launcher,
) -> Result<()> {
    let command = launcher.hook_command(agent, table.shell)?;
    let placement = if table.shape == EntryShape::Grouped { Placement::InGroup } else { Placement::Alone };
    if table.shape == EntryShape::Versioned && settings["version"].is_null() {
        settings["version"] = 1.into();
    }
    let wired_events = || events.iter().filter(|event| event.is_wired);
    let hooks = section(settings, "hooks")?;
    hooks.retain(|name, list| wired_events().any(|event| event.name == name) || remove_our_hooks(list, launcher));
    for event in wired_events() {
        let list = hooks.entry(event.name).or_insert(Value::Null);
        if list.is_null() {
            *list = json!([]);
        }
        let is_present = update_our_hook(list, &command, placement, launcher);
        let list = list.as_array_mut().with_context(|| format!("`hooks.{}` is not a list", event.name))?;
        if !is_present {
            list.push(new_item(event, &command, placement));
        }
    }
    Ok(())
}

/// Gives `command` to the first hook of ours that is placed as `wanted`, and removes our others. False if there is
/// none.
fn update_our_hook(list: &mut Value, command: &str, wanted: Placement, launcher: &Launcher) -> bool {
    let mut is_present = false;
    retain_our_hooks(list, launcher, |hook, placement| {
        if is_present || placement != wanted {
            return false;
        }
        hook["command"] = command.into();
        if placement == Placement::InGroup {
            hook["type"] = "command".into();
        }
        is_present = true;
        true
    });
    is_present
}

fn new_item(event: &HookEvent, command: &str, placement: Placement) -> Value {
    if placement == Placement::Alone {
        return json!({ "command": command });
    }
    let group = json!([{ "type": "command", "command": command }]);
    match event.tool {
        Some(tool) => json!({ "matcher": tool, "hooks": group }),
        None => json!({ "hooks": group }),
    }
}

pub fn remove_hooks(settings: &mut Value, launcher: &Launcher) {
    remove_from_section(settings, "hooks", |hooks| hooks.retain(|_, list| remove_our_hooks(list, launcher)));
}

/// Keys and variables that the user added to our entry stay.
pub fn add_server(settings: &mut Value, server: &Server, launcher: &Launcher) -> Result<()> {
    let entry = section(settings, server.key)?.entry(SERVER_NAME).or_insert(Value::Null);
    if !entry.is_object() {
        *entry = json!({});
    }
    let wanted = (server.entry)(launcher.launch());
    for (key, value) in wanted.as_object().into_iter().flatten() {
        match value {
            Value::Object(variables) => merge_variables(entry, key, variables)?,
            other => entry[key] = other.clone(),
        }
    }
    Ok(())
}

fn merge_variables(entry: &mut Value, key: &str, variables: &Map<String, Value>) -> Result<()> {
    // An earlier set-up may have named a store that is no longer the one in use.
    if !variables.contains_key(STORE_VARIABLE) {
        remove_member(entry, key, STORE_VARIABLE);
    }
    if !variables.is_empty() {
        section(entry, key)?.extend(variables.clone());
    }
    Ok(())
}

pub fn remove_server(settings: &mut Value, server: &Server) {
    remove_member(settings, server.key, SERVER_NAME);
}

/// Whether the settings switch on our plugin from a marketplace, as Claude Code's can.
pub fn enables_plugin(settings: &Value) -> bool {
    let Some(plugins) = settings["enabledPlugins"].as_object() else { return false };
    plugins.iter().any(|(name, is_on)| name.starts_with("hansard@") && *is_on == true)
}
