//! Tests of the real binary, each in a sealed home folder. They are one crate so that they link once.

mod setup;
mod support;
