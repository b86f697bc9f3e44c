//! How long work tells its caller how far it is, without printing anything itself.

/// What long work is doing, for a caller that shows progress.
#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    /// For another process, which is doing this.
    Waiting(&'a str),
    Reading {
        done: u64,
        total: u64,
    },
    Indexing {
        done: u64,
        total: u64,
    },
    /// The model with this name.
    Downloading(&'a str),
    Embedding {
        done: u64,
        total: u64,
    },
    Linking {
        done: u64,
        total: u64,
    },
}

pub type Progress<'a> = &'a (dyn Fn(Step) + Sync);
