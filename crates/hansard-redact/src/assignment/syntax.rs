//! What the text around a name and its value says about the language that they are written in.

use hansard_model::text::{head, tail};

use super::separator::Separator;
use crate::lines::{self, BLANKS, QUOTES, is_word_byte, run_back};
use crate::list::WordList;
use crate::names::{NameKind, SecretName};
use crate::shape::JUDGED;
use crate::spelling::{has_lower_case, is_mostly_words, is_number, is_random};
use crate::value::{self, Candidate, ValueContext};

/// Commands after which a name and a blank give a value.
const SETTERS: WordList = WordList::words("ENV set setx setenv -x -gx -Ux CONFIG");
const DECLARATIONS: WordList = WordList::words("let const var val static final auto mut my our local");

/// What the syntax allows a value to be.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// Only data: a shell's variable, a flag, a connection string or an element.
    Data,
    /// Data, code or a message: what follows `:` or `=` elsewhere.
    Assignment,
    /// Anything at all.
    Loose,
}

/// A name in a text, and what joins it to a value.
pub struct Assignment<'a> {
    pub text: &'a str,
    pub name: &'a SecretName<'a>,
    pub separator: Separator,
}

impl Assignment<'_> {
    /// What the value at `at` stands in, which decides where it ends if it has no quotes.
    pub fn context(&self, at: usize) -> ValueContext {
        let before = self.before_name();
        match self.separator {
            _ if before.ends_with("${") => ValueContext::Until('}'),
            _ if self.text[..at].ends_with("CDATA[") => ValueContext::Until(']'),
            Separator::Element => ValueContext::Until('<'),
            Separator::Field if self.text[..at].ends_with('>') => ValueContext::Until('<'),
            Separator::Tight if before.ends_with("-e \"") || before.ends_with("set \"") => ValueContext::Until('"'),
            Separator::Tight if self.is_in_connection_string(at) => ValueContext::Until(';'),
            Separator::Tight if before.ends_with(['?', '&']) || before.ends_with("&amp;") => ValueContext::Query,
            _ if !self.name.text.is_ascii() => ValueContext::Sentence,
            Separator::Tight if self.name.is_variable() && self.starts_line() => ValueContext::Line,
            Separator::Field if lines::starts_line(self.text, at) => ValueContext::Line,
            _ => ValueContext::Inline,
        }
    }

    pub fn syntax(&self, value: &Candidate) -> Syntax {
        let before = self.before_name();
        let after = &self.text[value.end..];
        match self.separator {
            Separator::Element if before.ends_with("${") => Syntax::Data,
            Separator::Element if !after.trim_start().starts_with("</") && !after.starts_with("]]>") => Syntax::Loose,
            Separator::Element if before.ends_with(['<', ':']) => Syntax::Data,
            Separator::Element | Separator::Cell => Syntax::Loose,
            Separator::Tight if self.is_in_code(value) => Syntax::Assignment,
            Separator::Tight if !value.is_quoted || self.name.is_variable() || self.name.is_flag() => Syntax::Data,
            Separator::Tight | Separator::Equals | Separator::Colon | Separator::Field => Syntax::Assignment,
            Separator::Blank if self.is_set_by_command() => Syntax::Assignment,
            Separator::Blank if value.is_quoted && before.ends_with("#define ") => Syntax::Assignment,
            // SQL has `PASSWORD 'x'`, and PHP has `define('DB_PASSWORD', 'x')`.
            Separator::Blank if value.is_quoted && self.is_sql(value) => Syntax::Data,
            Separator::Weak if value.is_quoted && self.name.is_variable() && after.starts_with([')', ';']) => {
                if before.trim_end_matches(QUOTES).ends_with(['(', '.']) { Syntax::Assignment } else { Syntax::Loose }
            }
            Separator::Blank | Separator::Weak => Syntax::Loose,
        }
    }

    /// The line up to the name.
    pub fn before_name(&self) -> &str {
        lines::before(self.text, self.name.span.start)
    }

    pub fn starts_line(&self) -> bool {
        lines::starts_line(self.text, self.start()) || self.before_name().ends_with("\\n")
    }

    /// Whether a mere blank gives the value, as it does after a flag or in `ENV NAME value`.
    pub fn is_set_by_command(&self) -> bool {
        if self.separator != Separator::Blank {
            return false;
        }
        if self.name.is_flag() || matches!(self.name.text, "requirepass" | "masterauth") {
            return true;
        }
        let before = self.before_name();
        // This is how npm names a registry's setting.
        if before.ends_with("/:") {
            return true;
        }
        let is_variable = self.name.is_variable() || self.name.text.contains('_');
        is_variable && SETTERS.has(before.split_whitespace().next_back().unwrap_or(""))
    }

    /// Whether the value is an argument, or is given to a field.
    pub fn is_in_code(&self, value: &Candidate) -> bool {
        let before = self.before_name();
        before.ends_with('(')
            || ["self.", "this.", ", "].iter().any(|end| before.ends_with(end))
            || self.text[value.end..].starts_with([',', ')'])
    }

    /// Whether this is a declaration, a statement or JSON, where a secret would be in quotes.
    pub fn needs_quotes(&self, value: &Candidate) -> bool {
        let before = self.before_name();
        let after_name = &self.text[self.name.span.end..];
        let is_statement = self.text[value.end..].starts_with([';', ',']) && lines::ends_line(self.text, value.end + 1);
        match self.separator {
            Separator::Colon if after_name.starts_with(['"', '\\']) => !is_number(value.text),
            Separator::Colon if before.ends_with("? ") => true,
            Separator::Colon => {
                is_statement
                    && value.text.bytes().all(is_word_byte)
                    && (is_mostly_words(value.text) || !is_random(value.text))
            }
            Separator::Equals => {
                let is_declared = before.split_whitespace().rev().take(2).any(|word| DECLARATIONS.has(word));
                is_declared || before.ends_with(['$', '*']) || (is_statement && !before.contains(';'))
            }
            _ => false,
        }
    }

    /// Whether the value looks like a shell's variable, but is in single quotes, where the shell takes it as it is.
    pub fn is_literal_dollar(&self, value: &Candidate) -> bool {
        let Some(name) = value.text.strip_prefix('$') else { return false };
        let is_plain = has_lower_case(name) && name.bytes().all(|byte| byte.is_ascii_alphanumeric());
        is_plain
            && self.separator == Separator::Tight
            && self.name.is_variable()
            && self.text[..value.end].ends_with('\'')
            && lines::open_quote(self.text, self.name.span.start).is_none()
    }

    /// Whether the flag is part of a command, and not of a sentence or of a list of options.
    pub fn follows_flag(&self) -> bool {
        let before = self.before_name().trim_matches(BLANKS);
        before.contains(" -")
            && !before.ends_with([',', '|', '/'])
            && !before.ends_with(" or")
            && !before.ends_with(" and")
    }

    /// Whether a line such as `[database]` comes shortly before the name.
    pub fn is_in_ini_section(&self) -> bool {
        let earlier = tail(&self.text[..self.name.span.start], JUDGED).lines().map(lines::content);
        earlier.map(str::trim_end).any(|line| line.starts_with('[') && line.ends_with(']'))
    }

    /// Where the name starts, with the `spring.datasource.` or the `export ` before it.
    fn start(&self) -> usize {
        let before = self.before_name();
        let path = run_back(before, |byte| is_word_byte(byte) || byte == b'.' || byte == b'-');
        let is_exported = before[..before.len() - path.len()].ends_with("export ");
        let path_start = self.name.span.start - path.len();
        if is_exported { path_start - "export ".len() } else { path_start }
    }

    /// Whether the value lies between two semicolons, where it can hold spaces.
    fn is_in_connection_string(&self, at: usize) -> bool {
        let Some((value, next)) = head(&self.text[at..], 80).split_once(';') else { return false };
        self.before_name().ends_with(';') && !value.contains(['\n', '{']) && value::starts_with_field(next)
    }

    fn is_sql(&self, value: &Candidate) -> bool {
        const LEADING: WordList = WordList::words("with login encrypted");
        let is_keyword = self.name.text == "PASSWORD" || LEADING.has_end_of(self.before_name().trim_end());
        is_keyword && self.name.kind == NameKind::Password && self.text[..value.end].ends_with('\'')
    }
}
