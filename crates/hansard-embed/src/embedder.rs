//! Runs a sentence model: from a text to its tokens, to a state for each token, and to the mean of those.

use std::sync::Arc;

use rten::{Model, ModelOptions, RunOptions, ThreadPool};
use rten_tensor::NdTensor;
use rten_tensor::prelude::*;
use tokenizers::{EncodeOptions, Override, Tokenizer, TruncationParams};

use crate::{Error, ModelFiles, Result};

/// Sentence models are trained on no more than this.
const MAX_TOKENS: usize = 256;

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
    /// Loads the tokenizer and the weights side by side, since a search waits for both.
    pub fn load(files: &ModelFiles) -> Result<Self> {
        std::thread::scope(|scope| {
            let loading_tokenizer = scope.spawn(|| tokenizers::from_file(&files.tokenizer).map_err(unusable));
            let model =
                ModelOptions::with_all_ops().prepack_weights(true).load_file(&files.weights).map_err(unusable)?;
            let tokenizer = loading_tokenizer.join().map_err(|_| unusable("its tokenizer is damaged"))??;
            Ok(Self { model, tokenizer })
        })
    }

    /// Embeds one text on one core. Texts are never batched: an int8 model's output depends on the rest of the batch.
    pub fn embed(&self, text: &str) -> Result<Embedding> {
        let ids = self.token_ids(text)?;
        let states = self.token_states(&ids)?;
        Ok(Embedding { vector: unit_mean(&states), tokens: ids.len() })
    }

    fn token_ids(&self, text: &str) -> Result<Vec<i32>> {
        let mut truncation = TruncationParams::default();
        truncation.max_length = MAX_TOKENS;
        let mut options = EncodeOptions::default();
        options.padding = Override::Off;
        options.truncation = Override::With(truncation);
        let encodings = self.tokenizer.encode(text, &options).wait().map_err(unusable)?;
        Ok(encodings.iter().flat_map(|encoding| encoding.ids()).map(|id| *id as i32).collect())
    }

    /// The model's output, by text, token and dimension.
    fn token_states(&self, ids: &[i32]) -> Result<NdTensor<f32, 3>> {
        thread_local!(static ONE_CORE: Arc<ThreadPool> = Arc::new(ThreadPool::with_num_threads(1)));
        let output = *self.model.output_ids().first().ok_or_else(|| unusable("it has no output"))?;
        let mut inputs = Vec::new();
        for &node in self.model.input_ids() {
            let values = match self.model.node_info(node).and_then(|info| info.name()) {
                Some("attention_mask") => vec![1; ids.len()],
                Some("token_type_ids") => vec![0; ids.len()],
                _ => ids.to_vec(),
            };
            inputs.push((node, NdTensor::from_data([1, ids.len()], values).into()));
        }
        let options = RunOptions::default().with_thread_pool(Some(ONE_CORE.with(Arc::clone)));
        let [states] = self.model.run_n(inputs, [output], Some(options)).map_err(unusable)?;
        states.try_into().map_err(unusable)
    }
}

/// The mean of the tokens' states, at unit length. Their sum points the same way, so it is not divided by their number.
fn unit_mean(states: &NdTensor<f32, 3>) -> Vec<f32> {
    let dimensions = states.size(2);
    let mut vector = vec![0.0; dimensions];
    for token in states.to_vec().chunks(dimensions.max(1)) {
        for (sum, value) in vector.iter_mut().zip(token) {
            *sum += value;
        }
    }
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    for value in &mut vector {
        *value /= length;
    }
    vector
}

fn unusable(error: impl std::fmt::Display) -> Error {
    Error::Model(error.to_string())
}
