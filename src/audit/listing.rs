//! A package's description and members, as `show`, the catalogue and the explorer use them.

use serde::{Deserialize, Serialize};

use super::{MatchedClaims, Survey};
use crate::model::{Description, Digests, Kind, MemberPath};

/// What an audit found of one member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum MemberState {
    /// It has not been read.
    #[default]
    Unknown,
    /// It matched a recorded checksum.
    Verified,
    /// It is content, and has no checksum.
    Unchecked,
    /// Its bytes are wrong.
    Damaged,
    /// It is a folder, a record or the like, and needs no checksum.
    NotContent,
}

/// A package's description and members.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Listing {
    /// What it says about itself.
    pub description: Description,
    /// The folder that holds its descriptor.
    pub root: MemberPath,
    /// In the container's order.
    pub members: Vec<Listed>,
}

/// One member of a [`Listing`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listed {
    /// From the top of the container.
    pub path: MemberPath,
    /// What sort of entry it is.
    pub kind: Kind,
    /// Unpacked.
    pub size: u64,
    /// The bytes that it takes up, where the container tells.
    pub packed: Option<u64>,
    /// In seconds since 1970.
    pub modified: Option<i64>,
    /// What the audit found, if the listing comes from one.
    pub state: MemberState,
    /// The index of the member that holds its content: its own, unless it is a hard link.
    pub origin: usize,
    digests: Digests,
}

impl Listed {
    /// Its recorded digests and, after an audit, those that were computed, as `algorithm:hex`.
    pub fn digests(&self) -> impl Iterator<Item = String> {
        self.digests.iter().map(|(algorithm, bytes)| crate::model::Digest::new(algorithm, bytes).to_string())
    }
}

impl Listing {
    pub(super) fn new(mut survey: Survey, matched: MatchedClaims, states: &[MemberState]) -> Self {
        let origins: Vec<usize> = (0..survey.members().len()).map(|ordinal| survey.origin(ordinal)).collect();
        let mut digests: Vec<Digests> = survey.readings.drain(..).map(|reading| reading.digests).collect();
        for (ordinal, &origin) in origins.iter().enumerate().filter(|(ordinal, origin)| ordinal != *origin) {
            digests[ordinal] = digests[origin].clone();
        }
        for (_, claim, ordinal) in matched.matched_claims() {
            if let Some(digest) = claim
                .digest
                .as_ref()
                .filter(|digest| !digests[ordinal].iter().any(|(_, known)| *known == *digest.bytes))
            {
                digests[ordinal].insert(digest.algorithm, &digest.bytes);
            }
        }
        let MatchedClaims { parsed, root, .. } = matched;
        drop(parsed.manifests);
        let is_compressed_whole = survey.container.codec().is_some();
        let members = survey.contents.members.into_iter().zip(digests).map(|(member, digests)| Listed {
            kind: member.kind,
            size: member.size,
            packed: member.packed.filter(|_| !is_compressed_whole),
            modified: member.modified.map(|time| time.as_second()),
            state: states.get(member.ordinal).copied().unwrap_or_default(),
            origin: origins[member.ordinal],
            path: member.path,
            digests,
        });
        Self { description: parsed.description, root, members: members.collect() }
    }
}
