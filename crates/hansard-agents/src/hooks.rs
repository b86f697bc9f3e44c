//! How an agent describes its hooks: how they are wired into its settings, and the dialect in which it calls them.
//!
//! This is only data. `payload` reads a call by it, and `hansard-setup` writes the settings.

/// An agent's hooks.
pub struct Hooks {
    /// The file that holds them, below the agent's folder.
    pub file: &'static str,
    pub wiring: Wiring,
    pub events: &'static [HookEvent],
    pub dialect: Dialect,
    /// What only the user can do, after the hooks have changed.
    pub consent: Option<&'static str>,
}

/// What set-up writes into the file of hooks.
pub enum Wiring {
    /// Entries among the user's own.
    Table(HookTable),
    /// A file that is ours alone, with this TypeScript source. It calls the hook through `bridge.ts`.
    Plugin(&'static str),
}

/// Lists under the key `hooks`, one for each event.
#[derive(Clone, Copy)]
pub struct HookTable {
    pub shape: EntryShape,
    pub shell: Shell,
}

/// What an item of such a list looks like.
#[derive(Clone, Copy, PartialEq)]
pub enum EntryShape {
    /// `{"matcher": …, "hooks": [{"type": "command", "command": …}]}`
    Grouped,
    /// `{"command": …}`
    Flat,
    /// As `Flat`, in a file that must say `"version": 1`.
    Versioned,
}

/// What runs a hook's command.
#[derive(Clone, Copy, PartialEq)]
pub enum Shell {
    /// A POSIX shell, on Windows too.
    Posix,
    /// The platform's own.
    Native,
    /// The agent splits the command into words and starts the first.
    Absent,
}

/// An occasion on which an agent calls hooks.
pub struct HookEvent {
    /// As the agent spells it in its settings. In a payload, the case does not matter.
    pub name: &'static str,
    pub meaning: Meaning,
    /// The tool to which set-up limits the hook.
    pub tool: Option<&'static str>,
    /// False for an event that is understood if it comes, but for which set-up adds no hook.
    pub is_wired: bool,
}

impl HookEvent {
    pub(crate) const fn new(name: &'static str, meaning: Meaning) -> Self {
        Self { name, meaning, tool: None, is_wired: true }
    }

    pub(crate) const fn only_for(self, tool: &'static str) -> Self {
        Self { tool: Some(tool), ..self }
    }

    pub(crate) const fn unwired(self) -> Self {
        Self { is_wired: false, ..self }
    }
}

/// What an event means, in the terms that all agents share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    /// A session starts, is resumed, or goes on after a compaction.
    SessionStart,
    Prompt,
    /// A prompt, for an agent that has no start hook that can inject. Each prompt offers the start's context as well.
    PromptOrStart,
    ToolFailed,
    /// A tool has finished, and only its output can tell whether it failed.
    ToolFinished,
    /// A turn is over, so this call cannot be the first of a run.
    TurnEnd,
    SessionEnd,
    /// Nothing follows from it but that the transcript may have grown.
    Progress,
}

/// The events that our own plugins send.
pub const PLUGIN_EVENTS: &[HookEvent] = &[
    HookEvent::new("SessionStart", Meaning::SessionStart),
    HookEvent::new("UserPromptSubmit", Meaning::Prompt),
    HookEvent::new("PostToolUseFailure", Meaning::ToolFailed),
    HookEvent::new("Stop", Meaning::TurnEnd),
    HookEvent::new("SessionEnd", Meaning::SessionEnd),
];

/// What an agent sends to a hook and expects back. State how it differs from [`Dialect::COMMON`].
pub struct Dialect {
    /// JSON pointers to the fields that its payloads have in a place of their own.
    pub fields: &'static [(Field, &'static str)],
    /// The name of its tool that runs shell commands.
    pub shell_tool: &'static str,
    /// The tag that it puts around a hook's context, which may come back as part of a prompt.
    pub context_tag: Option<&'static str>,
    pub reply: Reply,
    /// Whether context may be injected by the start hook.
    pub injects_at_start: bool,
    /// Whether it calls the start hook when it resumes a session.
    pub announces_resume: bool,
    /// For an agent that also runs the hooks of other agents, a key that only its own payloads have.
    pub borrower_mark: Option<&'static str>,
}

impl Dialect {
    /// The dialect that most agents have adopted.
    pub const COMMON: Self = Self {
        fields: &[],
        shell_tool: "Bash",
        context_tag: None,
        reply: Reply::HookSpecificOutput,
        injects_at_start: true,
        announces_resume: true,
        borrower_mark: None,
    };

    /// The dialect of our own plugins.
    pub const PLUGIN: Self = Self { reply: Reply::Key("context"), ..Self::COMMON };
}

/// A part of a payload that agents put in different places.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Session,
    Folder,
    Prompt,
    ToolOutput,
    /// A flag that is true in the first turn of a new session.
    IsFirstTurn,
}

impl Field {
    /// JSON pointers to where the common dialect has it.
    pub fn common_pointers(self) -> &'static [&'static str] {
        match self {
            Self::Session => &["/session_id"],
            Self::Folder => &["/cwd"],
            Self::Prompt => &["/prompt"],
            Self::ToolOutput => &["/error", "/tool_response"],
            Self::IsFirstTurn => &[],
        }
    }
}

/// Where a hook's reply has the context to inject.
#[derive(Clone, Copy)]
pub enum Reply {
    /// `{"hookSpecificOutput": {"hookEventName": …, "additionalContext": …}}`
    HookSpecificOutput,
    /// Under this key, at the top.
    Key(&'static str),
}
