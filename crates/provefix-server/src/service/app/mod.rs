//! The GitHub App: alerts start runs, which act with a token for one repository.

mod alert;
pub(super) mod webhook;

use std::path::Path;
use std::time::SystemTime;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use provefix_github::{GitHub, Slug};
use provefix_http::{Client, Secret};
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use rustls_pki_types::PrivateKeyDer;
use rustls_pki_types::pem::PemObject;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Error;
use crate::guard::SHORTEST_TOKEN;

pub const SECRET_VARIABLE: &str = "PROVEFIX_WEBHOOK_SECRET";

pub struct App {
    id: String,
    key: RsaKeyPair,
    secret: Secret,
    repositories: Vec<Slug>,
    github: GitHub,
}

impl App {
    /// The webhook's secret comes from the environment.
    pub fn new(id: String, key_file: &Path, repositories: Vec<Slug>, github: GitHub) -> Result<Self, Error> {
        let secret = Secret::from_variable(SECRET_VARIABLE).filter(|secret| secret.expose().len() >= SHORTEST_TOKEN);
        let secret = secret.ok_or(Error::NoWebhookSecret(SHORTEST_TOKEN))?;
        let pem = std::fs::read(key_file).map_err(Error::io(key_file))?;
        let key = match PrivateKeyDer::from_pem_slice(pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&pem)) {
            Ok(PrivateKeyDer::Pkcs1(key)) => RsaKeyPair::from_der(key.secret_pkcs1_der()).ok(),
            Ok(PrivateKeyDer::Pkcs8(key)) => RsaKeyPair::from_pkcs8(key.secret_pkcs8_der()).ok(),
            _ => None,
        };
        Ok(Self { id, key: key.ok_or(Error::AppKey)?, secret, repositories, github })
    }

    fn allows(&self, repository: &Slug) -> bool {
        self.repositories.iter().any(|own| own.to_string().eq_ignore_ascii_case(&repository.to_string()))
    }

    /// It lasts an hour, so it is asked for when a run starts, not when it is queued. It is never stored.
    pub(super) fn token(&self, installation: i64, project: &str) -> Result<Secret, Error> {
        #[derive(Deserialize)]
        struct Grant {
            token: String,
        }
        let repository = self.github.place(project).map(|place| place.repository).filter(|own| self.allows(own));
        let request = json!({
            "repositories": [repository.ok_or(Error::NoLongerAllowed)?.name],
            "permissions": { "contents": "write", "pull_requests": "write" },
        });
        let github = GitHub::new(self.github.service().address(), Some(self.proof()?), Client::default())?;
        let call = github.service().post(&format!("app/installations/{installation}/access_tokens")).json(&request);
        Ok(Secret::new(github.ask::<Grant>(call)?.token))
    }

    /// A JSON web token. It starts a minute ago and ends before GitHub's ten minutes, as clocks differ.
    fn proof(&self) -> Result<Secret, Error> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let part = |value: Value| BASE64_URL_SAFE_NO_PAD.encode(value.to_string());
        let claims = json!({ "iat": now.saturating_sub(60), "exp": now + 480, "iss": self.id });
        let message = format!("{}.{}", part(json!({ "alg": "RS256", "typ": "JWT" })), part(claims));
        let mut signature = vec![0; self.key.public().modulus_len()];
        let signed = self.key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message.as_bytes(), &mut signature);
        signed.map_err(|_| Error::AppKey)?;
        Ok(Secret::new(format!("{message}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature))))
    }
}
