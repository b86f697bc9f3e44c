//! The two files that make up a model.

use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct ModelFiles {
    pub weights: PathBuf,
    pub tokenizer: PathBuf,
}

impl ModelFiles {
    /// Where a model's weights may be, from the most preferred.
    pub(crate) const WEIGHTS: [&str; 3] = ["onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx"];
    pub(crate) const TOKENIZER: &str = "tokenizer.json";

    /// None unless the folder has both.
    pub(crate) fn in_folder(folder: &Path) -> Option<Self> {
        let weights = Self::WEIGHTS.iter().map(|name| folder.join(name)).find(|path| path.is_file())?;
        let tokenizer = folder.join(Self::TOKENIZER);
        if !tokenizer.is_file() {
            return None;
        }
        Some(Self { weights, tokenizer })
    }
}
