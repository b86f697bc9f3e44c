//! Everything that differs between operating systems.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};

pub use system::*;

/// Whether a file can be deleted while a process has it mapped.
pub const DELETES_MAPPED_FILES: bool = cfg!(unix);

/// Makes memory come in small pages, which are slower to fill but can each be given back.
pub fn prefer_small_pages() {
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}

/// Starts a process that shares nothing with this one, and that a signal to this one's group does not reach.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    detach(without_streams(command)).spawn()
}

fn without_streams(command: &mut Command) -> &mut Command {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null())
}

/// Starts the first of the system's programs for showing a URL that is installed, and does not wait for it.
pub fn open_in_browser(url: &str) -> Option<Child> {
    // `open::that` would pass our umask on to the browser, and let Ctrl-C here end it.
    for mut command in open::commands(url) {
        as_the_user(without_streams(&mut command));
        // On Windows, detaching also lowers the priority, which the browser would inherit.
        if cfg!(unix) {
            detach(&mut command);
        }
        if let Ok(child) = command.spawn() {
            return Some(child);
        }
    }
    None
}

/// Writes a file so that readers see the old contents or the new, never a part.
pub fn write_atomically<E: From<io::Error>>(path: &Path, fill: impl FnOnce(&File) -> Result<(), E>) -> Result<(), E> {
    let draft = tempfile::Builder::new().prefix(".hansard").tempfile_in(path.parent().unwrap_or(path))?;
    fill(draft.as_file())?;
    draft.persist(path).map_err(io::Error::from)?;
    Ok(())
}

/// As [`write_atomically`], and the new contents are on the disk before they take the place of the old.
pub fn write_durably(path: &Path, fill: impl FnOnce(&File) -> anyhow::Result<()>) -> anyhow::Result<()> {
    write_atomically(path, |file| {
        fill(file)?;
        file.sync_all()?;
        hansard_model::fault::point()?;
        Ok(())
    })
}

#[cfg(unix)]
mod system {
    use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
    use std::os::unix::process::CommandExt;
    use std::sync::OnceLock;
    use std::{fs, io};

    use rustix::fs::Mode;
    use rustix::process::{Pid, Signal};

    use super::{Command, Path};

    /// The permission bits of a file's group and of everyone else.
    const OTHERS_BITS: u32 = 0o077;
    const PRIVATE_FOLDER_MODE: u32 = 0o700;
    const BACKGROUND_NICENESS: i32 = 10;

    /// How the names of network file systems begin.
    const NETWORK_FILE_SYSTEMS: &[&str] = &[
        "nfs",
        "cifs",
        "smb",
        "afs",
        "afpfs",
        "ceph",
        "9p",
        "lustre",
        "glusterfs",
        "sshfs",
        "rclone",
        "davfs",
        "webdav",
    ];

    /// The umask that this process started with.
    static USERS_MASK: OnceLock<Mode> = OnceLock::new();

    /// Makes every file that this process creates its owner's alone.
    pub fn keep_files_private() {
        USERS_MASK.get_or_init(|| rustix::process::umask(Mode::RWXG | Mode::RWXO));
    }

    /// Has a program of the user's create files as it would if they had started it themselves.
    #[expect(unsafe_code, reason = "umask is safe to call between fork and exec")]
    pub fn as_the_user(command: &mut Command) -> &mut Command {
        let Some(mask) = USERS_MASK.get().copied() else { return command };
        unsafe {
            command.pre_exec(move || {
                rustix::process::umask(mask);
                Ok(())
            })
        }
    }

    pub fn create_private_folder(path: &Path) -> io::Result<()> {
        fs::DirBuilder::new().recursive(true).mode(PRIVATE_FOLDER_MODE).create(path)?;
        if !is_private(path)? {
            fs::set_permissions(path, fs::Permissions::from_mode(PRIVATE_FOLDER_MODE))?;
        }
        Ok(())
    }

    pub fn is_private(path: &Path) -> io::Result<bool> {
        Ok(path.metadata()?.permissions().mode() & OTHERS_BITS == 0)
    }

    pub fn free_bytes(path: &Path) -> Option<u64> {
        rustix::fs::statvfs(path).ok().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))
    }

    /// The kind of network file system that a path is on, if it is on one.
    pub fn network_file_system(path: &Path) -> Option<String> {
        let kind = file_system(&path.canonicalize().ok()?)?;
        let name = kind.trim_start_matches("fuse.");
        NETWORK_FILE_SYSTEMS.iter().any(|start| name.starts_with(start)).then_some(kind)
    }

    #[cfg(target_os = "linux")]
    fn file_system(path: &Path) -> Option<String> {
        mounted_at(&fs::read_to_string("/proc/self/mounts").ok()?, path).map(str::to_owned)
    }

    #[cfg(not(target_os = "linux"))]
    fn file_system(path: &Path) -> Option<String> {
        let name = rustix::fs::statfs(path).ok()?.f_fstypename;
        Some(name.iter().take_while(|letter| **letter != 0).map(|letter| char::from(*letter as u8)).collect())
    }

    /// The kind of the innermost mount that holds the path. Of two at one place, the later hides the earlier.
    #[cfg(target_os = "linux")]
    fn mounted_at<'a>(mounts: &'a str, path: &Path) -> Option<&'a str> {
        let all = mounts.lines().filter_map(Mount::parse);
        let holding = all.filter(|mount| path.starts_with(&mount.folder));
        holding.max_by_key(|mount| mount.folder.len()).map(|mount| mount.kind)
    }

    #[cfg(target_os = "linux")]
    struct Mount<'a> {
        folder: String,
        kind: &'a str,
    }

    #[cfg(target_os = "linux")]
    impl<'a> Mount<'a> {
        /// A line has the device, the folder and the kind. A space in the folder's name is written in octal.
        fn parse(line: &'a str) -> Option<Self> {
            let mut fields = line.split(' ').skip(1);
            let folder = fields.next()?.replace("\\040", " ");
            let kind = fields.next()?;
            Some(Self { folder, kind })
        }
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn the_innermost_mount_counts() {
        let mounts = "/dev/a / ext4 rw 0 0\nauto /my\\040home autofs rw 0 0\nhost:/x /my\\040home nfs4 rw 0 0\n";
        assert_eq!(mounted_at(mounts, Path::new("/my home/store")), Some("nfs4"));
        assert_eq!(mounted_at(mounts, Path::new("/my homes")), Some("ext4"));
    }

    /// Gives the child a session, and so a process group, of its own.
    #[expect(unsafe_code, reason = "setsid is safe to call between fork and exec")]
    pub fn detach(command: &mut Command) -> &mut Command {
        unsafe {
            command.pre_exec(|| {
                rustix::process::setsid()?;
                Ok(())
            })
        }
    }

    /// Call this before starting threads, which inherit it.
    pub fn lower_priority() {
        let _ = rustix::process::nice(BACKGROUND_NICENESS);
    }

    /// Has the kernel end the child if this process is killed, where it can.
    #[cfg_attr(target_os = "linux", expect(unsafe_code, reason = "prctl is safe to call between fork and exec"))]
    pub fn end_with_parent(command: &mut Command) -> &mut Command {
        #[cfg(target_os = "linux")]
        unsafe {
            command.pre_exec(|| Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?));
        }
        command
    }

    /// Ends a detached process and all that it started.
    pub fn kill_group(leader: u32) {
        if let Some(leader) = Pid::from_raw(leader as i32) {
            let _ = rustix::process::kill_process_group(leader, Signal::KILL);
        }
    }
}

#[cfg(windows)]
mod system {
    use std::io;
    use std::os::windows::process::CommandExt;

    use super::{Command, Path};

    const CREATE_NEW_PROCESS_GROUP: u32 = 0x0000_0200;
    const BELOW_NORMAL_PRIORITY_CLASS: u32 = 0x0000_4000;
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;

    /// Files below the user's profile inherit its owner-only access list.
    pub fn keep_files_private() {}

    pub fn as_the_user(command: &mut Command) -> &mut Command {
        command
    }

    pub fn create_private_folder(path: &Path) -> io::Result<()> {
        std::fs::create_dir_all(path)
    }

    pub fn is_private(path: &Path) -> io::Result<bool> {
        path.try_exists()
    }

    pub fn free_bytes(_: &Path) -> Option<u64> {
        None
    }

    /// A mapped drive resolves to its share.
    pub fn network_file_system(path: &Path) -> Option<String> {
        path.canonicalize().ok()?.to_string_lossy().starts_with(r"\\?\UNC\").then(|| "smb".to_owned())
    }

    pub fn detach(command: &mut Command) -> &mut Command {
        command.creation_flags(CREATE_NEW_PROCESS_GROUP | BELOW_NORMAL_PRIORITY_CLASS | CREATE_NO_WINDOW)
    }

    pub fn end_with_parent(command: &mut Command) -> &mut Command {
        command
    }

    /// The priority is set when the process is started.
    pub fn lower_priority() {}

    pub fn kill_group(leader: u32) {
        let _ = detach(Command::new("taskkill").args(["/F", "/T", "/PID", &leader.to_string()])).output();
    }
}
