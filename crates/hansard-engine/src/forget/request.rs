//! A request to forget, as the command line and the server take it.

use hansard_model::{Ref, RefKind};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[cfg_attr(feature = "clap", group(required = true))]
pub struct ForgetRequest {
    /// A ref from a search, or a session's id
    #[cfg_attr(feature = "clap", arg(value_name = "REF", conflicts_with_all = ["project", "since", "until", "text"]))]
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// A project: a folder, a name or a remote
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIR"))]
    pub project: Option<String>,
    /// Everything from this time on
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME"))]
    pub since: Option<String>,
    /// Everything up to this time; a date includes that day
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME"))]
    pub until: Option<String>,
    /// An exact string, cut out wherever it occurs, now and in future; - reads it from stdin
    #[cfg_attr(feature = "clap", arg(long, allow_hyphen_values = true))]
    #[cfg_attr(feature = "clap", arg(conflicts_with_all = ["project", "since", "until"]))]
    pub text: Option<String>,
}

impl ForgetRequest {
    /// Whether what it names can include turns that have not been captured yet.
    pub(super) fn can_reach_new_turns(&self) -> bool {
        let reference = self.reference.as_deref().and_then(|name| name.parse::<Ref>().ok());
        self.text.is_none() && reference.is_none_or(|reference| reference.kind == RefKind::Session)
    }
}
