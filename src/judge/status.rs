//! `fonds status` reads no content, so it never gives a new verdict on bytes. The rules here hold what the
//! ledger remembers of a path against what a listing shows there, and say what needs attention.

use serde::Serialize;

use crate::model::{Verdict, exit_status};

/// Why a package or a loose file needs attention. The worst comes first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Concern {
    /// The ledger knows it or a record names it, and it is not there.
    Gone,
    /// Something is at its path that cannot be listed or looked at.
    Inaccessible,
    /// Its last audit failed, or a later audit of the same file under another name did.
    Failed,
    /// Its size is not that of its baseline.
    OtherSize,
    /// Fewer PATHs hold a good copy of it than were asked for.
    TooFewCopies,
    /// It has no audit at this path.
    NeverAudited,
    /// An audit with the same `--due` would read it again.
    Overdue,
}

impl Concern {
    /// The exit status that this concern asks for.
    pub fn exit_status(self) -> u8 {
        match self {
            Self::Gone | Self::Inaccessible | Self::Failed | Self::OtherSize | Self::TooFewCopies => {
                exit_status::FAILURE
            }
            Self::NeverAudited | Self::Overdue => exit_status::UNVERIFIED,
        }
    }

    /// What the archivist should do next.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Gone => {
                "`fonds verify` settles a move or a migration. `fonds repair PATH --from COPY` puts back a loss."
            }
            Self::Inaccessible => "Check the permissions, the disk and the mount, then run `fonds verify`.",
            Self::Failed => {
                "`fonds history PATH` says what failed. `fonds repair PATH --from COPY` mends it, with `--changed` if it is changed."
            }
            Self::OtherSize => "`fonds verify` says whether its content has changed.",
            Self::TooFewCopies => {
                "`fonds verify` audits the copies that there are. `fonds copy PATH --to DIR` makes another."
            }
            Self::NeverAudited => "`fonds verify` audits it.",
            Self::Overdue => "`fonds verify --due TIME` audits it again.",
        }
    }
}

/// What a listing shows at a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnStorage {
    Gone,
    Inaccessible,
    /// The size of a folder is that of all its files.
    Present {
        size: u64,
    },
}

/// All that bears on the status of one path, apart from its copies.
#[derive(Clone, Copy, Debug)]
pub struct StatusEvidence {
    pub on_storage: OnStorage,
    pub last_verdict: Option<Verdict>,
    /// The size that goes with the baseline, if there is a baseline.
    pub baseline_size: Option<u64>,
    /// The file has failed, under any of its names, and has not passed since.
    pub has_failed: bool,
    pub is_due: bool,
}

impl StatusEvidence {
    /// The verdict of the last audit, unless the package has gone since.
    pub fn verdict(&self) -> Option<Verdict> {
        if self.on_storage == OnStorage::Gone { Some(Verdict::Missing) } else { self.last_verdict }
    }

    /// Whether the path has a baseline and no failure since, and is still there at its size.
    pub fn is_good_copy(&self) -> bool {
        !self.has_failed
            && self.baseline_size.is_some_and(|size| self.on_storage == OnStorage::Present { size })
    }

    /// What needs attention, worst first, given how many good copies there are and should be.
    pub fn concerns(&self, copies: usize, min_copies: usize) -> Vec<Concern> {
        let mut concerns = Vec::new();
        match self.on_storage {
            OnStorage::Gone => concerns.push(Concern::Gone),
            OnStorage::Inaccessible => concerns.push(Concern::Inaccessible),
            OnStorage::Present { size } => {
                if self.has_failed {
                    concerns.push(Concern::Failed);
                }
                if self.baseline_size.is_some_and(|expected| expected != size) {
                    concerns.push(Concern::OtherSize);
                }
            }
        }
        // What is wrong with the path itself says more than that an audit is due.
        let seems_sound = concerns.is_empty();
        if copies < min_copies {
            concerns.push(Concern::TooFewCopies);
        }
        if seems_sound && self.last_verdict.is_none() {
            concerns.push(Concern::NeverAudited);
        } else if seems_sound && self.is_due {
            concerns.push(Concern::Overdue);
        }
        concerns
    }
}

#[cfg(test)]
mod tests {
    use super::{Concern::*, *};

    #[test]
    fn this_evidence_gives_these_concerns() {
        let sound = StatusEvidence {
            on_storage: OnStorage::Present { size: 5 },
            last_verdict: Some(Verdict::Intact),
            baseline_size: Some(5),
            has_failed: false,
            is_due: false,
        };
        // Each case has the evidence, whether it is a good copy, and the concerns.
        let cases: [(StatusEvidence, bool, &[Concern]); _] = [
            (sound, true, &[]),
            (StatusEvidence { is_due: true, ..sound }, true, &[Overdue]),
            (StatusEvidence { last_verdict: None, is_due: true, ..sound }, true, &[NeverAudited]),
            (StatusEvidence { last_verdict: None, baseline_size: None, ..sound }, false, &[NeverAudited]),
            (StatusEvidence { has_failed: true, is_due: true, ..sound }, false, &[Failed]),
            (StatusEvidence { baseline_size: Some(6), ..sound }, false, &[OtherSize]),
            (StatusEvidence { on_storage: OnStorage::Gone, has_failed: true, ..sound }, false, &[Gone]),
            (StatusEvidence { on_storage: OnStorage::Inaccessible, ..sound }, false, &[Inaccessible]),
        ];
        for (evidence, is_good_copy, concerns) in cases {
            assert_eq!(evidence.is_good_copy(), is_good_copy, "{evidence:?}");
            assert_eq!(evidence.concerns(2, 2), concerns, "{evidence:?}");
        }
        assert_eq!(sound.concerns(1, 2), [TooFewCopies]);
    }
}
