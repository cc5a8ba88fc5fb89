//! Ed25519 keys, in the PEM files that OpenSSL writes.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};

use crate::{Error, Result, Sha256};

/// What RFC 8410 puts before a key's 32 bytes.
const PRIVATE_PREFIX: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
const PUBLIC_PREFIX: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";
const PRIVATE: &str = "PRIVATE KEY";
const PUBLIC: &str = "PUBLIC KEY";

pub struct SigningKey(Ed25519KeyPair);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKey(Vec<u8>);

impl SigningKey {
    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read(path).map_err(Error::io("read", path))?;
        Self::from_pem(&text).ok_or_else(|| Error::NotAKey { path: path.to_owned(), kind: "private" })
    }

    /// The key at `path`, which is made if it is not there. One that cannot be saved signs only this once.
    pub fn read_or_create(path: &Path) -> Result<Self> {
        if path.exists() {
            return Self::read(path);
        }
        let seed = ring::rand::generate::<[u8; 32]>(&ring::rand::SystemRandom::new());
        let seed = seed.map_err(|_| Error::io("create", path)(io::Error::other("there is no source of randomness")))?;
        let text = to_pem(PRIVATE, &[PRIVATE_PREFIX, &seed.expose()].concat());
        let save = |folder: &Path| -> io::Result<()> {
            fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(text.as_bytes())?;
            file.as_file().sync_all()?;
            Ok(file.into_temp_path().persist_noclobber(path)?)
        };
        // Of two runs that start together, both use the key that was saved first.
        let _ = path.parent().map(save);
        Self::read(path).or_else(|error| Self::from_pem(text.as_bytes()).ok_or(error))
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.public_key().as_ref().to_vec())
    }

    pub(super) fn sign(&self, message: &[u8]) -> impl AsRef<[u8]> + use<> {
        self.0.sign(message)
    }

    fn from_pem(text: &[u8]) -> Option<Self> {
        Ed25519KeyPair::from_pkcs8_maybe_unchecked(&from_pem(PRIVATE, text)?).ok().map(Self)
    }
}

impl PublicKey {
    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read(path).map_err(Error::io("read", path))?;
        Self::from_pem(&text).ok_or_else(|| Error::NotAKey { path: path.to_owned(), kind: "public" })
    }

    /// The hash of its DER form.
    pub fn id(&self) -> Sha256 {
        Sha256::of(self.to_der())
    }

    pub(super) fn has_signed(&self, message: &[u8], signature: &[u8]) -> bool {
        UnparsedPublicKey::new(&ED25519, &self.0).verify(message, signature).is_ok()
    }

    pub(super) fn to_pem(&self) -> String {
        to_pem(PUBLIC, &self.to_der())
    }

    pub(super) fn from_pem(text: &[u8]) -> Option<Self> {
        from_pem(PUBLIC, text)?.strip_prefix(PUBLIC_PREFIX).filter(|key| key.len() == 32).map(|key| Self(key.to_vec()))
    }

    fn to_der(&self) -> Vec<u8> {
        [PUBLIC_PREFIX, &self.0].concat()
    }
}

fn to_pem(label: &str, der: &[u8]) -> String {
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", BASE64_STANDARD.encode(der))
}

fn from_pem(label: &str, text: &[u8]) -> Option<Vec<u8>> {
    let text = String::from_utf8_lossy(text);
    let (body, _) = text.split_once(&format!("-----BEGIN {label}-----"))?.1.split_once("-----END")?;
    BASE64_STANDARD.decode(body.split_whitespace().collect::<String>()).ok()
}
