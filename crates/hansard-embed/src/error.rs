//! What can go wrong in getting a model or running it.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} is not downloaded, and HF_HUB_OFFLINE is set")]
    Offline(String),
    #[error("{0} has no tokenizer.json, or no ONNX weights (onnx/model_quantized.onnx, onnx/model.onnx or model.onnx)")]
    Incomplete(String),
    #[error("cannot download {0}: {1}")]
    Download(String, ureq::Error),
    #[error("{0} does not match its checksum")]
    Checksum(String),
    #[error("the model cannot be run: {0}")]
    Model(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub type Result<T> = std::result::Result<T, Error>;
