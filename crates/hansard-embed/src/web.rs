//! The HTTP client with which models are downloaded, and a curator's provider is called.

use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// An HTTP client for this address, which trusts the system's certificates and leaves error statuses to the caller.
pub fn web_client(url: &str, deadline: Duration) -> ureq::Agent {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let mut config = ureq::Agent::config_builder().tls_config(tls).http_status_as_error(false);
    // Whoever runs a model on their own machine does so so that nothing sent to it leaves, even to a proxy.
    if is_on_this_machine(url) {
        config = config.proxy(None);
    }
    config.timeout_connect(Some(CONNECT_TIMEOUT)).timeout_global(Some(deadline)).build().into()
}

fn is_on_this_machine(url: &str) -> bool {
    let uri = url.parse::<ureq::http::Uri>().unwrap_or_default();
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase();
    match host.parse::<std::net::IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}
