//! Carries `object_store`'s requests over ureq, so that Hansard has one HTTP client.
//!
//! `object_store` still signs each request and decides whether to repeat it. It goes by the kind of error that this
//! module reports.

use std::io::{ErrorKind, Read};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use async_trait::async_trait;
use http_body_util::BodyExt;
use hyper::body::{Body, Bytes, Frame};
use hyper_util::client::proxy::matcher::Matcher;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpResponseBody, HttpService,
};
use object_store::{ClientConfigKey, ClientOptions};
use ureq::http::header::LOCATION;
use ureq::http::{Method, Request, Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Proxy, ProxyProtocol};

/// Enough for every thread that transfers bundles to keep its connection.
const IDLE_CONNECTIONS: usize = 32;
const MAX_REDIRECTS: u32 = 10;

/// Makes the clients for a bucket, and for the services that supply its credentials.
#[derive(Debug)]
pub struct UreqConnector;

impl HttpConnector for UreqConnector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let through = |variable| proxy_named_by(variable).map(|proxy| web_client(options, Some(proxy)));
        Ok(HttpClient::new(UreqService {
            proxy_rules: Matcher::from_env(),
            direct: web_client(options, None),
            through_http_proxy: through("HTTP_PROXY"),
            through_https_proxy: through("HTTPS_PROXY"),
        }))
    }
}

/// The proxy in this variable, or else in `ALL_PROXY`. None for a SOCKS proxy, which ureq is built without.
fn proxy_named_by(variable: &str) -> Option<Proxy> {
    let names = [variable, &variable.to_lowercase(), "ALL_PROXY", "all_proxy"];
    let proxy = names.iter().find_map(|name| Proxy::new(&std::env::var(name).ok()?).ok())?;
    matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https).then_some(proxy)
}

/// A client that trusts the system's certificates, and leaves error statuses and redirects to its caller.
fn web_client(options: &ClientOptions, proxy: Option<Proxy>) -> ureq::Agent {
    let allows_http = options.get_config_value(&ClientConfigKey::AllowHttp).is_some_and(|value| value == "true");
    let to_connect = timeout(options, ClientConfigKey::ConnectTimeout);
    let to_make_progress = timeout(options, ClientConfigKey::ReadTimeout);
    ureq::Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .https_only(!allows_http)
        .proxy(proxy)
        .http_status_as_error(false)
        .max_redirects(0)
        .max_idle_connections(IDLE_CONNECTIONS)
        .max_idle_connections_per_host(IDLE_CONNECTIONS)
        .timeout_global(timeout(options, ClientConfigKey::Timeout))
        .timeout_resolve(to_connect)
        .timeout_connect(to_connect)
        .timeout_per_read(to_make_progress)
        .timeout_per_write(to_make_progress)
        .build()
        .into()
}

/// The options give out their durations only as text, such as `15m`.
fn timeout(options: &ClientOptions, key: ClientConfigKey) -> Option<Duration> {
    let duration: jiff::SignedDuration = options.get_config_value(&key)?.parse().ok()?;
    duration.try_into().ok()
}

#[derive(Debug)]
struct UreqService {
    /// Which addresses go through a proxy. Left to itself, ureq would use one proxy for both schemes, and would not
    /// understand the domains and address ranges in `NO_PROXY`.
    proxy_rules: Matcher,
    direct: ureq::Agent,
    through_http_proxy: Option<ureq::Agent>,
    through_https_proxy: Option<ureq::Agent>,
}

impl UreqService {
    fn client_for(&self, uri: &Uri) -> Result<ureq::Agent, HttpError> {
        if self.proxy_rules.intercept(uri).is_none() {
            return Ok(self.direct.clone());
        }
        let client =
            if uri.scheme_str() == Some("https") { &self.through_https_proxy } else { &self.through_http_proxy };
        let unusable = "the proxy's address must start with http:// or https://";
        client.clone().ok_or_else(|| HttpError::new_boxed(HttpErrorKind::InvalidRequest, unusable.into()))
    }
}

#[async_trait]
impl HttpService for UreqService {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let client = self.client_for(request.uri())?;
        let (head, body) = request.into_parts();
        let request = Request::from_parts(head, body.collect().await?.to_bytes());
        // Several threads share the runtime. Blocking it would hold up the timers of the others' retries.
        let exchange = tokio::task::spawn_blocking(move || send(&client, request).map(receive));
        let response = exchange.await.map_err(|error| HttpError::new(HttpErrorKind::Unknown, error))?;
        response.map_err(http_error)
    }
}

fn send(client: &ureq::Agent, request: Request<Bytes>) -> Result<Response<ureq::Body>, ureq::Error> {
    let (head, body) = request.into_parts();
    if matches!(head.method, Method::PUT | Method::POST) {
        return client.run(Request::from_parts(head, &body[..]));
    }
    let request = Request::from_parts(head, ());
    let response = client.run(request.clone())?;
    // S3 answers a request to the wrong region with a redirect to nowhere, which `object_store` must see to explain
    // it. Only reads are sent on, since ureq would turn a redirected write into a read, which may seem to succeed.
    let leads_elsewhere = response.status().is_redirection() && response.headers().contains_key(LOCATION);
    if leads_elsewhere && request.method() == Method::GET {
        return client.run(client.configure_request(request).max_redirects(MAX_REDIRECTS).build());
    }
    Ok(response)
}

fn receive(response: Response<ureq::Body>) -> HttpResponse {
    response.map(|body| {
        let mut bytes = Vec::new();
        let error = body.into_reader().read_to_end(&mut bytes).err();
        HttpResponseBody::new(Received { bytes, error: error.map(|error| http_error(error.into())) })
    })
}

/// As much of a body as arrived, and then what cut it short. Told in this order, `object_store` asks for the rest.
struct Received {
    bytes: Vec<u8>,
    error: Option<HttpError>,
}

impl Body for Received {
    type Data = Bytes;
    type Error = HttpError;

    fn poll_frame(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, HttpError>>> {
        if self.bytes.is_empty() {
            return Poll::Ready(self.error.take().map(Err));
        }
        let bytes = std::mem::take(&mut self.bytes);
        Poll::Ready(Some(Ok(Frame::data(bytes.into()))))
    }
}

/// After `Connect` and `Request` any request is repeated, and after `Timeout` and `Interrupted` only one that is safe
/// to repeat. The other kinds are final.
fn http_error(error: ureq::Error) -> HttpError {
    use ureq::Error;
    let kind = match &error {
        Error::Timeout(_) => HttpErrorKind::Timeout,
        Error::Io(error) => match error.kind() {
            ErrorKind::TimedOut => HttpErrorKind::Timeout,
            // A server may close an idle connection just as it is used again.
            ErrorKind::UnexpectedEof => HttpErrorKind::Request,
            ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset | ErrorKind::BrokenPipe => {
                HttpErrorKind::Interrupted
            }
            // What remains is a failure to look up the host, to reach it, or to agree on TLS with it.
            _ => HttpErrorKind::Connect,
        },
        Error::HostNotFound | Error::ConnectionFailed | Error::ConnectProxyFailed(_) => HttpErrorKind::Connect,
        Error::Tls(_) | Error::Rustls(_) => HttpErrorKind::Connect,
        Error::Http(_) | Error::BadUri(_) | Error::RequireHttpsOnly(_) => HttpErrorKind::InvalidRequest,
        _ => HttpErrorKind::Unknown,
    };
    HttpError::new(kind, error)
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;
    use std::sync::mpsc::{Receiver, channel};

    use object_store::aws::{AmazonS3, AmazonS3Builder};
    use object_store::{ObjectStore, ObjectStoreExt, PutMode};

    use super::*;

    /// Stays off any proxy that the machine running the tests has set.
    #[derive(Debug)]
    struct Direct;

    impl HttpConnector for Direct {
        fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
            Ok(HttpClient::new(UreqService {
                proxy_rules: Matcher::builder().build_lossy(),
                direct: web_client(options, None),
                through_http_proxy: None,
                through_https_proxy: None,
            }))
        }
    }

    /// A bucket whose server gives each connection the next of these answers, and the heads of the requests it got.
    fn bucket_that_answers(answers: &'static [&str]) -> (AmazonS3, Receiver<String>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = channel();
        std::thread::spawn(move || {
            for answer in answers {
                let (mut stream, _) = listener.accept().unwrap();
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                sender.send(head.join("\n").to_lowercase()).unwrap();
                stream.write_all(answer.as_bytes()).unwrap();
            }
        });
        let builder = AmazonS3Builder::new()
            .with_http_connector(Direct)
            .with_endpoint(endpoint)
            .with_allow_http(true)
            .with_bucket_name("bucket")
            .with_access_key_id("id")
            .with_secret_access_key("secret");
        (builder.build().unwrap(), requests)
    }

    async fn read(bucket: &AmazonS3) -> object_store::Result<Bytes> {
        bucket.get(&"name".into()).await?.bytes().await
    }

    #[test]
    fn the_timeouts_are_those_of_the_options() {
        let options = ClientOptions::new().with_timeout(Duration::from_secs(900));
        let client = web_client(&options.with_read_timeout(Duration::from_secs(60)), None);
        assert_eq!(client.config().timeouts().global, Some(Duration::from_secs(900)));
        assert_eq!(client.config().timeouts().connect, Some(Duration::from_secs(5)));
        assert_eq!(client.config().timeout_per_read(), Some(Duration::from_secs(60)));
        assert!(client.config().https_only());
    }

    #[tokio::test]
    async fn a_download_that_is_cut_short_goes_on_where_it_stopped() {
        let (bucket, requests) = bucket_that_answers(&[
            "HTTP/1.1 200 OK\r\netag: a\r\ncontent-length: 6\r\n\r\nabc",
            "HTTP/1.1 206 Partial\r\netag: a\r\ncontent-length: 3\r\ncontent-range: bytes 3-5/6\r\n\r\ndef",
        ]);
        assert_eq!(read(&bucket).await.unwrap(), "abcdef");
        assert!(requests.try_iter().last().unwrap().contains("range: bytes=3-5"));
    }

    #[tokio::test]
    async fn a_conditional_write_is_repeated_when_the_server_hangs_up_and_finds_its_name_taken() {
        let (bucket, requests) = bucket_that_answers(&["", "HTTP/1.1 412 Failed\r\ncontent-length: 0\r\n\r\n"]);
        let result = bucket.put_opts(&"name".into(), "".into(), PutMode::Create.into()).await;
        assert!(matches!(result, Err(object_store::Error::AlreadyExists { .. })), "{result:?}");
        assert_eq!(requests.try_iter().filter(|head| head.contains("if-none-match: *")).count(), 2);
    }

    #[tokio::test]
    async fn a_redirect_to_nowhere_is_blamed_on_the_region() {
        let (bucket, _requests) = bucket_that_answers(&["HTTP/1.1 301 Moved\r\ncontent-length: 0\r\n\r\n"]);
        let error = read(&bucket).await.unwrap_err().to_string();
        assert!(error.contains("region"), "{error}");
    }

    #[tokio::test]
    async fn a_read_follows_a_redirect() {
        const REDIRECT: &str = "HTTP/1.1 307 Moved\r\nlocation: /b\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";
        let (bucket, _requests) =
            bucket_that_answers(&[REDIRECT, REDIRECT, "HTTP/1.1 200 OK\r\ncontent-length: 3\r\n\r\nabc"]);
        assert_eq!(read(&bucket).await.unwrap(), "abc");
    }
}
