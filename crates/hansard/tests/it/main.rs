//! Tests of the real binary, each in a sealed home folder. They are one crate so that they link once.

mod capture;
mod context;
mod curation;
mod damage;
mod data;
mod exclusions;
mod forget;
mod graph;
mod lists;
mod mcp;
mod moving_in;
mod notes;
mod off_the_record;
mod projects;
mod questions;
mod reference;
mod rules;
mod search;
mod semantic;
mod serve;
mod setup;
mod soak;
mod support;
mod sync;
mod worker;
mod writes;
