//! Puts recorded text into Markdown in such a way that nothing in it acts as markup, a link or an embed.

use hansard_model::text::{harmless, one_line};
use hansard_model::{Event, Kind};

/// The length of a title that is made from other text.
pub(super) const LABEL_LENGTH: usize = 100;
const PROPERTY_LENGTH: usize = 500;
const SHORTEST_FENCE: usize = 3;
const NO_BREAK_SPACE: char = '\u{a0}';

/// An event as prose under its speaker's name, or folded away if it is a thought or a tool's.
pub(super) fn event_block(event: &Event) -> String {
    let details = &event.details;
    let spoken = |speaker: &str| format!("**{speaker}** · {}\n\n{}", event.time.minute(), escaped(&event.text));
    match event.kind {
        Kind::Prompt => spoken("User"),
        Kind::Answer => spoken("Agent"),
        Kind::Summary => spoken("Summary"),
        Kind::Passage | Kind::Note => spoken("Passage"),
        Kind::Thought => folded("Thought", &event.text),
        Kind::ToolCall => {
            let tool = details.tool.as_deref().unwrap_or("Tool");
            let command = details.command.as_deref().unwrap_or("");
            folded(&format!("{tool} {command}"), &event.text)
        }
        Kind::ToolResult if details.failed => folded("Failure", &event.text),
        Kind::ToolResult => folded("Result", &event.text),
    }
}

/// Prose that shows as it was written.
pub(super) fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + text.len() / 8);
    for line in harmless(text.trim_end()).lines() {
        escape_line(line, &mut out);
        out.push('\n');
    }
    out
}

fn escape_line(line: &str, out: &mut String) {
    // An indented line would be code, in which the backslashes show.
    let rest = line.trim_start_matches([' ', '\t']);
    out.extend(std::iter::repeat_n(NO_BREAK_SPACE, line.len() - rest.len()));
    let leading_digits = rest.bytes().take_while(u8::is_ascii_digit).count();
    for (at, c) in rest.char_indices() {
        let is_markup = match c {
            // These start an item of a list.
            '-' | '+' => at == 0,
            '.' | ')' => at == leading_digits && at > 0,
            // This is part of an inline field, a web address or a table's rule.
            ':' => rest[at + 1..].starts_with([':', '/', '-']),
            _ => "\\`*_[]<>#|~$%=^&{}".contains(c),
        };
        if is_markup {
            out.push('\\');
        }
        out.push(c);
    }
}

/// A callout that starts closed, around a block of code that nothing in the text can end.
fn folded(title: &str, text: &str) -> String {
    let text = harmless(text.trim_end());
    let longest_backticks = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(SHORTEST_FENCE.max(longest_backticks + 1));
    let lines: String = text.lines().flat_map(|line| ["> ", line, "\n"]).collect();
    let title = escaped(&one_line(title, LABEL_LENGTH));
    format!("> [!quote]- {}\n> {fence}text\n{lines}> {fence}\n", title.trim_end())
}

/// A text as the value of a property, for which a JSON string will do, since that is a YAML string too.
pub(super) fn quoted(text: &str) -> String {
    // Obsidian would take these brackets for a link, even in a string.
    let unlinked = one_line(text, PROPERTY_LENGTH).replace("[[", "[ [").replace("](", "] (");
    serde_json::Value::from(unlinked).to_string()
}
