//! A [`Listing`] is what is kept of a package once it has been read: its description and its members.
//! `show` and the explorer display it. The catalogue stores it, so its fields and their order are a stored
//! format.

use serde::{Deserialize, Serialize};

use super::{matching::MatchedClaims, survey::Survey};
use crate::model::{Description, Digest, Digests, Kind, MemberPath};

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
    /// What the package says about itself.
    pub description: Description,
    /// The folder that holds the package's descriptor.
    pub root: MemberPath,
    /// The members, in the container's order.
    pub members: Vec<Listed>,
}

/// One member of a [`Listing`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listed {
    /// Its path from the top of the container.
    pub path: MemberPath,
    /// Whether it is a file, a folder, a link or something else.
    pub kind: Kind,
    /// Its size in bytes when it is unpacked.
    pub size: u64,
    /// The bytes that it takes up in the container, if the container tells.
    pub packed: Option<u64>,
    /// Its time of modification, in seconds since 1970.
    pub modified: Option<i64>,
    /// What the audit found, if the listing comes from an audit.
    pub state: MemberState,
    /// The index of the member that holds its content. Only a hard link has another than its own.
    pub origin: usize,
    digests: Digests,
}

impl Listed {
    /// Its recorded digests and, after an audit, those that were computed, as `algorithm:hex`.
    pub fn digests(&self) -> impl Iterator<Item = String> {
        self.typed_digests().map(|digest| digest.to_string())
    }

    pub(crate) fn blake3(&self) -> Option<[u8; 32]> {
        self.digests.blake3()
    }

    pub(crate) fn typed_digests(&self) -> impl Iterator<Item = Digest> {
        self.digests.iter().map(|(algorithm, bytes)| Digest::new(algorithm, bytes))
    }
}

impl Listing {
    /// `states` is indexed by ordinal, and is empty if nothing was checked.
    pub(super) fn new(mut survey: Survey, matched: MatchedClaims, states: &[MemberState]) -> Self {
        let origins: Vec<usize> = (0..survey.members().len()).map(|ordinal| survey.origin(ordinal)).collect();
        let mut digests = take_computed_digests(&mut survey, &origins);
        add_recorded_digests(&mut digests, &matched);

        // The claims are freed before the members are built, which lowers the peak of memory.
        let MatchedClaims { parsed, root, .. } = matched;
        drop(parsed.manifests);

        let is_compressed_whole = survey.container.codec().is_some();
        let members = survey.contents.members.into_iter().zip(digests).map(|(member, digests)| Listed {
            kind: member.kind,
            size: member.size,
            packed: if is_compressed_whole { None } else { member.packed },
            modified: member.modified.map(|time| time.as_second()),
            state: states.get(member.ordinal).copied().unwrap_or_default(),
            origin: origins[member.ordinal],
            path: member.path,
            digests,
        });
        Self { description: parsed.description, root, members: members.collect() }
    }
}

/// Moves each member's digests out of the survey. A hard link gets a copy of its origin's.
fn take_computed_digests(survey: &mut Survey, origins: &[usize]) -> Vec<Digests> {
    let mut digests: Vec<Digests> = survey.readings.drain(..).map(|reading| reading.digests).collect();
    for (ordinal, &origin) in origins.iter().enumerate() {
        if origin != ordinal {
            digests[ordinal] = digests[origin].clone();
        }
    }
    digests
}

/// Adds each recorded digest to its member's digests, unless the same value is there already.
fn add_recorded_digests(digests: &mut [Digests], matched: &MatchedClaims) {
    for found in matched.claims_on_members() {
        let Some(recorded) = &found.claim.digest else { continue };
        let known = &mut digests[found.ordinal];
        if known.algorithm_giving(&recorded.bytes).is_none() {
            known.insert(recorded.algorithm, &recorded.bytes);
        }
    }
}
