//! Turns a tool call that edits files into a diff, for the viewer.

use std::time::Duration;

use similar::TextDiff;

// The names that the agents' tools give to their arguments.
const OLD_TEXT: &[&str] = &["old_string", "oldString", "oldText", "old_str"];
const NEW_TEXT: &[&str] = &["new_string", "newString", "newText", "new_str"];
const WHOLE_FILE: &[&str] = &["content", "file_text"];
const FLAGS: &[&str] = &["replace_all", "replaceAll"];

/// After this long, a diff that is not the shortest will do.
const DIFF_TIME: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
enum Side {
    Old,
    New,
}

/// One replacement of a text by another.
#[derive(Default)]
struct Edit {
    old: Option<String>,
    new: Option<String>,
}

impl Edit {
    fn side(&mut self, side: Side) -> &mut Option<String> {
        match side {
            Side::Old => &mut self.old,
            Side::New => &mut self.new,
        }
    }

    fn diff(&self) -> String {
        let old = self.old.as_deref().unwrap_or_default();
        let new = self.new.as_deref().unwrap_or_default();
        let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(old, new);
        diff.iter_all_changes().map(|change| format!("{}{}", change.tag(), change.value())).collect()
    }
}

/// `call` is the call's arguments as `name: value` lines, and `writes` the files that it changes.
pub fn of(call: &str, writes: &[String]) -> Option<String> {
    let path = writes.first()?;
    if is_patch(call, path) {
        return Some(call.to_owned());
    }
    let edits = edits_in(call, path)?;
    if edits.is_empty() {
        return None;
    }
    let hunks: Vec<String> = edits.iter().map(Edit::diff).collect();
    Some(hunks.join("@@\n"))
}

/// A patch, which has a line such as `*** Update File: PATH`, reads as a diff already.
fn is_patch(call: &str, path: &str) -> bool {
    call.lines().any(|line| line.contains("*** ") && line.ends_with(&format!(" File: {path}")))
}

/// A value can run over many lines, so a line belongs to the last text unless it starts an argument that is known.
fn edits_in(call: &str, path: &str) -> Option<Vec<Edit>> {
    let is_replacement = call.lines().any(|line| OLD_TEXT.contains(&name_and_value(line).0));
    let mut edits: Vec<Edit> = Vec::new();
    let mut open_side = None;
    for line in call.lines() {
        let (name, value) = name_and_value(line);
        // Anywhere else, a line such as `content: 1` is part of a text.
        let is_whole_file = !is_replacement && edits.is_empty() && WHOLE_FILE.contains(&name);
        let is_old = OLD_TEXT.contains(&name);
        if is_old || is_whole_file || NEW_TEXT.contains(&name) {
            let side = if is_old { Side::Old } else { Side::New };
            if edits.last_mut().is_none_or(|edit| edit.side(side).is_some()) {
                edits.push(Edit::default());
            }
            *edits.last_mut()?.side(side) = Some(format!("{value}\n"));
            open_side = Some(side);
        } else if value == path || FLAGS.contains(&name) {
            open_side = None;
        } else if let Some(side) = open_side {
            let text = edits.last_mut()?.side(side).as_mut()?;
            text.push_str(line);
            text.push('\n');
        }
    }
    Some(edits)
}

/// Both are empty if the line does not look like an argument.
fn name_and_value(line: &str) -> (&str, &str) {
    line.split_once(": ").unwrap_or_default()
}

#[cfg(test)]
mod tests {
    #[test]
    fn edits_of_each_shape_become_diffs() {
        let diff = |call| super::of(call, &["/a.css".to_owned()]);
        let edit = "file_path: /a.css\nold_string: a {\ncontent: 1\nnew_string: a {\ncontent: 2\nreplace_all: false";
        assert_eq!(diff(edit).unwrap(), " a {\n-content: 1\n+content: 2\n");
        assert_eq!(diff("oldText: a\nnewText: b\noldText: c\nnewText: d").unwrap(), "-a\n+b\n@@\n-c\n+d\n");
        assert_eq!(diff("content: x\ncontent: y\npath: /a.css").unwrap(), "+x\n+content: y\n");
        assert_eq!(diff("*** Update File: /a.css\n-a\n+b").unwrap(), "*** Update File: /a.css\n-a\n+b");
        assert_eq!(diff("path: /a.css"), None);
    }
}
