//! The unit tests of the pure steps need packages, but no container. A [`TestPackage`] stands for a zip that
//! has been listed and hashed, and takes it through parsing, matching and reconciling.

use std::path::Path;

use super::{
    complete::ExtraDigests,
    matching::MatchedClaims,
    reconcile::{Audit, reconcile},
    survey::{MemberReading, ReadStatus, Survey},
};
use crate::{
    container::{Container, ContainerContents},
    model::{Algorithm, Algorithms, Code, Digest, Digests, Hasher, Kind, Member, MemberPath, padded_start},
    standard::{self, Record, Records, outside::OutsideClaims},
};

#[derive(Default)]
pub struct TestPackage {
    contents: ContainerContents,
    readings: Vec<MemberReading>,
    records: Records,
}

impl TestPackage {
    pub fn file(self, path: &str, text: &str) -> Self {
        self.member(path, Kind::File, text, ReadStatus::Sound)
    }

    /// Adds a file whose bytes all came, but failed the container's own check.
    pub fn faulty_file(self, path: &str, text: &str) -> Self {
        self.member(path, Kind::File, text, ReadStatus::Faulty)
    }

    pub fn unread_file(self, path: &str) -> Self {
        self.member(path, Kind::File, "", ReadStatus::Unread)
    }

    pub fn symlink(self, path: &str, target: &str) -> Self {
        self.member(path, Kind::Symlink, target, ReadStatus::Sound)
    }

    /// Adds a record in the form of `md5sum`. Each line gives a name and the text that the file should have.
    pub fn list(self, path: &str, lines: &[(&str, &str)]) -> Self {
        let line = |(name, text): &(&str, &str)| format!("{}  {name}\n", const_hex::encode(md5(text).bytes));
        self.file(path, &lines.iter().map(line).collect::<String>())
    }

    pub fn broken_off(mut self) -> Self {
        self.contents.broken_off = true;
        self
    }

    pub fn without_end_marker(mut self) -> Self {
        self.contents.lacks_end_marker = true;
        self
    }

    pub fn audit(mut self) -> Audit {
        let mut survey = Survey::new(Container::Zip, None, self.contents);
        survey.readings = self.readings;
        let parsed = standard::parse_records(&mut self.records, survey.members(), &|_| None, None);
        let matched =
            MatchedClaims::new(Path::new("/package.zip"), &survey, parsed, OutsideClaims::default(), None);
        reconcile(&survey, &matched, &ExtraDigests::default())
    }

    fn member(mut self, path: &str, kind: Kind, text: &str, status: ReadStatus) -> Self {
        let path = MemberPath::new(path);
        if standard::role_of(path.name()).is_some() {
            self.records.0.insert(path.clone(), Record::Bytes(text.into()));
        }
        let ordinal = self.readings.len();
        let size = text.len() as u64;
        self.contents.members.push(Member { ordinal, path, kind, size, ..Member::default() });
        let digests = if status == ReadStatus::Unread { Digests::default() } else { digests_of(text) };
        self.readings.push(MemberReading { digests, status, first_bytes: padded_start(text.as_bytes()) });
        self
    }
}

pub fn md5(text: &str) -> Digest {
    digests_of(text).digest(Algorithm::Md5).unwrap()
}

fn digests_of(text: &str) -> Digests {
    let mut hashers = Hasher::each(Algorithms::from(Algorithm::Md5) | Algorithm::Blake3);
    Hasher::update_each(&mut hashers, text.as_bytes());
    Hasher::finish(hashers)
}

/// The codes of an audit's findings, worst first.
pub fn codes(audit: &Audit) -> Vec<Code> {
    audit.findings.iter().map(|finding| finding.code).collect()
}
