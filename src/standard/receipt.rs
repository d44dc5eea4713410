//! A receipt lies beside each migrated zip, and records the zip, its members and its source. A zip whose
//! source was damaged also has a mark in its comment. Both are stored formats, which `docs/migrating.md`
//! describes: every later version must read them, so no field here may change its name or meaning.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Claim, Manifest, Place, json};
use crate::model::{Algorithm, Digest, Finding, Fingerprint, Kind, MemberPath, Verdict};

pub const SUFFIX: &str = ".receipt.json";
pub const FORMAT: &str = "fonds-receipt";
pub const VERSION: u32 = 1;
/// This text starts the comment of a zip that was saved from a damaged source.
pub const DAMAGE_MARK: &str = "fonds-damage/1: ";

/// Returns the path of a zip's receipt.
pub fn path_for(zip: &Path) -> PathBuf {
    let mut path = zip.as_os_str().to_owned();
    path.push(SUFFIX);
    path.into()
}

/// Reads stored findings, and leaves out those that this version cannot read. Later versions add codes,
/// and a finding with such a code must not make its whole record unreadable.
pub fn known_findings<'de, D: serde::Deserializer<'de>>(stored: D) -> Result<Vec<Finding>, D::Error> {
    let stored = Vec::<serde_json::Value>::deserialize(stored)?;
    Ok(stored.into_iter().filter_map(|finding| serde_json::from_value(finding).ok()).collect())
}

/// A name or a value in JSON. It is a string where the bytes are UTF-8, and `{"hex": "…"}` where they are not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Bytes {
    Text(String),
    Raw { hex: String },
}

impl Bytes {
    pub fn new(bytes: &[u8]) -> Self {
        match str::from_utf8(bytes) {
            Ok(text) => Self::Text(text.into()),
            Err(_) => Self::Raw { hex: const_hex::encode(bytes) },
        }
    }

    /// Returns the bytes, or none if the hex digits cannot be read.
    pub fn to_vec(&self) -> Vec<u8> {
        match self {
            Self::Text(text) => text.clone().into(),
            Self::Raw { hex } => const_hex::decode(hex).unwrap_or_default(),
        }
    }
}

/// A whole receipt. The list of members has the type `M`, so that a writer can stream the list and a
/// reader can skip it.
#[derive(Serialize, Deserialize)]
pub struct Receipt<M = Vec<Entry>> {
    pub format: String,
    pub version: u32,
    pub tool: String,
    pub time: Timestamp,
    pub source: Source,
    /// The zip that the receipt lies beside.
    pub output: File,
    /// The encoding that names were converted from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name_encoding: Option<String>,
    /// The fingerprint of `members`, which shows an edit or a flipped bit in that list.
    pub fingerprint: String,
    /// The kinds of metadata that the source had, and that only the receipt keeps.
    pub only_in_receipt: Vec<String>,
    /// The names and values of the source's attributes that belonged to no member.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<(Bytes, Bytes)>,
    /// The entries of the source that the zip does not hold.
    pub omitted: Vec<Entry>,
    pub members: M,
}

/// The file of the source or of the zip, taken as a whole.
#[derive(Serialize, Deserialize)]
pub struct File {
    pub name: Bytes,
    pub size: u64,
    pub digest: String,
}

/// The package that the zip was made from, as its audit found it at the time.
#[derive(Serialize, Deserialize)]
pub struct Source {
    #[serde(flatten)]
    pub file: File,
    pub container: String,
    pub standards: Vec<String>,
    pub id: Option<String>,
    pub package_name: Option<String>,
    pub title: Option<String>,
    /// The number of regular files.
    pub members: u64,
    /// The bytes of those files.
    pub bytes: u64,
    /// The fingerprint of all entries, as a baseline in the ledger has it.
    pub fingerprint: String,
    /// The checksums in outside records that the source's own file matched.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checksums: Vec<String>,
    pub verdict: Verdict,
    /// The number of members that are content.
    pub content: u64,
    /// How many of those members matched a checksum.
    pub verified: u64,
    #[serde(deserialize_with = "known_findings")]
    pub findings: Vec<Finding>,
}

/// One member of the zip, or one entry of the source that was omitted.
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
    /// Why the zip does not hold an omitted entry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// The fields of an [`Entry`] that an audit needs.
#[derive(Deserialize)]
pub struct Fixity {
    pub path: Bytes,
    pub kind: Kind,
    pub size: u64,
    pub blake3: Option<String>,
}

/// Why this version of fonds cannot use a receipt.
pub enum UnusableReceipt {
    Malformed(serde_json::Error),
    /// The receipt has this version, which is later than [`VERSION`].
    Newer(u32),
}

impl std::fmt::Display for UnusableReceipt {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Malformed(error) => write!(f, "the receipt cannot be read: {error}"),
            Self::Newer(version) => write!(f, "the receipt has version {version}, which needs a newer fonds"),
        }
    }
}

impl Source {
    /// Returns the fingerprint of the source's members, unless the source was damaged or worse.
    pub fn sound_content(&self) -> Option<Fingerprint> {
        if self.verdict <= Verdict::Damaged {
            return None;
        }
        const_hex::decode_to_array(&self.fingerprint).ok()
    }
}

impl Receipt<Vec<Fixity>> {
    pub fn parse(bytes: &[u8]) -> Result<Self, UnusableReceipt> {
        match json::parse::<Self>(bytes) {
            Ok(receipt) if receipt.version > VERSION => Err(UnusableReceipt::Newer(receipt.version)),
            Ok(receipt) => Ok(receipt),
            // A newer receipt may have another shape, and must not be taken for a damaged receipt.
            Err(error) => match stated_version(bytes) {
                Some(version) if version > VERSION => Err(UnusableReceipt::Newer(version)),
                _ => Err(UnusableReceipt::Malformed(error)),
            },
        }
    }

    /// Returns the receipt's claim on the zip's own bytes, or `None` if that digest cannot be read.
    pub fn claim_on_zip(&self) -> Option<Claim> {
        let digest = Digest::parse(&self.output.digest)?;
        Some(Claim::new("", Some(digest), Place::Unknown).with_size(Some(self.output.size)))
    }

    /// Returns the receipt's claims on the zip's members, or `None` if any digest is absent or cannot be
    /// read. `name` is the receipt's file name.
    pub fn manifest(&self, name: &MemberPath) -> Option<Manifest> {
        let mut manifest = Manifest { is_receipt: true, ..Manifest::new(name) };
        for member in &self.members {
            if member.kind.has_content() {
                manifest.claims.push(member.to_claim()?);
            }
        }
        Some(manifest)
    }
}

impl Fixity {
    fn to_claim(&self) -> Option<Claim> {
        let digest = Digest::from_hex(Algorithm::Blake3, self.blake3.as_ref()?)?;
        Some(Claim::new(self.path.to_vec(), Some(digest), Place::Unknown).with_size(Some(self.size)))
    }
}

/// Reads only the version of a receipt, whatever else the receipt holds.
fn stated_version(bytes: &[u8]) -> Option<u32> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let versioned: Versioned = json::parse(bytes).ok()?;
    Some(versioned.version)
}
