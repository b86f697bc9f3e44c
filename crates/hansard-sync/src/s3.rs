//! A space in an S3-compatible bucket.

use std::time::Duration;

use anyhow::{Result, bail};
use hansard_home::Home;
use hansard_request::Refusal;
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path;
use object_store::{ClientOptions, Error, ObjectStore, ObjectStoreExt, PutMode, RetryConfig};
use serde::{Deserialize, Serialize};

use crate::remote::{Object, Storage};

/// Set this to let the machine's role supply credentials, which means asking a metadata service for them.
const USE_ROLE: &str = "HANSARD_AWS_ROLE";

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
    let is_heading =
        |line: &str| line.strip_prefix('[').and_then(|line| line.strip_suffix(']')).map(str::trim) == Some(section);
    let body = lines.skip_while(|line| !is_heading(line)).skip(1).take_while(|line| !line.starts_with('['));
    body.filter_map(|line| line.split_once('='))
        .find(|(name, _)| name.trim() == key)
        .map(|(_, value)| value.trim().to_owned())
}

fn profile_value(home: &Home, profile: Option<&str>, key: &str) -> Option<String> {
    let profile = profile.unwrap_or("default");
    let in_config = if profile == "default" { profile.to_owned() } else { format!("profile {profile}") };
    let files =
        [("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials", profile), ("AWS_CONFIG_FILE", ".aws/config", &in_config)];
    files.into_iter().find_map(|(variable, default, section)| {
        ini_value(&std::fs::read_to_string(home.environment.folder(variable, default)).ok()?, section, key)
    })
}

impl S3Settings {
    /// `path` is what follows `s3://`.
    pub fn new(path: &str, home: &Home) -> Result<Self> {
        let (bucket, prefix) = path.split_once('/').unwrap_or((path, ""));
        let is_name = !bucket.is_empty() && bucket.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c));
        let Some(prefix) = Path::parse(prefix).ok().filter(|_| is_name) else {
            return Err(Refusal::invalid("write the address as s3://bucket/prefix"));
        };
        let profile = home.variable("AWS_PROFILE");
        let setting = |variables: &[&str], key: &str| {
            variables
                .iter()
                .find_map(|name| home.variable(name))
                .or_else(|| profile_value(home, profile.as_deref(), key))
        };
        let endpoint = setting(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"], "endpoint_url");
        let is_web = |url: &String| url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        if !endpoint.iter().all(is_web) {
            return Err(Refusal::invalid("AWS_ENDPOINT_URL must be an address that starts with https:// or http://"));
        }
        let region = setting(&["AWS_REGION", "AWS_DEFAULT_REGION"], "region");
        let (bucket, prefix) = (bucket.to_owned(), prefix.to_string());
        Ok(Self { bucket, prefix, endpoint, region, profile, use_role: home.is_set(USE_ROLE) })
    }

    pub fn url(&self) -> String {
        format!("s3://{}/{}", self.bucket, self.prefix).trim_end_matches('/').to_owned()
    }

    fn with_credentials(&self, builder: AmazonS3Builder, home: &Home) -> Result<AmazonS3Builder> {
        let keys = |value: &dyn Fn(&str) -> Option<String>| {
            Some((value("aws_access_key_id")?, value("aws_secret_access_key")?, value("aws_session_token")))
        };
        let from_variables = || keys(&|name| home.variable(&name.to_uppercase()));
        let from_profile = || keys(&|name| profile_value(home, self.profile.as_deref(), name));
        let found = if self.profile.is_some() {
            from_profile().or_else(from_variables)
        } else {
            from_variables().or_else(from_profile)
        };
        if let Some((id, secret, token)) = found {
            return Ok(token
                .into_iter()
                .fold(builder.with_access_key_id(id).with_secret_access_key(secret), AmazonS3Builder::with_token));
        } else if !self.use_role && !home.is_set(USE_ROLE) {
            bail!(
                "there are no credentials for {}: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or put them in \
                 ~/.aws/credentials, or set {USE_ROLE}=1 to use this machine's role",
                self.url()
            );
        }
        let of_roles = [
            "AWS_WEB_IDENTITY_TOKEN_FILE",
            "AWS_ROLE_ARN",
            "AWS_ROLE_SESSION_NAME",
            "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
            "AWS_CONTAINER_CREDENTIALS_FULL_URI",
            "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
        ];
        let given = of_roles
            .iter()
            .filter_map(|name| Some((name.to_lowercase().parse::<AmazonS3ConfigKey>().ok()?, home.variable(name)?)));
        Ok(given.fold(builder, |builder, (key, value)| builder.with_config(key, value)))
    }
}

pub struct Bucket {
    store: AmazonS3,
    prefix: String,
    page: Option<usize>,
    runtime: tokio::runtime::Runtime,
}

impl Bucket {
    pub fn open(settings: &S3Settings, home: &Home) -> Result<Self> {
        // A slow link may take as long as it needs, but not stand still. Being offline must show quickly.
        let client = ClientOptions::new()
            .with_allow_http(settings.endpoint.as_ref().is_some_and(|endpoint| endpoint.starts_with("http://")))
            .with_timeout(Duration::from_secs(900))
            .with_read_timeout(Duration::from_secs(60));
        let retry = RetryConfig { max_retries: 2, retry_timeout: Duration::from_secs(20), ..RetryConfig::default() };
        let builder =
            AmazonS3Builder::new().with_bucket_name(&settings.bucket).with_client_options(client).with_retry(retry);
        let builder = settings.endpoint.iter().fold(builder, AmazonS3Builder::with_endpoint);
        let builder = settings.region.iter().fold(builder, AmazonS3Builder::with_region);
        Ok(Self {
            store: settings.with_credentials(builder.with_disable_bulk_delete(true), home)?.build()?,
            prefix: settings.prefix.clone(),
            // Tests make listings page without a thousand objects.
            page: home
                .variable("HANSARD_TEST_PAGE")
                .filter(|_| cfg!(debug_assertions))
                .and_then(|size| size.parse().ok()),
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
        let options = PaginatedListOptions { offset, page_token, max_keys: self.page, ..Default::default() };
        let page = self.runtime.block_on(self.store.list_paginated(Some(&prefix), options)).map_err(plain)?;
        let objects = page.result.objects.into_iter().filter_map(|object| {
            let name = object.location.as_ref().strip_prefix(&prefix)?.to_owned();
            Some(Object { name, size: object.size, version: object.e_tag.unwrap_or(object.last_modified.to_string()) })
        });
        Ok((objects.collect(), page.page_token))
    }

    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let path = self.path(name)?;
        match self.runtime.block_on(async { self.store.get(&path).await?.bytes().await }) {
            Err(Error::NotFound { .. }) => Ok(None),
            bytes => Ok(Some(bytes.map_err(plain)?.into())),
        }
    }

    fn create(&self, name: &str, bytes: &[u8]) -> Result<bool> {
        match self.runtime.block_on(self.store.put_opts(
            &self.path(name)?,
            bytes.to_vec().into(),
            PutMode::Create.into(),
        )) {
            Err(Error::AlreadyExists { .. }) => Ok(false),
            result => result.map(|_| true).map_err(plain),
        }
    }

    fn delete(&self, name: &str) -> Result<()> {
        match self.runtime.block_on(self.store.delete(&self.path(name)?)) {
            Err(Error::NotFound { .. }) => Ok(()),
            result => result.map_err(plain),
        }
    }
}

/// Each of these errors repeats its causes, so the outermost and the innermost say it all.
fn plain(error: Error) -> anyhow::Error {
    let error = anyhow::Error::from(error);
    let (whole, cause) = (error.to_string(), error.root_cause().to_string());
    anyhow::anyhow!(if whole.contains(&cause) { whole } else { format!("{whole}: {cause}") })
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
