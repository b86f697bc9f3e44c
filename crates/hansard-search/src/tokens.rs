//! [`words`] as a Tantivy tokenizer.

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

use crate::words;

#[derive(Clone)]
pub struct Terms {
    with_repeats: bool,
    list: String,
    /// Where each term of the list ends, the last first.
    ends: Vec<usize>,
    start: usize,
    token: Token,
}

impl Terms {
    pub fn new(with_repeats: bool) -> Self {
        let token = Token { position: 0, ..Token::default() };
        Self { with_repeats, list: String::new(), ends: Vec::new(), start: 0, token }
    }
}

impl Tokenizer for Terms {
    type TokenStream<'a> = &'a mut Self;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> &'a mut Self {
        self.list.clear();
        words::each_word_of(text, self.with_repeats, |_, terms| self.list.push_str(terms));
        self.start = 0;
        // Every place is written and only an end is kept, since a branch here would be guessed wrong for each term.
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

impl TokenStream for &mut Terms {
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
