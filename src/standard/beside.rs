//! Records that lie beside archives: checksum lists, Archivematica's pointer files and receipts.

use std::path::PathBuf;

use bstr::ByteSlice;

use super::{
    Claim, Place, Testimony, Witness,
    checksums::{self, ListName},
    mets,
    receipt::{Receipt, Unusable},
};
use crate::model::{Algorithms, Code, Digest, Fault, Finding, MemberPath, NameEncoding, Set};

/// Claims on a file's own bytes.
#[derive(Clone, Default)]
pub struct FileClaims {
    /// Each with the name of its record.
    pub claims: Vec<(MemberPath, Claim)>,
    /// Those of the records that do not name their algorithm.
    pub guessed: Set<MemberPath>,
}

/// What records outside one archive say of it.
#[derive(Clone, Default)]
pub struct Beside {
    pub whole: FileClaims,
    /// Records of its members.
    pub witnesses: Vec<Witness>,
    pub findings: Vec<Finding>,
    pub has_list: bool,
    /// Read only when the archive is, since it can be large.
    pub receipt: Option<PathBuf>,
    pub name_encoding: Option<NameEncoding>,
}

fn is_pointer_file(name: &[u8]) -> bool {
    name.starts_with(b"pointer.") && name.ends_with(b".xml")
}

/// Whether a file of this name may speak of the archives around it.
pub fn may_be_record(name: &[u8]) -> bool {
    !name.starts_with(b"._") && (is_pointer_file(name) || ListName::of(name).is_some())
}

/// A list or a pointer file.
pub struct Outside {
    pub name: MemberPath,
    pub is_list: bool,
    /// The file that it is named after.
    pub subject: Option<Vec<u8>>,
    pub witness: Witness,
    pub findings: Vec<Finding>,
}

impl Outside {
    /// `None` if the file turns out to be no record.
    pub fn read(name: &[u8], mut bytes: &[u8]) -> Option<Self> {
        let (is_list, name) = (!is_pointer_file(name), MemberPath::new(name));
        let Testimony { mut witnesses, findings, .. } =
            if is_list { checksums::read(&name, bytes)? } else { mets::parse(&name, &mut bytes) };
        Some(Self::new(name, witnesses.pop()?, findings))
    }

    /// Stands for a file that may be a record, and cannot be read.
    pub fn unreadable(name: &[u8], fault: Fault) -> Self {
        let name = MemberPath::new(name);
        let (witness, finding) = (Witness::new(&name), Finding::from(fault).in_record(&name));
        Self::new(name, witness, vec![finding])
    }

    fn new(name: MemberPath, witness: Witness, findings: Vec<Finding>) -> Self {
        let subject = ListName::of(name.name()).and_then(|list| list.subject).map(Vec::from);
        Self { is_list: !is_pointer_file(name.name()), subject, witness, findings, name }
    }

    /// What kept a claim from having a digest.
    fn findings_on(&self, claim: &Claim) -> impl Iterator<Item = &Finding> {
        let findings = if claim.digest.is_none() { &self.findings[..] } else { &[] };
        findings.iter().filter(|finding| finding.line.is_none_or(|line| claim.place == Place::Line(line)))
    }
}

/// A claim's name with slashes, as a path from its record's folder.
pub fn claimed_path(claim: &Claim) -> MemberPath {
    MemberPath::new(super::undecorated(&claim.name).replace("\\", "/"))
}

impl Beside {
    pub fn algorithms(&self) -> Algorithms {
        self.whole.claims.iter().filter_map(|(_, claim)| Some(claim.digest.as_ref()?.algorithm)).collect()
    }

    pub fn add_claim(&mut self, record: &Outside, claim: &Claim) {
        self.has_list |= record.is_list;
        self.whole.guessed.extend(record.witness.guessed.then(|| record.name.clone()));
        self.whole.claims.push((record.name.clone(), claim.clone()));
        self.findings.extend(record.findings_on(claim).cloned());
    }

    /// Takes claims whose names start at the top of an unpacked package.
    pub fn add_member_claims(&mut self, record: &Outside, claims: Vec<Claim>) {
        self.has_list |= record.is_list;
        self.findings.extend(claims.iter().flat_map(|claim| record.findings_on(claim)).cloned());
        let Witness { guessed, spellings, .. } = &record.witness;
        self.witnesses.push(Witness {
            claims,
            guessed: *guessed,
            spellings: spellings.clone(),
            ..Witness::new(&record.name)
        });
    }

    pub fn add_receipt(&mut self, name: &MemberPath, bytes: &[u8]) {
        let receipt = match Receipt::parse(bytes) {
            Ok(receipt) => receipt,
            Err(unusable) => {
                let code = if matches!(unusable, Unusable::Newer(_)) {
                    Code::Unsupported
                } else {
                    Code::RecordMalformed
                };
                return self.findings.push(Place::Unknown.finding(name, code, unusable.to_string()));
            }
        };
        let (Some(witness), Some(digest)) = (receipt.witness(name), Digest::parse(&receipt.output.digest))
        else {
            return self.findings.push(Place::Unknown.finding(
                name,
                Code::RecordMalformed,
                "the receipt holds a digest that is none",
            ));
        };
        self.witnesses.push(witness);
        self.whole.claims.push((
            name.clone(),
            Claim { size: Some(receipt.output.size), ..Claim::new("", Some(digest), Place::Unknown) },
        ));
        self.name_encoding = receipt.name_encoding.and_then(|label| label.parse().ok());
        if receipt.source.verdict == crate::model::Verdict::Damaged {
            self.findings.push(Place::Unknown.finding(
                name,
                Code::MigratedDamaged,
                "the receipt says that it was migrated from a damaged source",
            ));
        }
    }
}
