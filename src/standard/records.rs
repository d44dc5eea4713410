//! While a package is read, every file that may be a record is kept in one of the forms here. The
//! standards parse them afterwards, so the order of the members in an archive does not matter.

use std::collections::BTreeMap;

use super::{hints::algorithms_in, parsed_records::ParsedRecords};
use crate::model::{Algorithms, Fault, MemberPath};

/// The files of one package that may be records, by their paths from the top of the container.
#[derive(Default)]
pub struct Records(pub BTreeMap<MemberPath, Record>);

/// What was kept of a file that may be a record.
pub enum Record {
    /// The whole file was kept.
    Bytes(Vec<u8>),
    /// The file went through its standard's stream parser.
    Parsed(Box<ParsedRecords>),
    /// The file could not be read, and the container has reported why.
    Broken,
    /// The file is past a limit. That is reported only if a standard opens the file.
    Refused(Fault),
}

impl Record {
    /// Returns the file's bytes, or none if they were not kept.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Parsed(_) | Self::Broken | Self::Refused(_) => &[],
        }
    }

    /// Guesses the algorithms that the record uses, so that later members can be hashed with them.
    pub fn likely_algorithms(&self) -> Algorithms {
        let Self::Parsed(parsed) = self else { return algorithms_in(self.bytes()) };
        let claims = parsed.manifests.iter().flat_map(|manifest| &manifest.claims);
        claims.filter_map(|claim| claim.digest.as_ref()).map(|digest| digest.algorithm).collect()
    }
}
