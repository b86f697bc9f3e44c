//! A tool call that edits files, as a diff.

use std::time::Duration;

use similar::TextDiff;

const OLD: &[&str] = &["old_string", "oldString", "oldText", "old_str"];
const NEW: &[&str] = &["new_string", "newString", "newText", "new_str"];
const WHOLE: &[&str] = &["content", "file_text"];
const FLAGS: &[&str] = &["replace_all", "replaceAll"];

/// `call` is the call's arguments as `name: value` lines, and `writes` the files that it changes.
pub fn of(call: &str, writes: &[String]) -> Option<String> {
    let path = writes.first()?;
    if call.lines().any(|line| line.contains("*** ") && line.ends_with(&format!(" File: {path}"))) {
        return Some(call.to_owned());
    }
    let is_replacement = call.lines().any(|line| line.split_once(": ").is_some_and(|(name, _)| OLD.contains(&name)));
    // Each edit's old and new text, and which of the two the following lines belong to.
    let (mut edits, mut side) = (Vec::<[Option<String>; 2]>::new(), None);
    for line in call.lines() {
        let (name, value) = line.split_once(": ").unwrap_or_default();
        let is_whole = !is_replacement && edits.is_empty() && WHOLE.contains(&name);
        if OLD.contains(&name) || NEW.contains(&name) || is_whole {
            let at = usize::from(!OLD.contains(&name));
            if edits.last().is_none_or(|edit| edit[at].is_some()) {
                edits.push(Default::default());
            }
            edits.last_mut()?[at] = Some(format!("{value}\n"));
            side = Some(at);
        } else if value == path || FLAGS.contains(&name) {
            side = None;
        } else if let Some(at) = side {
            edits.last_mut()?[at].as_mut()?.extend([line, "\n"]);
        }
    }
    let lines = |edit: [Option<String>; 2]| -> String {
        let [old, new] = edit.map(Option::unwrap_or_default);
        let diff = TextDiff::configure().timeout(Duration::from_millis(20)).diff_lines(&old, &new);
        diff.iter_all_changes().map(|change| format!("{}{}", change.tag(), change.value())).collect()
    };
    (!edits.is_empty()).then(|| edits.into_iter().map(lines).collect::<Vec<_>>().join("@@\n"))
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
