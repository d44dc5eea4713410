//! These calls ask the store what it holds. A listing is whole or it fails: it goes on for as long as the store
//! says that it is truncated.

use std::io;

use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use rusty_s3::Method;
use serde::Deserialize;

use super::{
    client::Client,
    facts::{ObjectFacts, folder_status},
    failure::no_such_object,
    key::ObjectKey,
    request::{Request, not_from_s3},
    tree::Tree,
};
use crate::{
    store::status::{Status, Version},
    threads::Control,
};

/// How far below a folder a listing goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    OwnNames,
    Everything,
}

/// One answer to `ListObjectsV2`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Page {
    /// This field is required, so that no other document passes for an empty listing.
    is_truncated: bool,
    next_continuation_token: Option<String>,
    encoding_type: Option<String>,
    #[serde(default)]
    contents: Vec<ListedObject>,
    #[serde(default)]
    common_prefixes: Vec<CommonPrefix>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ListedObject {
    key: String,
    size: u64,
    last_modified: Option<Timestamp>,
    e_tag: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct CommonPrefix {
    prefix: String,
}

impl Page {
    fn decode(&self, key: &str) -> String {
        decode_key(key, self.encoding_type.as_deref())
    }
}

/// Keys are asked for in URL encoding, because XML cannot hold every character. Not every store obliges.
pub fn decode_key(key: &str, encoding_type: Option<&str>) -> String {
    if encoding_type != Some("url") {
        return key.into();
    }
    percent_decode_str(&key.replace('+', " ")).decode_utf8_lossy().into()
}

/// What the pages of one listing are asked for.
struct Query<'a> {
    bucket: &'a ObjectKey,
    prefix: &'a str,
    reach: Reach,
    wants_only_first: bool,
}

impl Query<'_> {
    /// Gives each page to `take`, until there is no other or `take` says that it has enough.
    fn run(&self, control: &Control, mut take: impl FnMut(&Page) -> bool) -> io::Result<()> {
        let client = Client::shared()?;
        let mut token: Option<String> = None;
        loop {
            let page = client.call_or_explain(&self.request(token.as_deref()), control, |answer| {
                let page: Page = answer.parse()?;
                let next = page.next_continuation_token.as_deref().unwrap_or_default();
                let leads_on = !next.is_empty() && Some(next) != token.as_deref();
                if page.is_truncated && !leads_on { Err(not_from_s3()) } else { Ok(page) }
            })?;
            let has_enough = take(&page);
            if has_enough || !page.is_truncated {
                return Ok(());
            }
            token = page.next_continuation_token;
        }
    }

    fn request(&self, token: Option<&str>) -> Request<'_> {
        let mut request = Request::new("s3:ListBucket", Method::Get, self.bucket)
            .with_query("list-type", 2)
            .with_query("encoding-type", "url")
            .with_query("prefix", self.prefix);
        if self.reach == Reach::OwnNames {
            request = request.with_query("delimiter", '/');
        }
        if self.wants_only_first {
            request = request.with_query("max-keys", 1);
        }
        if let Some(token) = token {
            request = request.with_query("continuation-token", token);
        }
        request
    }
}

pub fn list(folder: &ObjectKey, reach: Reach, control: &Control) -> io::Result<Tree> {
    let mut tree = Tree::new(folder);
    if folder.bucket.is_empty() {
        // An empty listing would say that every bucket has vanished.
        return Err(io::Error::other("a bucket must be named, as in s3://bucket/prefix"));
    }
    let query =
        Query { bucket: &folder.of_bucket(), prefix: &folder.prefix(), reach, wants_only_first: false };
    query.run(control, |page| {
        for object in &page.contents {
            let facts = ObjectFacts::new(object.size, object.last_modified, object.e_tag.as_deref());
            tree.add(&page.decode(&object.key), Some(facts));
        }
        for folder in &page.common_prefixes {
            tree.add(&page.decode(&folder.prefix), None);
        }
        false
    })?;
    Ok(tree)
}

/// Returns the first key that starts with the prefix. A page may be empty and still be followed by another.
fn first_key(place: &ObjectKey, prefix: &str) -> io::Result<Option<String>> {
    let query =
        Query { bucket: &place.of_bucket(), prefix, reach: Reach::Everything, wants_only_first: true };
    let mut first = None;
    query.run(&Control::default(), |page| {
        first = page.contents.first().map(|object| page.decode(&object.key));
        first.is_some()
    })?;
    Ok(first)
}

/// Returns the facts of the object of exactly this key, or `None` if there is no such object.
///
/// An answer to HEAD has no body, so its 404 may as well come from a wrong bucket or a wrong server. Only
/// [`stat`] is sure enough to report a loss.
pub fn head(object: &ObjectKey) -> io::Result<Option<ObjectFacts>> {
    let client = Client::shared()?;
    let request = Request::new("s3:GetObject", Method::Head, object);
    let result = client.call(&request, &Control::default(), |answer| {
        let size = answer.header("content-length").and_then(|text| text.parse().ok());
        Ok(ObjectFacts::of_headers(&answer, size.ok_or_else(not_from_s3)?))
    });
    match result {
        Ok(facts) => Ok(Some(facts)),
        Err(failure) if failure.has_status(404) => Ok(None),
        Err(failure) if failure.may_pass() => Err(client.explain(failure, request.action)),
        // Keys that may list only one prefix get 403 for whatever is absent or is a folder. A listing settles
        // that, and its failure also tells what is wrong.
        Err(failure) if is_listed_as_object(object)? => Err(client.explain(failure, request.action)),
        Err(_) => Ok(None),
    }
}

fn is_listed_as_object(object: &ObjectKey) -> io::Result<bool> {
    if first_key(object, &object.prefix())?.is_some() {
        return Ok(false);
    }
    match first_key(object, &object.key) {
        Ok(first) => Ok(first.as_ref() == Some(&object.key)),
        // The keys may list below this name and not beside it, so it is the empty folder that they are meant for.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(false),
        Err(error) => Err(error),
    }
}

/// Finds out whether a key means an object, a folder or nothing. An empty object may be a folder's marker.
pub fn stat(place: &ObjectKey) -> io::Result<Status> {
    let as_folder = folder_status(place, Version::default());
    if place.bucket.is_empty() {
        return Ok(as_folder);
    }
    let facts = if place.key.is_empty() { None } else { head(place)? };
    if let Some(facts) = facts.filter(|facts| facts.size > 0) {
        return Ok(facts.status(place));
    }
    if first_key(place, &place.prefix())?.is_some() || place.key.is_empty() {
        return Ok(as_folder);
    }
    facts.map(|facts| facts.status(place)).ok_or_else(no_such_object)
}
