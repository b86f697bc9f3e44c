//! The layout of the word index: one Tantivy document per passage, with frequencies but no positions and no text.

use std::ops::{Add, Index, IndexMut};
use std::sync::Arc;

use hansard_model::{Kind, Seq, Time};
use tantivy::columnar::ColumnValues;
use tantivy::schema::{FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::TokenizerManager;
use tantivy::{DocId, IndexSettings, SegmentReader, TantivyDocument, Term};

use crate::Result;
use crate::passage::{Entry, PackedSession, PassageKey, passages};
use crate::tokens::TermTokenizer;
use crate::words::Repeats;

// The fields are numbered in the order in which `schema` adds them.
const PROSE: Field = Field::from_field_id(0);
const TOOL: Field = Field::from_field_id(1);
/// The number of the event or note, by which its passages are deleted.
const SEQ: Field = Field::from_field_id(2);
/// The [`TextClass`], by which the passages of each are counted.
const CLASS: Field = Field::from_field_id(3);
const KEY: Field = Field::from_field_id(4);
/// The session, and the kind in the lowest byte.
const OWNER: Field = Field::from_field_id(5);
const TIME: Field = Field::from_field_id(6);

/// What a document takes besides its text.
const DOCUMENT_OVERHEAD_BYTES: usize = 64;

/// Prose and tool text have a field each, so that each has its own mean length.
#[derive(Clone, Copy)]
pub enum TextClass {
    Prose = 0,
    Tool = 1,
}

impl TextClass {
    pub const ALL: [Self; 2] = [Self::Prose, Self::Tool];

    fn of(kind: Kind) -> Self {
        if kind.is_tool() { Self::Tool } else { Self::Prose }
    }

    pub fn field(self) -> Field {
        match self {
            Self::Prose => PROSE,
            Self::Tool => TOOL,
        }
    }

    /// The term that every passage of this class has.
    pub fn marker(self) -> Term {
        Term::from_field_u64(CLASS, self as u64)
    }

    /// The name of its field, and of that field's tokenizer.
    fn name(self) -> &'static str {
        match self {
            Self::Prose => "prose",
            Self::Tool => "tool",
        }
    }

    /// In code and logs a repeat says nothing more, and leaving repeats out halves the work of indexing.
    fn repeats(self) -> Repeats {
        match self {
            Self::Prose => Repeats::Keep,
            Self::Tool => Repeats::Skip,
        }
    }
}

/// One value for each [`TextClass`].
#[derive(Clone, Copy, Default)]
pub struct PerClass<T> {
    pub prose: T,
    pub tool: T,
}

impl<T> PerClass<T> {
    pub fn try_from_fn(value: impl Fn(TextClass) -> Result<T>) -> Result<Self> {
        Ok(Self { prose: value(TextClass::Prose)?, tool: value(TextClass::Tool)? })
    }
}

impl<T: Add<Output = T>> PerClass<T> {
    pub fn total(self) -> T {
        self.prose + self.tool
    }
}

impl<T> Index<TextClass> for PerClass<T> {
    type Output = T;

    fn index(&self, class: TextClass) -> &T {
        match class {
            TextClass::Prose => &self.prose,
            TextClass::Tool => &self.tool,
        }
    }
}

impl<T> IndexMut<TextClass> for PerClass<T> {
    fn index_mut(&mut self, class: TextClass) -> &mut T {
        match class {
            TextClass::Prose => &mut self.prose,
            TextClass::Tool => &mut self.tool,
        }
    }
}

pub fn schema() -> Schema {
    let mut schema = Schema::builder();
    for class in TextClass::ALL {
        let indexing =
            TextFieldIndexing::default().set_tokenizer(class.name()).set_index_option(IndexRecordOption::WithFreqs);
        schema.add_text_field(class.name(), TextOptions::default().set_indexing_options(indexing));
    }
    schema.add_u64_field("seq", INDEXED);
    schema.add_u64_field("class", INDEXED);
    schema.add_u64_field("key", FAST);
    schema.add_u64_field("owner", FAST);
    schema.add_u64_field("time", FAST);
    schema.build()
}

pub fn tokenizers() -> TokenizerManager {
    let tokenizers = TokenizerManager::default();
    for class in TextClass::ALL {
        tokenizers.register(class.name(), TermTokenizer::new(class.repeats()));
    }
    tokenizers
}

/// No text is stored, so compressing it needs no thread.
pub fn settings() -> IndexSettings {
    IndexSettings { docstore_compress_dedicated_thread: false, ..IndexSettings::default() }
}

/// A document for each of the entry's passages.
pub fn documents(entry: &Entry) -> impl Iterator<Item = TantivyDocument> {
    passages(&entry.text, entry.kind).enumerate().map(|(part, range)| document(entry, part, &entry.text[range]))
}

fn document(entry: &Entry, part: usize, text: &str) -> TantivyDocument {
    let class = TextClass::of(entry.kind);
    let mut document = TantivyDocument::with_capacity(text.len() + DOCUMENT_OVERHEAD_BYTES);
    document.add_text(class.field(), text);
    document.add_u64(SEQ, entry.seq as u64);
    document.add_u64(CLASS, class as u64);
    document.add_u64(KEY, PassageKey::new(entry.seq, part).0);
    document.add_u64(OWNER, u64::from(PackedSession::of(entry.session).0) << u8::BITS | entry.kind as u64);
    document.add_u64(TIME, entry.time.0.max(0) as u64);
    document
}

/// The term that every passage of this event or note has.
pub fn seq_term(seq: Seq) -> Term {
    Term::from_field_u64(SEQ, seq as u64)
}

/// Every document has one value in each column, so a document's number is also its value's.
type Column = Arc<dyn ColumnValues<u64>>;

fn column(segment: &SegmentReader, name: &str) -> Result<Column> {
    Ok(segment.fast_fields().u64(name)?.values)
}

/// The session and kind of each of a segment's passages.
pub struct Owners(Column);

impl Owners {
    pub fn of(segment: &SegmentReader) -> Result<Self> {
        Ok(Self(column(segment, "owner")?))
    }

    /// None if the kind is unknown.
    #[inline]
    pub fn session_and_kind(&self, doc: DocId) -> Option<(PackedSession, Kind)> {
        let owner = self.0.get_val(doc);
        let kind = Kind::from_repr(owner as u8)?;
        Some((PackedSession((owner >> u8::BITS) as u32), kind))
    }
}

/// The key and time of each of a segment's passages.
pub struct Columns {
    keys: Column,
    times: Column,
}

impl Columns {
    pub fn of(segment: &SegmentReader) -> Result<Self> {
        Ok(Self { keys: column(segment, "key")?, times: column(segment, "time")? })
    }

    pub fn key(&self, doc: DocId) -> PassageKey {
        PassageKey(self.keys.get_val(doc))
    }

    pub fn time(&self, doc: DocId) -> Time {
        Time(self.times.get_val(doc) as i64)
    }
}
