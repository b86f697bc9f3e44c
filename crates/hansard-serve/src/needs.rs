//! What a route or a tool asks of a token.

#[derive(Clone, Copy, Debug)]
pub struct Needs {
    pub writes: bool,
    /// Part of the answer does not come through the record, so it cannot be narrowed to a token's projects.
    pub whole_store: bool,
}

impl Needs {
    /// What any token may do.
    pub const READ: Self = Self { writes: false, whole_store: false };
}
