//! While an object is being made, an empty object of its hidden name stands beside it. A killed run leaves that
//! [`UploadMarker`] behind. It tells a search that the output is unfinished, and the next run that the open uploads
//! of this key are ours to abort.

use std::{io, path::Path};

use rusty_s3::Method;

use super::{
    client::Client,
    key::ObjectKey,
    listing,
    multipart::{self, PUT_ACTION, Part},
    request::Request,
};
use crate::{store::staged::partial_path, threads::Control};

/// Dropping it removes the marker.
pub struct UploadMarker {
    marker: ObjectKey,
    pub was_left_over: bool,
}

impl UploadMarker {
    pub fn place(output: &Path, control: &Control) -> io::Result<Self> {
        let marker = ObjectKey::of(&partial_path(output))?;
        let was_left_over = listing::head(&marker)?.is_some();
        if was_left_over {
            multipart::abort_all(&ObjectKey::of(output)?, control)?;
        } else {
            put_empty(&marker, control)?;
        }
        Ok(Self { marker, was_left_over })
    }
}

impl Drop for UploadMarker {
    fn drop(&mut self) {
        let _ = delete(&self.marker);
    }
}

pub fn put_empty(object: &ObjectKey, control: &Control) -> io::Result<()> {
    let nothing = Part::read(&mut io::empty(), 0)?;
    let request = nothing.as_body_of(Request::new(PUT_ACTION, Method::Put, object));
    Client::shared()?.call_or_explain(&request, control, |_| Ok(()))
}

/// This is done even if the job has been cancelled, since it also serves to clear up.
pub fn delete(object: &ObjectKey) -> io::Result<()> {
    let request = Request::new("s3:DeleteObject", Method::Delete, object);
    Client::shared()?.call_or_explain(&request, &Control::default(), |_| Ok(()))
}
