//! What every request passes: the checks of Host and Origin, the token, and the time limit.

use std::net::IpAddr;
use std::sync::{Arc, PoisonError};
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use hansard_core::home::{Home, Reach};
use hansard_core::request::Actor;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Failure, MAX_BODY_BYTES, REQUEST_TIME, Server, assets};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
];

/// With this header, a script acts for the user.
const AS_USER: &str = "hansard-as-user";

/// The holder of a token.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Caller {
    /// None for the token that the server printed.
    pub name: Option<String>,
    pub writes: bool,
    /// Whether it is limited to projects.
    pub limited: bool,
    #[serde(skip)]
    pub reach: Reach,
    #[serde(skip)]
    pub actor: Actor,
}

/// What a route or a tool asks of a token.
#[derive(Clone, Copy, Debug)]
pub struct Needs {
    pub writes: bool,
    /// It reads more than the record, so its answer cannot be narrowed to projects.
    pub whole_store: bool,
}

impl Caller {
    pub fn check(&self, needs: Needs) -> Result<(), Failure> {
        if needs.writes && !self.writes {
            Err(Failure::forbidden("this token is read-only; `hansard tokens add NAME --write` makes one that writes"))
        } else if needs.whole_store && self.limited {
            Err(Failure::forbidden("this covers the whole store, and the token is limited to projects"))
        } else {
            Ok(())
        }
    }
}

pub async fn guard(State(server): State<Arc<Server>>, mut request: Request, next: Next) -> Response {
    let (start, route) = (Instant::now(), request.extensions().get::<MatchedPath>().cloned());
    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    let is_page = request.method() == Method::GET && assets::PAGES.contains(&route);
    let mut response = match server.admit(&request, is_page) {
        Ok((caller, cookie)) => {
            request.extensions_mut().insert(caller);
            let late = "the request took too long; a change that it asked for may still be made";
            let response = tokio::time::timeout(REQUEST_TIME, next.run(request)).await;
            let response = response.map_err(|_| Failure::new(StatusCode::SERVICE_UNAVAILABLE, late));
            (cookie.map(|cookie| [(header::SET_COOKIE, cookie)]), response).into_response()
        }
        // A person reads this one.
        Err(failure) if is_page => {
            let (text, (mut parts, _)) = (failure.error.clone(), failure.into_response().into_parts());
            parts.headers.remove(header::CONTENT_TYPE);
            (parts, text).into_response()
        }
        Err(failure) => failure.into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    server.metrics.observe(route, response.status(), start.elapsed());
    response
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

impl Server {
    /// Who is asking, and the cookie to give them if their token was in a page's address.
    fn admit(&self, request: &Request, is_page: bool) -> Result<(Caller, Option<String>), Failure> {
        let headers = request.headers();
        self.check_source(headers, is_page)?;
        let in_address = form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes())
            .find(|(name, _)| is_page && name == "token")
            .map(|(_, secret)| self.redeemed(&secret));
        let in_header = text(headers, "authorization").map(|value| match value.split_once(' ') {
            Some((scheme, secret)) if scheme.eq_ignore_ascii_case("bearer") => secret.trim(),
            _ => "",
        });
        let in_cookie = || {
            let mut cookies = text(headers, "cookie")?.split(';').filter_map(|cookie| cookie.trim().split_once('='));
            cookies.find(|(name, _)| *name == self.cookie).map(|(_, secret)| secret)
        };
        // Only the viewer sends the token as a cookie.
        let is_person = in_header.is_none() || text(headers, AS_USER) == Some("1");
        let actor = if is_person { Actor::Person } else { Actor::Script };
        let caller = self.caller(in_address.as_deref().or(in_header).or_else(in_cookie).unwrap_or_default(), actor)?;
        if text(headers, "content-length").and_then(|length| length.parse().ok()) > Some(MAX_BODY_BYTES) {
            let message = format!("a request holds at most {} MB", MAX_BODY_BYTES >> 20);
            return Err(Failure::new(StatusCode::PAYLOAD_TOO_LARGE, message));
        }
        let secure = if text(headers, "x-forwarded-proto") == Some("https") { "; Secure" } else { "" };
        let cookie = |secret| format!("{}={secret}; Path=/; HttpOnly; SameSite=Strict{secure}", self.cookie);
        Ok((caller, in_address.map(cookie)))
    }

    /// A page elsewhere can make a browser send requests here, and can point a name of its own at this address.
    fn check_source(&self, headers: &HeaderMap, is_page: bool) -> Result<(), Failure> {
        let host = text(headers, "host").unwrap_or_default();
        let is_ours = |name: &str| match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => address.is_loopback() || self.launch.is_none(),
            Err(_) => {
                self.hosts.iter().map(String::as_str).chain(["localhost"]).any(|own| own.eq_ignore_ascii_case(name))
            }
        };
        if host.contains('@') || !host.parse::<Authority>().is_ok_and(|authority| is_ours(authority.host())) {
            return Err(Failure::forbidden(
                "this server does not go by that name; see --host in `hansard serve --help`",
            ));
        }
        let is_same = |origin: &str| matches!(origin.split_once("://"), Some(("http" | "https", rest)) if rest.eq_ignore_ascii_case(host));
        // Following a link to the viewer is harmless. Another port of this host counts as the same site, and gets the cookie.
        let is_foreign = text(headers, "sec-fetch-site").is_some_and(|site| !matches!(site, "same-origin" | "none"));
        if !text(headers, "origin").is_none_or(is_same) || (is_foreign && !is_page) {
            return Err(Failure::forbidden("requests from other sites are refused"));
        }
        Ok(())
    }

    fn redeemed(&self, given: &str) -> String {
        let ticket = self.ticket.lock().unwrap_or_else(PoisonError::into_inner).take_if(|ticket| ticket.is(given));
        ticket.and(self.launch.as_ref()).map_or(given, |launch| launch.text()).to_owned()
    }

    fn caller(&self, secret: &str, actor: Actor) -> Result<Caller, Failure> {
        if self.launch.as_ref().is_some_and(|launch| launch.is(secret)) {
            return Ok(Caller { name: None, writes: true, limited: false, reach: Reach::default(), actor });
        }
        let to_a_stranger =
            || Home { reach: Reach { projects: Some(Vec::new()), ..Reach::default() }, ..self.home.clone() };
        let token = self.home.token_with(secret).map_err(|error| Failure::of(&error, &to_a_stranger()))?;
        let advice = "A token is needed. Open the address that `hansard serve` printed, add ?token=TOKEN to this one, \
            or send `Authorization: Bearer TOKEN`.";
        let token = token.ok_or_else(|| Failure::new(StatusCode::UNAUTHORIZED, advice))?;
        let reach = token.reach();
        Ok(Caller { name: Some(token.name), writes: token.writes, limited: reach.is_confined(), reach, actor })
    }
}
