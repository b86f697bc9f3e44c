//! Starting and stopping the HTTP server.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::{StatusCode, header};
use axum::routing::{any, get};
use hansard_core::home::TokenSecret;
use hansard_core::requests::{Backend, IsWired};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::Semaphore;

use super::failure::Failure;
use super::limits::{MAX_BODY_BYTES, REQUEST_TIME, concurrent_requests};
use super::metrics::Metrics;
use super::server::Server;
use super::{api, assets, connections, guard, mcp, openapi, scrape};
use crate::idle::release_memory_after;

/// How long the embedding model stays in memory after its last use.
const MODEL_KEPT_FOR: Duration = Duration::from_secs(300);

pub struct HttpSettings {
    /// With 0, the system picks a free port.
    pub port: u16,
    /// An address to listen on instead of loopback. The server then accepts only the back end's named tokens.
    pub expose: Option<IpAddr>,
    /// The names by which clients reach the server, besides `localhost`.
    pub hosts: Vec<String>,
    /// Tells the status and the doctor which agents have their hooks.
    pub is_wired: Arc<IsWired>,
}

/// A server that has its port, and answers once it is run.
pub struct HttpServer {
    listener: TcpListener,
    runtime: Runtime,
    address: SocketAddr,
    server: Server,
    is_wired: Arc<IsWired>,
}

impl HttpServer {
    pub fn bind(backend: Arc<dyn Backend>, settings: HttpSettings) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let wanted = SocketAddr::new(settings.expose.unwrap_or(Ipv4Addr::LOCALHOST.into()), settings.port);
        let listener = runtime
            .block_on(TcpListener::bind(wanted))
            .with_context(|| format!("cannot listen on {wanted}; --port 0 picks a free port"))?;
        let address = listener.local_addr()?;
        let owner_token = if settings.expose.is_some() { None } else { Some(TokenSecret::new()?) };
        let server = Server {
            backend,
            owner_token,
            ticket: Mutex::new(None),
            hosts: settings.hosts,
            cookie_name: format!("hansard-{}", address.port()),
            turns: Arc::new(Semaphore::new(concurrent_requests())),
            metrics: Metrics::default(),
        };
        Ok(Self { listener, runtime, address, server, is_wired: settings.is_wired })
    }

    /// The viewer's address, with the owner's token unless the server is exposed.
    pub fn url(&self) -> String {
        self.url_with(self.server.owner_token.as_ref())
    }

    /// As [`Self::url`], but with a ticket that works once, since other users can read a browser's command line.
    pub fn url_for_browser(&self) -> Result<String> {
        if self.server.is_exposed() {
            return Ok(self.url());
        }
        let ticket = TokenSecret::new()?;
        let url = self.url_with(Some(&ticket));
        self.server.set_ticket(ticket);
        Ok(url)
    }

    fn url_with(&self, secret: Option<&TokenSecret>) -> String {
        match secret {
            Some(secret) => format!("http://{}/?token={}", self.address, secret.text()),
            None => format!("http://{}/", self.address),
        }
    }

    /// Serves until `stop` is ready. `release_memory` is called now and then, and is to free what has not been used for
    /// as long as its argument says.
    pub fn run(
        self,
        release_memory: impl Fn(Duration) + Send + 'static,
        stop: impl Future<Output = std::io::Result<()>>,
    ) -> Result<()> {
        let router = router(Arc::new(self.server), self.is_wired);
        self.runtime.spawn(release_memory_after(MODEL_KEPT_FOR, release_memory));
        self.runtime.spawn(connections::accept(self.listener, router));
        self.runtime.block_on(stop)?;
        self.runtime.shutdown_timeout(REQUEST_TIME);
        Ok(())
    }
}

fn router(server: Arc<Server>, is_wired: Arc<IsWired>) -> Router {
    let endpoints = api::endpoints(is_wired);
    let document = openapi::document(&endpoints).to_string();
    let mut router = assets::router();
    for endpoint in endpoints {
        router = endpoint.add_to(router);
    }
    router
        .route("/openapi.json", get(([(header::CONTENT_TYPE, "application/json")], document)))
        .route("/metrics", get(scrape::serve))
        .route("/mcp", any(mcp::serve))
        .fallback(unknown_route)
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(axum::middleware::from_fn_with_state(Arc::clone(&server), guard::guard))
        .with_state(server)
}

async fn unknown_route() -> Failure {
    Failure::new(StatusCode::NOT_FOUND, "there is no such route; /openapi.json lists them")
}
