//! Binds a parser's saved state to the file that it was reading.
//!
//! The state names folders and branches, also of sessions that are excluded or forgotten, so it is stored encrypted.
//! The key comes from what has been read of the file. The store alone therefore tells nothing, and a state that still
//! opens proves that the file was not rewritten.

use chacha20poly1305::aead::Aead;
use chacha20poly1305::{ChaCha20Poly1305, KeyInit, Nonce};

const NONCE_BYTES: usize = 12;

/// The key to one saved state.
pub struct Seal([u8; 32]);

impl Seal {
    pub fn of(bytes_read: &[u8]) -> Self {
        Self(blake3::derive_key("hansard cursor 1 key", bytes_read))
    }

    fn cipher(&self) -> ChaCha20Poly1305 {
        ChaCha20Poly1305::new(&self.0.into())
    }

    /// The state, encrypted and in hexadecimal.
    pub fn close(&self, state: &[u8]) -> Option<String> {
        // A nonce that follows from the contents never repeats for different ones.
        let hash = blake3::keyed_hash(&self.0, state);
        let nonce: [u8; NONCE_BYTES] = *hash.as_bytes().first_chunk()?;
        let encrypted = self.cipher().encrypt(&Nonce::from(nonce), state).ok()?;
        Some(hex::encode(nonce) + &hex::encode(encrypted))
    }

    /// None if the state was closed with another seal.
    pub fn open(&self, sealed: &str) -> Option<Vec<u8>> {
        let bytes = hex::decode(sealed).ok()?;
        let (nonce, encrypted) = bytes.split_first_chunk::<NONCE_BYTES>()?;
        self.cipher().decrypt(&Nonce::from(*nonce), encrypted).ok()
    }
}
