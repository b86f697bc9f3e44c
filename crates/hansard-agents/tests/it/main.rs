//! Tests of the readers, on the files in `fixtures/`. They are one crate so that they link once.

mod formats;
mod growth;
mod support;
