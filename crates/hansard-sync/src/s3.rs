//! A space in an S3-compatible bucket, with the settings and credentials that AWS's own tools would use.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use hansard_home::Home;
use hansard_request::Refusal;
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path;
use object_store::{ClientOptions, Error, ObjectStore, ObjectStoreExt, PutMode, RetryConfig};
use serde::{Deserialize, Serialize};

use crate::s3_http::UreqConnector;
use crate::storage::{Object, Storage};

/// Set this to let the machine's role supply credentials, which means asking a metadata service for them.
const USE_ROLE: &str = "HANSARD_AWS_ROLE";

/// What a container or a web identity needs to take on its role.
const ROLE_VARIABLES: [&str; 6] = [
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_ROLE_ARN",
    "AWS_ROLE_SESSION_NAME",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
];

/// A transfer over a slow link may take long, but it must not stand still.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(900);
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

/// Retries are few and soon over, so that being offline shows quickly.
const MAX_RETRIES: usize = 2;
const RETRY_TIMEOUT: Duration = Duration::from_secs(20);

/// Fixed when the space is joined, since the worker inherits the variables of whichever agent happens to start it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct S3Settings {
    bucket: String,
    prefix: String,
    endpoint: Option<String>,
    region: Option<String>,
    profile: Option<String>,
    use_role: bool,
}

/// A key of a section in one of the files below `~/.aws`.
fn ini_value(text: &str, section: &str, key: &str) -> Option<String> {
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let from_heading = lines.skip_while(|line| ini_heading(line) != Some(section));
    let body = from_heading.skip(1).take_while(|line| !line.starts_with('['));
    body.filter_map(|line| line.split_once('='))
        .find(|(name, _)| name.trim() == key)
        .map(|(_, value)| value.trim().to_owned())
}

fn ini_heading(line: &str) -> Option<&str> {
    Some(line.strip_prefix('[')?.strip_suffix(']')?.trim())
}

/// A key of an AWS profile, from the credentials file or else from the config file.
fn profile_value(home: &Home, profile: Option<&str>, key: &str) -> Option<String> {
    let profile = profile.unwrap_or("default");
    let value_in = |file: PathBuf, section: &str| ini_value(&std::fs::read_to_string(file).ok()?, section, key);
    let credentials = home.environment.folder("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials");
    if let Some(value) = value_in(credentials, profile) {
        return Some(value);
    }
    let section = if profile == "default" { profile.to_owned() } else { format!("profile {profile}") };
    value_in(home.environment.folder("AWS_CONFIG_FILE", ".aws/config"), &section)
}

fn is_bucket_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c))
}

fn is_web_address(address: &str) -> bool {
    url::Url::parse(address).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}

struct AccessKey {
    id: String,
    secret: String,
    session_token: Option<String>,
}

impl AccessKey {
    /// `value` looks up a setting by the name that it has in a profile.
    fn read(value: impl Fn(&str) -> Option<String>) -> Option<Self> {
        Some(Self {
            id: value("aws_access_key_id")?,
            secret: value("aws_secret_access_key")?,
            session_token: value("aws_session_token"),
        })
    }
}

impl S3Settings {
    /// `path` is what follows `s3://`.
    pub fn new(path: &str, home: &Home) -> Result<Self> {
        let (bucket, prefix) = path.split_once('/').unwrap_or((path, ""));
        let prefix = match Path::parse(prefix) {
            Ok(prefix) if is_bucket_name(bucket) => prefix.to_string(),
            _ => return Err(Refusal::invalid("write the address as s3://bucket/prefix")),
        };
        let profile = home.variable("AWS_PROFILE");
        let setting = |variables: &[&str], key: &str| {
            let from_variables = variables.iter().find_map(|name| home.variable(name));
            from_variables.or_else(|| profile_value(home, profile.as_deref(), key))
        };
        let endpoint = setting(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"], "endpoint_url");
        if !endpoint.as_deref().is_none_or(is_web_address) {
            return Err(Refusal::invalid("AWS_ENDPOINT_URL must be an address that starts with https:// or http://"));
        }
        let region = setting(&["AWS_REGION", "AWS_DEFAULT_REGION"], "region");
        Ok(Self { bucket: bucket.to_owned(), prefix, endpoint, region, profile, use_role: home.is_set(USE_ROLE) })
    }

    pub fn url(&self) -> String {
        format!("s3://{}/{}", self.bucket, self.prefix).trim_end_matches('/').to_owned()
    }

    /// A profile that was named when the space was joined comes before the variables. The default one comes after.
    fn access_key(&self, home: &Home) -> Option<AccessKey> {
        let from_variables = || AccessKey::read(|name| home.variable(&name.to_uppercase()));
        let from_profile = || AccessKey::read(|name| profile_value(home, self.profile.as_deref(), name));
        if self.profile.is_some() {
            from_profile().or_else(from_variables)
        } else {
            from_variables().or_else(from_profile)
        }
    }

    fn with_credentials(&self, mut builder: AmazonS3Builder, home: &Home) -> Result<AmazonS3Builder> {
        if let Some(key) = self.access_key(home) {
            builder = builder.with_access_key_id(key.id).with_secret_access_key(key.secret);
            if let Some(token) = key.session_token {
                builder = builder.with_token(token);
            }
            return Ok(builder);
        }
        if !self.use_role && !home.is_set(USE_ROLE) {
            bail!(
                "there are no credentials for {}: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or put them in \
                 ~/.aws/credentials, or set {USE_ROLE}=1 to use this machine's role",
                self.url()
            );
        }
        for name in ROLE_VARIABLES {
            if let Ok(key) = name.to_lowercase().parse::<AmazonS3ConfigKey>()
                && let Some(value) = home.variable(name)
            {
                builder = builder.with_config(key, value);
            }
        }
        Ok(builder)
    }

    /// Everything that the client needs but its credentials.
    fn builder(&self) -> AmazonS3Builder {
        let is_plain_http = self.endpoint.as_ref().is_some_and(|endpoint| endpoint.starts_with("http://"));
        let options = ClientOptions::new()
            .with_allow_http(is_plain_http)
            .with_timeout(REQUEST_TIMEOUT)
            .with_read_timeout(STALL_TIMEOUT);
        let retry = RetryConfig { max_retries: MAX_RETRIES, retry_timeout: RETRY_TIMEOUT, ..RetryConfig::default() };
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name(&self.bucket)
            .with_http_connector(UreqConnector)
            .with_client_options(options)
            .with_retry(retry)
            .with_disable_bulk_delete(true);
        if let Some(endpoint) = &self.endpoint {
            builder = builder.with_endpoint(endpoint);
        }
        if let Some(region) = &self.region {
            builder = builder.with_region(region);
        }
        builder
    }
}

/// Lets tests see a listing of several pages without storing a thousand objects.
fn page_size_for_tests(home: &Home) -> Option<usize> {
    if !cfg!(debug_assertions) {
        return None;
    }
    home.variable("HANSARD_TEST_PAGE")?.parse().ok()
}

pub struct Bucket {
    store: AmazonS3,
    prefix: String,
    page_size: Option<usize>,
    runtime: tokio::runtime::Runtime,
}

impl Bucket {
    pub fn open(settings: &S3Settings, home: &Home) -> Result<Self> {
        Ok(Self {
            store: settings.with_credentials(settings.builder(), home)?.build()?,
            prefix: settings.prefix.clone(),
            page_size: page_size_for_tests(home),
            runtime: tokio::runtime::Builder::new_current_thread().enable_all().build()?,
        })
    }

    fn path(&self, name: &str) -> Result<Path> {
        Ok(Path::parse(format!("{}/{name}", self.prefix))?)
    }
}

impl Storage for Bucket {
    fn list(&self, folder: &str, after: &str, page_token: Option<String>) -> Result<(Vec<Object>, Option<String>)> {
        let prefix = format!("{}/", self.path(folder)?);
        let offset = (!after.is_empty() && page_token.is_none()).then(|| format!("{prefix}{after}"));
        let options = PaginatedListOptions { offset, page_token, max_keys: self.page_size, ..Default::default() };
        let listing = self.store.list_paginated(Some(&prefix), options);
        let page = self.runtime.block_on(listing).map_err(without_repetition)?;
        let mut objects = Vec::new();
        for object in page.result.objects {
            let Some(name) = object.location.as_ref().strip_prefix(&prefix) else { continue };
            let version = object.e_tag.unwrap_or_else(|| object.last_modified.to_string());
            objects.push(Object { name: name.to_owned(), size: object.size, version });
        }
        Ok((objects, page.page_token))
    }

    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let path = self.path(name)?;
        match self.runtime.block_on(async { self.store.get(&path).await?.bytes().await }) {
            Ok(bytes) => Ok(Some(bytes.into())),
            Err(Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(without_repetition(error)),
        }
    }

    fn create(&self, name: &str, bytes: &[u8]) -> Result<bool> {
        let path = self.path(name)?;
        let put = self.store.put_opts(&path, bytes.to_vec().into(), PutMode::Create.into());
        match self.runtime.block_on(put) {
            Ok(_) => Ok(true),
            Err(Error::AlreadyExists { .. }) => Ok(false),
            Err(error) => Err(without_repetition(error)),
        }
    }

    fn delete(&self, name: &str) -> Result<()> {
        match self.runtime.block_on(self.store.delete(&self.path(name)?)) {
            Ok(()) | Err(Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(without_repetition(error)),
        }
    }
}

/// Each of `object_store`'s errors repeats its causes, so the outermost and the innermost say it all.
fn without_repetition(error: Error) -> anyhow::Error {
    let error = anyhow::Error::from(error);
    let whole = error.to_string();
    let cause = error.root_cause().to_string();
    if whole.contains(&cause) { anyhow!(whole) } else { anyhow!("{whole}: {cause}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Nothing is built, so nothing could be contacted even if this failed.
    #[test]
    fn without_credentials_no_metadata_service_is_asked_unless_the_user_chose_that() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::sealed(folder.path(), folder.path());
        let settings = S3Settings::new("bucket/prefix", &home).unwrap();
        let refusal = settings.with_credentials(AmazonS3Builder::new(), &home).unwrap_err().to_string();
        assert!(refusal.contains("AWS_ACCESS_KEY_ID") && refusal.contains(USE_ROLE));
        assert!(S3Settings { use_role: true, ..settings }.with_credentials(AmazonS3Builder::new(), &home).is_ok());
    }

    #[test]
    fn a_profile_is_read_as_people_save_it() {
        let text = "\u{feff}[default]\r\nregion = a\r\n\r\n[ team ]\r\n# region = b\r\nregion=c\r\n[last]\r\nkey = d";
        assert_eq!(ini_value(text, "default", "region").as_deref(), Some("a"));
        assert_eq!(ini_value(text, "team", "region").as_deref(), Some("c"));
        assert_eq!(ini_value(text, "team", "key"), None);
    }
}
