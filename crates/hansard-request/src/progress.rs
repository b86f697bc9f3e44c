//! How long work tells its caller how far it is, without printing anything itself.

/// What long work is doing, for a caller that shows progress.
#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    /// Waiting for another process, which is doing what the text says.
    Waiting(&'a str),
    Reading {
        done: u64,
        total: u64,
    },
    Indexing {
        done: u64,
        total: u64,
    },
    /// Downloading the model with this name.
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

/// What long work calls with each of its steps.
pub type Progress<'a> = &'a (dyn Fn(Step) + Sync);
