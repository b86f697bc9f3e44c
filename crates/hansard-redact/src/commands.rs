//! Passwords on the command lines of well-known programs. Options that name a secret, such as `--password`, need no
//! entry here.

use std::ops::Range;

use hansard_model::text::{head, tail};

use self::Place::{After, Joined, Last, Pair, Positional, Prefixed};
use crate::lines::{self, is_inside_word, is_word_byte, run, span_of};
use crate::list::List;
use crate::shape::{Shape, is_ordinary, is_password};
use crate::shell::{self, Word};
use crate::spelling::is_number;

pub struct Command {
    /// How the names of the programs start, with a comma between them. A space ends a name that is short or common.
    pub programs: &'static str,
    /// Words of which the command must have one, if there are any.
    needs: &'static [&'static str],
    places: &'static [Place],
}

/// Where a command has its password.
enum Place {
    /// After one of these options, as in `-p secret`, `-p=secret` or `-psecret`.
    After(&'static [&'static str]),
    /// Only in the same word as this option, since `-p name` asks for the password and names a database.
    Joined(&'static str),
    /// After the character in the value of one of these options, as in `-u name:secret`.
    Pair(&'static [&'static str], char),
    /// In any word that starts so, as in `pass:secret`.
    Prefixed(&'static str),
    /// This many words after the needed word or the program, not counting options.
    Positional(usize),
    /// In the last word, if it follows at least this many that are no options.
    Last(usize),
    /// In the first word that looks random.
    Token,
    /// In `name/secret@database`.
    Oracle,
    /// After the share of `net use`, or the name of `net user`.
    Windows,
}

const fn command(programs: &'static str, needs: &'static [&'static str], places: &'static [Place]) -> Command {
    Command { programs, needs, places }
}

pub static COMMANDS: &[Command] = &[
    command("curl", &[], &[Pair(&["-u", "--user", "-U", "--proxy-user"], ':'), Pair(&["-b", "--cookie"], '=')]),
    command("http ,https ,httpie", &[], &[Pair(&["-a", "--auth"], ':')]),
    command("mysql,mariadb,mycli", &[], &[Joined("-p")]),
    command("mysqladmin,mariadb-admin", &["password"], &[Positional(1)]),
    command("mongo,cqlsh,cypher-shell,sshpass,wsman,evil-winrm", &[], &[After(&["-p"])]),
    command("redis-cli,valkey-cli,keydb-cli,redis-benchmark", &[], &[After(&["-a", "--pass"])]),
    command("redis-cli,valkey-cli", &["AUTH", "auth"], &[Last(0)]),
    command("sqlcmd,bcp,isql,tsql,ipmitool,mosquitto_pub,mosquitto_sub", &[], &[After(&["-P"])]),
    command("sqlplus,expdp,impdp,sqlldr", &[], &[Place::Oracle]),
    // Docker, Podman, Helm, Azure, OpenShift, Cloud Foundry and many others agree on this.
    command("login ", &["-u", "--user", "--username"], &[After(&["-p"])]),
    command(
        "docker login,podman login,registry login,az login,oc login,cf login,buildah login,skopeo login",
        &[],
        &[After(&["-p"])],
    ),
    command("vault login,cargo login", &[], &[Place::Token]),
    command("twine upload,useradd,usermod,nuget add source,nuget update source", &[], &[After(&["-p"])]),
    command("plink,pscp,psftp", &[], &[After(&["-pw"])]),
    command("mc alias set", &[], &[Last(3)]),
    command("skopeo,podman,buildah", &[], &[Pair(&["--creds", "--src-creds", "--dest-creds"], ':')]),
    command("ldapsearch,ldapadd,ldapmodify,ldapdelete,ldapwhoami", &[], &[After(&["-w"])]),
    command("ldappasswd,slappasswd", &[], &[After(&["-w", "-s", "-a"])]),
    command("smbclient,rpcclient,smbget,smbcacls", &[], &[Pair(&["-U", "--user"], '%')]),
    command("lftp", &[], &[Pair(&["-u"], ',')]),
    command(
        "htpasswd,mosquitto_passwd",
        &["-b", "-bc", "-cb", "-nb", "-bn", "-Bb", "-bB", "-nbB", "-Bbn", "-Bbc", "-bcB", "-cbB", "-bnB"],
        &[Last(1)],
    ),
    command("openssl", &[], &[Prefixed("pass:")]),
    command("openssl", &["enc", "aes-256-cbc"], &[After(&["-k"])]),
    command(
        "keytool,jarsigner",
        &[],
        &[After(&["-storepass", "-keypass", "-srcstorepass", "-deststorepass", "-destkeypass", "-srckeypass", "-new"])],
    ),
    command("zip ,unzip", &[], &[After(&["-P"])]),
    command("7z ,7za,unrar,rar ", &[], &[Joined("-p")]),
    command("ssh-keygen", &[], &[After(&["-N", "-P"])]),
    command("secret ", &["set"], &[After(&["--body", "-b", "--value"])]),
    command("secretsmanager", &[], &[After(&["--secret-string"])]),
    command("put-parameter", &["SecureString"], &[After(&["--value"])]),
    command("kubectl", &["secret"], &[Pair(&["--from-literal"], '=')]),
    command("ConvertTo-SecureString", &["-AsPlainText"], &[Positional(0), After(&["-String"])]),
    command("rabbitmqctl", &["add_user", "change_password", "authenticate_user"], &[Positional(2)]),
    command("security ", &["add-generic-password", "add-internet-password"], &[After(&["-w"])]),
    command("security ", &["unlock-keychain", "create-keychain"], &[After(&["-p"])]),
    command("nmcli", &["password", "wifi-sec.psk"], &[Positional(1)]),
    command("wpa_passphrase", &[], &[Last(1)]),
    command("cmdkey", &[], &[Prefixed("/pass:")]),
    command("xfreerdp", &[], &[Prefixed("/p:")]),
    command("nuget", &["push"], &[After(&["-k"])]),
    command("net ", &["use", "user"], &[Place::Windows]),
];

/// Parts of commands that read a password from their input.
pub const READ_FROM_INPUT: &[&str] = &[
    "-stdin",
    "sudo -S",
    "sudo -kS",
    "chpasswd",
    "| passwd ",
    "| sudo passwd ",
    "| smbpasswd ",
    "--with-token",
    "--passphrase-fd",
    "secret set ",
    "secret put ",
    "secret create ",
    "kinit ",
];

impl Command {
    /// Adds the passwords of the command whose program's name starts with `anchor`.
    pub fn passwords(&self, text: &str, anchor: Range<usize>, found: &mut Vec<Range<usize>>) {
        let anchor = span_of(text, text[anchor].trim_end());
        let ending = run(head(&text[anchor.end..], 16), |byte| is_word_byte(byte) || b"-.".contains(&byte));
        let end = anchor.end + ending.len();
        let is_family = ["mysql", "mariadb", "mongo"].contains(&&text[anchor.clone()]) && !ending.contains('.');
        let is_program = (is_family || matches!(ending, "" | ".exe")) && !is_inside_word(text, anchor.start);
        if !is_program || !text[end..].starts_with([' ', '"', '\'']) || !self.can_follow(&text[end..]) {
            return;
        }
        // In `docker run --name mysql -p3306`, the name is an option's value and the options are Docker's.
        if lines::before(text, anchor.start).ends_with("--name ") {
            return;
        }
        let words = shell::arguments(text, end, &text[anchor.start..end]);
        let needed = words.iter().position(|word| self.needs.contains(&word.text));
        if needed.is_none() && !self.needs.is_empty() {
            return;
        }
        for place in self.places {
            place.find(text, &words, needed, found);
        }
    }

    /// A quick test that spares most mentions of a program in prose the reading of a command.
    fn can_follow(&self, rest: &str) -> bool {
        let line = head(rest, 512).split('\n').next().unwrap_or(rest);
        let is_continued = line.len() >= 500 || line.trim_end().ends_with(['\\', '`', '^', ',']);
        is_continued
            || line.contains(['-', '/'])
            || self.needs.iter().any(|word| line.contains(word))
            || matches!(self.places, [Last(_) | Place::Token])
    }
}

impl Place {
    fn find(&self, text: &str, words: &[Word], needed: Option<usize>, found: &mut Vec<Range<usize>>) {
        let whole = |word: Word| word.secret_from(text, 0, is_argument_secret);
        let operands: Vec<_> = words.iter().copied().enumerate().filter(|(_, word)| !is_option(word)).collect();
        let after_needed =
            || operands.iter().filter(|(at, _)| needed.is_none_or(|needed| *at > needed)).map(|(_, word)| *word);
        match *self {
            After(options) => {
                // Later uses of the option belong to the command that this one runs, as `ssh -p 22` after `sshpass`.
                for option in options {
                    let value = values(words, option).next().filter(|(word, offset)| *offset > 0 || !is_option(word));
                    found.extend(value.and_then(|(word, offset)| word.secret_from(text, offset, is_argument_secret)));
                }
            }
            Joined(option) | Prefixed(option) => {
                let is_secret = |value: &str| is_password(value) && !is_port_mapping(value) && !is_longer_option(value);
                for word in words.iter().filter(|word| word.text.starts_with(option)) {
                    found.extend(word.secret_from(text, option.len(), is_secret));
                }
            }
            Pair(options, joint) => {
                for (word, offset) in options.iter().flat_map(|option| values(words, option)) {
                    found.extend(second_of_pair(text, word, offset, joint));
                }
            }
            Positional(0) => found.extend(
                words
                    .first()
                    .copied()
                    .filter(|word| !is_option(word))
                    .or(operands.first().map(|(_, word)| *word))
                    .and_then(whole),
            ),
            Positional(place) => {
                found.extend(after_needed().nth(place - 1).filter(|word| !is_setting(word)).and_then(whole))
            }
            Last(least) => {
                let operands = after_needed().take_while(|word| word.is_quoted || !matches!(word.text, ">" | ">>"));
                found.extend(operands.skip(least).last().and_then(whole));
            }
            Self::Token => found.extend(
                words
                    .iter()
                    .find(|word| Shape::of(word.text) == Shape::Random && !is_setting(word))
                    .and_then(|word| whole(*word)),
            ),
            Self::Oracle => found.extend(words.iter().find_map(|word| oracle_password(text, *word))),
            Self::Windows if needed == Some(0) => {
                let is_switch = |word: &Word| word.text.starts_with('/') && is_net_switch(word.text);
                let mut operands = words[1..].iter().filter(|word| !is_switch(word) && !word.text.ends_with(':'));
                let is_command = words.iter().any(|word| is_switch(word) || word.text.starts_with("\\\\"));
                found.extend(operands.nth(1).filter(|_| is_command).and_then(|word| whole(*word)));
            }
            Self::Windows => {}
        }
    }
}

/// Each value of the option, as its word and the place in it.
fn values<'a>(words: &'a [Word<'a>], option: &'a str) -> impl Iterator<Item = (Word<'a>, usize)> {
    // Short options can be run together, as in `curl -sSLu`.
    let is_last_of_group = move |word: &str| {
        option == "-u"
            && word.len() <= 7
            && word.ends_with('u')
            && word.strip_prefix('-').is_some_and(|letters| letters.bytes().all(|byte| byte.is_ascii_alphabetic()))
    };
    words.iter().enumerate().filter_map(move |(at, word)| {
        match if is_last_of_group(word.text) { "" } else { word.text.strip_prefix(option)? } {
            "" => words.get(at + 1).map(|next| (*next, 0)),
            rest if rest.starts_with('=') => Some((*word, option.len() + 1)),
            rest => (option.len() == 2 && !is_longer_option(rest)).then_some((*word, option.len())),
        }
    })
}

fn second_of_pair(text: &str, word: Word, offset: usize, joint: char) -> Option<Range<usize>> {
    // The quotes of `--user='name:secret'` are inside the word.
    let is_quoted = word.is_quoted || (offset > 0 && word.text[offset..].starts_with(lines::QUOTES));
    let pair = Word { text: &text[word.secret_from(text, offset, |_| true)?], is_quoted: true };
    let pair = if is_quoted { pair } else { Word { text: &word.text[offset..], is_quoted } };
    let (name, password) = pair.text.split_once(joint)?;
    if password.is_empty() && name.len() >= 16 && Shape::of(name) == Shape::Random {
        return Some(span_of(text, name));
    }
    let is_user_and_group = is_number(name) && is_number(password);
    pair.secret_from(text, name.len() + 1, |password| is_password(password) && !is_user_and_group)
}

fn oracle_password(text: &str, word: Word) -> Option<Range<usize>> {
    let (name, rest) = word.text.split_once('/')?;
    let password = rest.rsplit_once('@').map_or(rest, |(password, _)| password);
    let is_login = !name.is_empty() && name.bytes().all(|byte| is_word_byte(byte) || b"#=".contains(&byte));
    (is_login && is_password(password)).then(|| span_of(text, password.trim_matches('"')))
}

fn is_option(word: &Word) -> bool {
    let name = word.text.split('=').next().unwrap_or(word.text);
    !word.is_quoted
        && name.starts_with('-')
        && name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-')
        && Shape::of(name) != Shape::Random
}

/// Whether the word is a `name=value`.
fn is_setting(word: &Word) -> bool {
    word.text
        .split_once('=')
        .is_some_and(|(name, _)| name.len() >= 4 && name.bytes().all(|byte| byte.is_ascii_lowercase()))
}

fn is_net_switch(word: &str) -> bool {
    List::words("/user /u /persistent /p /add /domain /delete /savecred /active /y")
        .has(word.split(':').next().unwrap_or(word))
}

/// Whether the letters after `-p` make another program's option, as in `find mysql -print`.
fn is_longer_option(rest: &str) -> bool {
    List::words("rint rint0 rune erm ath assword ort roject rofile rovider assin assout").has(rest)
}

fn is_port_mapping(value: &str) -> bool {
    value.contains(':')
        && value.trim_end_matches("/tcp").bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte))
}

/// The same option gives a port to other programs, and prose says `-p flag`.
fn is_argument_secret(value: &str) -> bool {
    let is_port = is_number(value) && ["22", "2222", "27017", "8080", "3000", "5432", "443"].contains(&value);
    is_password(value)
        && !is_port
        && !is_port_mapping(value)
        && !(Shape::of(value) == Shape::Words && is_ordinary(value))
}

/// What `echo` or a here-string gives to the command that holds `anchor`.
pub fn piped_password(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let reader = &text[anchor.clone()];
    let is_wanted = match reader {
        "-stdin" => List::words("password passwd- pass token")
            .has_end_of(tail(&text[..anchor.start], 12).replace(" -", "-").as_str()),
        _ => READ_FROM_INPUT.contains(&reader),
    };
    let word = is_wanted.then(|| here_string(text, anchor.end).or_else(|| echoed(text, anchor.end)))??;
    let offset = if reader == "chpasswd" { word.text.find(':')? + 1 } else { 0 };
    let span = word.secret_from(text, offset, is_password)?;
    Some(span_of(text, text[span].trim_end_matches("\\n")))
}

fn here_string(text: &str, at: usize) -> Option<Word<'_>> {
    let line = head(&text[at..], 200).split('\n').next()?;
    let (before, _) = line.split_once("<<< ")?;
    shell::arguments(text, at + before.len() + "<<<".len(), "<<<").first().copied()
}

fn echoed(text: &str, at: usize) -> Option<Word<'_>> {
    let before = tail(&text[..at], 400);
    let (writer, reader) = before.rsplit_once('|')?;
    let is_one_command = |command: &str| !command.replace("\\\n", "").trim_start().contains('\n');
    let (start, program) =
        ["echo ", "printf "].iter().filter_map(|program| Some((writer.rfind(program)?, program.trim_end()))).max()?;
    if reader.contains([';', '&']) || !is_one_command(reader) || !is_one_command(&writer[start..]) {
        return None;
    }
    let piped = &text[..span_of(text, writer).end];
    let last = *shell::arguments(piped, span_of(text, writer).start + start + program.len(), program).last()?;
    // Only a word that the pipe follows is its input.
    piped[span_of(text, last.text).end..].trim_matches(['"', '\'', '\\', ' ', '\n']).is_empty().then_some(last)
}
