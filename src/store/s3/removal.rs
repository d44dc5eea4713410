//! Only the version of an object that was read may be removed. The request says so with `If-Match`. Some stores
//! ignore that, so the object is also looked at just before each attempt.

use std::io;

use rusty_s3::Method;

use super::{client::Client, facts::ObjectFacts, key::ObjectKey, listing, request::Request};
use crate::{
    store::{interface::changed_since_read, status::Version},
    threads::Control,
};

const ACTION: &str = "s3:DeleteObject";

pub fn remove_version(object: &ObjectKey, version: Version) -> io::Result<()> {
    let client = Client::shared()?;
    let result = client.with_retries(&Control::default(), || {
        let look = client.send(&Request::new("s3:GetObject", Method::Head, object))?;
        let size = look.header("content-length").and_then(|text| text.parse().ok());
        if size.map(|size| ObjectFacts::of_headers(&look, size).version) != Some(version) {
            return Ok(false);
        }
        let plain = Request::new(ACTION, Method::Delete, object);
        let conditional = match look.header("etag").filter(|etag| !etag.starts_with("W/")) {
            Some(etag) => plain.clone().with_header("if-match", etag),
            None => plain.clone(),
        };
        match client.send(&conditional) {
            // Some stores refuse a condition that they do not know.
            Err(failure) if failure.has_status(501) => client.send(&plain)?,
            result => result?,
        };
        Ok(true)
    });
    match result {
        Ok(true) => Ok(()),
        Ok(false) => Err(changed_since_read()),
        Err(failure) if failure.has_status(412) => Err(changed_since_read()),
        // An attempt that got no answer may have removed the object.
        Err(_) if listing::stat(object).is_err_and(|error| error.kind() == io::ErrorKind::NotFound) => Ok(()),
        Err(failure) => Err(client.explain(failure, ACTION)),
    }
}
