//! Secret keys, and the envelope around every object: an Ed25519 signature, then an `age` file.
//!
//! The signature covers the space, the object's name and the ciphertext, so an object cannot be moved or replayed.

use std::io::{Read, Write};

use age::pq::{Identity, Recipient};
use age::secrecy::ExposeSecret;
use anyhow::{Context, Result, anyhow, ensure};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};

const SIGNATURE_BYTES: usize = 64;
/// Room to start with for what `age` adds to a text.
const AGE_OVERHEAD_BYTES: usize = 1024;
const DAMAGED: &str = "it is damaged or incomplete";

/// The key of a space, a member or a device: an `age` identity. A member's or a device's also yields its signing key.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SecretKey(String);

impl SecretKey {
    pub fn generate() -> Self {
        Self::of(&Identity::generate())
    }

    pub fn parse(text: &str) -> Option<Self> {
        Some(Self::of(&text.parse().ok()?))
    }

    fn of(identity: &Identity) -> Self {
        Self(identity.to_string().expose_secret().to_owned())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    fn identity(&self) -> Result<Identity> {
        self.0.parse().map_err(|_| anyhow!("a key of the space is damaged"))
    }

    fn signing_key(&self) -> SigningKey {
        SigningKey::from_bytes(&blake3::derive_key("hansard sync 1 signing key", self.0.as_bytes()))
    }

    /// What to encrypt to. That of a space's key is never written down, so only a holder of the key can use it.
    pub fn recipient(&self) -> Result<String> {
        Ok(self.identity()?.to_public().to_string())
    }

    /// The public key that checks this secret's signatures, in hex.
    pub fn signer(&self) -> String {
        hex::encode(self.signing_key().verifying_key().as_bytes())
    }

    /// The signature of a statement, in hex.
    pub fn sign(&self, statement: &str) -> String {
        hex::encode(self.signing_key().sign(statement.as_bytes()).to_bytes())
    }
}

/// Whether [`SecretKey::sign`] gave this signature to the holder of `signer`.
pub fn is_signed(signer: &str, statement: &str, signature: &str) -> bool {
    hex::FromHex::from_hex(signature).is_ok_and(|signature| is_signature(signer, statement, &signature))
}

fn is_signature(signer: &str, statement: &str, signature: &[u8; SIGNATURE_BYTES]) -> bool {
    let key = hex::FromHex::from_hex(signer).ok().and_then(|key| VerifyingKey::from_bytes(&key).ok());
    key.is_some_and(|key| key.verify_strict(statement.as_bytes(), &Signature::from_bytes(signature)).is_ok())
}

pub fn encrypt(recipients: &[String], plain: &[u8]) -> Result<Vec<u8>> {
    let parse = |recipient: &String| recipient.parse::<Recipient>().map_err(|_| anyhow!("a device's key is damaged"));
    let recipients = recipients.iter().map(parse).collect::<Result<Vec<_>>>()?;
    let encryptor = age::Encryptor::with_recipients(recipients.iter().map(|recipient| recipient as _))?;
    let mut writer = encryptor.wrap_output(Vec::with_capacity(plain.len() + AGE_OVERHEAD_BYTES))?;
    writer.write_all(plain)?;
    Ok(writer.finish()?)
}

/// Whether anything can be encrypted to this.
pub fn is_recipient(recipient: &String) -> bool {
    encrypt(std::slice::from_ref(recipient), &[]).is_ok()
}

pub struct Decrypted {
    pub plain: Vec<u8>,
    /// Which of the keys opened it.
    pub key_index: usize,
}

/// Tries the keys from the last, which is the newest.
pub fn decrypt(keys: &[SecretKey], encrypted: &[u8]) -> Result<Decrypted> {
    for (key_index, key) in keys.iter().enumerate().rev() {
        let decryptor = age::Decryptor::new_buffered(encrypted).ok().context(DAMAGED)?;
        if let Ok(mut reader) = decryptor.decrypt(std::iter::once(&key.identity()? as _)) {
            let mut plain = Vec::with_capacity(encrypted.len());
            reader.read_to_end(&mut plain).ok().context(DAMAGED)?;
            return Ok(Decrypted { plain, key_index });
        }
    }
    Err(anyhow!("none of this device's keys opens it"))
}

/// What the signature of an envelope covers.
fn statement(space: &str, name: &str, encrypted: &[u8]) -> String {
    format!("hansard sync 1\n{space}\n{name}\n{}", blake3::hash(encrypted))
}

/// Encrypts and signs the object that is to be stored under `name`.
pub fn seal(space: &str, name: &str, signer: &SecretKey, recipients: &[String], plain: &[u8]) -> Result<Vec<u8>> {
    let encrypted = encrypt(recipients, plain)?;
    let signature = signer.signing_key().sign(statement(space, name, &encrypted).as_bytes());
    Ok([&signature.to_bytes()[..], &encrypted].concat())
}

/// The `age` file, without a look at the signature.
pub fn unverified(sealed: &[u8]) -> &[u8] {
    sealed.get(SIGNATURE_BYTES..).unwrap_or_default()
}

/// The `age` file, if `signer` sealed it under this name.
pub fn verified<'a>(space: &str, name: &str, signer: &str, sealed: &'a [u8]) -> Result<&'a [u8]> {
    let parts = sealed.split_first_chunk::<SIGNATURE_BYTES>();
    ensure!(
        parts.is_some_and(|(signature, encrypted)| is_signature(signer, &statement(space, name, encrypted), signature)),
        "its signature does not match: it is damaged, forged or not completely copied"
    );
    Ok(unverified(sealed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_roster_can_be_addressed_to_two_thousand_devices() {
        let first = SecretKey::generate();
        let last = SecretKey::generate();
        let mut recipients = vec![first.recipient().unwrap(); 2000];
        recipients.push(last.recipient().unwrap());
        assert_eq!(decrypt(&[last], &encrypt(&recipients, b"key").unwrap()).unwrap().plain, b"key");
    }

    #[test]
    fn an_envelope_opens_only_whole_in_its_place_and_from_its_signer() {
        let key = SecretKey::generate();
        let device = SecretKey::generate();
        let other = SecretKey::generate();
        let sealed = seal("space", "name", &device, &[key.recipient().unwrap()], b"text").unwrap();
        let encrypted = verified("space", "name", &device.signer(), &sealed).unwrap();
        let decrypted = decrypt(&[key, other.clone()], encrypted).unwrap();
        assert_eq!(decrypted.plain, b"text");
        assert_eq!(decrypted.key_index, 0);
        assert!(decrypt(std::slice::from_ref(&other), encrypted).is_err());
        assert!(verified("space", "name", &other.signer(), &sealed).is_err());
        assert!(verified("space", "moved", &device.signer(), &sealed).is_err());
        assert!(verified("another", "name", &device.signer(), &sealed).is_err());
        assert!((0..sealed.len()).all(|cut| verified("space", "name", &device.signer(), &sealed[..cut]).is_err()));
    }
}
