//! A user's request to forget: what it names, whether they may ask it, and the order in which it is carried out.
//!
//! The deleting itself is done by [`erase`](crate::erase).

mod forgetter;
mod request;
mod target;

pub use self::forgetter::Forgetter;
pub use self::request::ForgetRequest;
