//! `config.toml`. An unknown key is an error, so that no switch can be silently without effect.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use hansard_embed::DEFAULT_MODEL;
use hansard_model::Uid;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub capture: Capture,
    pub semantic: Semantic,
    pub inject: Inject,
    pub curate: Curate,
    pub sync: Sharing,
    pub retention: Vec<Retention>,
}

/// Defines a section with each key's default beside it.
macro_rules! section {
    ($name:ident { $($(#[$meta:meta])* $key:ident: $kind:ty = $default:expr,)* }) => {
        #[derive(Clone, Debug, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name { $($(#[$meta])* pub $key: $kind,)* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }
    };
}

section!(Capture {
    enabled: bool = true,
    /// Globs for folders, files and remotes that are never recorded.
    exclude: Vec<String> = Vec::new(),
});

impl Capture {
    /// Changes when the exclusions do, and is zero without any.
    pub fn fingerprint(&self) -> u32 {
        let patterns: Vec<&str> = self.exclude.iter().map(String::as_str).collect();
        if patterns.is_empty() { 0 } else { Uid::of(&patterns).number() as u32 }
    }
}

section!(Semantic {
    enabled: bool = true,
    model: String = DEFAULT_MODEL.to_owned(),
    /// Cores for embedding in the background.
    threads: usize = 1,
});

section!(Inject {
    session_start: bool = true,
    prompt: bool = true,
    failure: bool = true,
    /// The most that is injected at the start of a session.
    tokens: usize = 800,
});

section!(Curate {
    provider: Option<Provider> = None,
    command: Vec<String> = Vec::new(),
    model: Option<String> = None,
    url: Option<String> = None,
    /// The environment variable that holds the key.
    key_variable: Option<String> = None,
    /// More variables for a program to get. A name that ends in `*` is the start of several.
    pass_variables: Vec<String> = Vec::new(),
    /// The most that a model may write in one call, its reasoning included.
    output_tokens: u64 = 4096,
    summaries: bool = true,
    notes: bool = true,
    skills: bool = true,
    daily_calls: u64 = 50,
    daily_tokens: u64 = 500_000,
    timeout_seconds: u64 = 180,
});

section!(Sharing {
    /// Whether the worker syncs. If not, only `hansard sync` does.
    background: bool = true,
});

section!(Retention {
    /// None for all projects.
    project: Option<String> = None,
    days: Option<u64> = None,
    /// The size of the text before compression.
    megabytes: Option<u64> = None,
    tool_output_days: Option<u64> = None,
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Provider {
    Claude,
    Codex,
    Anthropic,
    OpenAi,
    Command,
}

impl Config {
    /// Reads and checks the file. Without one, every setting has its default.
    pub fn load(path: &Path) -> Result<Self> {
        Self::read(path).with_context(|| format!("cannot use {}", path.display()))
    }

    fn read(path: &Path) -> Result<Self> {
        let mut config = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            text => Self::parse(&text?)?,
        };
        // A relative path to a model starts from the file's own folder.
        if config.semantic.model.starts_with('.') {
            config.semantic.model = path.with_file_name(&config.semantic.model).display().to_string();
        }
        Ok(config)
    }

    pub fn parse(text: &str) -> Result<Self> {
        let config: Self = toml::from_str(text)?;
        config.check()?;
        Ok(config)
    }

    fn check(&self) -> Result<()> {
        let curate = &self.curate;
        curate.check_provider()?;
        ensure!((1..=256).contains(&self.semantic.threads), "semantic.threads must be from 1 to 256");
        ensure!((1..=3600).contains(&curate.timeout_seconds), "curate.timeout_seconds must be from 1 to 3600");
        ensure!((256..=200_000).contains(&curate.output_tokens), "curate.output_tokens must be from 256 to 200000");
        for rule in &self.retention {
            rule.check()?;
        }
        Ok(())
    }
}

impl Curate {
    /// Refuses a provider without the keys that it needs.
    fn check_provider(&self) -> Result<()> {
        match self.provider {
            Some(Provider::Command) if self.command.is_empty() => {
                bail!("provider = \"command\" needs command = [\"program\", \"argument\"]")
            }
            Some(Provider::Anthropic) if self.key_variable.is_none() => {
                bail!("provider = \"anthropic\" needs key_variable, the name of the variable that holds the key")
            }
            Some(Provider::OpenAi) if self.url.is_none() => {
                bail!("provider = \"openai\" needs url, such as \"http://localhost:11434/v1\"")
            }
            Some(provider @ (Provider::Anthropic | Provider::OpenAi)) if self.model.is_none() => {
                bail!("provider = \"{provider}\" needs model")
            }
            _ => Ok(()),
        }
    }
}

impl Retention {
    fn check(&self) -> Result<()> {
        let limits = [self.days, self.megabytes, self.tool_output_days];
        ensure!(limits != [None; 3], "a [[retention]] rule needs days, megabytes or tool_output_days");
        ensure!(
            !limits.contains(&Some(0)),
            "a [[retention]] limit of 0 would delete everything; remove the key to keep everything"
        );
        Ok(())
    }
}
