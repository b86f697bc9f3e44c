//! The few styles that results are shown in.

use anstyle::{AnsiColor, Style};

pub const PLAIN: Style = Style::new();
pub const DIM: Style = Style::new().dimmed();
pub const BOLD: Style = Style::new().bold();
pub const REF: Style = AnsiColor::Cyan.on_default();
/// The words that a search found.
pub const MATCH: Style = AnsiColor::Yellow.on_default().bold();
/// A fault, or a warning.
pub const BAD: Style = AnsiColor::Red.on_default();
