//! How a chore tells the worker when to call it again.

use hansard_model::Time;

/// When a chore next has work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Due {
    Now,
    At(Time),
    Never,
}
