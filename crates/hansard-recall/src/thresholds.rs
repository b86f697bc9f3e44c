//! The thresholds by which a hit counts as a match, or as worth saying unasked, each with its reason.
//!
//! They judge the ranker's [`Evidence`]. Its `coverage` is the share of the query's weight that a passage has, and
//! `bits` is that weight in absolute terms: the sum of the words' rarities. `adjacent` is the share of the query's
//! pairs of words that stand together, and `close` the share of its weight within one short stretch.
//!
//! A reason says why a threshold is there, and does not derive its value. `docs/search.md` says how often the prompt
//! hook speaks, rightly and wrongly, so measure that after changing one.

use hansard_search::Evidence;

/// When a prompt brings up something earlier. Nobody has asked for it, so a doubtful match is left unsaid.
pub struct PromptThresholds {
    /// A prompt of more bytes than this is taken to be about its pasted error, if it has one.
    pub long_prompt_bytes: usize,
    /// How many of the best hits are judged, and so the most that one prompt brings up.
    pub hits: usize,
    /// A note needs only this much of the prompt, in any order, since someone chose to keep it.
    note_coverage: f32,
    /// A smaller share is enough for a note, if those words have `rare_note_bits`.
    rare_note_coverage: f32,
    /// Words this rare name a subject, whatever else the prompt says.
    rare_note_bits: f32,
    /// No event counts with less, since a prompt of common words is matched in full by chance.
    event_bits: f32,
    /// An event that repeats the prompt has nearly all of its rare words.
    repeated_coverage: f32,
    /// It also has them in the prompt's order, which tells a repeat from a long text that happens to have the words.
    repeated_adjacent: f32,
    /// An event may have this smaller share if it meets the three thresholds below.
    partial_coverage: f32,
    /// The words that it has must stand in one stretch, and not be scattered over the passage.
    partial_close: f32,
    /// Fewer pairs can stand together when some of the words are missing.
    partial_adjacent: f32,
    /// Rarer words make up for the smaller share.
    partial_bits: f32,
}

pub const PROMPT: PromptThresholds = PromptThresholds {
    long_prompt_bytes: 300,
    hits: 3,
    note_coverage: 0.6,
    rare_note_coverage: 0.3,
    rare_note_bits: 12.0,
    event_bits: 9.0,
    repeated_coverage: 0.8,
    repeated_adjacent: 0.5,
    partial_coverage: 0.6,
    partial_close: 0.6,
    partial_adjacent: 0.35,
    partial_bits: 18.0,
};

impl PromptThresholds {
    pub fn admits_note(&self, evidence: &Evidence) -> bool {
        let has_rare_part = evidence.coverage >= self.rare_note_coverage && evidence.bits >= self.rare_note_bits;
        evidence.coverage >= self.note_coverage || has_rare_part
    }

    pub fn admits_event(&self, evidence: &Evidence) -> bool {
        let repeats_prompt = evidence.coverage >= self.repeated_coverage && evidence.adjacent >= self.repeated_adjacent;
        let has_rare_part = evidence.coverage >= self.partial_coverage
            && evidence.close >= self.partial_close
            && evidence.adjacent >= self.partial_adjacent
            && evidence.bits >= self.partial_bits;
        evidence.bits >= self.event_bits && (repeats_prompt || has_rare_part)
    }
}

/// What a failed command brings up. Only a sighting that meets [`SAME_ERROR`], and was then fixed, is said.
pub struct FailureThresholds {
    /// How many sightings are looked at first. They are few, since a hook is waiting.
    pub sightings: usize,
    /// The most fixes that one failure brings up.
    pub fixes: usize,
}

pub const FAILURE: FailureThresholds = FailureThresholds { sightings: 4, fixes: 2 };

/// When a hit is a sighting of an error, for `fix` and for a failed command.
pub struct ErrorThresholds {
    /// It need not have all of the error, since paths and numbers differ between sightings.
    coverage: f32,
    /// A program prints its message in the same order each time.
    adjacent: f32,
}

pub const SAME_ERROR: ErrorThresholds = ErrorThresholds { coverage: 0.7, adjacent: 0.45 };

impl ErrorThresholds {
    pub fn admits(&self, evidence: &Evidence) -> bool {
        evidence.coverage >= self.coverage && evidence.adjacent >= self.adjacent
    }
}

/// When a command answers `how`.
pub struct CommandThresholds {
    /// A question can have words that no command has, so a part of it is enough, in any order.
    coverage: f32,
}

pub const SAME_COMMAND: CommandThresholds = CommandThresholds { coverage: 0.5 };

impl CommandThresholds {
    pub fn admits(&self, coverage: f32) -> bool {
        coverage >= self.coverage
    }
}

/// When a search has found too little, or has too little to go by.
pub struct SearchThresholds {
    /// A project whose best hit has less has found little, so the other projects are searched too.
    weak_coverage: f32,
    /// Another project is named only for a hit with this much, which is clearly better than a weak one.
    strong_coverage: f32,
    /// If less of the query than this occurs anywhere, its hits may mislead, and a notice says so.
    known_share: f32,
    /// Real words make pieces of about five bytes for the model's tokenizer, and random letters pieces of about two.
    bytes_per_token: f32,
}

pub const SEARCH: SearchThresholds =
    SearchThresholds { weak_coverage: 0.6, strong_coverage: 0.8, known_share: 0.5, bytes_per_token: 2.8 };

impl SearchThresholds {
    pub fn is_good_enough(&self, coverage: f32) -> bool {
        coverage >= self.weak_coverage
    }

    pub fn is_strong(&self, coverage: f32) -> bool {
        coverage >= self.strong_coverage
    }

    pub fn is_mostly_unknown(&self, known_share: f32) -> bool {
        known_share < self.known_share
    }

    /// Whether words of this many bytes in all, which the model cut into this many tokens, are random letters.
    pub fn is_gibberish(&self, bytes: usize, tokens: usize) -> bool {
        (bytes as f32) < self.bytes_per_token * tokens as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evidence(coverage: f32, adjacent: f32, close: f32, bits: f32) -> Evidence {
        Evidence { coverage, adjacent, close, bits, ..Evidence::default() }
    }

    #[test]
    fn a_prompt_brings_up_an_event_that_repeats_it() {
        assert!(PROMPT.admits_event(&evidence(0.8, 0.5, 0.0, 9.0)));
        assert!(!PROMPT.admits_event(&evidence(0.79, 0.5, 0.0, 9.0)), "too few of the words");
        assert!(!PROMPT.admits_event(&evidence(0.8, 0.49, 0.0, 9.0)), "in another order");
    }

    #[test]
    fn a_prompt_of_common_words_brings_up_no_event() {
        assert!(!PROMPT.admits_event(&evidence(1.0, 1.0, 1.0, 8.9)));
    }

    #[test]
    fn a_part_of_a_prompt_is_enough_if_its_words_are_rare_and_together() {
        assert!(PROMPT.admits_event(&evidence(0.6, 0.35, 0.6, 18.0)));
        assert!(!PROMPT.admits_event(&evidence(0.59, 0.35, 0.6, 18.0)), "too few of the words");
        assert!(!PROMPT.admits_event(&evidence(0.6, 0.34, 0.6, 18.0)), "in another order");
        assert!(!PROMPT.admits_event(&evidence(0.6, 0.35, 0.59, 18.0)), "scattered");
        assert!(!PROMPT.admits_event(&evidence(0.6, 0.35, 0.6, 17.9)), "too common");
    }

    #[test]
    fn a_note_needs_most_of_a_prompt_or_a_rare_part_in_any_order() {
        assert!(PROMPT.admits_note(&evidence(0.6, 0.0, 0.0, 1.0)));
        assert!(PROMPT.admits_note(&evidence(0.3, 0.0, 0.0, 12.0)));
        assert!(!PROMPT.admits_note(&evidence(0.59, 1.0, 1.0, 11.9)), "too common");
        assert!(!PROMPT.admits_note(&evidence(0.29, 1.0, 1.0, 50.0)), "too few of the words");
    }

    #[test]
    fn a_sighting_has_most_of_the_error_in_its_order() {
        assert!(SAME_ERROR.admits(&evidence(0.7, 0.45, 0.0, 0.0)));
        assert!(!SAME_ERROR.admits(&evidence(0.69, 1.0, 1.0, 50.0)), "too few of the words");
        assert!(!SAME_ERROR.admits(&evidence(1.0, 0.44, 1.0, 50.0)), "in another order");
    }

    #[test]
    fn a_command_needs_half_of_the_question() {
        assert!(SAME_COMMAND.admits(0.5));
        assert!(!SAME_COMMAND.admits(0.49));
    }

    #[test]
    fn a_hit_can_be_good_enough_for_its_project_without_being_strong() {
        assert!(!SEARCH.is_good_enough(0.59));
        assert!(SEARCH.is_good_enough(0.6));
        assert!(!SEARCH.is_strong(0.79));
        assert!(SEARCH.is_strong(0.8));
    }

    #[test]
    fn random_letters_are_told_from_words() {
        assert!(SEARCH.is_gibberish(20, 10));
        assert!(!SEARCH.is_gibberish(20, 4));
        assert!(!SEARCH.is_gibberish(0, 0));
    }
}
