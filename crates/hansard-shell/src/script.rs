//! Walks a command line's syntax tree in the order in which it would run, following `cd` and variables.

use std::cell::RefCell;

use tree_sitter::{Node, Parser};

use crate::path::join;
use crate::word::{Variables, Word, expand};

/// A longer line is not parsed. Real ones, with their here-documents, stay far below this.
const LONGEST_LINE: usize = 256 << 10;
/// A list of commands nests once for each, so this also bounds how many `&&` can follow each other.
const DEEPEST_NESTING: usize = 200;
/// Each command holds a copy of its folder, so the number of commands and the length of a folder are both bounded, far
/// above what a real line has.
const MOST_COMMANDS: usize = 2000;
const LONGEST_FOLDER: usize = 1024;
/// Shells that are given a line to run can nest this deep.
const MOST_INNER_SHELLS: usize = 4;

pub(crate) const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh", "fish", "su", "pwsh", "powershell", "cmd"];
/// Programs that run their arguments as a command line.
const EVALUATORS: &[&str] = &["eval", "ssh", "watch", "tmux", "parallel", "concurrently"];
/// Programs that run the command that follows them.
const WRAPPERS: &[&str] = &["builtin", "command", "env", "exec", "nice", "nohup", "sudo", "time", "timeout", "xargs"];

/// One simple command.
#[derive(Clone, Debug, Default)]
pub struct Command {
    /// The program and its arguments.
    pub words: Vec<Word>,
    /// What is redirected to or from, assigned to a variable, looped over or tested.
    pub operands: Vec<Word>,
    /// Its here-document.
    pub input: Option<String>,
    /// Where it runs.
    pub folder: String,
}

impl Command {
    /// The words from the program on, past `sudo`, `env` and their like.
    pub fn unwrapped(&self) -> &[Word] {
        // With these flags, `command` only looks a program up.
        if matches!(&self.words[..], [first, flag, ..] if first.text == "command" && matches!(&*flag.text, "-v" | "-V"))
        {
            return &self.words;
        }
        let is_wrapping = |word: &Word| {
            WRAPPERS.contains(&file_name(&word.text))
                || word.text.starts_with(|c: char| c == '-' || c.is_ascii_digit())
                || word.text.contains('=')
        };
        let wrapping = self.words.iter().take_while(|word| is_wrapping(word)).count();
        &self.words[wrapping..]
    }

    /// The program's name without its folder. Empty if there is none, as for an assignment.
    pub fn program(&self) -> &str {
        self.unwrapped().first().map_or("", |word| file_name(&word.text))
    }

    /// Whether any word names one of these programs, as it does in `docker exec web python`.
    pub(crate) fn involves(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        self.words.iter().any(|word| is_wanted(file_name(&word.text)))
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path).trim_end_matches(".exe")
}

/// What a command line does.
#[derive(Clone, Debug, Default)]
pub struct Script {
    /// Every command, also those in substitutions and in lines that are given to another shell.
    pub commands: Vec<Command>,
    /// Where the shell is afterwards.
    pub folder: String,
    /// Part of the line could not be parsed, so `commands` may lack some.
    pub is_partial: bool,
}

impl Script {
    pub fn parse(line: &str) -> Self {
        let mut walk = Walk::default();
        // Windows' shells spell the home folder in ways that a Unix shell's grammar would cut apart.
        let spellings = ["$env:USERPROFILE", "%USERPROFILE%", "$env:HOME"];
        let mut line = line.to_owned();
        for spelling in spellings {
            line = line.replace(spelling, "$HOME");
        }
        walk.visit_line(&line.replace("$HOME\\", "~\\"));
        walk.script
    }
}

/// The state of the shell as the walk goes, and the commands that it has passed.
#[derive(Default)]
struct Walk {
    script: Script,
    variables: Variables,
    /// The folders that `cd -` and `popd` go back to.
    earlier_folders: Vec<String>,
    /// How many inner shells the walk is in at present.
    inner_shells: usize,
}

impl Walk {
    fn visit_line(&mut self, line: &str) {
        thread_local!(static PARSER: RefCell<Parser> = RefCell::new(bash_parser()));
        if line.len() > LONGEST_LINE || self.inner_shells > MOST_INNER_SHELLS {
            self.script.is_partial = true;
            return;
        }
        match PARSER.with_borrow_mut(|parser| parser.parse(line, None)) {
            Some(tree) => {
                self.script.is_partial |= tree.root_node().has_error();
                self.visit(tree.root_node(), line, 0);
            }
            None => self.script.is_partial = true,
        }
    }

    fn visit(&mut self, node: Node, source: &str, depth: usize) {
        if depth > DEEPEST_NESTING || self.script.commands.len() > MOST_COMMANDS {
            self.script.is_partial = true;
            return;
        }
        match node.kind() {
            "command" => {
                self.visit_children(node, source, depth);
                self.add_command(node, source);
            }
            "subshell" | "command_substitution" | "process_substitution" => {
                let outside = self.script.folder.clone();
                self.visit_children(node, source, depth);
                self.script.folder = outside;
            }
            "variable_assignment" => self.visit_assignment(node, "name", source, depth),
            "for_statement" => self.visit_assignment(node, "variable", source, depth),
            "file_redirect" | "herestring_redirect" | "array" | "unary_expression" | "binary_expression" => {
                self.visit_children(node, source, depth);
                let operands = self.words_of(node.named_children(&mut node.walk()).filter(is_word), source);
                self.add_operands(operands);
            }
            "heredoc_redirect" => {
                self.add_here_document(node, source);
                self.visit_children(node, source, depth);
            }
            _ => self.visit_children(node, source, depth),
        }
    }

    fn visit_children(&mut self, node: Node, source: &str, depth: usize) {
        for child in node.named_children(&mut node.walk()) {
            self.visit(child, source, depth + 1);
        }
    }

    fn words_of<'a>(&self, nodes: impl Iterator<Item = Node<'a>>, source: &str) -> Vec<Word> {
        nodes.flat_map(|node| expand(node, source, &self.variables)).collect()
    }

    fn add_operands(&mut self, operands: Vec<Word>) {
        if !operands.is_empty() {
            self.script.commands.push(Command { operands, folder: self.script.folder.clone(), ..Command::default() });
        }
    }

    fn visit_assignment(&mut self, node: Node, name_field: &str, source: &str, depth: usize) {
        let values = self.words_of(node.children_by_field_name("value", &mut node.walk()).filter(is_word), source);
        if let Some(name) = node.child_by_field_name(name_field) {
            self.variables.insert(source[name.byte_range()].to_owned(), values.clone());
        }
        self.add_operands(values);
        self.visit_children(node, source, depth);
    }

    fn add_command(&mut self, node: Node, source: &str) {
        let mut words = self.words_of(node.child_by_field_name("name").into_iter(), source);
        words.extend(self.words_of(node.children_by_field_name("argument", &mut node.walk()), source));
        let command = Command { words, folder: self.script.folder.clone(), ..Command::default() };
        self.change_folder(&command, node.child_by_field_name("argument").is_some());
        let inner_lines = inner_lines(&command);
        self.script.commands.push(command);
        for line in inner_lines {
            self.visit_inner_shell(&line);
        }
    }

    /// Follows `cd` and its like. `has_arguments` tells a bare `cd` from one whose argument expands to nothing known.
    fn change_folder(&mut self, command: &Command, has_arguments: bool) {
        let arguments = command.unwrapped().iter().skip(1).map(|word| word.text.as_str());
        let target = arguments.rev().find(|word| *word == "-" || !word.starts_with('-'));
        let destination = match (command.program().to_ascii_lowercase().as_str(), target) {
            ("popd", _) | ("cd", Some("-")) => self.earlier_folders.pop(),
            ("cd" | "pushd" | "set-location", Some(target)) => Some(join(&self.script.folder, target)),
            ("cd", None) if !has_arguments => Some("~".to_owned()),
            _ => None,
        };
        let Some(destination) = destination else { return };
        if destination.len() > LONGEST_FOLDER {
            self.script.is_partial = true;
            return;
        }
        let left = std::mem::replace(&mut self.script.folder, destination);
        if command.program() != "popd" {
            self.earlier_folders.push(left);
        }
    }

    /// The document belongs to the last command, which the walk has just passed.
    fn add_here_document(&mut self, node: Node, source: &str) {
        let body = node.children(&mut node.walk()).find(|child| child.kind() == "heredoc_body");
        let Some(body) = body else { return };
        let reader = self.script.commands.iter_mut().rfind(|command| !command.words.is_empty());
        let Some(reader) = reader else { return };
        let text = &source[body.byte_range()];
        reader.input = Some(text.to_owned());
        if reader.involves(|program| SHELLS.contains(&program) || program == "ssh") {
            self.visit_inner_shell(text);
        }
    }

    /// Walks a line that another shell runs. A `cd` in it does not move this one.
    fn visit_inner_shell(&mut self, line: &str) {
        let outside = self.script.folder.clone();
        self.inner_shells += 1;
        self.visit_line(line);
        self.inner_shells -= 1;
        self.script.folder = outside;
    }
}

fn bash_parser() -> Parser {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("a grammar that this runtime reads");
    parser
}

fn is_word(node: &Node) -> bool {
    let kinds = ["word", "string", "raw_string", "ansi_c_string", "concatenation", "simple_expansion", "expansion"];
    kinds.contains(&node.kind())
}

/// The arguments that a command hands to a shell to run, as in `bash -c LINE` and `ssh host LINE`.
fn inner_lines(command: &Command) -> Vec<String> {
    let runs_lines = |word: &Word| [SHELLS, EVALUATORS].iter().any(|names| names.contains(&file_name(&word.text)));
    let arguments = command.words.iter().skip_while(|word| !runs_lines(word)).skip(1);
    arguments.filter(|word| word.text.contains([' ', '<', '|', ';'])).map(|word| word.text.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn programs(line: &str) -> Vec<String> {
        let commands = Script::parse(line).commands;
        commands.iter().map(|command| command.program().to_owned()).filter(|name| !name.is_empty()).collect()
    }

    #[test]
    fn only_what_is_run_is_a_program() {
        assert_eq!(
            programs("A=1 sudo -E /usr/bin/make test | grep -E 'a|b' && echo $(date)"),
            ["make", "grep", "date", "echo"]
        );
        assert_eq!(programs("cat > run.sh <<EOF\nrm -r build\nEOF\nls -l \\\n  crates"), ["cat", "ls"]);
        assert_eq!(programs("bash -lc 'cd web; npm test'"), ["bash", "cd", "npm"]);
    }

    #[test]
    fn the_folder_follows_cd_but_not_out_of_a_subshell() {
        for (line, folder) in [
            ("cd web && cd ../api", "api"),
            ("(cd web && make); ls", ""),
            ("cd \"$HOME/a b\"", "~/a b"),
            ("D=web; pushd $D; cd src; cd -", "web"),
            ("pushd web; popd", ""),
            ("cd", "~"),
            ("cd $UNKNOWN", ""),
        ] {
            assert_eq!(Script::parse(line).folder, folder, "{line}");
        }
    }

    #[test]
    fn a_line_past_the_limits_is_partial() {
        assert!(Script::parse(&format!("{}ls{}", "$(".repeat(5000), ")".repeat(5000))).is_partial);
        assert!(Script::parse(&"x".repeat(LONGEST_LINE + 1)).is_partial);
        assert!(Script::parse(&"cd aaaaaaaaaa;".repeat(8000)).is_partial);
        assert!(Script::parse("echo 'never closed").is_partial);
    }
}
