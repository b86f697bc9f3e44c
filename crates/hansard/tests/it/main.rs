//! Tests of the real binary, each in a sealed home folder. They are one crate so that they link once.

mod capture;
mod context;
mod curation;
mod graph;
mod mcp;
mod notes;
mod projects;
mod questions;
mod reference;
mod search;
mod semantic;
mod setup;
mod support;
mod sync;
mod worker;
