//! A [`Request`] is one call of the S3 API, before it is signed. An [`Answer`] is what has come back. Only an
//! object's bytes are still to be read from it.

use std::{io::Read, sync::Arc};

use rusty_s3::Method;
use serde::de::DeserializeOwned;
use ureq::{Body, BodyReader, http::Response};

use super::{failure::Failure, key::ObjectKey};
use crate::{model::limits::MIB, store::traffic::Traffic};

/// The largest answer that is no object is a page of 1,000 keys, each of which may take 3 KiB.
const LARGEST_DOCUMENT: u64 = 16 * MIB;

#[derive(Clone)]
pub struct Request<'a> {
    /// The permission that the request needs, for a message.
    pub action: &'static str,
    pub method: Method,
    pub object: &'a ObjectKey,
    pub query: Vec<(&'static str, String)>,
    /// The names are in lower case, as a signature needs them.
    pub headers: Vec<(&'static str, String)>,
    pub body: Arc<Vec<u8>>,
}

impl<'a> Request<'a> {
    pub fn new(action: &'static str, method: Method, object: &'a ObjectKey) -> Self {
        Self { action, method, object, query: Vec::new(), headers: Vec::new(), body: Arc::default() }
    }

    pub fn with_query(mut self, name: &'static str, value: impl ToString) -> Self {
        self.query.push((name, value.to_string()));
        self.query.sort();
        self
    }

    pub fn with_header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self.headers.sort();
        self
    }

    pub fn with_headers(self, headers: &[(&'static str, String)]) -> Self {
        headers.iter().fold(self, |request, (name, value)| request.with_header(name, value))
    }

    pub fn with_body(self, body: Arc<Vec<u8>>) -> Self {
        Self { body, ..self }
    }

    /// Whether this asks for bytes of an object.
    pub fn is_for_range(&self) -> bool {
        self.headers.iter().any(|(name, _)| *name == "range")
    }

    /// Whether this sends one part of a multipart upload.
    pub fn is_for_part(&self) -> bool {
        self.query.iter().any(|(name, _)| *name == "partNumber")
    }
}

pub struct Answer {
    response: Response<BodyReader<'static>>,
    /// The whole body, unless that holds an object's bytes.
    pub document: Vec<u8>,
}

impl Answer {
    /// Reading a document to its end also frees the connection for the next request.
    pub fn receive(response: Response<Body>, is_for_range: bool) -> Result<Self, Failure> {
        let mut answer = Self { response: response.map(Body::into_reader), document: Vec::new() };
        if !(is_for_range && answer.is_success()) {
            let mut document = Vec::new();
            answer.read_into(&mut document, LARGEST_DOCUMENT)?;
            answer.document = document;
        }
        Ok(answer)
    }

    pub fn is_success(&self) -> bool {
        self.response.status().is_success()
    }

    pub fn status(&self) -> u16 {
        self.response.status().as_u16()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.response.headers().get(name)?.to_str().ok()
    }

    /// Whether something other than the store has answered, such as a proxy with a page of its own. That page must
    /// pass neither for an object's bytes nor for the word that an object is gone.
    pub fn is_foreign(&self, request: &Request) -> bool {
        let has_mark_of_s3 = self.response.headers().keys().any(|name| name.as_str().starts_with("x-amz"));
        if has_mark_of_s3 || self.header("content-range").is_some() {
            return false;
        }
        let is_page = self.header("content-type").is_some_and(|kind| kind.starts_with("text/html"));
        let has_etag = self.header("etag").is_some();
        if request.is_for_range() && self.status() == 200 {
            is_page || !has_etag
        } else {
            is_page && !has_etag
        }
    }

    /// Adds `length` more bytes of the body to `bytes`, or fewer if the body ends before that. What has arrived
    /// before a failure is added too.
    pub fn read_into(&mut self, bytes: &mut Vec<u8>, length: u64) -> Result<u64, Failure> {
        let length_before = bytes.len();
        let result = self.response.body_mut().take(length).read_to_end(bytes);
        Traffic::count_fetched(bytes.len() - length_before);
        result.map(|length| length as u64).map_err(|error| Failure::of_connection(&error))
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        quick_xml::de::from_reader(&self.document[..]).map_err(|_| not_from_s3())
    }
}

pub fn not_from_s3() -> Failure {
    Failure::NoAnswer("what came is not what S3 sends".into())
}
