//! The [`Client`] signs requests, sends them, and tries again after whatever may pass: throttling, a fault of the
//! server, a time-out, or an answer that breaks off. It contacts only the endpoint, so it follows no redirect and
//! uses no proxy.

use std::{
    io,
    sync::OnceLock,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use rusty_s3::{Credentials, Method};
use ureq::{Agent, http};

use super::{
    contact::Contact,
    credentials::CredentialCache,
    failure::{Failure, Refusal},
    patience::Patience,
    request::{Answer, Request},
    settings::Settings,
};
use crate::{model::Fault, store::traffic::Traffic, threads::Control};

/// Each pause is twice as long as the one before, up to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);
/// A signature holds for this long, which also allows for a clock that is a little off.
const SIGNATURE_SECONDS: u64 = 15 * 60;
/// This many connections are kept open between requests.
const IDLE_CONNECTIONS: usize = 64;

pub struct Client {
    settings: Settings,
    agent: Agent,
    credentials: CredentialCache,
    contact: Contact,
    patience: Patience,
}

impl Client {
    /// Reads the settings on first use, so that a job on a disk never looks at them.
    pub fn shared() -> io::Result<&'static Self> {
        static CLIENT: OnceLock<Result<Client, String>> = OnceLock::new();
        CLIENT.get_or_init(Self::new).as_ref().map_err(|cause| io::Error::other(cause.clone()))
    }

    fn new() -> Result<Self, String> {
        let settings = Settings::load()?;
        let timeout = Some(settings.timeout);
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .tls_config(settings.tls()?)
            .user_agent(concat!("fonds/", env!("CARGO_PKG_VERSION")))
            .accept_encoding("identity")
            .timeout_connect(timeout)
            .timeout_per_read(timeout)
            .timeout_per_write(timeout)
            .max_idle_connections(IDLE_CONNECTIONS)
            .max_idle_connections_per_host(IDLE_CONNECTIONS)
            .build();
        Ok(Self {
            settings,
            agent: config.new_agent(),
            credentials: CredentialCache::default(),
            contact: Contact::default(),
            patience: Patience::default(),
        })
    }

    /// Sends a request until `read` has made something of a successful answer.
    pub fn call<T>(
        &self,
        request: &Request,
        control: &Control,
        mut read: impl FnMut(Answer) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.with_retries(control, || read(self.send(request)?))
    }

    /// Like [`Self::call`], for a caller that treats every failure alike.
    pub fn call_or_explain<T>(
        &self,
        request: &Request,
        control: &Control,
        read: impl FnMut(Answer) -> Result<T, Failure>,
    ) -> io::Result<T> {
        self.call(request, control, read).map_err(|failure| self.explain(failure, request.action))
    }

    pub fn explain(&self, failure: Failure, action: &str) -> io::Error {
        failure.into_error(&self.settings.origin(), action)
    }

    /// Makes the attempt until it succeeds, fails for good, or has been made often enough.
    pub fn with_retries<T>(
        &self,
        control: &Control,
        mut attempt: impl FnMut() -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.contact.check()?;
        let began = Instant::now();
        let mut pause = FIRST_PAUSE;
        let mut attempts_left = self.settings.attempts;
        loop {
            control.check()?;
            let failure = match attempt() {
                Err(failure) if failure.may_pass() => failure,
                // Such a fault may come from a request inside the attempt, so it says nothing of the store.
                Err(Failure::Final(fault)) => return Err(fault.into()),
                result => {
                    self.contact.note_answer();
                    return result;
                }
            };
            attempts_left -= 1;
            if attempts_left == 0 {
                self.contact.note_failed_round(began, &failure);
                return Err(failure);
            }
            // The random part keeps throttled threads from all coming back at once.
            control.sleep_until(Instant::now() + pause.mul_f64(0.5 + fastrand::f64()));
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// Makes one attempt. An answer with any status but 2xx is a failure.
    pub fn send(&self, request: &Request) -> Result<Answer, Failure> {
        let keys = self.credentials.current().map_err(Fault::io)?;
        match self.send_signed(request, &keys) {
            Err(Failure::Refused(refusal)) if refusal.may_mean_expired_keys() => {
                match self.credentials.renew(&keys).map_err(Fault::io)? {
                    Some(new_keys) => self.send_signed(request, &new_keys),
                    None => Err(Failure::Refused(refusal)),
                }
            }
            result => result,
        }
    }

    fn send_signed(&self, request: &Request, keys: &Credentials) -> Result<Answer, Failure> {
        let answer = self.exchange(request, self.signed_url(request, keys)?)?;
        let status = answer.status();
        if answer.is_foreign(request) {
            return Err(Failure::NoAnswer(format!(
                "a page that is not from S3 came with the status {status}"
            )));
        }
        if answer.is_success() {
            return Ok(answer);
        }
        let region = answer.header("x-amz-bucket-region").map(String::from);
        Err(Failure::Refused(Refusal::new(status, region, &answer.document)))
    }

    fn exchange(&self, request: &Request, url: String) -> Result<Answer, Failure> {
        let mut builder = http::Request::builder().method(request.method.to_str()).uri(url);
        for (name, value) in &request.headers {
            builder = builder.header(*name, value);
        }
        let has_body = matches!(request.method, Method::Put | Method::Post);
        let (agent, body, is_for_range) = (self.agent.clone(), request.body.clone(), request.is_for_range());
        self.patience.wait_for(request, move || {
            let unsendable = |_| Fault::io("its name cannot be sent to the store");
            Traffic::count_request(body.len());
            let response = if has_body {
                agent.run(builder.body(&body[..]).map_err(unsendable)?)
            } else {
                agent.run(builder.body(()).map_err(unsendable)?)
            };
            Answer::receive(response.map_err(Failure::of_client)?, is_for_range)
        })?
    }

    fn signed_url(&self, request: &Request, keys: &Credentials) -> Result<String, Fault> {
        let bucket = self.settings.bucket(&request.object.bucket).map_err(Fault::io)?;
        let url = rusty_s3::signing::sign(
            &Timestamp::now(),
            request.method,
            bucket.object_url(&request.object.key),
            keys.key(),
            keys.secret(),
            keys.token(),
            bucket.region(),
            SIGNATURE_SECONDS,
            request.query.iter().map(|(name, value)| (*name, value.as_str())),
            request.headers.iter().map(|(name, value)| (*name, value.as_str())),
        );
        Ok(url.into())
    }
}
