//! What a server holds for as long as it runs.

use anyhow::{Context, Result};
use hansard_home::{Reach, Token};

use super::interface::Requests;

/// What a server does for one of its client's requests.
pub type Work<'a> = Box<dyn FnOnce(&dyn Requests) -> Result<()> + 'a>;

/// The source of a server's answers. Its methods may block.
pub trait Backend: Send + Sync {
    /// Runs `work` on what a caller with this reach may see. The back end lends the requests instead of returning them,
    /// so that it can take its connection back afterwards.
    fn open(&self, reach: &Reach, work: Work<'_>) -> Result<()>;

    /// The token that has this secret. None if there is none, or it was revoked.
    fn token_with(&self, secret: &str) -> Result<Option<Token>>;

    /// What a caller with this reach may be told of an error.
    fn explain(&self, error: &anyhow::Error, reach: &Reach) -> String;
}

impl dyn Backend {
    /// As [`Backend::open`], for work that has a reply. A generic method cannot be part of the trait object itself.
    pub fn answer<T>(&self, reach: &Reach, work: impl FnOnce(&dyn Requests) -> Result<T>) -> Result<T> {
        let mut reply = None;
        let keep_reply = |requests: &dyn Requests| {
            reply = Some(work(requests)?);
            Ok(())
        };
        self.open(reach, Box::new(keep_reply))?;
        reply.context("the back end did not run the request")
    }
}
