//! Where a tool call was told to work, if not in its session's folder.

use std::sync::LazyLock;

use hansard_model::Event;
use regex::Regex;

/// No more folders than this are read from one call.
const MOST_FOLDERS: usize = 8;

/// The folders in which a call's arguments tell it to work.
pub fn working_folders(call: &Event) -> Vec<String> {
    static ARGUMENT: LazyLock<Regex> = LazyLock::new(|| {
        let keys = "workdir|cwd|dir_path|directory|working_directory|workingDirectory";
        Regex::new(&format!(r#"(?m)^(?:{keys}): (.+)$|[{{,]\s*"?workdir"?: *["']([^"'\n]+)"#)).expect("a valid pattern")
    });
    // The arguments of a call that only writes files hold their contents.
    if !call.details.writes.is_empty() && call.details.command.is_none() {
        return Vec::new();
    }
    let found = ARGUMENT.captures_iter(&call.text).filter_map(|found| found.get(1).or(found.get(2)));
    found.map(|folder| folder.as_str().trim().to_owned()).take(MOST_FOLDERS).collect()
}
