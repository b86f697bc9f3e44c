//! Whatever changes the record in bulk: capture, loading lines from elsewhere, and forgetting.
//!
//! All of it runs under the one [`Writer`](hansard_home::Writer), and returns with the indexes up to date. From the
//! bottom up:
//!
//! - [`erase`] carries out tombstones and erasures.
//! - [`capture`] reads what is new in transcripts, and queues [`jobs`] for the curator.
//! - [`Loader`] stores the [`Line`]s of an export, a bundle or a salvage.
//! - [`Forgetter`] and [`Decisions`] take the user's requests to forget, and to merge, rename or split projects.

pub mod capture;
mod decisions;
pub mod erase;
mod forget;
mod indexing;
pub mod jobs;
mod line;
mod load;

pub use self::decisions::Decisions;
pub use self::forget::{ForgetRequest, Forgetter};
pub use self::indexing::catch_up;
pub use self::line::Line;
pub use self::load::{Imported, Loader};
