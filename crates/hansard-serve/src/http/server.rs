//! The state that all requests share, and their way to the back end.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use hansard_core::home::{Reach, TokenSecret};
use hansard_core::requests::{Backend, Requests};
use tokio::sync::Semaphore;

use super::caller::Caller;
use super::failure::Failure;
use super::metrics::Metrics;

pub struct Server {
    pub backend: Arc<dyn Backend>,
    /// The token that allows everything, and lasts as long as the process. None when the server is exposed.
    pub owner_token: Option<TokenSecret>,
    /// Stands for the owner's token once. A browser's command line, which other users can read, has only this.
    pub ticket: Mutex<Option<TokenSecret>>,
    /// The names that the server goes by, besides `localhost`.
    pub hosts: Vec<String>,
    /// Browsers keep cookies by host alone, so the name has the port in it.
    pub cookie_name: String,
    /// One permit for each request that may have the back end open.
    pub turns: Arc<Semaphore>,
    pub metrics: Metrics,
}

impl Server {
    pub fn is_exposed(&self) -> bool {
        self.owner_token.is_none()
    }

    pub fn set_ticket(&self, ticket: TokenSecret) {
        *self.ticket.lock().unwrap_or_else(PoisonError::into_inner) = Some(ticket);
    }

    /// The owner's token if `given` is the ticket, which is then used up. Any other secret is returned as it is.
    pub fn redeem_ticket(&self, given: &str) -> String {
        let ticket = self.ticket.lock().unwrap_or_else(PoisonError::into_inner).take_if(|ticket| ticket.is(given));
        match (ticket, &self.owner_token) {
            (Some(_), Some(owner_token)) => owner_token.text().to_owned(),
            _ => given.to_owned(),
        }
    }

    /// Runs `work` on what the caller may see of the store, on a blocking thread.
    pub async fn with_store<T: Send + 'static>(
        &self,
        caller: &Caller,
        work: impl FnOnce(&dyn Requests) -> Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let reply = self.run_in_turn(caller.reach.clone(), work).await;
        reply.map_err(|error| self.failure(&error, &caller.reach))
    }

    /// Waits for a turn first, so that a request whose client has gone by then costs nothing.
    async fn run_in_turn<T: Send + 'static>(
        &self,
        reach: Reach,
        work: impl FnOnce(&dyn Requests) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let backend = Arc::clone(&self.backend);
        let turn = Arc::clone(&self.turns).acquire_owned().await?;
        let task = tokio::task::spawn_blocking(move || {
            // The work goes on even if its request times out, and keeps the turn until it is done.
            let _turn = turn;
            backend.answer(&reach, work)
        });
        task.await?
    }

    /// An error of the back end, as it may be told to a caller with this reach.
    pub fn failure(&self, error: &anyhow::Error, reach: &Reach) -> Failure {
        Failure::explained(error, self.backend.explain(error, reach))
    }
}
