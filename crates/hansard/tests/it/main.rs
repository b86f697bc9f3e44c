//! Tests of the real binary, each in a sealed home folder. They are one crate so that they link once.

mod capture;
mod context;
mod curation;
mod damage;
mod data;
mod forget;
mod graph;
mod mcp;
mod moving_in;
mod notes;
mod projects;
mod questions;
mod reference;
mod search;
mod semantic;
mod serve;
mod setup;
mod soak;
mod support;
mod sync;
mod worker;
