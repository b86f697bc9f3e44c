//! What the steps of one capture share.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Mutex;

use hansard_agents::Found;
use hansard_home::Writer;

use super::ingested::Ingested;
use super::read::Reader;

/// The files that reader threads are reading at this moment.
pub(super) type BusyFiles = Mutex<HashSet<PathBuf>>;

/// A capture under way. It stays on the thread that commits, and its methods are in the modules of its steps.
pub(super) struct Capture<'a> {
    pub(super) writer: &'a Writer<'a>,
    pub(super) reader: &'a Reader<'a>,
    /// The files that hooks have named, for the caller to watch afterwards.
    pub(super) hinted: &'a mut Vec<Found>,
    pub(super) ingested: Ingested,
}
