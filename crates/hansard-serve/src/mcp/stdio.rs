//! MCP on stdin and stdout. The SDK drops what it cannot decode without a word, so each line is checked first.

use std::io::{BufRead, Read, Write};
use std::time::Duration;

use anyhow::Result;
use hansard_core::home::{Home, platform};
use hansard_model::text::{head, tail};
use rmcp::ServiceExt;
use rmcp::model::{ClientJsonRpcMessage, ErrorCode};
use rmcp::service::ServerInitializeError;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use super::{Server, release_memory_after};

const MAX_MESSAGE_BYTES: u64 = 4 << 20;
/// The model is four times the size of everything else, so it is not kept through a pause.
const MODEL_KEPT_FOR: Duration = Duration::from_secs(20);
/// A request's id is looked for in this much of each end of a line that does not decode.
const ENDS_BYTES: usize = 128;

/// Serves until the input ends.
pub fn serve(mut home: Home) -> Result<()> {
    platform::prefer_small_pages();
    let project = hansard_agents::project_variables().find_map(|name| home.environment.variable(name));
    home.cwd = project.unwrap_or(home.cwd);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().max_blocking_threads(4).build()?;
    let (mut requests, input) = tokio::io::duplex(64 << 10);
    let (output, replies) = tokio::io::duplex(64 << 10);
    let handle = runtime.handle().clone();
    std::thread::spawn(move || -> std::io::Result<()> {
        while let Some(message) = next_message(&mut std::io::stdin().lock())? {
            match message {
                Ok(message) => handle.block_on(requests.write_all(message.as_bytes()))?,
                Err(refusal) => say(&refusal.to_string())?,
            }
        }
        Ok(())
    });
    runtime.spawn(release_memory_after(home.clone(), MODEL_KEPT_FOR));
    // Whole lines only, so that a refusal never lands inside a reply.
    let passing_on = runtime.spawn(async {
        let mut lines = tokio::io::AsyncBufReadExt::lines(tokio::io::BufReader::new(replies));
        while let Some(line) = lines.next_line().await? {
            say(&line)?;
        }
        std::io::Result::Ok(())
    });
    runtime.block_on(async {
        match (Server { home }).serve((input, output)).await {
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            service => drop(service?.waiting().await?),
        }
        Ok(crate::cli::unless_closed(passing_on.await?)?)
    })
}

fn say(line: &str) -> std::io::Result<()> {
    std::io::stdout().write_all(format!("{line}\n").as_bytes())
}

/// The next line with lone surrogates mended, or the error that answers it. None at the end of the input.
fn next_message(input: &mut impl BufRead) -> std::io::Result<Option<Result<String, Value>>> {
    let mut line = Vec::new();
    let mut length = input.take(MAX_MESSAGE_BYTES).read_until(b'\n', &mut line)? as u64;
    let is_whole = length < MAX_MESSAGE_BYTES || line.ends_with(b"\n");
    if length == 0 {
        return Ok(None);
    }
    while length == MAX_MESSAGE_BYTES && !line.ends_with(b"\n") {
        line.drain(ENDS_BYTES..line.len() - ENDS_BYTES);
        length = input.take(MAX_MESSAGE_BYTES).read_until(b'\n', &mut line)? as u64;
    }
    let line = hansard_core::mended_json(&line);
    let (code, fault) = match is_whole.then(|| serde_json::from_str::<Value>(&line)) {
        None => (ErrorCode::PARSE_ERROR, format!("the request is over the limit of {} MB", MAX_MESSAGE_BYTES >> 20)),
        Some(Err(_)) if !line.trim().is_empty() => {
            (ErrorCode::PARSE_ERROR, "the request is not valid JSON, or is nested over 128 deep".to_owned())
        }
        Some(Ok(request)) if !request["id"].is_null() && ClientJsonRpcMessage::deserialize(&request).is_err() => {
            (ErrorCode::INVALID_REQUEST, "that is not a request of MCP".to_owned())
        }
        Some(_) => return Ok(Some(Ok(format!("{}\n", line.trim_end())))),
    };
    let error = json!({ "code": code, "message": fault });
    Ok(Some(Err(json!({ "jsonrpc": "2.0", "id": id_in(&line), "error": error }))))
}

/// Clients put the id before the parameters or after them. Null if it is at neither end.
fn id_in(line: &str) -> Value {
    let start = head(line, ENDS_BYTES).split("\"params\"").next().unwrap_or_default();
    let after = start.split_once("\"id\":").or_else(|| tail(line, ENDS_BYTES).rsplit_once("\"id\":"));
    after.and_then(|(_, rest)| serde_json::Deserializer::from_str(rest).into_iter().next()?.ok()).unwrap_or_default()
}
