//! A [`Failure`] says why a request came to nothing, and whether another attempt may help. Only the store's own
//! word that a key does not exist becomes [`io::ErrorKind::NotFound`], so an outage never passes for a loss.
//!
//! Requests are signed in their URLs, and a store may quote a request in its answer. So a message takes nothing
//! from an answer but its status, its error code and a region's name.

use std::io::{self, ErrorKind};

use serde::Deserialize;

use crate::model::Fault;

/// No error code and no region has a longer name.
const LONGEST_WORD: usize = 48;
/// These codes call for another attempt, whatever status they come with.
const PASSING_CODES: [&str; 7] = [
    "BadDigest",
    "ConditionalRequestConflict",
    "IncompleteBody",
    "InternalError",
    "OperationAborted",
    "RequestTimeout",
    "SlowDown",
];

#[derive(Clone)]
pub enum Failure {
    /// The store has answered with an error.
    Refused(Refusal),
    /// No whole answer has come. The text says what happened instead.
    NoAnswer(String),
    /// The store's certificate was not accepted. The text says why.
    Untrusted(String),
    /// No other attempt would help, and the fault says it all.
    Final(Fault),
}

#[derive(Clone)]
pub struct Refusal {
    pub status: u16,
    /// This is empty for an answer without a body, and for one that does not come from S3.
    pub code: String,
    /// The region in which the store says that the bucket lies.
    region: Option<String>,
}

/// The body of an error.
#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ErrorDocument {
    code: Option<String>,
    region: Option<String>,
}

impl Refusal {
    pub fn new(status: u16, region_header: Option<String>, body: &[u8]) -> Self {
        let document: ErrorDocument = quick_xml::de::from_reader(body).unwrap_or_default();
        let is_word = |text: &String| {
            text.len() <= LONGEST_WORD
                && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        Self {
            status,
            code: document.code.filter(is_word).unwrap_or_default(),
            region: region_header.or(document.region).filter(is_word),
        }
    }

    /// An answer to HEAD has no code, so its status alone must raise the suspicion.
    pub fn may_mean_expired_keys(&self) -> bool {
        matches!((self.code.as_str(), self.status), ("ExpiredToken" | "TokenRefreshRequired", _) | ("", 400))
    }

    pub fn may_pass(&self) -> bool {
        let is_busy = matches!(self.status, 408 | 429 | 500 | 502 | 503 | 504);
        is_busy || PASSING_CODES.contains(&self.code.as_str())
    }

    /// Says what to set or to do.
    fn advice(&self) -> String {
        let is_wrong_region = (300..400).contains(&self.status) || self.code.starts_with("Authorization");
        let advice = match (self.code.as_str(), self.status) {
            _ if is_wrong_region => {
                return format!(
                    "set AWS_REGION to {}",
                    self.region.as_deref().unwrap_or("the bucket's region")
                );
            }
            ("InvalidAccessKeyId", _) => "check AWS_ACCESS_KEY_ID or AWS_PROFILE, and AWS_ENDPOINT_URL",
            ("SignatureDoesNotMatch", _) => "check AWS_SECRET_ACCESS_KEY or AWS_PROFILE",
            ("ExpiredToken" | "TokenRefreshRequired" | "InvalidToken" | "InvalidTokenId", _) => {
                "renew AWS_SESSION_TOKEN and its keys"
            }
            ("RequestTimeTooSkewed", _) => "set this machine's clock",
            ("NoSuchBucket" | "InvalidBucketName", _) => "check the bucket's name, and AWS_ENDPOINT_URL",
            ("NoSuchUpload", _) => "another run, or a rule of the bucket, has aborted the upload",
            (_, 401 | 403) => "the keys in AWS_ACCESS_KEY_ID or AWS_PROFILE need the permission for it",
            _ if self.may_pass() => "try again later, or raise AWS_MAX_ATTEMPTS",
            _ => "check that AWS_ENDPOINT_URL names an S3 store",
        };
        advice.into()
    }
}

impl Failure {
    /// Sorts an error of the HTTP client. Some of its own messages quote the URL, so they are not used.
    pub fn of_client(error: ureq::Error) -> Self {
        match error {
            ureq::Error::Io(error) => Self::of_connection(&error),
            ureq::Error::Rustls(error) => Self::Untrusted(error.to_string()),
            ureq::Error::Timeout(_) => Self::timed_out(),
            ureq::Error::HostNotFound => Self::NoAnswer("its name is not known".into()),
            ureq::Error::ConnectionFailed => Self::NoAnswer("no connection could be made".into()),
            _ => Self::NoAnswer("its answer is not HTTP".into()),
        }
    }

    fn timed_out() -> Self {
        Self::NoAnswer("it was silent for longer than FONDS_S3_TIMEOUT allows".into())
    }

    /// Sorts an error in reading or writing a connection.
    pub fn of_connection(error: &io::Error) -> Self {
        if let Some(error) = error.get_ref().and_then(|inner| inner.downcast_ref::<rustls::Error>()) {
            return match error {
                rustls::Error::InvalidCertificate(_) => Self::Untrusted(error.to_string()),
                _ => Self::NoAnswer(format!("TLS has failed: {error}")),
            };
        }
        match error.get_ref().and_then(|inner| inner.downcast_ref::<ureq::Error>()) {
            Some(ureq::Error::Timeout(_)) => Self::timed_out(),
            Some(_) => Self::NoAnswer("its answer broke off".into()),
            None => Self::NoAnswer(error.to_string()),
        }
    }

    pub fn may_pass(&self) -> bool {
        match self {
            Self::Refused(refusal) => refusal.may_pass(),
            Self::NoAnswer(_) => true,
            Self::Untrusted(_) | Self::Final(_) => false,
        }
    }

    /// Whether the store itself has said nothing, though a proxy may have.
    pub fn is_outage(&self) -> bool {
        match self {
            Self::NoAnswer(_) => true,
            Self::Refused(refusal) => refusal.code.is_empty() && refusal.may_pass(),
            Self::Untrusted(_) | Self::Final(_) => false,
        }
    }

    pub fn has_status(&self, status: u16) -> bool {
        matches!(self, Self::Refused(refusal) if refusal.status == status)
    }

    pub fn has_code(&self, code: &str) -> bool {
        matches!(self, Self::Refused(refusal) if refusal.code == code)
    }

    /// `action` is the permission that the request needs, such as `s3:GetObject`.
    pub fn into_error(self, origin: &str, action: &str) -> io::Error {
        match self {
            Self::Final(fault) => fault.into(),
            Self::NoAnswer(cause) => io::Error::other(format!(
                "the store at {origin} did not answer ({cause}); check AWS_ENDPOINT_URL and the network"
            )),
            Self::Untrusted(cause) => io::Error::other(format!(
                "the store at {origin} is not trusted ({cause}); check the host in AWS_ENDPOINT_URL, or set \
                 AWS_CA_BUNDLE to its authority's certificate"
            )),
            Self::Refused(refusal) if refusal.code == "NoSuchKey" => no_such_object(),
            Self::Refused(refusal) if refusal.code == "InvalidObjectState" => {
                Fault::cold_storage("it").into()
            }
            Self::Refused(refusal) => {
                let answer = format!("{} {}", refusal.status, refusal.code);
                let (answer, advice) = (answer.trim_end(), refusal.advice());
                let kind = if refusal.code == "AccessDenied" {
                    ErrorKind::PermissionDenied
                } else {
                    ErrorKind::Other
                };
                io::Error::new(
                    kind,
                    format!("the store at {origin} answered {action} with {answer}; {advice}"),
                )
            }
        }
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Final(fault)
    }
}

pub fn no_such_object() -> io::Error {
    io::Error::new(ErrorKind::NotFound, "no object has this key or this prefix")
}
