//! Joins and expands paths as mere text, since a transcript can come from any system.

/// Brace expansion multiplies, so one word gives no more alternatives than this.
pub(crate) const MOST_ALTERNATIVES: usize = 64;

/// Whether the path starts at a root, a drive or a home folder.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '~']) || path.get(1..3) == Some(":/")
}

/// Where `path` leads from `folder`, with forward slashes and without the `.` and `..` that can be resolved.
pub fn join(folder: &str, path: &str) -> String {
    let path = path.replace('\\', "/");
    let whole = if is_absolute(&path) || folder.is_empty() { path } else { folder.replace('\\', "/") + "/" + &path };
    let mut parts: Vec<&str> = Vec::new();
    for part in whole.split('/') {
        let can_go_up = parts.last().is_some_and(|last| *last != ".." && !last.starts_with('~'));
        match part {
            "" | "." => {}
            ".." if can_go_up => {
                parts.pop();
            }
            ".." if parts.is_empty() && whole.starts_with('/') => {}
            _ => parts.push(part),
        }
    }
    let root = if whole.starts_with('/') { "/" } else { "" };
    root.to_owned() + &parts.join("/")
}

/// What a shell makes of `a{b,c}`: `ab` and `ac`.
pub fn expand_braces(text: &str) -> Vec<String> {
    let mut finished = Vec::new();
    let mut pending = vec![text.to_owned()];
    while let Some(text) = pending.pop() {
        let has_room = finished.len() + pending.len() < MOST_ALTERNATIVES;
        match innermost_braces(&text) {
            Some(Braces { before, inside, after }) if has_room => {
                // The last choice is pushed first, so that the first is finished first.
                let choices = inside.rsplit(',').take(MOST_ALTERNATIVES);
                pending.extend(choices.map(|choice| format!("{before}{choice}{after}")));
            }
            _ => finished.push(text),
        }
    }
    finished
}

/// A text that is cut at one pair of braces.
struct Braces<'a> {
    before: &'a str,
    inside: &'a str,
    after: &'a str,
}

/// The first pair of braces that holds a comma and no other brace.
fn innermost_braces(text: &str) -> Option<Braces<'_>> {
    let mut opened = None;
    for (at, brace) in text.match_indices(['{', '}']) {
        if brace == "{" {
            opened = Some(at);
        } else if let Some(start) = opened.take()
            && text[start..at].contains(',')
        {
            return Some(Braces { before: &text[..start], inside: &text[start + 1..at], after: &text[at + 1..] });
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_followed_from_its_folder() {
        assert_eq!(join("/w/shop/web", "../lib/./a.rs"), "/w/shop/lib/a.rs");
        assert_eq!(join("/w/shop", "~/clients/"), "~/clients");
        assert_eq!(join(r"C:\w\shop", r"..\pay"), "C:/w/pay");
        assert_eq!(join("", "../a"), "../a");
        assert_eq!(join("~", "../other"), "~/../other");
        assert_eq!(join("/", "../../etc"), "/etc");
    }

    #[test]
    fn braces_give_each_choice_up_to_a_limit() {
        assert_eq!(expand_braces("a/{b,c}.{x,y}"), ["a/b.x", "a/b.y", "a/c.x", "a/c.y"]);
        assert_eq!(expand_braces("{} {a}"), ["{} {a}"]);
        assert!(expand_braces(&"{a,b}".repeat(200)).len() <= 2 * MOST_ALTERNATIVES);
    }
}
