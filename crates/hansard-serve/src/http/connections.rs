//! Accepting connections, and closing those whose client has stalled.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, Semaphore};
use tokio::time::{sleep, timeout};

use super::limits::{MAX_CONNECTIONS, MAX_HEAD_BYTES, REQUEST_TIME, STALLED_AFTER};

const RETRY_ACCEPT_AFTER: Duration = Duration::from_millis(100);

pub async fn accept(listener: TcpListener, router: Router) {
    let permits = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(permit) = Arc::clone(&permits).acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // The process may be out of file descriptors, which passes as connections close.
            sleep(RETRY_ACCEPT_AFTER).await;
            continue;
        };
        let router = router.clone();
        tokio::spawn(async move {
            serve_connection(stream, router).await;
            drop(permit);
        });
    }
}

async fn serve_connection(stream: TcpStream, router: Router) {
    let _ = stream.set_nodelay(true);
    let request_began = Notify::new();
    let router = TowerToHyperService::new(router);
    let service = service_fn(|request| {
        request_began.notify_one();
        router.call(request)
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(REQUEST_TIME)
        .max_buf_size(MAX_HEAD_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    tokio::select! {
        _ = connection => {}
        () = until_stalled(&request_began) => {}
    }
}

async fn until_stalled(request_began: &Notify) {
    while timeout(STALLED_AFTER, request_began.notified()).await.is_ok() {}
}
