//! Text to vectors, with an ONNX sentence model run in process.

mod embedder;
mod error;
mod files;
mod hub;
mod web;

pub use embedder::{Embedder, Embedding};
pub use error::{Error, Result};
pub use files::ModelFiles;
pub use hub::{DEFAULT_MODEL, Hub};
pub use web::web_client;
