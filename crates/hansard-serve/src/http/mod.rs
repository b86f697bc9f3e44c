//! `hansard serve`: the viewer, the JSON API, MCP and metrics on one port.
//!
//! One thread does all the networking. A request passes `guard`, then opens the store on a blocking thread, which builds
//! the whole reply before any of it is sent. So a slow client never holds a read transaction.

mod api;
mod assets;
mod diff;
mod endpoint;
mod failure;
mod guard;
mod markup;
mod mcp;
mod metrics;
mod openapi;
mod tokens;

use std::io::Write;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::routing::{any, get};
use hansard_core::Hansard;
use hansard_core::home::{Home, TokenSecret, platform};
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, Semaphore};

use self::failure::Failure;
use self::guard::Caller;
pub use self::tokens::Tokens;
use crate::render::tell;

const MAX_BODY_BYTES: usize = 2 << 20;
const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_CONNECTIONS: usize = 256;
/// For a request's head to arrive, and again for its reply to be ready.
const REQUEST_TIME: Duration = Duration::from_secs(30);
/// A connection on which no request has begun for this long has a client that does not read.
const STALLED_AFTER: Duration = Duration::from_secs(120);
const MODEL_KEPT_FOR: Duration = Duration::from_secs(300);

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

struct Server {
    home: Home,
    /// The owner's token, which lasts as long as the process. None when exposed.
    launch: Option<TokenSecret>,
    /// Stands for the owner's token once. A browser's command line, which other users can read, has only this.
    ticket: Mutex<Option<TokenSecret>>,
    hosts: Vec<String>,
    /// Browsers keep cookies by host alone, so its name has the port.
    cookie: String,
    /// One for each request that may have the store open.
    turns: Arc<Semaphore>,
    metrics: metrics::Metrics,
}

impl Server {
    /// Waits for a turn first, so that a request whose client has gone by then costs nothing.
    async fn with_store<T: Send + 'static>(
        &self,
        caller: &Caller,
        work: impl FnOnce(&Hansard) -> Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let home = self.home_of(caller);
        let run = async {
            let turn = Arc::clone(&self.turns).acquire_owned().await?;
            tokio::task::spawn_blocking(move || (Hansard::serving(home, work), drop(turn)).0).await?
        };
        run.await.map_err(|error| Failure::of(&error, &self.home_of(caller)))
    }

    fn home_of(&self, caller: &Caller) -> Home {
        Home { reach: caller.reach.clone(), ..self.home.clone() }
    }
}

fn router(server: Arc<Server>) -> Router {
    let endpoints = api::endpoints();
    let document = openapi::document(&endpoints).to_string();
    let unknown = || async { Failure::new(StatusCode::NOT_FOUND, "there is no such route; /openapi.json lists them") };
    (endpoints.into_iter().fold(assets::router(), |router, endpoint| endpoint.add_to(router)))
        .route("/openapi.json", get(([("content-type", "application/json")], document)))
        .route("/metrics", get(metrics::serve))
        .route("/mcp", any(mcp::serve))
        .fallback(unknown)
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(axum::middleware::from_fn_with_state(Arc::clone(&server), guard::guard))
        .with_state(server)
}

/// Serves until interrupted.
pub fn run(home: Home, options: &Options, opens_browser: bool) -> Result<()> {
    // A broken store is reported now, not at the first request.
    Hansard::open(home.clone())?;
    ensure!(
        options.expose.is_none() || !home.tokens()?.is_empty(),
        "--expose accepts only named tokens, and there are none; make one with `hansard tokens add NAME`"
    );
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let wanted = SocketAddr::new(options.expose.unwrap_or(Ipv4Addr::LOCALHOST.into()), options.port);
    let listener = (runtime.block_on(TcpListener::bind(wanted)))
        .with_context(|| format!("cannot listen on {wanted}; --port 0 picks a free port"))?;
    let (address, launch) = (listener.local_addr()?, options.expose.is_none().then(TokenSecret::new).transpose()?);
    let ticket = (opens_browser && launch.is_some()).then(TokenSecret::new).transpose()?;
    let url = |secret: Option<&TokenSecret>| {
        format!("http://{address}/{}", secret.map(|secret| format!("?token={}", secret.text())).unwrap_or_default())
    };
    writeln!(std::io::stdout(), "{}", url(launch.as_ref()))?;
    if launch.is_none() {
        tell("Traffic is not encrypted. Outside a private network, put a proxy with TLS in front.");
    }
    if opens_browser {
        open_browser(&url(ticket.as_ref()));
    }
    runtime.spawn(crate::mcp::release_memory_after(home.clone(), MODEL_KEPT_FOR));
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let server = Server {
        home,
        launch,
        ticket: Mutex::new(ticket),
        hosts: options.hosts.clone(),
        cookie: format!("hansard-{}", address.port()),
        turns: Arc::new(Semaphore::new((2 * cores).clamp(4, 16))),
        metrics: metrics::Metrics::default(),
    };
    runtime.spawn(accept(listener, router(Arc::new(server))));
    runtime.block_on(interrupted())?;
    runtime.shutdown_timeout(REQUEST_TIME);
    Ok(())
}

fn open_browser(url: &str) {
    match platform::open_in_browser(url) {
        Some(mut child) => drop(std::thread::spawn(move || child.wait())),
        None => tell("No browser could be started; open the address above in one."),
    }
    tell("Press Ctrl-C to stop.");
}

async fn interrupted() -> std::io::Result<()> {
    #[cfg(unix)]
    {
        let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
        tokio::select! { _ = terminate.recv() => Ok(()), result = tokio::signal::ctrl_c() => result }
    }
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await
}

async fn accept(listener: TcpListener, router: Router) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(place) = Arc::clone(&places).acquire_owned().await {
        match listener.accept().await {
            Ok((stream, _)) => {
                let router = router.clone();
                tokio::spawn(async move { (converse(stream, router).await, drop(place)) });
            }
            // Out of file descriptors, say, which passes as connections close.
            Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    }
}

async fn converse(stream: TcpStream, router: Router) {
    let _ = stream.set_nodelay(true);
    let (began, router) = (Notify::new(), TowerToHyperService::new(router));
    let service = service_fn(|request| {
        began.notify_one();
        router.call(request)
    });
    let connection = hyper::server::conn::http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(REQUEST_TIME)
        .max_buf_size(MAX_HEAD_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    let stalled = async { while tokio::time::timeout(STALLED_AFTER, began.notified()).await.is_ok() {} };
    tokio::select! { _ = connection => {}, () = stalled => {} }
}
