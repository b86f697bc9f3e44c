//! Devices, and a space for them to share.

use std::fs::{self, File};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use ed25519_dalek::{Signer, SigningKey};
use serde_json::Value;

use crate::support::{Sandbox, fed, files, string, succeeded};

/// A machine with a clone of the same repository, on which nothing runs unless the test says so.
pub struct Device {
    pub sandbox: Sandbox,
    _no_worker: File,
}

impl Deref for Device {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Device {
    pub fn new() -> Self {
        let sandbox = Sandbox::new();
        repository(&sandbox, "shop");
        Self { _no_worker: sandbox.without_worker(), sandbox }
    }

    pub fn join(self, url: &str, key: &str, name: &str) -> Self {
        succeeded(fed(self.command(&["sync", "join", url, "--name", name]), key.as_bytes()));
        self
    }

    pub fn sharing(self) -> Self {
        self.run(&["sync", "share", "--yes"]);
        self
    }

    pub fn sync(&self) -> Value {
        self.json(&["sync"])["spaces"][0].take()
    }

    /// A new session of one turn, which is recorded and sent.
    pub fn tell(&self, prompt: &str) -> Value {
        self.transcript().turn(prompt, "Understood.");
        self.run(&["ingest"]);
        self.sync()
    }

    pub fn key(&self, flags: &[&str]) -> String {
        string(&self.json(&[&["sync", "key"], flags].concat())["key"])
    }

    fn secrets(&self) -> Value {
        serde_json::from_slice(&fs::read(&files(&self.store.join("spaces"))[0]).unwrap()).unwrap()
    }

    pub fn id(&self) -> String {
        string(
            &self.items(&["sync", "members"]).iter().find(|device| device["is_this_device"] == true).unwrap()["device"],
        )
    }
}

pub fn repository(sandbox: &Sandbox, name: &str) -> PathBuf {
    sandbox
        .write(&format!("{name}/.git/config"), format!("[remote \"origin\"]\nurl = git@example.com:dev/{name}.git\n"));
    sandbox.home.join(name)
}

/// A space in a folder, made by the member `one`.
pub struct Team {
    pub folder: tempfile::TempDir,
    pub url: String,
    pub key: String,
}

impl Team {
    pub fn new() -> (Self, Device) {
        let (folder, owner) = (tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap(), Device::new());
        let url = folder.path().display().to_string();
        let key = string(&owner.json(&["sync", "init", &url, "--name", "one"])["key"]);
        (Self { folder, url, key }, owner)
    }

    pub fn member(&self, name: &str) -> Device {
        Device::new().join(&self.url, &self.key, name)
    }

    pub fn machine_of(&self, member: &Device) -> Device {
        Device::new().join(&self.url, &member.key(&["--mine"]), "ignored")
    }

    pub fn bundles(&self) -> Vec<PathBuf> {
        let mut bundles = files(&self.folder.path().join("bundles"));
        bundles.sort();
        bundles
    }

    /// Writes a device's first bundle as a changed client could: properly signed, and with any lines.
    pub fn write_bundle(&self, device: &Device, lines: &[Value]) {
        let (space, name) = (device.secrets(), format!("bundles/{}/0000000001-1-0", device.id()));
        let key: age::pq::Identity = string(&space["roster"]["keys"][0]).parse().unwrap();
        let plain = lines.iter().fold("{\"format\":1}".to_owned(), |all, line| format!("{all}\n{line}"));
        let encrypted = age::encrypt(&key.to_public(), &zstd::encode_all(plain.as_bytes(), 1).unwrap()).unwrap();
        let seed = blake3::derive_key("hansard sync 1 signing key", string(&space["device"]).as_bytes());
        let message = format!("hansard sync 1\n{}\n{name}\n{}", string(&space["id"]), blake3::hash(&encrypted));
        let signature = SigningKey::from_bytes(&seed).sign(message.as_bytes());
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, [&signature.to_bytes()[..], &encrypted].concat()).unwrap();
    }

    /// All that a holder of the space's keys can read in its bundles, found without the product's help.
    pub fn plain_text(&self, member: &Device) -> String {
        let space = member.secrets();
        let keys = space["roster"]["keys"].as_array().unwrap().iter();
        let keys: Vec<age::pq::Identity> = keys.map(|key| string(key).parse().unwrap()).collect();
        let open = |path: &PathBuf| {
            let sealed = fs::read(path).unwrap();
            let encrypted = sealed.get(64..)?;
            let plain = keys.iter().find_map(|key| age::decrypt(key, encrypted).ok())?;
            Some(String::from_utf8(zstd::decode_all(&plain[..]).unwrap()).unwrap())
        };
        self.bundles().iter().filter_map(open).collect()
    }
}

pub fn copy_folder(from: &Path, to: &Path) {
    for file in files(from).iter().filter(|file| file.extension().is_none_or(|extension| extension != "lock")) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file, copy).unwrap();
    }
}
