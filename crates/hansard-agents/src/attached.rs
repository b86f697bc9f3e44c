//! The ways in which clients show that a file was attached to a prompt, often with its contents.

use std::sync::LazyLock;

use regex::Regex;

/// Each has one group, the path.
const FORMS: &[&str] = &[
    // What people type, which Hermes prefixes with the kind of thing.
    r#"(?:^|[\s(\[,])@(?:file:|folder:)?["'`]([^"'`\n]+)["'`]"#,
    r#"(?:^|[\s(\[,])@(?:file:|folder:)?((?:\\ |[^\s"'`,;)\]])+)"#,
    // Gemini CLI, for each file of a folder.
    r"Content from @([^\n]+):",
    // pi and Cursor.
    r#"<(?:file|file_contents|code_selection) (?:name|path)="([^"\n]+)""#,
    // Codex's editor extension.
    r"(?m)^## Active file: ([^\n]+)",
    r"(?m)^## [^\n:]+: ([/~][^\n]+)",
];

/// The paths of the files that a prompt attaches.
pub fn attached_files(prompt: &str) -> Vec<String> {
    static PATTERNS: LazyLock<Vec<Regex>> =
        LazyLock::new(|| FORMS.iter().map(|form| Regex::new(form).expect("a valid pattern")).collect());
    static SUFFIX: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:#L?[0-9L-]+|:[0-9-]+)?[.:!?\s]*$").expect("a valid pattern"));
    let found = PATTERNS.iter().flat_map(|pattern| pattern.captures_iter(prompt));
    found.map(|found| SUFFIX.replace(&found[1], "").replace("\\ ", " ")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_found_without_its_punctuation_and_line_numbers() {
        for (prompt, path) in [
            ("what is wrong with @.env?", ".env"),
            ("@config/prod.json#L3-9 and more", "config/prod.json"),
            ("see @\"my notes/a.md\"", "my notes/a.md"),
            ("see @my\\ notes/a.md.", "my notes/a.md"),
            ("read @file:src/a.py:10-20", "src/a.py"),
            ("<file name=\"/w/.env\">\nA=1\n</file>", "/w/.env"),
        ] {
            assert!(attached_files(prompt).contains(&path.to_owned()), "{prompt}");
        }
        assert_eq!(attached_files("write to dev@example.com"), [""; 0]);
    }
}
