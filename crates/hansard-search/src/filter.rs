//! Which passages a search may find. Both indexes apply the filter before they pick their best.

use foldhash::HashSet;
use hansard_model::{Kind, Seq, SessionId, Time};

use crate::passage::Position;

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// None for all. Notes always pass, since they have no session.
    pub sessions: Option<HashSet<SessionId>>,
    /// Events that pass whichever session held them first: those that a fork inherited.
    pub inherited: HashSet<Seq>,
    /// A session that is left out.
    pub not_session: Option<SessionId>,
    /// Empty for all.
    pub kinds: Vec<Kind>,
    pub since: Option<Time>,
    pub until: Option<Time>,
}

impl Filter {
    pub fn allows(&self, place: &Position) -> bool {
        let is_inherited = || self.allows_kind(place.kind) && self.inherited.contains(&place.key.seq());
        self.since.is_none_or(|since| since <= place.time)
            && self.until.is_none_or(|until| place.time < until)
            && (self.allows_owner(place.session, place.kind) || is_inherited())
    }

    /// Whether it may well turn away most passages.
    pub(crate) fn is_narrow(&self) -> bool {
        self.sessions.is_some() || self.needs_place() || self.kinds.len() == 1
    }

    /// Whether [`Filter::allows_owner`] is not enough to decide.
    #[inline]
    pub(crate) fn needs_place(&self) -> bool {
        self.since.is_some() || self.until.is_some() || !self.inherited.is_empty()
    }

    /// Whether a passage passes as far as its session and kind tell.
    #[inline]
    pub(crate) fn allows_owner(&self, session: Option<SessionId>, kind: Kind) -> bool {
        let is_left_out = session.is_some() && session == self.not_session;
        self.allows_kind(kind) && !is_left_out && (kind == Kind::Note || self.lists(session))
    }

    fn lists(&self, session: Option<SessionId>) -> bool {
        let Some(sessions) = &self.sessions else { return true };
        session.is_some_and(|session| sessions.contains(&session))
    }

    fn allows_kind(&self, kind: Kind) -> bool {
        self.kinds.is_empty() || self.kinds.contains(&kind)
    }
}
