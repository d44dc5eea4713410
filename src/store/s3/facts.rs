//! [`ObjectFacts`] are what a listing or a header says of an object. An ETag is taken for a version, and never for
//! a checksum.

use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};

use super::{key::ObjectKey, request::Answer};
use crate::{
    model::Kind,
    store::status::{FileId, Status, Version},
};

/// Objects have no permissions, so they show those of a usual file or folder.
const FILE_MODE: u16 = 0o644;
const FOLDER_MODE: u16 = 0o755;

#[derive(Clone, Copy)]
pub struct ObjectFacts {
    pub size: u64,
    modified: Option<Timestamp>,
    pub version: Version,
}

impl ObjectFacts {
    pub fn new(size: u64, modified: Option<Timestamp>, etag: Option<&str>) -> Self {
        // Listings and headers differ in how they quote an ETag, and in how exactly they give a time.
        let etag = etag.unwrap_or_default().trim_start_matches("W/").trim_matches('"');
        let second = if etag.is_empty() { modified.map(Timestamp::as_second) } else { None };
        Self { size, modified, version: Version::lasting(&format!("{size} {etag} {}", second.unwrap_or(0))) }
    }

    /// `size` is that of the whole object.
    pub fn of_headers(answer: &Answer, size: u64) -> Self {
        let modified =
            answer.header("last-modified").and_then(|text| DateTimeParser::new().parse_timestamp(text).ok());
        Self::new(size, modified, answer.header("etag"))
    }

    pub fn status(self, object: &ObjectKey) -> Status {
        Status {
            kind: Kind::File,
            size: self.size,
            modified: self.modified,
            touched: self.modified,
            mode: FILE_MODE,
            ..folder_status(object, self.version)
        }
    }
}

pub fn folder_status(folder: &ObjectKey, version: Version) -> Status {
    Status {
        kind: Kind::Folder,
        size: 0,
        modified: None,
        touched: None,
        mode: FOLDER_MODE,
        owner: (0, 0),
        id: FileId::of_object(&folder.bucket, &folder.key),
        version,
        is_remote: true,
    }
}
