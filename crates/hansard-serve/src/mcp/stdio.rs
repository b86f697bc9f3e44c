//! MCP on stdin and stdout. The SDK drops what it cannot decode without a word, so it does not get the real streams: it
//! reads checked lines from one pipe, and writes its replies to another.

use std::io::{self, ErrorKind, Write};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use hansard_core::home::Reach;
use hansard_core::requests::Backend;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::runtime::Handle;

use super::incoming::{Incoming, next_message};
use super::server::ToolServer;
use crate::idle::release_memory_after;

/// The model is four times the size of everything else, so it is not kept through a pause.
const MODEL_KEPT_FOR: Duration = Duration::from_secs(20);
const PIPE_BYTES: usize = 64 << 10;
const MAX_CONCURRENT_CALLS: usize = 4;

/// Serves the whole of the back end until stdin ends. `release_memory` is called now and then, and is to free what has
/// not been used for as long as its argument says.
pub fn serve_stdio(backend: Arc<dyn Backend>, release_memory: impl Fn(Duration) + Send + 'static) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .max_blocking_threads(MAX_CONCURRENT_CALLS)
        .build()?;
    let (requests, sdk_input) = tokio::io::duplex(PIPE_BYTES);
    let (sdk_output, replies) = tokio::io::duplex(PIPE_BYTES);
    let handle = runtime.handle().clone();
    std::thread::spawn(move || forward_requests(requests, &handle));
    runtime.spawn(release_memory_after(MODEL_KEPT_FOR, release_memory));
    let forwarding = runtime.spawn(forward_replies(replies));

    let server = ToolServer { backend, reach: Reach::default() };
    runtime.block_on(run_sdk(server, sdk_input, sdk_output))?;
    match runtime.block_on(forwarding)? {
        // A client that has stopped reading is no failure.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        forwarded => Ok(forwarded?),
    }
}

async fn run_sdk(server: ToolServer, input: DuplexStream, output: DuplexStream) -> Result<()> {
    let service = match server.serve((input, output)).await {
        // The client left before the handshake was done.
        Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
        started => started?,
    };
    service.waiting().await?;
    Ok(())
}

/// Hands the SDK each line of stdin that it can decode, and answers the others here.
fn forward_requests(mut requests: DuplexStream, runtime: &Handle) -> io::Result<()> {
    while let Some(incoming) = next_message(&mut io::stdin().lock())? {
        match incoming {
            Incoming::Accepted(line) => runtime.block_on(requests.write_all(line.as_bytes()))?,
            Incoming::Refused(reply) => print_line(&reply.to_string())?,
        }
    }
    Ok(())
}

/// Prints whole lines only, so that a refusal never lands inside a reply.
async fn forward_replies(replies: DuplexStream) -> io::Result<()> {
    let mut lines = BufReader::new(replies).lines();
    while let Some(line) = lines.next_line().await? {
        print_line(&line)?;
    }
    Ok(())
}

fn print_line(line: &str) -> io::Result<()> {
    io::stdout().write_all(format!("{line}\n").as_bytes())
}
