//! What sync needs of the place that a space lives in.

use anyhow::Result;

/// An entry in a listing.
#[derive(Clone, Debug)]
pub struct Object {
    /// Within the folder that was listed.
    pub name: String,
    pub size: u64,
    /// Changes when the contents do.
    pub version: String,
}

impl Object {
    /// Differs for other contents under the same name.
    pub fn fingerprint(&self) -> String {
        format!("{} {}", self.size, self.version)
    }
}

/// What a folder and a bucket can both do. Objects are created and deleted, but never changed.
pub trait Storage: Sync {
    /// One page of the objects in `folder` whose names sort after `after`, and the token for the next.
    fn list(&self, folder: &str, after: &str, token: Option<String>) -> Result<(Vec<Object>, Option<String>)>;
    /// None if there is no such object.
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>>;
    /// False if the name is taken.
    fn create(&self, name: &str, bytes: &[u8]) -> Result<bool>;
    fn delete(&self, name: &str) -> Result<()>;
}
