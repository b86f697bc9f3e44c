//! `hansard serve`, `hansard view` and `hansard mcp`. The servers are in `hansard-serve`. Here is what belongs to the
//! process: its output, its signals, its allocator and the browser.

use std::io::Write;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use hansard_core::Hansard;
use hansard_core::home::{Home, platform};
use hansard_core::requests::LocalBackend;
use hansard_serve::{HttpServer, HttpSettings};
use hansard_setup::is_wired;

use crate::stderr::tell;

#[derive(Default, clap::Args)]
pub struct Options {
    /// The port; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 0)]
    port: u16,
    /// Listen on this address instead of loopback, and accept only the tokens of `hansard tokens`
    #[arg(long, value_name = "ADDRESS")]
    expose: Option<IpAddr>,
    /// A name by which clients reach this server, such as a proxy's; repeat it for more
    #[arg(long = "host", value_name = "NAME", requires = "expose")]
    hosts: Vec<String>,
}

/// Serves HTTP until interrupted.
pub fn serve(home: Home, options: Options) -> Result<()> {
    let server = listen(&home, options)?;
    server.run(memory_releaser(home), interrupted())
}

/// As [`serve`], and opens the viewer in a browser.
pub fn view(home: Home, options: Options) -> Result<()> {
    let server = listen(&home, options)?;
    open_browser(&server.url_for_browser()?);
    server.run(memory_releaser(home), interrupted())
}

/// Serves MCP until stdin ends.
pub fn mcp(mut home: Home) -> Result<()> {
    platform::prefer_small_pages();
    if let Some(folder) = hansard_agents::project_variables().find_map(|name| home.environment.variable(name)) {
        home.cwd = folder;
    }
    let backend = Arc::new(LocalBackend::new(home.clone()));
    hansard_serve::serve_stdio(backend, memory_releaser(home))
}

/// Takes the port, and prints the server's address.
fn listen(home: &Home, options: Options) -> Result<HttpServer> {
    // A broken store is reported now, not at the first request.
    Hansard::open(home.clone())?;
    let Options { port, expose, hosts } = options;
    ensure!(
        expose.is_none() || !home.tokens()?.is_empty(),
        "--expose accepts only named tokens, and there are none; make one with `hansard tokens add NAME`"
    );
    let backend = Arc::new(LocalBackend::new(home.clone()));
    let home = home.clone();
    let is_wired = Arc::new(move |agent: &str| is_wired(&home, agent));
    let server = HttpServer::bind(backend, HttpSettings { port, expose, hosts, is_wired })?;

    writeln!(std::io::stdout(), "{}", server.url())?;
    if expose.is_some() {
        tell("Traffic is not encrypted. Outside a private network, put a proxy with TLS in front.");
    }
    Ok(server)
}

fn open_browser(url: &str) {
    match platform::open_in_browser(url) {
        Some(mut child) => {
            // Its exit has to be collected, or it would stay as a zombie for as long as the server runs.
            std::thread::spawn(move || child.wait());
        }
        None => tell("No browser could be started; open the address above in one."),
    }
    tell("Press Ctrl-C to stop.");
}

/// Makes the function that a server calls now and then, to give memory back once it has been idle for `pause`.
#[expect(unsafe_code, reason = "mi_collect takes no pointers, and any thread may call it at any time")]
fn memory_releaser(home: Home) -> impl Fn(Duration) + Send + 'static {
    move |pause| {
        home.warm.release_if_idle_for(pause);
        // The allocator returns freed memory only in the course of later work, of which an idle server has none.
        unsafe { libmimalloc_sys::mi_collect(true) };
    }
}

#[cfg(unix)]
async fn interrupted() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        result = tokio::signal::ctrl_c() => result,
    }
}

#[cfg(not(unix))]
async fn interrupted() -> std::io::Result<()> {
    tokio::signal::ctrl_c().await
}
