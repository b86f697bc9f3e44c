//! How an agent starts Hansard: the program's lasting path, the variables that name the store, and the quoting.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hansard_agents::{Launch, Shell};
use hansard_home::Home;

/// The variable that names the store.
pub const STORE_VARIABLE: &str = "HANSARD_HOME";
/// Without that one, these decide where the store is. Each comes with its default, below the home folder.
const XDG_VARIABLES: [(&str, &str); 2] = [("XDG_CONFIG_HOME", ".config"), ("XDG_DATA_HOME", ".local/share")];

/// Gemini CLI blocks every prompt if a hook's program is missing, so the command succeeds whatever happens.
const POSIX_END: &str = "2>/dev/null || true";
const POWERSHELL_START: &str = "powershell -NoProfile -Command \"try { ";
const POWERSHELL_END: &str = " } catch {}; exit 0\"";

/// What an agent must run to reach this program and this store.
pub struct Launcher {
    pub(crate) program: String,
    /// These are written out because agents filter the environment, or are started from a desktop that never had it.
    pub(crate) variables: BTreeMap<&'static str, String>,
}

impl Launcher {
    pub fn of(home: &Home) -> Result<Self> {
        let program = lasting_path(home)?;
        let variables = store_variables(home)?;
        Ok(Self { program: as_text(&program)?, variables })
    }

    pub(crate) fn launch(&self) -> Launch<'_> {
        Launch { program: &self.program, variables: &self.variables }
    }

    pub(crate) fn hook_command(&self, agent: &str, shell: Shell) -> Result<String> {
        if cfg!(windows) && shell != Shell::Posix {
            return Ok(self.powershell(agent));
        }
        let mut line = String::new();
        for (name, value) in &self.variables {
            line += &format!("{name}={} ", shlex::try_quote(value)?);
        }
        line += &format!("{} hook {agent} {POSIX_END}", shlex::try_quote(&self.program)?);
        Ok(if shell == Shell::Absent { shlex::try_join(["sh", "-c", &line])? } else { line })
    }

    /// Means the same to `cmd` and to PowerShell, either of which an agent may use.
    fn powershell(&self, agent: &str) -> String {
        let quoted = |text: &str| format!("'{}'", text.replace('\'', "''"));
        let settings = self.variables.iter().map(|(name, value)| format!("Set-Item Env:{name} {}; ", quoted(value)));
        let settings: String = settings.collect();
        format!("{POWERSHELL_START}{settings}& {} hook {agent}{POWERSHELL_END}", quoted(&self.program))
    }

    /// Whether a command does nothing but call the hook, whichever version or person wrote it, and wherever the
    /// binary was.
    pub(crate) fn is_hook_command(&self, command: &str) -> bool {
        if let Some(script) = command.strip_prefix(POWERSHELL_START) {
            return script.ends_with(POWERSHELL_END) && script.contains("hansard.exe' hook ");
        }
        let words = shlex::split(command).unwrap_or_default();
        let words: Vec<&str> = words.iter().map(String::as_str).skip_while(|word| sets_variable(word)).collect();
        match words[..] {
            ["sh", "-c", line] => self.is_hook_command(line),
            [program, "hook", _agent, ref rest @ ..] => {
                let is_hansard =
                    program == self.program || Path::new(program).file_stem().is_some_and(|name| name == "hansard");
                is_hansard && rest.iter().all(|word| POSIX_END.split(' ').any(|ours| ours == *word))
            }
            _ => false,
        }
    }
}

fn sets_variable(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_uppercase() || c == '_'))
}

/// A package manager links to a folder that is named for the version. The link outlasts an upgrade, so it is preferred.
fn lasting_path(home: &Home) -> Result<PathBuf> {
    let running = &home.program.as_ref().context("cannot tell where this program is")?.path;
    let invoked = std::env::args_os().next().and_then(|path| std::path::absolute(path).ok());
    let link = on_path(home, "hansard").chain(invoked).find(|path| is_same_file(path, running));
    Ok(link.unwrap_or_else(|| running.clone()))
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

/// The variables without which another process would not find this store.
fn store_variables(home: &Home) -> Result<BTreeMap<&'static str, String>> {
    let environment = &home.environment;
    let mut variables = BTreeMap::new();
    if environment.variable(STORE_VARIABLE).is_some() {
        variables.insert(STORE_VARIABLE, as_text(&home.folder)?);
        return Ok(variables);
    }
    for (name, default) in XDG_VARIABLES {
        if let Some(folder) = environment.variable(name)
            && folder != environment.home.join(default)
        {
            variables.insert(name, as_text(&folder)?);
        }
    }
    Ok(variables)
}

fn as_text(path: &Path) -> Result<String> {
    let text = path.to_str().map(str::to_owned);
    text.with_context(|| format!("{} is not UTF-8, so no settings file can name it; move it", path.display()))
}

/// The files on the PATH that a shell could take for this program.
pub fn on_path(home: &Home, program: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let extensions: &[&str] = if cfg!(windows) { &["exe", "cmd"] } else { &[""] };
    let folders: Vec<PathBuf> = std::env::split_paths(&home.variable("PATH").unwrap_or_default()).collect();
    let program = PathBuf::from(program);
    let files = folders.into_iter().filter(|folder| folder.is_absolute()).map(move |folder| folder.join(&program));
    files.flat_map(|file| extensions.iter().map(move |end| file.with_extension(end))).filter(|file| file.is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_path_is_one_word_to_powershell() {
        let variables = BTreeMap::from([("HANSARD_HOME", r"D:\my store".to_owned())]);
        let launcher = Launcher { program: r"C:\Users\First O'Last\hansard.exe".to_owned(), variables };
        let command = launcher.powershell("codex");
        assert!(command.contains(r"Env:HANSARD_HOME 'D:\my store'; & 'C:\Users\First O''Last\hansard.exe' hook codex"));
        assert!(launcher.is_hook_command(&command));
    }
}
