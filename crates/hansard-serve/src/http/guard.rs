//! What every request passes: the checks of Host and Origin, the token, and the time limit.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use hansard_core::home::Reach;
use hansard_core::request::Actor;

use super::assets;
use super::caller::Caller;
use super::failure::Failure;
use super::limits::{MAX_BODY_BYTES, REQUEST_TIME};
use super::server::Server;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; \
    trusted-types 'none'";

/// Every reply has these.
const SECURITY_HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
];

/// With this header, a script acts for the user.
const AS_USER: &str = "hansard-as-user";

const TOKEN_NEEDED: &str = "A token is needed. Open the address that `hansard serve` printed, add ?token=TOKEN to \
    this one, or send `Authorization: Bearer TOKEN`.";
const TOO_LATE: &str = "the request took too long; a change that it asked for may still be made";

/// A request that may go on to its route.
struct Admitted {
    caller: Caller,
    /// The cookie to set, if the token was in a page's address.
    cookie: Option<String>,
}

pub async fn guard(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    let start = Instant::now();
    let matched = request.extensions().get::<MatchedPath>().cloned();
    let route = matched.as_ref().map_or("other", MatchedPath::as_str);
    let is_page = request.method() == Method::GET && assets::PAGES.contains(&route);
    let mut response = match admit(&server, &request, is_page) {
        Ok(admitted) => answer_in_time(admitted, request, next).await,
        // A person reads this one, in a browser's window.
        Err(failure) if is_page => failure.into_plain_text(),
        Err(failure) => failure.into_response(),
    };
    for (name, value) in SECURITY_HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    server.metrics.observe(route, response.status(), start.elapsed());
    response
}

async fn answer_in_time(admitted: Admitted, mut request: Request, next: Next) -> Response {
    request.extensions_mut().insert(admitted.caller);
    let response = tokio::time::timeout(REQUEST_TIME, next.run(request)).await;
    let response = response.map_err(|_| Failure::new(StatusCode::SERVICE_UNAVAILABLE, TOO_LATE));
    let set_cookie = admitted.cookie.map(|cookie| [(header::SET_COOKIE, cookie)]);
    (set_cookie, response).into_response()
}

fn admit(server: &Server, request: &Request, is_page: bool) -> Result<Admitted, Failure> {
    let headers = request.headers();
    check_host(server, headers)?;
    check_origin(headers, is_page)?;

    let in_address = if is_page { secret_in_address(server, request.uri()) } else { None };
    let in_header = bearer_secret(headers);
    let secret = in_address.as_deref().or(in_header).or_else(|| cookie(headers, &server.cookie_name));
    // Only the viewer sends its token without the Authorization header.
    let is_person = in_header.is_none() || header_text(headers, AS_USER) == Some("1");
    let actor = if is_person { Actor::Person } else { Actor::Script };
    let caller = identify(server, secret.unwrap_or_default(), actor)?;

    check_length(headers)?;
    let cookie = in_address.map(|secret| new_cookie(server, headers, &secret));
    Ok(Admitted { caller, cookie })
}

/// A header that is not text counts as empty, not as absent, so that it fails its check.
fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// A page elsewhere can point a name of its own at this address, so only the server's own names are accepted.
fn check_host(server: &Server, headers: &HeaderMap) -> Result<(), Failure> {
    let host = header_text(headers, "host").unwrap_or_default();
    let is_ours = host.parse::<Authority>().is_ok_and(|authority| goes_by(server, authority.host()));
    if host.contains('@') || !is_ours {
        return Err(Failure::forbidden("this server does not go by that name; see --host in `hansard serve --help`"));
    }
    Ok(())
}

fn goes_by(server: &Server, name: &str) -> bool {
    if let Ok(address) = name.trim_matches(['[', ']']).parse::<IpAddr>() {
        return address.is_loopback() || server.is_exposed();
    }
    name.eq_ignore_ascii_case("localhost") || server.hosts.iter().any(|host| host.eq_ignore_ascii_case(name))
}

/// A page elsewhere can make a browser send requests here.
fn check_origin(headers: &HeaderMap, is_page: bool) -> Result<(), Failure> {
    let host = header_text(headers, "host").unwrap_or_default();
    let has_foreign_origin = header_text(headers, "origin").is_some_and(|origin| !is_origin_of(host, origin));
    // `same-site` is not enough: another port of this host counts as the same site, and gets the cookie.
    let site = header_text(headers, "sec-fetch-site");
    let is_from_elsewhere = !matches!(site, None | Some("same-origin" | "none"));
    // Following a link to one of the viewer's pages is harmless.
    if has_foreign_origin || (is_from_elsewhere && !is_page) {
        return Err(Failure::forbidden("requests from other sites are refused"));
    }
    Ok(())
}

fn is_origin_of(host: &str, origin: &str) -> bool {
    match origin.split_once("://") {
        Some(("http" | "https", authority)) => authority.eq_ignore_ascii_case(host),
        _ => false,
    }
}

fn check_length(headers: &HeaderMap) -> Result<(), Failure> {
    let length = header_text(headers, "content-length").and_then(|length| length.parse::<usize>().ok());
    if length.is_some_and(|length| length > MAX_BODY_BYTES) {
        let message = format!("a request holds at most {} MB", MAX_BODY_BYTES >> 20);
        return Err(Failure::new(StatusCode::PAYLOAD_TOO_LARGE, message));
    }
    Ok(())
}

/// The secret in `?token=`, or the owner's if that was the ticket.
fn secret_in_address(server: &Server, address: &Uri) -> Option<String> {
    let mut parameters = form_urlencoded::parse(address.query()?.as_bytes());
    let (_, secret) = parameters.find(|(name, _)| name == "token")?;
    Some(server.redeem_ticket(&secret))
}

/// The secret in the Authorization header. Any scheme but Bearer gives an empty one, which no token has.
fn bearer_secret(headers: &HeaderMap) -> Option<&str> {
    match header_text(headers, "authorization")?.split_once(' ') {
        Some((scheme, secret)) if scheme.eq_ignore_ascii_case("bearer") => Some(secret.trim()),
        _ => Some(""),
    }
}

fn cookie<'a>(headers: &'a HeaderMap, wanted: &str) -> Option<&'a str> {
    let mut cookies = header_text(headers, "cookie")?.split(';').filter_map(|cookie| cookie.trim().split_once('='));
    let (_, value) = cookies.find(|(name, _)| *name == wanted)?;
    Some(value)
}

fn new_cookie(server: &Server, headers: &HeaderMap, secret: &str) -> String {
    let is_encrypted = header_text(headers, "x-forwarded-proto") == Some("https");
    let secure = if is_encrypted { "; Secure" } else { "" };
    format!("{}={secret}; Path=/; HttpOnly; SameSite=Strict{secure}", server.cookie_name)
}

fn identify(server: &Server, secret: &str, actor: Actor) -> Result<Caller, Failure> {
    if server.owner_token.as_ref().is_some_and(|token| token.is(secret)) {
        return Ok(Caller::owner(actor));
    }
    match server.backend.token_with(secret) {
        Ok(Some(token)) => Ok(Caller::holding(token, actor)),
        Ok(None) => Err(Failure::new(StatusCode::UNAUTHORIZED, TOKEN_NEEDED)),
        Err(error) => {
            // The caller is not known yet, so they are told no more than one who may see no project.
            let stranger = Reach { projects: Some(Vec::new()), ..Reach::default() };
            Err(server.failure(&error, &stranger))
        }
    }
}
