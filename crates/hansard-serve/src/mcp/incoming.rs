//! Reading a client's lines, and checking each before the SDK sees it.

use std::io::{self, BufRead, Read};

use hansard_core::mended_json;
use hansard_model::text::{head, tail};
use rmcp::model::{ClientJsonRpcMessage, ErrorCode};
use serde::Deserialize;
use serde_json::{Value, json};

const MAX_MESSAGE_BYTES: u64 = 4 << 20;
/// A request's id is looked for in this much of each end of a line that does not decode.
const ENDS_BYTES: usize = 128;

pub enum Incoming {
    /// A line for the SDK, with lone surrogates mended.
    Accepted(String),
    /// The reply to a line that the SDK would have dropped.
    Refused(Value),
}

/// None at the end of the input.
pub fn next_message(input: &mut impl BufRead) -> io::Result<Option<Incoming>> {
    let mut bytes = Vec::new();
    let mut is_cut = read_up_to_limit(input, &mut bytes)?;
    if bytes.is_empty() {
        return Ok(None);
    }
    if !is_cut {
        return Ok(Some(check(&mended_json(&bytes))));
    }
    // The rest of the line is read too, but only its ends are kept.
    while is_cut {
        bytes.drain(ENDS_BYTES..bytes.len() - ENDS_BYTES);
        is_cut = read_up_to_limit(input, &mut bytes)?;
    }
    let message = format!("the request is over the limit of {} MB", MAX_MESSAGE_BYTES >> 20);
    Ok(Some(refuse(&mended_json(&bytes), ErrorCode::PARSE_ERROR, &message)))
}

/// Appends the rest of a line. Returns whether the limit was reached before its end.
fn read_up_to_limit(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    let length = input.take(MAX_MESSAGE_BYTES).read_until(b'\n', line)?;
    Ok(length as u64 == MAX_MESSAGE_BYTES && !line.ends_with(b"\n"))
}

fn check(line: &str) -> Incoming {
    match serde_json::from_str::<Value>(line) {
        Err(_) if !line.trim().is_empty() => {
            refuse(line, ErrorCode::PARSE_ERROR, "the request is not valid JSON, or is nested over 128 deep")
        }
        // A message without an id is a notification, which must not be answered.
        Ok(request) if !request["id"].is_null() && ClientJsonRpcMessage::deserialize(&request).is_err() => {
            refuse(line, ErrorCode::INVALID_REQUEST, "that is not a request of MCP")
        }
        _ => Incoming::Accepted(format!("{}\n", line.trim_end())),
    }
}

fn refuse(line: &str, code: ErrorCode, message: &str) -> Incoming {
    Incoming::Refused(json!({ "jsonrpc": "2.0", "id": id_in(line), "error": { "code": code, "message": message } }))
}

/// Clients put the id before the parameters or after them. None if it is at neither end.
fn id_in(line: &str) -> Option<Value> {
    const KEY: &str = "\"id\":";
    let before_parameters = head(line, ENDS_BYTES).split("\"params\"").next()?;
    let (_, after_key) = before_parameters.split_once(KEY).or_else(|| tail(line, ENDS_BYTES).rsplit_once(KEY))?;
    serde_json::Deserializer::from_str(after_key).into_iter().next()?.ok()
}
