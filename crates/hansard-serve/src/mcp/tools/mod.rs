//! The tools. Every session pays for their descriptions, so there are few, and each word is weighed.
//!
//! A tool that stands for one request is decoded into that request, and its schema is the request's, narrowed to the
//! fields that it offers. One that stands for several, such as `ask`, has a struct of its own, and there a `///` comment
//! on a field is sent to the model.
//!
//! List a new tool in `OUR_TOOLS` in hansard-agents too, or its answers are captured as new history.

mod arguments;
mod graph;
mod notes;
mod offer;
mod recall;
mod tool;

use std::sync::LazyLock;

pub use self::tool::Tool;

static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    vec![
        Tool::of::<recall::Search>(),
        Tool::of::<recall::Show>(),
        Tool::of::<recall::Ask>(),
        Tool::of::<recall::Handoff>(),
        Tool::of::<notes::Notes>(),
        Tool::of::<notes::Remember>(),
        Tool::of::<graph::Graph>(),
    ]
});

pub fn named(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

pub fn list() -> Vec<rmcp::model::Tool> {
    TOOLS.iter().map(Tool::describe).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_argument_has_one_plain_type() {
        for tool in super::list() {
            for (name, schema) in tool.input_schema["properties"].as_object().unwrap() {
                let is_plain = matches!(schema["type"].as_str(), Some("string" | "integer" | "boolean" | "array"));
                assert!(is_plain, "{}.{name}: {schema}", tool.name);
            }
        }
    }
}
