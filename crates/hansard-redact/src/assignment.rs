//! Values given to a name that says they are secret. Code is full of such names, so the less sure the name and the
//! syntax are, the more the value has to look the part.

use std::ops::Range;

use hansard_model::text::{head, tail};

use crate::lines::{self, BLANKS, QUOTES, is_word_byte, run_back, span_of};
use crate::list::List;
use crate::names::{Kind, Name};
use crate::separator::{self, Separator};
use crate::shape::{JUDGED, Shape, is_ordinary, is_password, names_credential};
use crate::spelling::{
    digits, has_lower_case, has_upper_case, is_hex, is_mostly_words, is_natural, is_number, is_plausible, is_random,
    is_unspaced, is_uuid, words,
};
use crate::value::{self, Setting, Value};
use crate::vocabulary::{CREDENTIALS, FOREIGN_KEYS, FOREIGN_PASSWORDS, ORDINARY, PASSWORDS};
use crate::{code, private_keys, prose};

/// Calls and marks that only change a string's type.
const WRAPPERS: [&str; 9] = [
    "Some(",
    "String::from(",
    "SecretStr(",
    "Secret::new(",
    "SecretString::from(",
    "[]byte(",
    "aws.String(",
    "!!str ",
    "r#",
];
/// Commands after which a name and a blank give a value.
const SETTERS: List = List::words("ENV set setx setenv -x -gx -Ux CONFIG");
/// Words in the names of a form's fields, to which translations give a label of one word.
const FORM_FIELDS: List = List::words("new old current confirm confirmation repeat your");
const DECLARATIONS: List = List::words("let const var val static final auto mut my our local");

/// What the syntax allows a value to be.
#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    /// Only data: a shell's variable, a flag, a connection string or an element.
    Data,
    /// Data, code or a message: what follows `:` or `=` elsewhere.
    Assignment,
    /// Anything at all.
    Loose,
}

struct Assignment<'a> {
    text: &'a str,
    name: &'a Name<'a>,
    separator: Separator,
}

/// The secret that is given to the name.
pub fn secret(text: &str, name: &Name) -> Option<Range<usize>> {
    let (separator, rest) = separator::after(text, name)?;
    let rest = unwrapped(rest);
    let assignment = Assignment { text, name, separator };
    if !assignment.can_be_secret(rest) {
        return None;
    }
    let at = span_of(text, rest).start;
    let span = value::secret(text, at, assignment.setting(at), |value| assignment.is_secret(value))?;
    if separator == Separator::Field && lines::starts_line(text, at) {
        return Some(span.start..private_keys::end_of_wrapped(text, span.end));
    }
    Some(span)
}

/// The password in a call such as `login("name", "password")`, whose opening is the anchor.
pub fn argument(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let call = head(&text[anchor.end..], JUDGED);
    let mut strings = Vec::new();
    for (at, _) in call.match_indices(',').take(2) {
        let rest = lines::skip_blanks(&call[at + 1..]);
        let rest = unwrapped(rest);
        if !call[..at].contains([')', '\n']) {
            strings.extend(value::quoted(head(text, anchor.end + call.len()), span_of(text, rest).start));
        }
    }
    let last = strings.into_iter().find(|string| text[string.end..].starts_with(')'))?;
    prose::looks_chosen(last.text).then(|| span_of(text, last.text))
}

fn unwrapped(value: &str) -> &str {
    WRAPPERS.iter().find_map(|wrapper| value.strip_prefix(wrapper)).unwrap_or(value)
}

impl Assignment<'_> {
    /// A quick test that spares most names in code and prose the reading of a value.
    fn can_be_secret(&self, rest: &str) -> bool {
        let start = head(rest, 32);
        let word = &start[..start.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(start.len())];
        let is_loose = matches!(self.separator, Separator::Blank | Separator::Weak);
        if word.contains(QUOTES) || !word.is_ascii() || word.ends_with('\\') || self.separator == Separator::Element {
            return true;
        }
        let shortest = match self.name.kind {
            Kind::Doubtful | Kind::Key => 12,
            Kind::Password if is_loose => 4,
            _ if is_loose && !self.is_set_by_command() => 12,
            _ => 4,
        };
        word.len() >= shortest
    }

    fn before_name(&self) -> &str {
        lines::before(self.text, self.name.span.start)
    }

    /// Where the name starts, with the `spring.datasource.` or the `export ` before it.
    fn start(&self) -> usize {
        let before = self.before_name();
        let path = run_back(before, |byte| is_word_byte(byte) || byte == b'.' || byte == b'-');
        let is_exported = before[..before.len() - path.len()].ends_with("export ");
        self.name.span.start - path.len() - if is_exported { "export ".len() } else { 0 }
    }

    fn starts_line(&self) -> bool {
        lines::starts_line(self.text, self.start()) || self.before_name().ends_with("\\n")
    }

    fn is_set_by_command(&self) -> bool {
        let previous = || self.before_name().split_whitespace().next_back().unwrap_or("");
        self.separator == Separator::Blank
            && (self.name.is_flag()
                || List::words("requirepass masterauth").has(self.name.text)
                || self.before_name().ends_with("/:")
                || ((self.name.is_variable() || self.name.text.contains('_')) && SETTERS.has(previous())))
    }

    fn setting(&self, at: usize) -> Setting {
        let before = self.before_name();
        match self.separator {
            _ if before.ends_with("${") => Setting::Until('}'),
            _ if self.text[..at].ends_with("CDATA[") => Setting::Until(']'),
            Separator::Element => Setting::Until('<'),
            Separator::Field if self.text[..at].ends_with('>') => Setting::Until('<'),
            Separator::Tight if before.ends_with("-e \"") || before.ends_with("set \"") => Setting::Until('"'),
            Separator::Tight if self.is_in_connection_string(at) => Setting::Until(';'),
            Separator::Tight if before.ends_with(['?', '&']) || before.ends_with("&amp;") => Setting::Query,
            _ if !self.name.text.is_ascii() => Setting::Sentence,
            Separator::Tight if self.name.is_variable() && self.starts_line() => Setting::Line,
            Separator::Field if lines::starts_line(self.text, at) => Setting::Line,
            _ => Setting::Inline,
        }
    }

    /// Whether the value lies between two semicolons, where it can hold spaces.
    fn is_in_connection_string(&self, at: usize) -> bool {
        let Some((value, next)) = head(&self.text[at..], 80).split_once(';') else { return false };
        self.before_name().ends_with(';') && !value.contains(['\n', '{']) && value::starts_with_field(next)
    }

    fn syntax(&self, value: &Value) -> Syntax {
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
            // SQL has `PASSWORD 'x'`, and PHP has `define('DB_PASSWORD', 'x')`.
            Separator::Blank if value.is_quoted && self.is_sql(value) => Syntax::Data,
            Separator::Weak if value.is_quoted && self.name.is_variable() && after.starts_with([')', ';']) => {
                if before.trim_end_matches(QUOTES).ends_with(['(', '.']) { Syntax::Assignment } else { Syntax::Loose }
            }
            Separator::Blank | Separator::Weak => Syntax::Loose,
        }
    }

    fn is_sql(&self, value: &Value) -> bool {
        let is_keyword = self.name.text == "PASSWORD"
            || List::words("with login encrypted").has_end_of(self.before_name().trim_end());
        is_keyword && self.name.kind == Kind::Password && self.text[..value.end].ends_with('\'')
    }

    /// Whether the value is an argument, or is given to a field.
    fn is_in_code(&self, value: &Value) -> bool {
        let before = self.before_name();
        before.ends_with('(')
            || ["self.", "this.", ", "].iter().any(|end| before.ends_with(end))
            || self.text[value.end..].starts_with([',', ')'])
    }

    fn is_secret(&self, value: &Value) -> bool {
        if value.text.len() < 4 || (!value.is_quoted && self.needs_quotes(value)) {
            return false;
        }
        let shape = if self.is_literal_dollar(value) { Shape::Mixed } else { Shape::of(value.text) };
        if shape == Shape::StandIn || (shape != Shape::Random && self.repeats_name(value.text)) {
            return false;
        }
        let syntax = self.syntax(value);
        if (!value.is_quoted || value.text.contains("::")) && self.is_code(value, syntax) {
            return false;
        }
        match self.name.kind {
            _ if syntax == Syntax::Loose => self.is_loose_secret(value, shape),
            Kind::Password => self.is_password(value, shape, syntax),
            Kind::Secret | Kind::Likely => self.is_token(value, shape, syntax),
            Kind::Doubtful | Kind::Key => self.is_generated(value, shape),
        }
    }

    /// Whether the value looks like a shell's variable, but is in single quotes, where the shell takes it as it is.
    fn is_literal_dollar(&self, value: &Value) -> bool {
        let Some(name) = value.text.strip_prefix('$') else { return false };
        let is_plain = has_lower_case(name) && name.bytes().all(|byte| byte.is_ascii_alphanumeric());
        is_plain
            && self.separator == Separator::Tight
            && self.name.is_variable()
            && self.text[..value.end].ends_with('\'')
            && lines::open_quote(self.text, self.name.span.start).is_none()
    }

    /// Whether the value only spells the name another way, as constants and tables of options do.
    fn repeats_name(&self, value: &str) -> bool {
        let flat = |text: &str| words(text).collect::<String>().to_ascii_lowercase();
        let name = flat(self.name.text);
        let value = flat(value);
        self.separator != Separator::Tight
            && value.len() >= 8
            && words(self.name.text).count() >= 2
            && (name.ends_with(&value) || value.ends_with(&name))
    }

    fn is_code(&self, value: &Value, syntax: Syntax) -> bool {
        let text = value.text;
        if text.starts_with('-') && text.bytes().all(|byte| byte.is_ascii_lowercase() || b"-=".contains(&byte)) {
            return true;
        }
        if syntax == Syntax::Data {
            return digits(text) == 0 && code::is_expression(text);
        }
        let is_setting =
            self.separator == Separator::Colon && self.starts_line() && lines::ends_line(self.text, value.end);
        let is_numbered =
            code::is_numbered_variable(text) || (digits(text) == 1 && self.is_in_code(value) && names_credential(text));
        text.strip_suffix(':').is_some_and(|word| Shape::of(word) == Shape::Words)
            || code::is_expression(text)
            || (is_numbered && !is_setting)
    }

    /// Whether this is a declaration, a statement or JSON, where a secret would be in quotes.
    fn needs_quotes(&self, value: &Value) -> bool {
        let before = self.before_name();
        let after_name = &self.text[self.name.span.end..];
        let is_statement = self.text[value.end..].starts_with([';', ',']) && lines::ends_line(self.text, value.end + 1);
        match self.separator {
            Separator::Colon if after_name.starts_with(['"', '\\']) => !is_number(value.text),
            Separator::Colon if before.ends_with("? ") => true,
            Separator::Colon => is_statement && value.text.bytes().all(is_word_byte) && !is_random(value.text),
            Separator::Equals => {
                let is_declared = before.split_whitespace().rev().take(2).any(|word| DECLARATIONS.has(word));

                is_declared || before.ends_with(['$', '*']) || (is_statement && !before.contains(';'))
            }
            _ => false,
        }
    }

    fn is_password(&self, value: &Value, shape: Shape, syntax: Syntax) -> bool {
        match shape {
            Shape::Words if syntax == Syntax::Data => is_password(value.text) && !self.is_passed_on(value),
            _ if syntax == Syntax::Data => true,
            Shape::Phrase => !is_message(value.text),
            Shape::Words => self.is_chosen_word(value),
            Shape::Mixed => {
                !is_label(value.text) && !value.text.starts_with("required|") && !value.text.starts_with("nullable|")
            }
            Shape::Number => value.is_quoted || self.separator != Separator::Equals || self.is_in_ini_section(),
            _ => true,
        }
    }

    /// Whether a variable is given to a parameter, as in `password=db_password` on a line of its own.
    fn is_passed_on(&self, value: &Value) -> bool {
        self.separator == Separator::Tight
            && !self.name.is_variable()
            && !self.name.is_flag()
            && (names_credential(value.text)
                || is_ordinary(value.text)
                || (code::is_variable(value.text) && self.before_name().ends_with("  ")))
    }

    fn is_token(&self, value: &Value, shape: Shape, syntax: Syntax) -> bool {
        let text = value.text;
        let is_sure = self.name.kind == Kind::Secret
            || self.is_set_by_command()
            || self.name.is_variable()
            || self.name.is_flag();
        if text.len() < 6 {
            return false;
        }
        match shape {
            // On a blockchain, a token is known by its address.
            Shape::Random => is_sure || !(text.len() == 42 && text.starts_with("0x")),
            Shape::Mixed if is_sure && (value.is_quoted || syntax == Syntax::Data) => !is_label(text),
            Shape::Mixed if is_numbered_name(text) || text.contains(['<', ' ']) => false,
            Shape::Mixed if value.is_quoted => digits(text) > 0 && text.len() >= 8,
            Shape::Mixed => digits(text) > 1 || (digits(text) > 0 && text.len() >= 16),
            Shape::Number => text.len() >= 16 || (is_sure && (value.is_quoted || syntax == Syntax::Data)),
            Shape::Words if names_credential(text) => false,
            Shape::Words if syntax == Syntax::Data => (is_sure && text.len() >= 8) || is_long_word(text),
            Shape::Words => ((is_sure && text.len() >= 8) || is_long_word(text)) && self.is_chosen_word(value),
            Shape::Phrase | Shape::StandIn => false,
        }
    }

    /// Whether a value of mere words is a secret, and not a label, a variable, a type or the start of a sentence.
    fn is_chosen_word(&self, value: &Value) -> bool {
        let text = value.text;
        let is_own_name = names_credential(text) && !(text == "secret" && self.name.kind == Kind::Password);
        if is_own_name || is_ordinary(text) || is_label(text) || code::is_type_name(text) {
            return false;
        }
        if value.is_quoted {
            let is_capitalised =
                words(text).count() == 1 && text.starts_with(char::is_uppercase) && has_lower_case(text);
            let is_of_form =
                self.name.kind != Kind::Password || words(self.name.text).any(|word| FORM_FIELDS.has(word));
            return !(text.contains('.') || (is_capitalised && is_of_form));
        }
        if code::is_variable(text) && !text.contains("secret_") {
            return false;
        }
        match self.separator {
            _ if self.is_set_by_command() => has_lower_case(text) && (!self.name.is_flag() || self.follows_flag()),
            _ if !lines::ends_line(self.text, value.end) => false,
            Separator::Field => true,
            Separator::Colon => self.starts_line() || text.len() >= 10,
            _ => self.starts_line() && self.is_in_ini_section(),
        }
    }

    /// Whether the flag is part of a command, and not of a sentence or of a list of options.
    fn follows_flag(&self) -> bool {
        let before = self.before_name().trim_matches(BLANKS);
        before.contains(" -")
            && !before.ends_with([',', '|', '/'])
            && !before.ends_with(" or")
            && !before.ends_with(" and")
    }

    fn is_in_ini_section(&self) -> bool {
        let earlier = tail(&self.text[..self.name.span.start], JUDGED).lines().map(lines::content);
        earlier.map(str::trim_end).any(|line| line.starts_with('[') && line.ends_with(']'))
    }

    fn is_loose_secret(&self, value: &Value, shape: Shape) -> bool {
        let is_on_own_line = lines::starts_line(self.text, span_of(self.text, value.text).start);
        let is_next_name = self.text[value.end..].starts_with(':') || value.text.ends_with(':');
        if is_next_name
            || (digits(value.text) == 1 && names_credential(value.text))
            || (!value.is_quoted && prose::is_field_or_place(value.text))
        {
            return false;
        }
        let is_list = self.text[self.name.span.end..].trim_start_matches(QUOTES).starts_with(',')
            && !self.before_name().trim_end_matches(['"', '\'', '#']).ends_with('(');
        match self.name.kind {
            _ if is_list => {
                self.name.kind != Kind::Key
                    && value.is_quoted
                    && value.text.len() >= 20
                    && self.is_generated(value, shape)
            }
            Kind::Password if value.is_quoted || self.separator == Separator::Cell => prose::looks_chosen(value.text),
            Kind::Password if is_on_own_line && lines::ends_line(self.text, value.end) => {
                prose::looks_chosen(value.text)
            }
            Kind::Password if self.separator == Separator::Element => prose::looks_chosen(value.text),
            _ if self.separator == Separator::Weak && !value.is_quoted && !is_on_own_line => false,
            Kind::Key => false,
            Kind::Password if self.separator == Separator::Blank => false,
            // A hash or an id can follow any word.
            Kind::Doubtful | Kind::Likely if is_id(value.text) && !self.name.text.contains('_') && !value.is_quoted => {
                self.name.kind == Kind::Likely && value.text.len() >= 32 && !is_uuid(value.text)
            }
            _ => self.is_generated(value, shape),
        }
    }

    fn is_generated(&self, value: &Value, shape: Shape) -> bool {
        let text = value.text;
        if shape != Shape::Random || text.len() < 12 || text.contains(' ') {
            return false;
        }
        let is_unbroken = |least| text.split(|c: char| !c.is_ascii_alphanumeric()).any(|piece| piece.len() >= least);
        if self.name.kind == Kind::Key {
            let is_encoded = text.bytes().all(|byte| lines::is_base64_byte(byte) || b"_-".contains(&byte));
            let is_token = |piece: &str| piece.len() >= 12 && has_lower_case(piece) && has_upper_case(piece);
            return text.len() >= 20 && is_encoded && text.split(['+', '/', '_', '-']).any(is_token);
        }
        let has_brackets = text.contains(['(', '[', '<', '{', '"', '\\']);
        let is_joined_names = text.contains(['_', '-', '/'])
            && !is_unbroken(11)
            && words(text).any(|word| word.len() >= 4 && is_plausible(word));
        !has_brackets
            && !is_mostly_words(text)
            && !(is_joined_names && text.len() < 32)
            && (digits(text) > 0 || text.len() >= 16)
    }
}

/// Whether the text is a name such as `gray-100` or `credentials-v2`.
fn is_numbered_name(text: &str) -> bool {
    let is_short_number = |piece: &str| piece.len() <= 3 && is_number(piece.trim_start_matches('v'));
    text.split(['-', '.']).all(|piece| is_short_number(piece) || piece.bytes().all(|byte| byte.is_ascii_lowercase()))
}

fn is_id(text: &str) -> bool {
    is_hex(text) || is_uuid(text)
}

fn is_long_word(text: &str) -> bool {
    text.len() >= 12 && text.bytes().all(|byte| byte.is_ascii_lowercase()) && !is_ordinary(text)
}

/// Whether the value is what a form shows beside a password, in any language.
fn is_label(value: &str) -> bool {
    let word = value.trim_end_matches([':', '?', '*', '.', ' ']);
    let is_other_script = (!value.is_ascii() && !value.contains(|c: char| c.is_ascii_alphabetic()))
        || value.chars().filter(|c| is_unspaced(*c)).count() >= 2 && !is_random(value);
    let is_foreign = digits(value) == 0 && (FOREIGN_PASSWORDS.has_part_of(value) || FOREIGN_KEYS.has_part_of(value));
    let is_capitalised = value.starts_with(char::is_uppercase) && is_natural(value);
    is_other_script
        || is_foreign
        || (is_capitalised && (!value.is_ascii() || value.contains("API")))
        || PASSWORDS.has(word)
        || (word.len() < value.len() && is_ordinary(word))
}

/// Whether a phrase is said to a user. A passphrase has neither the capital nor the small words of a sentence.
fn is_message(phrase: &str) -> bool {
    let has_small_word = phrase.split(' ').any(|word| ORDINARY.has(word) && word != "correct");
    let is_sentence =
        !phrase.starts_with(|c: char| c.is_lowercase()) && digits(phrase.split(' ').next().unwrap_or("")) == 0;
    let has_symbols = phrase.contains(['|', '<', '(', '{', '=', '+', ':']);
    has_small_word
        || is_sentence
        || !phrase.is_ascii()
        || has_symbols
        || is_label(phrase)
        || words(phrase).any(|word| CREDENTIALS.has(word) && word != "secret")
}
