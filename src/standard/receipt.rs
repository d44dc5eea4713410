//! The receipt beside a migrated zip, and the mark in the comment of one whose source was damaged.
//! Both are stored formats: see `docs/migrating.md`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Claim, Manifest, Place, json};
use crate::model::{Digest, Finding, Fingerprint, Kind, MemberPath, Verdict};

pub const SUFFIX: &str = ".receipt.json";
pub const FORMAT: &str = "fonds-receipt";
pub const VERSION: u32 = 1;
/// Starts the comment of a zip that was saved from a damaged source.
pub const DAMAGE_MARK: &str = "fonds-damage/1: ";

pub fn path_for(zip: &Path) -> PathBuf {
    let mut path = zip.as_os_str().to_owned();
    path.push(SUFFIX);
    path.into()
}

/// Later versions add codes, and a stored finding of such a code must not make its whole record unreadable.
pub fn known_findings<'de, D: serde::Deserializer<'de>>(stored: D) -> Result<Vec<Finding>, D::Error> {
    let stored = Vec::<serde_json::Value>::deserialize(stored)?;
    Ok(stored.into_iter().filter_map(|finding| serde_json::from_value(finding).ok()).collect())
}

/// Text where the bytes are UTF-8, and `{"hex": "…"}` where they are not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Bytes {
    Text(String),
    Raw { hex: String },
}

impl Bytes {
    pub fn new(bytes: &[u8]) -> Self {
        str::from_utf8(bytes)
            .map_or_else(|_| Self::Raw { hex: const_hex::encode(bytes) }, |text| Self::Text(text.into()))
    }

    pub fn to_vec(&self) -> Vec<u8> {
        match self {
            Self::Text(text) => text.clone().into(),
            Self::Raw { hex } => const_hex::decode(hex).unwrap_or_default(),
        }
    }
}

/// `M` is the list of members, so that a writer can stream it and a reader can skip it.
#[derive(Serialize, Deserialize)]
pub struct Receipt<M = Vec<Entry>> {
    pub format: String,
    pub version: u32,
    pub tool: String,
    pub time: Timestamp,
    pub source: Source,
    pub output: File,
    /// The encoding that names were converted from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name_encoding: Option<String>,
    /// The fingerprint of `members`, which shows an edit or a flipped bit in that list.
    pub fingerprint: String,
    /// The kinds of thing that the source had and the zip has not.
    pub only_in_receipt: Vec<String>,
    /// What belonged to no member of the source.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<(Bytes, Bytes)>,
    /// Entries of the source that the zip does not hold.
    pub omitted: Vec<Entry>,
    pub members: M,
}

#[derive(Serialize, Deserialize)]
pub struct File {
    pub name: Bytes,
    pub size: u64,
    pub digest: String,
}

#[derive(Serialize, Deserialize)]
pub struct Source {
    #[serde(flatten)]
    pub file: File,
    pub container: String,
    pub standards: Vec<String>,
    pub id: Option<String>,
    pub package_name: Option<String>,
    pub title: Option<String>,
    /// Its regular files, and their bytes.
    pub members: u64,
    pub bytes: u64,
    /// Of all its entries, as a ledger's baseline has it.
    pub fingerprint: String,
    /// The checksums in outside records that the source's own file matched.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checksums: Vec<String>,
    pub verdict: Verdict,
    /// The source's coverage: its content members, and how many of them matched a checksum.
    pub content: u64,
    pub verified: u64,
    #[serde(deserialize_with = "known_findings")]
    pub findings: Vec<Finding>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub path: Bytes,
    pub kind: Kind,
    pub size: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blake3: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_path: Option<Bytes>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub modified: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uid: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gid: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<Bytes>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<Bytes>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hard_link_to: Option<Bytes>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub attributes: BTreeMap<String, Bytes>,
    /// Why the zip does not hold it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// As much of an [`Entry`] as an audit needs.
#[derive(Deserialize)]
pub struct Fixity {
    pub path: Bytes,
    pub kind: Kind,
    pub size: u64,
    pub blake3: Option<String>,
}

/// Why a file is no receipt that this version can use.
pub enum Unusable {
    Malformed(serde_json::Error),
    Newer(u32),
}

impl std::fmt::Display for Unusable {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Malformed(error) => write!(f, "the receipt cannot be read: {error}"),
            Self::Newer(version) => write!(f, "the receipt has version {version}, which needs a newer fonds"),
        }
    }
}

impl Source {
    /// The fingerprint of its members, unless it was damaged.
    pub fn sound_content(&self) -> Option<Fingerprint> {
        const_hex::decode_to_array(&self.fingerprint).ok().filter(|_| self.verdict > Verdict::Damaged)
    }
}

impl Receipt<Vec<Fixity>> {
    pub fn parse(bytes: &[u8]) -> Result<Self, Unusable> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let receipt: serde_json::Result<Self> = json::parse(bytes);
        let version = receipt.as_ref().map_or_else(
            |_| json::parse::<Versioned>(bytes).map_or(VERSION, |found| found.version),
            |receipt| receipt.version,
        );
        if version > VERSION { Err(Unusable::Newer(version)) } else { receipt.map_err(Unusable::Malformed) }
    }

    /// Its claim on the zip's own bytes, unless the digest in it is none.
    pub fn claim_on_zip(&self) -> Option<Claim> {
        let claim = Claim::new("", Some(Digest::parse(&self.output.digest)?), Place::Unknown);
        Some(Claim { size: Some(self.output.size), ..claim })
    }

    /// Its claims on the zip's members, unless a digest in it is none.
    pub fn manifest(&self, name: &MemberPath) -> Option<Manifest> {
        let claim = |member: &Fixity| {
            let digest = Digest::from_hex(crate::model::Algorithm::Blake3, member.blake3.as_ref()?)?;
            Some(Claim {
                size: Some(member.size),
                ..Claim::new(member.path.to_vec(), Some(digest), Place::Unknown)
            })
        };
        let claims = self
            .members
            .iter()
            .filter(|member| member.kind.has_content())
            .map(claim)
            .collect::<Option<_>>()?;
        Some(Manifest { claims, is_receipt: true, ..Manifest::new(name) })
    }
}
