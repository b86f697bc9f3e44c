//! A small record in memory, for the tests of the ranker and of snippets.

use std::convert::Infallible;

use foldhash::{HashMap, HashSet};
use hansard_model::{Kind, Seq, SessionId, Time};

use crate::{Corpus, Effort, Entry, Filter, Matches, Position, Query, Searcher, SessionFacts};

/// 2027-01-01, and the time of every entry until a test changes it.
pub const NOW: Time = Time(1_798_761_600_000);

#[derive(Default)]
pub struct MemoryCorpus {
    /// Numbered from one.
    pub entries: Vec<Entry>,
    pub automated: HashSet<SessionId>,
    pub in_current_project: HashSet<SessionId>,
    /// Entries that the index has, but the record no longer does.
    pub gone: HashSet<Seq>,
    importance: HashMap<Seq, Option<u8>>,
}

impl MemoryCorpus {
    /// A session for each text, with the same number as its one prompt.
    pub fn of_prompts(texts: &[&str]) -> Self {
        let mut corpus = Self::default();
        for (session, text) in (1..).zip(texts) {
            corpus.add_event(session, Kind::Prompt, text);
        }
        corpus
    }

    pub fn add_event(&mut self, session: u32, kind: Kind, text: &str) {
        self.add(Some(SessionId(session)), kind, text);
    }

    pub fn add_note(&mut self, text: &str, importance: Option<u8>) {
        let seq = self.add(None, Kind::Note, text);
        self.importance.insert(seq, importance);
    }

    fn add(&mut self, session: Option<SessionId>, kind: Kind, text: &str) -> Seq {
        let seq = self.entries.len() as Seq + 1;
        self.entries.push(Entry { seq, session, kind, time: NOW, text: text.to_owned() });
        seq
    }

    pub fn matches(&self, query: &str) -> Matches {
        self.filtered_matches(query, &Filter::default())
    }

    pub fn filtered_matches(&self, query: &str, filter: &Filter) -> Matches {
        let mut searcher = Searcher::default();
        searcher.include(&self.entries).unwrap();
        let effort = Effort { forgiving: true, lenient: true, brief: false };
        searcher.matches(&Query::new(query, NOW), filter, effort).unwrap()
    }
}

impl Corpus for MemoryCorpus {
    type Error = Infallible;

    fn text(&mut self, place: &Position) -> Result<Option<&str>, Infallible> {
        let seq = place.key.seq();
        if self.gone.contains(&seq) {
            return Ok(None);
        }
        Ok(Some(&self.entries[seq as usize - 1].text))
    }

    fn session(&mut self, id: SessionId) -> Result<Option<SessionFacts>, Infallible> {
        let own = self.entries.iter().filter(|entry| entry.session == Some(id));
        Ok(Some(SessionFacts {
            prose_bytes: own.map(|entry| entry.text.len() as u64).sum(),
            tool_bytes: 0,
            automated: self.automated.contains(&id),
            in_current_project: self.in_current_project.contains(&id),
        }))
    }

    fn size(&self) -> (u64, f32) {
        let sessions: HashSet<SessionId> = self.entries.iter().filter_map(|entry| entry.session).collect();
        let bytes: usize = self.entries.iter().map(|entry| entry.text.len()).sum();
        (sessions.len() as u64, bytes as f32 / sessions.len().max(1) as f32)
    }

    fn importance(&mut self, place: &Position) -> Result<Option<u8>, Infallible> {
        Ok(self.importance[&place.key.seq()])
    }
}
