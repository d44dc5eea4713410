//! An object appears whole or not at all, and cannot be renamed. So it is sent to its own name, and is then read
//! back. It counts only if the store gives back the very bytes, and is removed if the store gives back others.
//!
//! An object that exists is never replaced unasked. The last request says so with `If-None-Match`. Some stores
//! ignore that, so the name is also looked at just before.

use std::io::{self, ErrorKind, Read};

use rusty_s3::Method;

use super::{
    client::Client,
    facts::ObjectFacts,
    failure::Failure,
    key::ObjectKey,
    listing,
    multipart::{self, MultipartUpload, PUT_ACTION, Part, USUAL_PART_BYTES},
    reader::ObjectReader,
    removal,
    request::{Request, not_from_s3},
};
use crate::{
    model::{Fault, Fingerprint, limits::MIB},
    store::{
        interface::{Extent, OpenFile},
        status::Version,
        time_and_mode::TimeAndMode,
    },
    threads::{Control, Cores, Meter},
};

pub struct Upload<'a> {
    pub object: &'a ObjectKey,
    pub size: u64,
    pub time_and_mode: TimeAndMode,
    /// The one version that may have the name, and is then replaced.
    pub replaces: Option<Version>,
    /// See [`SpareCheck`](crate::store::SpareCheck).
    pub is_spare: &'a dyn Fn() -> bool,
    pub control: &'a Control,
}

/// What came of the request that gives the object its name.
enum Naming {
    /// The store has made the object, with this version.
    Made(Version),
    /// An attempt got no answer, and now something has the name. That may be this object.
    Uncertain,
}

/// Hashes what is read through it.
struct HashingReader<'a> {
    content: &'a mut dyn Read,
    hasher: blake3::Hasher,
}

impl Read for HashingReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.content.read(buffer)?;
        self.hasher.update(&buffer[..length]);
        Ok(length)
    }
}

impl Upload<'_> {
    /// Whether a killed run could leave parts behind, so that the upload needs a marker.
    pub fn has_parts(&self) -> bool {
        self.size > USUAL_PART_BYTES
    }

    /// Sends the content, and reads it back. `approve` gets the BLAKE3 of what was sent, and can still keep the
    /// object from getting its name.
    pub fn run(
        &self,
        content: &mut dyn Read,
        approve: impl FnOnce(Fingerprint) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut content = HashingReader { content, hasher: blake3::Hasher::new() };
        let naming = if self.has_parts() {
            let upload = MultipartUpload::begin(self.object, &self.metadata(), self.control)?;
            let list_of_parts = upload.send_parts(&mut content, self.size, self.control)?;
            approve(content.hasher.finalize().into())?;
            let naming = self.name(&upload.completion(list_of_parts))?;
            if matches!(naming, Naming::Made(_)) {
                upload.mark_completed();
            }
            naming
        } else {
            let part = Part::read(&mut content, self.size)?;
            approve(content.hasher.finalize().into())?;
            let request = Request::new(PUT_ACTION, Method::Put, self.object).with_headers(&self.metadata());
            self.name(&part.as_body_of(request))?
        };
        self.prove(naming, content.hasher.finalize())
    }

    /// The store sets an object's time itself. The original's time and mode go into the fields that rclone uses.
    fn metadata(&self) -> Vec<(&'static str, String)> {
        let mut headers = Vec::new();
        if let Some(time) = self.time_and_mode.modified.filter(|time| time.as_second() >= 0) {
            headers
                .push(("x-amz-meta-mtime", format!("{}.{:09}", time.as_second(), time.subsec_nanosecond())));
        }
        if let Some(mode) = self.time_and_mode.restored_mode() {
            headers.push(("x-amz-meta-mode", format!("{mode:o}")));
        }
        headers
    }

    /// Sends the request that gives the object its name. The name is looked at before each attempt.
    fn name(&self, request: &Request) -> io::Result<Naming> {
        let client = Client::shared()?;
        let mut attempts = 0;
        let result = client.with_retries(self.control, || {
            attempts += 1;
            let found = listing::head(self.object).map_err(Fault::of_storage)?;
            if found.map(|facts| facts.version) != self.replaces {
                return Ok(None);
            }
            if self.replaces.is_some() {
                return self.send_naming(client, request);
            }
            match self.send_naming(client, &request.clone().with_header("if-none-match", '*')) {
                Err(failure) if failure.has_status(412) => Ok(None),
                // Some stores refuse a condition that they do not know.
                Err(failure) if failure.has_status(501) => self.send_naming(client, request),
                result => result,
            }
        });
        match result {
            Ok(Some(version)) => Ok(Naming::Made(version)),
            Ok(None) if attempts == 1 => Err(self.name_is_taken()),
            Ok(None) => Ok(Naming::Uncertain),
            Err(failure) if attempts > 1 && failure.has_code("NoSuchUpload") => Ok(Naming::Uncertain),
            Err(failure) => Err(client.explain(failure, PUT_ACTION)),
        }
    }

    /// Returns the version of the object that was made.
    fn send_naming(&self, client: &Client, request: &Request) -> Result<Option<Version>, Failure> {
        let answer = client.send(request)?;
        let etag = if self.has_parts() {
            multipart::read_completion(&answer.document)?
        } else {
            answer.header("etag").ok_or_else(not_from_s3)?.into()
        };
        Ok(Some(ObjectFacts::new(self.size, None, Some(&etag)).version))
    }

    fn prove(&self, naming: Naming, sent: blake3::Hash) -> io::Result<()> {
        let (held, version) =
            read_back(self.object, self.control).inspect_err(|_| self.take_back_unproven(&naming))?;
        if held == sent {
            return Ok(());
        }
        match naming {
            Naming::Uncertain => Err(self.name_is_taken()),
            Naming::Made(made) if made == version => {
                removal::remove_version(self.object, made)?;
                Err(io::Error::other("the store gave back other bytes than it was sent"))
            }
            // Somebody else may have written that object, so it is not ours to remove.
            Naming::Made(_) => Err(io::Error::other("the store holds another object there than it was sent")),
        }
    }

    /// An object that could not be read back must not look finished. But it stays if it has replaced another, or if
    /// its origin has gone meanwhile.
    fn take_back_unproven(&self, naming: &Naming) {
        if let Naming::Made(made) = naming
            && self.replaces.is_none()
            && (self.is_spare)()
        {
            let _ = removal::remove_version(self.object, *made);
        }
    }

    fn name_is_taken(&self) -> io::Error {
        let cause = match self.replaces {
            Some(_) => "the object of this name has changed meanwhile, and is not replaced",
            None => "an object of this name exists already",
        };
        io::Error::new(ErrorKind::AlreadyExists, cause)
    }
}

/// Returns the BLAKE3 and the version of what the store holds.
fn read_back(object: &ObjectKey, control: &Control) -> io::Result<(blake3::Hash, Version)> {
    let reader = ObjectReader::open(object.clone(), Extent::Whole, control)?;
    let status = reader.status()?;
    let meter = Meter::new(control, &Cores::new(1), 0);
    meter.expect_bytes(status.size);
    let mut hasher = blake3::Hasher::new();
    let mut buffer = vec![0; MIB.min(status.size) as usize];
    for offset in (0..status.size).step_by(MIB as usize) {
        let bytes = &mut buffer[..MIB.min(status.size - offset) as usize];
        reader.read_ahead(offset..status.size);
        reader.read_exact_at(bytes, offset)?;
        hasher.update(bytes);
        meter.count(bytes.len() as u64);
    }
    Ok((hasher.finalize(), status.version))
}
