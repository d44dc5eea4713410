//! A [`Request`] is one call of the S3 API, before it is signed. An [`Answer`] is what has come back, with a body
//! that is still to be read.

use std::io::Read;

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
    pub body: &'a [u8],
}

impl<'a> Request<'a> {
    pub fn new(action: &'static str, method: Method, object: &'a ObjectKey) -> Self {
        Self { action, method, object, query: Vec::new(), headers: Vec::new(), body: &[] }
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

    pub fn with_body(self, body: &'a [u8]) -> Self {
        Self { body, ..self }
    }
}

pub struct Answer(Response<BodyReader<'static>>);

impl Answer {
    pub fn new(response: Response<Body>) -> Self {
        Self(response.map(Body::into_reader))
    }

    pub fn status(&self) -> u16 {
        self.0.status().as_u16()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.0.headers().get(name)?.to_str().ok()
    }

    /// Whether something other than the store has answered, such as a proxy with a page of its own. That page must
    /// pass neither for an object's bytes nor for the word that an object is gone.
    pub fn is_foreign(&self, request: &Request) -> bool {
        let has_mark_of_s3 = self.0.headers().keys().any(|name| name.as_str().starts_with("x-amz"));
        if has_mark_of_s3 || self.header("content-range").is_some() {
            return false;
        }
        let is_page = self.header("content-type").is_some_and(|kind| kind.starts_with("text/html"));
        let has_etag = self.header("etag").is_some();
        let asks_for_range = request.headers.iter().any(|(name, _)| *name == "range");
        if asks_for_range && self.status() == 200 { is_page || !has_etag } else { is_page && !has_etag }
    }

    /// Adds `length` more bytes of the body to `bytes`, or fewer if the body ends before that. What has arrived
    /// before a failure is added too.
    pub fn read_into(&mut self, bytes: &mut Vec<u8>, length: u64) -> Result<u64, Failure> {
        let length_before = bytes.len();
        let result = self.0.body_mut().take(length).read_to_end(bytes);
        Traffic::count_fetched(bytes.len() - length_before);
        result.map(|length| length as u64).map_err(|error| Failure::of_connection(&error))
    }

    /// Reads a body that is no object. Reading to the end also frees the connection for the next request.
    pub fn read_document(&mut self) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        self.read_into(&mut bytes, LARGEST_DOCUMENT)?;
        Ok(bytes)
    }

    pub fn parse<T: DeserializeOwned>(mut self) -> Result<T, Failure> {
        quick_xml::de::from_reader(&self.read_document()?[..]).map_err(|_| not_from_s3())
    }
}

pub fn not_from_s3() -> Failure {
    Failure::NoAnswer("what came is not what S3 sends".into())
}
