//! Who is asking, and what their token allows.

use hansard_core::home::{Reach, Token};
use hansard_core::request::Actor;
use schemars::JsonSchema;
use serde::Serialize;

use super::failure::Failure;
use crate::needs::Needs;

/// The holder of a token.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Caller {
    /// None for the token that the server printed.
    pub name: Option<String>,
    pub writes: bool,
    /// Whether it is limited to projects.
    pub limited: bool,
    #[serde(skip)]
    pub reach: Reach,
    #[serde(skip)]
    pub actor: Actor,
}

impl Caller {
    pub fn owner(actor: Actor) -> Self {
        Self { name: None, writes: true, limited: false, reach: Reach::default(), actor }
    }

    pub fn holding(token: Token, actor: Actor) -> Self {
        let reach = token.reach();
        Self { name: Some(token.name), writes: token.writes, limited: reach.is_confined(), reach, actor }
    }

    pub fn check(&self, needs: Needs) -> Result<(), Failure> {
        if needs.writes && !self.writes {
            Err(Failure::forbidden("this token is read-only; `hansard tokens add NAME --write` makes one that writes"))
        } else if needs.whole_store && self.limited {
            Err(Failure::forbidden("this covers the whole store, and the token is limited to projects"))
        } else {
            Ok(())
        }
    }
}
