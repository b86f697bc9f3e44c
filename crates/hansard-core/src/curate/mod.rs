use crate::{Home, Progress, config::Config, worker::Due};
use anyhow::Result;
use hansard_model::*;
use hansard_store::*;
pub(crate) fn chore(_: &Home, _: &Config, _: Progress) -> Result<Due> {
    Ok(Due::Never)
}
pub(crate) fn session_ended(_: &Record, _: &Config, _: Uid, _: Time) -> Result<()> {
    Ok(())
}
pub(crate) fn session_grew(_: &Tx, _: &Config, _: &Session, _: &Appended, _: Time) -> Result<()> {
    Ok(())
}
pub(crate) fn summary_id(s: Uid) -> Uid {
    s
}
