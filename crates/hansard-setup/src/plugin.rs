//! The plugin file that set-up writes for an agent whose hooks are code.

use hansard_agents::PLUGIN_BRIDGE;
use serde_json::json;

use crate::launcher::Launcher;

/// The agent's plugin and the bridge that it imports, as one file that knows how to start Hansard.
pub fn assemble(source: &str, launcher: &Launcher) -> String {
    let launch = json!({ "program": launcher.program, "env": launcher.variables });
    // The bridge must not be exported, since OpenCode calls every export as a plugin.
    let bridge = PLUGIN_BRIDGE.replace("export function", "function");
    let bridge = bridge.replace(r#"{ program: "hansard", env: {} }"#, &launch.to_string());
    bridge + &source.replace(r#"import { hook } from "./bridge.ts";"#, "")
}

/// Whether a file has the comment with which the bridge opens.
pub fn is_ours(text: &str) -> bool {
    text.contains("Written by `hansard setup`")
}
