//! [`words`] as a Tantivy tokenizer.

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

use crate::words::{self, Repeats};

/// Both the tokenizer and its stream, so that its buffers serve one text after another.
#[derive(Clone)]
pub struct TermTokenizer {
    repeats: Repeats,
    /// The terms of the current text.
    list: String,
    /// Where each term of the list ends, the last first.
    ends: Vec<usize>,
    /// Where the next term starts.
    start: usize,
    token: Token,
}

impl TermTokenizer {
    pub fn new(repeats: Repeats) -> Self {
        let token = Token { position: 0, ..Token::default() };
        Self { repeats, list: String::new(), ends: Vec::new(), start: 0, token }
    }
}

impl Tokenizer for TermTokenizer {
    type TokenStream<'a> = &'a mut Self;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> &'a mut Self {
        self.list.clear();
        words::each_word_with(text, self.repeats, |_, terms| self.list.push_str(terms));
        self.start = 0;
        // Every offset is written, and overwritten unless it is an end: a branch would be guessed wrong for each term.
        self.ends.resize(self.list.len(), 0);
        let mut count = 0;
        for (at, byte) in self.list.bytes().enumerate().rev() {
            self.ends[count] = at;
            count += usize::from((byte == words::END) | (byte == words::OVERLAP));
        }
        self.ends.truncate(count);
        self
    }
}

impl TokenStream for &mut TermTokenizer {
    fn advance(&mut self) -> bool {
        let Some(end) = self.ends.pop() else { return false };
        self.list[self.start..end].clone_into(&mut self.token.text);
        self.start = end + 1;
        true
    }

    fn token(&self) -> &Token {
        &self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.token
    }
}
