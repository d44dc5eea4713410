//! A large object is sent in parts, several at once. It gets its name only when the upload is completed. An upload
//! that is dropped before that is aborted, since the store would bill for its parts.

use std::{
    io::{self, Read},
    sync::{Arc, OnceLock},
    thread,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use parking_lot::Mutex;
use rusty_s3::Method;
use serde::Deserialize;

use super::{
    client::Client,
    failure::{Failure, Refusal},
    key::ObjectKey,
    listing::decode_key,
    memory::{MemoryLimit, Share},
    request::{Request, not_from_s3},
};
use crate::{
    model::{Algorithm, Fault, Hasher, limits::MIB},
    threads::Control,
};

pub const PUT_ACTION: &str = "s3:PutObject";
/// An object of up to this size is sent in one request.
pub const USUAL_PART_BYTES: u64 = 8 * MIB;
/// S3 takes no more parts than this, so the parts of a very large object are larger.
const MOST_PARTS: u64 = 10_000;
const PARTS_AT_ONCE: usize = 6;

static MEMORY_FOR_PARTS: MemoryLimit = MemoryLimit::new(96 * MIB);

/// Bytes that wait to be sent in one request.
pub struct Part {
    bytes: Arc<Vec<u8>>,
    _memory: Share,
}

impl Part {
    pub fn read(content: &mut dyn Read, length: u64) -> io::Result<Self> {
        let memory = MEMORY_FOR_PARTS.take(length);
        let mut bytes = vec![0; length as usize];
        content.read_exact(&mut bytes)?;
        Ok(Self { bytes: Arc::new(bytes), _memory: memory })
    }

    /// Makes these bytes the body of a request. Their MD5 has the store refuse a body that was changed on the way,
    /// and a bucket with Object Lock takes none without it.
    pub fn as_body_of<'a>(&self, request: Request<'a>) -> Request<'a> {
        let mut hasher = Hasher::new(Algorithm::Md5);
        hasher.update(&self.bytes);
        let digests = Hasher::finish([hasher]);
        let md5 = BASE64_STANDARD.encode(digests.get(Algorithm::Md5).unwrap_or_default());
        request.with_header("content-md5", md5).with_body(self.bytes.clone())
    }
}

pub struct MultipartUpload<'a> {
    client: &'static Client,
    object: &'a ObjectKey,
    id: String,
    is_completed: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Initiated {
    upload_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Completed {
    e_tag: String,
}

/// One answer to `ListMultipartUploads`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct OpenUploads {
    encoding_type: Option<String>,
    #[serde(default)]
    upload: Vec<OpenUpload>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct OpenUpload {
    key: String,
    upload_id: String,
}

fn part_size(object_size: u64) -> u64 {
    USUAL_PART_BYTES.max(object_size.div_ceil(MOST_PARTS))
}

impl<'a> MultipartUpload<'a> {
    pub fn begin(
        object: &'a ObjectKey,
        headers: &[(&'static str, String)],
        control: &Control,
    ) -> io::Result<Self> {
        let client = Client::shared()?;
        let request =
            Request::new(PUT_ACTION, Method::Post, object).with_query("uploads", "").with_headers(headers);
        // An attempt whose answer was lost may have begun an upload, which only a listing can find.
        let mut may_have_stray = false;
        let initiated = client.with_retries(control, || {
            if may_have_stray {
                abort_all(object, control).map_err(Fault::of_storage)?;
            }
            let initiated = client.send(&request).and_then(|answer| answer.parse::<Initiated>());
            may_have_stray = initiated.as_ref().is_err_and(Failure::may_pass);
            initiated
        });
        if may_have_stray {
            let _ = abort_all(object, &Control::default());
        }
        let initiated = initiated.map_err(|failure| client.explain(failure, PUT_ACTION))?;
        Ok(Self { client, object, id: initiated.upload_id, is_completed: false })
    }

    /// Reads the content on this thread, and sends it on others. Returns the document that completes the upload.
    pub fn send_parts(&self, content: &mut dyn Read, size: u64, control: &Control) -> io::Result<String> {
        let part_size = part_size(size);
        let etags = Mutex::new(vec![String::new(); size.div_ceil(part_size) as usize]);
        let first_error = OnceLock::new();
        thread::scope(|scope| {
            let (sender, parts) = crossbeam_channel::bounded::<(usize, Part)>(0);
            for _ in 0..PARTS_AT_ONCE {
                let (parts, etags, first_error) = (parts.clone(), &etags, &first_error);
                thread::Builder::new().spawn_scoped(scope, move || {
                    for (index, part) in parts {
                        match self.send_part(index + 1, &part, control) {
                            Ok(etag) => etags.lock()[index] = etag,
                            Err(error) => _ = first_error.set(error),
                        }
                    }
                })?;
            }
            for (index, start) in (0..size).step_by(part_size as usize).enumerate() {
                if first_error.get().is_some() {
                    break;
                }
                let part = Part::read(content, part_size.min(size - start))?;
                sender.send((index, part)).map_err(io::Error::other)?;
            }
            io::Result::Ok(())
        })?;
        match first_error.into_inner() {
            Some(error) => Err(error),
            None => Ok(list_of_parts(&etags.into_inner())),
        }
    }

    /// Returns the part's ETag.
    fn send_part(&self, number: usize, part: &Part, control: &Control) -> io::Result<String> {
        let request = self.request(PUT_ACTION, Method::Put).with_query("partNumber", number);
        self.client.call_or_explain(&part.as_body_of(request), control, |answer| {
            answer.header("etag").map(String::from).ok_or_else(not_from_s3)
        })
    }

    fn request(&self, action: &'static str, method: Method) -> Request<'a> {
        Request::new(action, method, self.object).with_query("uploadId", &self.id)
    }

    /// Returns the request that gives the object its name.
    pub fn completion(&self, list_of_parts: String) -> Request<'a> {
        self.request(PUT_ACTION, Method::Post).with_body(Arc::new(list_of_parts.into_bytes()))
    }

    pub fn mark_completed(mut self) {
        self.is_completed = true;
    }
}

impl Drop for MultipartUpload<'_> {
    fn drop(&mut self) {
        if !self.is_completed {
            let request = self.request("s3:AbortMultipartUpload", Method::Delete);
            let _ = self.client.call(&request, &Control::default(), |_| Ok(()));
        }
    }
}

fn list_of_parts(etags: &[String]) -> String {
    let mut document = String::from("<CompleteMultipartUpload>");
    for (index, etag) in etags.iter().enumerate() {
        let (number, etag) = (index + 1, quick_xml::escape::partial_escape(etag));
        document += &format!("<Part><PartNumber>{number}</PartNumber><ETag>{etag}</ETag></Part>");
    }
    document + "</CompleteMultipartUpload>"
}

/// Returns the new object's ETag. The answer begins before the store has finished, so it may have the status 200
/// and still hold an error.
pub fn read_completion(body: &[u8]) -> Result<String, Failure> {
    if let Ok(completed) = quick_xml::de::from_reader::<_, Completed>(body) {
        return Ok(completed.e_tag);
    }
    let refusal = Refusal::new(200, None, body);
    Err(if refusal.code.is_empty() { not_from_s3() } else { Failure::Refused(refusal) })
}

/// Aborts the uploads that have been begun for exactly this key. It does nothing where the keys may not list
/// uploads or the store cannot, since the object can be made all the same.
pub fn abort_all(object: &ObjectKey, control: &Control) -> io::Result<()> {
    let client = Client::shared()?;
    let bucket = object.of_bucket();
    let request = Request::new("s3:ListBucketMultipartUploads", Method::Get, &bucket)
        .with_query("uploads", "")
        .with_query("encoding-type", "url")
        .with_query("prefix", &object.key);
    let open: OpenUploads = match client.call(&request, control, |answer| answer.parse()) {
        Ok(open) => open,
        Err(Failure::Refused(refusal)) if !refusal.may_pass() => return Ok(()),
        Err(failure) => return Err(client.explain(failure, request.action)),
    };
    // The key itself comes before all longer ones, so one page is enough.
    for upload in open.upload {
        if decode_key(&upload.key, open.encoding_type.as_deref()) == object.key {
            drop(MultipartUpload { client, object, id: upload.upload_id, is_completed: false });
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_object_that_s3_allows_fits_its_parts() {
        const LARGEST_PART: u64 = 5 << 30;
        for size in
            [USUAL_PART_BYTES + 1, USUAL_PART_BYTES * MOST_PARTS + 1, 5 << 40, LARGEST_PART * MOST_PARTS]
        {
            assert!((5 * MIB..=LARGEST_PART).contains(&part_size(size)), "{size}");
            assert!(size.div_ceil(part_size(size)) <= MOST_PARTS, "{size}");
        }
    }
}
