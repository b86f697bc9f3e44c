//! The one gate that decides what is recorded, for each event and for every source. In doubt, it leaves the event out.
//!
//! [`Gate`] judges by the exclusions. Whatever brings events in takes them through a [`Sieve`], and whatever sends them
//! out asks [`Outbound`]. Both read only what a stored event holds, so a transcript, an export and a teammate's bundle
//! are judged alike.

mod disk;
mod exclusions;
mod gate;
mod judge;
mod outbound;
mod overlap;
mod sieve;
mod touched;

pub use self::gate::Gate;
pub use self::outbound::Outbound;
pub use self::sieve::Sieve;
