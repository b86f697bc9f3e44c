//! Text to vectors, with an ONNX sentence model run in process.

mod hub;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rten::{Model, ModelOptions, NodeId, RunOptions, ThreadPool};
use rten_tensor::NdTensor;
use rten_tensor::prelude::*;
use tokenizers::{EncodeOptions, Override, Tokenizer, TruncationParams};

pub use hub::{DEFAULT_MODEL, Hub, web_client};

/// Sentence models are trained on no more than this.
const MAX_TOKENS: usize = 256;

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

fn unusable(error: impl std::fmt::Display) -> Error {
    Error::Model(error.to_string())
}

#[derive(Clone, Debug)]
pub struct ModelFiles {
    pub weights: PathBuf,
    pub tokenizer: PathBuf,
}

impl ModelFiles {
    const WEIGHTS: [&str; 3] = ["onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx"];
    const TOKENIZER: &str = "tokenizer.json";

    fn in_folder(folder: &Path) -> Option<Self> {
        let weights = Self::WEIGHTS.iter().map(|name| folder.join(name)).find(|path| path.is_file())?;
        Some(Self { weights, tokenizer: Some(folder.join(Self::TOKENIZER)).filter(|path| path.is_file())? })
    }
}

pub struct Embedding {
    /// Of unit length.
    pub vector: Vec<f32>,
    pub tokens: usize,
}

pub struct Embedder {
    model: Model,
    tokenizer: Tokenizer,
}

impl Embedder {
    pub fn load(files: &ModelFiles) -> Result<Self> {
        std::thread::scope(|scope| {
            let tokenizer = scope.spawn(|| tokenizers::from_file(&files.tokenizer).map_err(unusable));
            let model =
                ModelOptions::with_all_ops().prepack_weights(true).load_file(&files.weights).map_err(unusable)?;
            Ok(Self { model, tokenizer: tokenizer.join().map_err(|_| unusable("its tokenizer is damaged"))?? })
        })
    }

    /// Embeds one text on one core. Texts are never batched: an int8 model's output depends on the rest of the batch.
    pub fn embed(&self, text: &str) -> Result<Embedding> {
        thread_local!(static ONE_CORE: Arc<ThreadPool> = Arc::new(ThreadPool::with_num_threads(1)));
        let (mut truncation, mut options) = (TruncationParams::default(), EncodeOptions::default());
        truncation.max_length = MAX_TOKENS;
        (options.padding, options.truncation) = (Override::Off, Override::With(truncation));
        let encodings = self.tokenizer.encode(text, &options).wait().map_err(unusable)?;
        let ids: Vec<i32> = encodings.iter().flat_map(|encoding| encoding.ids()).map(|id| *id as i32).collect();
        let tokens = ids.len();
        let input = |node: &NodeId| {
            let values = match self.model.node_info(*node).and_then(|info| info.name()) {
                Some("attention_mask") => vec![1; tokens],
                Some("token_type_ids") => vec![0; tokens],
                _ => ids.clone(),
            };
            (*node, NdTensor::from_data([1, tokens], values).into())
        };
        let output = *self.model.output_ids().first().ok_or_else(|| unusable("it has no output"))?;
        let options = RunOptions::default().with_thread_pool(Some(ONE_CORE.with(Arc::clone)));
        let [states] = self
            .model
            .run_n(self.model.input_ids().iter().map(input).collect(), [output], Some(options))
            .map_err(unusable)?;
        let states: NdTensor<f32, 3> = states.try_into().map_err(unusable)?;
        let mut vector = vec![0.0; states.size(2)];
        for token in states.to_vec().chunks(vector.len().max(1)) {
            vector.iter_mut().zip(token).for_each(|(sum, value)| *sum += value);
        }
        let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        vector.iter_mut().for_each(|value| *value /= length);
        Ok(Embedding { vector, tokens })
    }
}
