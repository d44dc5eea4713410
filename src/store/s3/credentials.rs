//! The keys that sign requests come from the environment, or else from the profile, which may name a program that
//! prints them. They never come from a metadata service, and no message holds any of them.

use std::process::{Command, Stdio};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use rusty_s3::Credentials;
use serde::Deserialize;

use super::profile::{Profile, variable};

/// A program that has failed is not run again for this long, however many requests are waiting.
const PAUSE_AFTER_FAILURE: SignedDuration = SignedDuration::from_secs(10);
/// These settings of a profile would have fonds contact another service than the store.
const SETTINGS_FOR_OTHER_SERVICES: [&str; 4] = ["role_arn", "sso_session", "sso_start_url", "login_session"];

/// Holds the keys until they are about to expire, since an audit may run for longer than they last.
#[derive(Default)]
pub struct CredentialCache(Mutex<Option<Lookup>>);

struct Lookup {
    result: Result<Credentials, String>,
    renew_at: Timestamp,
}

/// What a `credential_process` prints.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ProcessOutput {
    access_key_id: String,
    secret_access_key: String,
    session_token: Option<String>,
    expiration: Option<Timestamp>,
}

impl CredentialCache {
    pub fn current(&self) -> Result<Credentials, String> {
        let mut held = self.0.lock();
        let now = Timestamp::now();
        let lookup = match held.take() {
            Some(lookup) if now < lookup.renew_at => lookup,
            _ => look_up(now),
        };
        held.insert(lookup).result.clone()
    }

    /// Looks the keys up anew after the store has said that they have expired, unless another thread has done so.
    /// Returns `None` if there are no other keys.
    pub fn renew(&self, expired: &Credentials) -> Result<Option<Credentials>, String> {
        self.0.lock().take_if(|lookup| lookup.result.as_ref() == Ok(expired));
        Ok(Some(self.current()?).filter(|keys| keys != expired))
    }
}

fn look_up(now: Timestamp) -> Lookup {
    let after = |duration| now.checked_add(duration).unwrap_or(now);
    match find_keys() {
        Ok((keys, None)) => Lookup { result: Ok(keys), renew_at: Timestamp::MAX },
        Ok((keys, Some(expiry))) => {
            Lookup { result: Ok(keys), renew_at: after(now.duration_until(expiry) / 2) }
        }
        Err(cause) => Lookup { result: Err(cause), renew_at: after(PAUSE_AFTER_FAILURE) },
    }
}

/// Returns the keys, and the time at which they expire.
fn find_keys() -> Result<(Credentials, Option<Timestamp>), String> {
    match (variable(&["AWS_ACCESS_KEY_ID"]), variable(&["AWS_SECRET_ACCESS_KEY"])) {
        (Some(key), Some(secret)) => return Ok((keys(key, secret, variable(&["AWS_SESSION_TOKEN"])), None)),
        (None, None) => {}
        _ => return Err("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set; set both".into()),
    }
    let profile = Profile::load()?;
    if let Some(command) = profile.get("credential_process") {
        let output = run_process(&command)
            .map_err(|cause| format!("the credential_process of the profile \"{}\" {cause}", profile.name))?;
        return Ok((
            keys(output.access_key_id, output.secret_access_key, output.session_token),
            output.expiration,
        ));
    }
    if let Some(setting) = SETTINGS_FOR_OTHER_SERVICES.iter().find(|setting| profile.get(setting).is_some()) {
        let name = &profile.name;
        return Err(format!(
            "the profile \"{name}\" has {setting}, and fonds contacts only the store; use a profile with \
             `credential_process = aws configure export-credentials --profile {name}`"
        ));
    }
    match (profile.get("aws_access_key_id"), profile.get("aws_secret_access_key")) {
        (Some(key), Some(secret)) => Ok((keys(key, secret, profile.get("aws_session_token")), None)),
        _ => {
            Err("no keys were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE".into())
        }
    }
}

fn keys(key: String, secret: String, token: Option<String>) -> Credentials {
    match token.filter(|token| !token.is_empty()) {
        Some(token) => Credentials::new_with_token(key, secret, token),
        None => Credentials::new(key, secret),
    }
}

/// Runs the command without a shell. Neither the command nor what it prints is quoted, since both may hold secrets.
fn run_process(command: &str) -> Result<ProcessOutput, String> {
    let words = shlex::split(command).unwrap_or_default();
    let Some((program, arguments)) = words.split_first() else {
        return Err("has a quotation mark that is not closed".into());
    };
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output();
    let output = output.map_err(|error| format!("cannot be started: {error}"))?;
    if !output.status.success() {
        return Err(format!("has failed ({}); run it by hand to see why", output.status));
    }
    serde_json::from_slice(&output.stdout)
        .map_err(|_| "did not print AccessKeyId and SecretAccessKey as JSON".into())
}
