//! Every weight and threshold of the ranker, each with its reason.
//!
//! They were chosen together on the two sets of questions in `docs/search.md`, so measure recall after changing one.
//! None of them is stored in an index.

use hansard_model::Kind;

/// A weight that depends on how much the query looks copied rather than described.
pub struct Sliding {
    /// The weight for a plain sentence.
    described: f32,
    /// What is added to it for code, a path or a pasted error.
    literal_change: f32,
}

impl Sliding {
    pub fn at(&self, literalness: f32) -> f32 {
        self.described + self.literal_change * literalness
    }
}

/// The weight of each part of a hit's [`Evidence`](crate::Evidence) in its score.
pub struct ScoreWeights {
    /// The best passage's BM25. It is a share of the query's total rarity, so it can be added to a cosine.
    pub words: f32,
    /// The same with what adjacent messages add, since a question and its answer are one thought.
    pub neighbours: f32,
    /// BM25 of the whole session, which finds a subject that is spread over it.
    pub session: f32,
    /// The best cosine, which finds a paraphrase.
    pub meaning: f32,
    /// The mean of the best cosines, which tells a session about the subject from one that mentions it.
    pub theme: f32,
    /// Scales `meaning` and `theme`. What was copied is wanted word for word, and not something like it.
    pub semantic: Sliding,
    /// Words and meaning that agree on one passage say more than each does in another.
    pub both: f32,
    /// The query's words in its own order. Only a copied query can be expected to keep its order.
    pub adjacent: Sliding,
    /// Words that stand near each other are more likely to be about one thing.
    pub close: f32,
    /// A date in a query is only a hint, since people misremember dates, so it adds and does not filter.
    pub date: f32,
}

pub const SCORE: ScoreWeights = ScoreWeights {
    words: 0.4,
    neighbours: 0.5,
    session: 0.8,
    meaning: 0.8,
    theme: 0.7,
    semantic: Sliding { described: 1.0, literal_change: -0.5 },
    both: 0.4,
    adjacent: Sliding { described: 0.3, literal_change: 0.6 },
    close: 0.5,
    date: 0.7,
};

/// What a hit gains or loses whatever the query is.
pub struct Priors {
    /// Added for a passage of today, and half of it for one a year old. It is small enough only to break ties.
    pub recency: f32,
    /// Added for a session of the current project. It too only breaks ties.
    pub current_project: f32,
    /// The share of its score that an automated session loses, since it mostly repeats what was said elsewhere.
    pub automated_loss: f32,
    /// The share of its score that a note gains, since someone chose to keep it.
    pub note: f32,
    /// Notes up to this importance are what another tool's model observed unasked.
    pub minor_importance: u8,
    /// In place of `note` for those, so that they go below what was really said.
    pub minor_note: f32,
    /// In place of `note` for one that no longer holds, so that it goes below those that do.
    pub lapsed_note: f32,
}

pub const PRIOR: Priors = Priors {
    recency: 0.002,
    current_project: 0.004,
    automated_loss: 0.1,
    note: 0.25,
    minor_importance: 1,
    minor_note: -0.15,
    lapsed_note: -0.3,
};

/// How much a word counts in each kind of text, where prompts, answers, notes and documents have 1.
pub struct KindWeights {
    /// Summaries and thoughts retell or rehearse what is said elsewhere.
    retold: f32,
    /// A call seldom answers a described query. Its weight rises to 1 as the query gets more literal.
    tool_call: f32,
    /// Output mentions still more things in passing. Its weight rises in the same way.
    tool_result: f32,
    /// Scales a result's weight, so that even for a literal query a command goes before its echo.
    tool_result_scale: f32,
    /// A word of tool text in a whole session's score. Most of a session is tool text, which would drown its prose.
    pub tool_in_session: Sliding,
}

pub const KIND: KindWeights = KindWeights {
    retold: 0.9,
    tool_call: 0.7,
    tool_result: 0.55,
    tool_result_scale: 0.95,
    tool_in_session: Sliding { described: 0.1, literal_change: 0.3 },
};

impl KindWeights {
    pub fn of(&self, kind: Kind, literalness: f32) -> f32 {
        let rising_from = |described: f32| described + (1.0 - described) * literalness;
        match kind {
            Kind::Prompt | Kind::Answer | Kind::Note | Kind::Passage => 1.0,
            Kind::Summary | Kind::Thought => self.retold,
            Kind::ToolCall => rising_from(self.tool_call),
            Kind::ToolResult => self.tool_result_scale * rising_from(self.tool_result),
        }
    }
}

/// The constants of BM25.
pub struct Bm25 {
    /// The greater, the longer a word's repeats go on adding to the score.
    pub k1: f32,
    /// From 0 to 1, how much a text's length counts against it.
    b: f32,
}

/// Passages are of similar length, so length counts for less than is usual.
pub const PASSAGE_BM25: Bm25 = Bm25 { k1: 0.9, b: 0.4 };
/// Sessions differ in length a thousandfold, and a long one mentions everything once.
pub const SESSION_BM25: Bm25 = Bm25 { k1: 2.5, b: 0.9 };

impl Bm25 {
    /// How often a text of this length must have a term to get half of the most that the term can give.
    pub fn half_count(&self, length: f32, mean_length: f32) -> f32 {
        self.k1 * (1.0 - self.b + self.b * length / mean_length)
    }
}

/// What makes a passage a hit. One that meets none of these is only the nearest noise, so nonsense finds nothing.
pub struct HitThresholds {
    /// The share of the query's weight that is enough by word.
    pub coverage: f32,
    /// The cosine that is enough by meaning.
    pub meaning: f32,
    /// With a rare word, this much of the weight of the words that occur at all is enough: the rest cannot be had.
    pub known_coverage: f32,
    /// A word is rare if no more than one passage in this many has it.
    pub rare_one_in: u64,
    /// It is also rare if no more than this many have it, or nothing would be rare in a small store.
    pub rare_at_most: u64,
}

pub const HIT: HitThresholds =
    HitThresholds { coverage: 0.2, meaning: 0.3, known_coverage: 0.5, rare_one_in: 500, rare_at_most: 3 };

/// When words alone have answered, so that the model need not be loaded. The best hit must exceed both.
pub struct SettledThresholds {
    /// It has nearly all of the query, though a line number or a hash may differ.
    pub coverage: f32,
    /// It has the words in nearly the same order.
    pub adjacent: f32,
}

pub const SETTLED: SettledThresholds = SettledThresholds { coverage: 0.85, adjacent: 0.8 };

/// How a query's literalness is judged, from 0 for a sentence to 1 for something copied.
pub struct LiteralnessWeights {
    /// For a list of keywords, which has neither code nor stop words and may be either.
    pub neutral: f32,
    /// One word that looks like code outweighs this many stop words, since commands and errors have those too.
    pub code_word: f32,
    /// From here up a query is taken to be copied, and is tried by word before the model is loaded.
    pub literal_from: f32,
}

pub const LITERALNESS: LiteralnessWeights = LiteralnessWeights { neutral: 0.35, code_word: 2.5, literal_from: 0.8 };

/// How the query's weight is shared among its terms.
pub struct TermWeights {
    /// Line numbers and hashes count for little, since they differ between two sightings of one error.
    pub incidental: f32,
    /// How much of a term's rarity, for a described query, is its rarity in prose alone. A word can be common in code
    /// and still tell conversations apart.
    pub prose_rarity: f32,
    /// Rarity in prose may exceed overall rarity by this much, or a word that only code has would outweigh the rest.
    pub most_prose_excess: f32,
    /// What each letter of a stem adds to the logarithm of its count when a typo is corrected. The index has only
    /// stems, so a long stem goes before a common one: `coverge` is `coverage`, and not `covere` with the stem `cover`.
    pub correction_letter: f32,
}

pub const TERM: TermWeights =
    TermWeights { incidental: 0.15, prose_rarity: 0.5, most_prose_excess: 2.0, correction_letter: 2.0 };

/// How the passages of one session help each other.
pub struct ContextWeights {
    /// Messages up to this far apart are neighbours, which takes in a question, its answer and the reply.
    pub reach: usize,
    /// A neighbour's word counts for a little over half of the passage's own.
    pub neighbour: f32,
    /// The theme is the mean of this many best cosines.
    pub theme_passages: usize,
    /// A session with fewer counts its lowest again at this share, so that being short costs only a little.
    pub missing_cosine: f32,
}

pub const CONTEXT: ContextWeights = ContextWeights { reach: 2, neighbour: 0.6, theme_passages: 3, missing_cosine: 0.8 };

/// How the order of a passage's words is compared with the query's.
pub struct OrderWeights {
    /// Words are close if they lie within this many terms, which is about a sentence.
    pub stretch: usize,
    /// A longer query gets its own length and this many more, so that a copy with a few insertions is still close.
    pub stretch_slack: usize,
    /// A pair weighs as much as its lighter word and this share of the heavier, so one with a stop word still counts.
    pub heavier_word: f32,
}

pub const ORDER: OrderWeights = OrderWeights { stretch: 12, stretch_slack: 4, heavier_word: 0.15 };

/// How passages and groups are compared before the final score is known.
pub struct ChoiceWeights {
    /// A passage's cosine against its words. Cosines differ less than BM25 does, but say little of a copied query.
    pub meaning: Sliding,
    /// What closeness adds when the passage to show is picked, since close words make a better snippet.
    pub close: f32,
    /// The best cosine in the rough order of groups, where it stands against both a passage's and a session's words.
    pub rough_meaning: f32,
}

pub const CHOICE: ChoiceWeights =
    ChoiceWeights { meaning: Sliding { described: 2.0, literal_change: -1.5 }, close: 0.3, rough_meaning: 2.0 };

/// What bounds the work of a search on a large store.
pub struct Limits {
    /// Once this many passages match, commoner terms only add to those.
    pub passages: u64,
    /// The same for a brief search, which a hook waits for.
    pub brief_passages: u64,
    /// A brief search wants only passages with about half of the query.
    pub brief_coverage: f32,
    /// How many words may be taken for typos. Each costs hundreds of look-ups.
    pub corrections: usize,
    /// How many groups are weighed for each hit of a batch, since the rough order is only a guess.
    pub shortlist_per_hit: usize,
    /// Each read decompresses a block of the record, so only this many top hits get more than one.
    pub contenders: usize,
    /// How many passages are read for each of those, since the best by words may have them in the wrong order.
    pub contender_reads: usize,
    /// All reads for a phrase. One of common words can be missing from any number of passages that have them all.
    pub phrase_reads: usize,
}

pub const LIMIT: Limits = Limits {
    passages: 40_000,
    brief_passages: 2_000,
    brief_coverage: 0.45,
    corrections: 3,
    shortlist_per_hit: 3,
    contenders: 8,
    contender_reads: 3,
    phrase_reads: 20_000,
};
