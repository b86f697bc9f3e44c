//! Weighs a value's shape against how sure its name and its syntax are.

use hansard_model::text::head;

use super::messages::{is_label, is_message, is_validation, mentions_credential};
use super::separator::Separator;
use super::syntax::{Assignment, Syntax};
use crate::lines::{self, QUOTES, span_of};
use crate::list::WordList;
use crate::names::NameKind;
use crate::shape::{Shape, is_ordinary, is_password, names_credential};
use crate::spelling::{
    digits, has_lower_case, has_upper_case, is_hex, is_mostly_words, is_number, is_plausible, is_uuid, words,
};
use crate::value::Candidate;
use crate::{code, prose};

/// Words in the names of a form's fields, to which translations give a label of one word.
const FORM_FIELDS: WordList = WordList::words("new old current confirm confirmation repeat your");

impl Assignment<'_> {
    /// A quick test that spares most names in code and prose the reading of a value.
    pub fn can_be_secret(&self, rest: &str) -> bool {
        let start = head(rest, 32);
        let word = lines::up_to_whitespace(start);
        let is_loose = matches!(self.separator, Separator::Blank | Separator::Weak);
        if word.contains(QUOTES) || !word.is_ascii() || word.ends_with('\\') || self.separator == Separator::Element {
            return true;
        }
        let shortest = match self.name.kind {
            NameKind::Doubtful | NameKind::Key => 12,
            NameKind::Password => 1,
            _ if is_loose && !self.is_set_by_command() => 12,
            _ => 4,
        };
        word.len() >= shortest
    }

    pub fn is_secret(&self, value: &Candidate) -> bool {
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
        if syntax == Syntax::Loose {
            return self.is_loose_secret(value, shape);
        }
        match self.name.kind {
            NameKind::Password => self.is_password(value, shape, syntax),
            NameKind::Secret | NameKind::Likely => self.is_token(value, shape, syntax),
            NameKind::Doubtful | NameKind::Key => self.is_generated(value, shape),
        }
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

    /// Whether the value is part of a program or a command, and so no data.
    fn is_code(&self, value: &Candidate, syntax: Syntax) -> bool {
        let text = value.text;
        // The next option follows one that takes no value.
        if text.starts_with('-') && text.bytes().all(|byte| byte.is_ascii_lowercase() || b"-=".contains(&byte)) {
            return true;
        }
        if syntax == Syntax::Data {
            let is_closed_call = text.starts_with(|c: char| c.is_ascii_lowercase()) && text.ends_with([')', ']']);
            return (digits(text) == 0 || is_closed_call) && code::is_expression(text);
        }
        let is_setting =
            self.separator == Separator::Colon && self.starts_line() && lines::ends_line(self.text, value.end);
        let is_numbered =
            code::is_numbered_variable(text) || (digits(text) == 1 && self.is_in_code(value) && names_credential(text));
        text.strip_suffix(':').is_some_and(|word| Shape::of(word) == Shape::Words)
            || code::is_expression(text)
            || (is_numbered && !is_setting)
    }

    /// Judges the value of a password's name, which can be mere words.
    fn is_password(&self, value: &Candidate, shape: Shape, syntax: Syntax) -> bool {
        match shape {
            Shape::Words if syntax == Syntax::Data => is_password(value.text) && !self.is_passed_on(value),
            Shape::Phrase if syntax == Syntax::Data && self.separator != Separator::Element => {
                !mentions_credential(value.text)
            }
            Shape::Phrase => !is_message(value.text),
            _ if syntax == Syntax::Data => true,
            Shape::Words => self.is_chosen_word(value),
            Shape::Mixed => !is_label(value.text) && !is_validation(value.text),
            Shape::Number => value.is_quoted || self.separator != Separator::Equals || self.is_in_ini_section(),
            _ => true,
        }
    }

    /// Whether a variable is given to a parameter, as in `password=db_password` on a line of its own.
    fn is_passed_on(&self, value: &Candidate) -> bool {
        self.separator == Separator::Tight
            && !self.name.is_variable()
            && !self.name.is_flag()
            && (names_credential(value.text)
                || is_ordinary(value.text)
                || (code::is_variable(value.text) && self.before_name().ends_with("  ")))
    }

    /// Judges the value of a name such as `api_key` or `token`.
    fn is_token(&self, value: &Candidate, shape: Shape, syntax: Syntax) -> bool {
        let text = value.text;
        let is_sure = self.name.kind == NameKind::Secret
            || self.is_set_by_command()
            || self.name.is_variable()
            || self.name.is_flag();
        if text.len() < 6 {
            return false;
        }
        match shape {
            // On a blockchain, a token is known by its address.
            Shape::Random => is_sure || !is_blockchain_address(text),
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
    fn is_chosen_word(&self, value: &Candidate) -> bool {
        let text = value.text;
        let is_own_name = names_credential(text) && !(text == "secret" && self.name.kind == NameKind::Password);
        if is_own_name || is_ordinary(text) || is_label(text) || code::is_type_name(text) {
            return false;
        }
        if value.is_quoted {
            let is_capitalised =
                words(text).count() == 1 && text.starts_with(char::is_uppercase) && has_lower_case(text);
            let is_of_form =
                self.name.kind != NameKind::Password || words(self.name.text).any(|word| FORM_FIELDS.has(word));
            return !(text.contains('.') || (is_capitalised && is_of_form));
        }
        if code::is_variable(text) && !text.contains("secret_") {
            return false;
        }
        if self.is_set_by_command() {
            return has_lower_case(text) && (!self.name.is_flag() || self.follows_flag());
        }
        if !lines::ends_line(self.text, value.end) {
            return false;
        }
        match self.separator {
            Separator::Field => true,
            Separator::Colon => self.starts_line() || text.len() >= 10,
            _ => self.starts_line() && self.is_in_ini_section(),
        }
    }

    /// Whether the value is a secret although nothing says that it belongs to the name.
    fn is_loose_secret(&self, value: &Candidate, shape: Shape) -> bool {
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
        if is_list {
            let is_long_string = value.is_quoted && value.text.len() >= 20;
            return self.name.kind != NameKind::Key && is_long_string && self.is_generated(value, shape);
        }
        match self.name.kind {
            NameKind::Password if value.is_quoted || self.separator == Separator::Cell => {
                prose::looks_chosen(value.text)
            }
            NameKind::Password if is_on_own_line && lines::ends_line(self.text, value.end) => {
                prose::looks_chosen(value.text)
            }
            NameKind::Password if self.separator == Separator::Element => prose::looks_chosen(value.text),
            _ if self.separator == Separator::Weak && !value.is_quoted && !is_on_own_line => false,
            NameKind::Key => false,
            // A word after `password` is judged as part of a sentence.
            NameKind::Password if self.separator == Separator::Blank => false,
            // A hash or an id can follow any word.
            NameKind::Doubtful | NameKind::Likely
                if is_id(value.text) && !self.name.text.contains('_') && !value.is_quoted =>
            {
                self.name.kind == NameKind::Likely && value.text.len() >= 32 && !is_uuid(value.text)
            }
            _ => self.is_generated(value, shape),
        }
    }

    /// Whether the value is plainly a machine's token, as it must be when the name is no sure sign.
    fn is_generated(&self, value: &Candidate, shape: Shape) -> bool {
        let text = value.text;
        if shape != Shape::Random || text.len() < 12 || text.contains(' ') {
            return false;
        }
        let is_unbroken = |least| text.split(|c: char| !c.is_ascii_alphanumeric()).any(|piece| piece.len() >= least);
        if self.name.kind == NameKind::Key {
            let is_encoded = text.bytes().all(|byte| lines::is_base64_byte(byte) || b"_-".contains(&byte));
            let is_token = |piece: &str| piece.len() >= 12 && has_lower_case(piece) && has_upper_case(piece);
            return text.len() >= 20 && is_encoded && text.split(['+', '/', '_', '-']).any(is_token);
        }
        let has_brackets = text.contains(['(', '[', '<', '{', '"', '\\']);
        let is_joined_names = text.contains(['_', '-', '/'])
            && !is_unbroken(11)
            && words(text).any(|word| word.len() >= 4 && is_plausible(word));
        let is_written = has_brackets || is_mostly_words(text) || (is_joined_names && text.len() < 32);
        !is_written && (digits(text) > 0 || text.len() >= 16)
    }
}

/// Whether the text is a name such as `gray-100` or `credentials-v2`.
fn is_numbered_name(text: &str) -> bool {
    let is_short_number = |piece: &str| piece.len() <= 3 && is_number(piece.trim_start_matches('v'));
    text.split(['-', '.']).all(|piece| is_short_number(piece) || piece.bytes().all(|byte| byte.is_ascii_lowercase()))
}

fn is_blockchain_address(text: &str) -> bool {
    text.len() == 42 && text.starts_with("0x")
}

fn is_id(text: &str) -> bool {
    is_hex(text) || is_uuid(text)
}

fn is_long_word(text: &str) -> bool {
    text.len() >= 12 && text.bytes().all(|byte| byte.is_ascii_lowercase()) && !is_ordinary(text)
}
