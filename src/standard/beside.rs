//! Records that lie beside packages: checksum lists, Archivematica's pointer files and receipts.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;

use super::{
    Check, Claim, Manifest, OutsideLine, ParsedRecords, Place,
    checksums::{self, ListName},
    mets,
    receipt::{Receipt, Unusable},
};
use crate::model::{Algorithms, Code, Digest, Fault, Finding, MemberPath, NameEncoding, Verdict, file_name};

/// A list, a pointer file or a receipt.
pub struct OutsideRecord {
    /// Its absolute path.
    pub key: PathBuf,
    pub modified: Option<Timestamp>,
    pub is_list: bool,
    pub manifest: Manifest,
    pub findings: Vec<Finding>,
}

/// One claim of an outside record on a whole file.
#[derive(Clone)]
pub struct FileClaim {
    pub record: Arc<OutsideRecord>,
    index: usize,
}

/// What records outside one package or loose file say of it.
#[derive(Clone, Default)]
pub struct OutsideClaims {
    /// Claims on its own bytes.
    pub whole: Vec<FileClaim>,
    /// Claims on files of its name in other folders. They count only where their digest matches.
    pub sought: Vec<Arc<[FileClaim]>>,
    /// Records of its members.
    pub manifests: Vec<Manifest>,
    pub findings: Vec<Finding>,
    pub has_list: bool,
    /// The receipt's absolute path. It is read only when the archive is, since it can be large.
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

impl OutsideRecord {
    /// Reads a list or a pointer file. `None` if it turns out to be no record.
    pub fn read(key: &Path, mut bytes: &[u8]) -> Option<Self> {
        let name = MemberPath::new(file_name(key));
        let ParsedRecords { mut manifests, findings, .. } = match is_pointer_file(name.bytes()) {
            true => mets::parse(&name, &mut bytes),
            false => checksums::read(&name, bytes)?,
        };
        Some(Self::new(key, manifests.pop()?, findings))
    }

    /// Stands for a file that may be a record, and cannot be read.
    pub fn unreadable(key: &Path, fault: Fault) -> Self {
        let name = MemberPath::new(file_name(key));
        Self::new(key, Manifest::new(&name), vec![Finding::from(fault).in_record(&name)])
    }

    /// A record that says of the file that it is named after only that it exists.
    pub fn naming(key: &Path, subject: &[u8]) -> Self {
        let claims = vec![Claim::new(subject, None, Place::Unknown)];
        let manifest = Manifest { claims, ..Manifest::new(&MemberPath::new(file_name(key))) };
        Self { is_list: false, ..Self::new(key, manifest, Vec::new()) }
    }

    /// A receipt as a record of its zip's own bytes, with this one claim.
    pub fn of_receipt(key: &Path, claim: Claim) -> Self {
        let name = MemberPath::new(file_name(key));
        let manifest = Manifest { claims: vec![claim], is_receipt: true, ..Manifest::new(&name) };
        Self { is_list: false, ..Self::new(key, manifest, Vec::new()) }
    }

    fn new(key: &Path, manifest: Manifest, findings: Vec<Finding>) -> Self {
        Self {
            key: key.into(),
            modified: None,
            is_list: !is_pointer_file(file_name(key)),
            manifest,
            findings,
        }
    }

    pub fn name(&self) -> &MemberPath {
        &self.manifest.record
    }

    pub fn claims(&self) -> &[Claim] {
        &self.manifest.claims
    }

    /// The name of the file that it is named after.
    pub fn subject(&self) -> Option<&[u8]> {
        ListName::of(self.name().name())?.subject
    }

    /// The findings that keep a part of it from being checked.
    pub fn faults(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.verdict().is_failure())
    }

    /// What kept a claim from having a digest.
    fn findings_on(&self, claim: &Claim) -> impl Iterator<Item = &Finding> {
        let findings = if claim.digest.is_none() { &self.findings[..] } else { &[] };
        findings.iter().filter(|finding| finding.line.is_none_or(|line| claim.place == Place::Line(line)))
    }

    /// Where one of its claims stands, also after the claim has been given a member's name.
    pub fn line_of(&self, claim: &Claim) -> OutsideLine {
        let number = |claim: &Claim| if let Place::Line(number) = claim.place { Some(number) } else { None };
        let found = self.claims().binary_search_by_key(&number(claim), number).ok();
        let written = found.filter(|_| number(claim).is_some()).map_or(claim, |index| &self.claims()[index]);
        OutsideLine { file: self.key.clone(), name: written.name.to_vec(), vacant: None }
    }
}

impl FileClaim {
    pub fn new(record: &Arc<OutsideRecord>, index: usize) -> Self {
        Self { record: record.clone(), index }
    }

    pub fn claim(&self) -> &Claim {
        &self.record.claims()[self.index]
    }

    pub fn digest(&self) -> Option<&Digest> {
        self.claim().digest.as_ref()
    }

    pub fn to_check(&self) -> Check {
        let claim = self.claim();
        Check {
            member: None,
            digest: claim.digest.clone(),
            size: claim.size,
            record: self.record.name().clone(),
            outside: Some(self.record.line_of(claim)),
        }
    }
}

impl OutsideClaims {
    /// What the claims on the whole file need.
    pub fn algorithms(&self) -> Algorithms {
        let sought = self.sought.iter().flat_map(|claims| claims.iter());
        self.whole.iter().chain(sought).filter_map(|claim| Some(claim.digest()?.algorithm)).collect()
    }

    /// The records that speak of it, other than its receipt.
    pub fn records(&self) -> impl Iterator<Item = &OutsideRecord> {
        let of_members = self.manifests.iter().filter_map(|manifest| manifest.outside.as_deref());
        self.whole.iter().map(|claim| &*claim.record).chain(of_members)
    }

    pub fn add_claim(&mut self, claim: FileClaim) {
        self.has_list |= claim.record.is_list;
        self.findings.extend(claim.record.findings_on(claim.claim()).cloned());
        self.whole.push(claim);
    }

    /// Takes a list that names an archive's members.
    pub fn add_list_of_members(&mut self, record: &Arc<OutsideRecord>) {
        self.manifests.push(Manifest { outside: Some(record.clone()), ..record.manifest.clone() });
    }

    /// Takes claims whose names start at the top of an unpacked package.
    pub fn add_member_claims(&mut self, record: &Arc<OutsideRecord>, claims: Vec<Claim>) {
        self.has_list |= record.is_list;
        self.findings.extend(claims.iter().flat_map(|claim| record.findings_on(claim)).cloned());
        self.manifests.push(Manifest {
            claims,
            guessed: record.manifest.guessed,
            spellings: record.manifest.spellings.clone(),
            outside: Some(record.clone()),
            ..Manifest::new(record.name())
        });
    }

    pub fn add_receipt(&mut self, key: &Path, bytes: &[u8]) {
        let name = MemberPath::new(file_name(key));
        let finding = |code, message: &str| Place::Unknown.finding(&name, code, message);
        let receipt = match Receipt::parse(bytes) {
            Ok(receipt) => receipt,
            Err(newer @ Unusable::Newer(_)) => {
                return self.findings.push(finding(Code::Unsupported, &newer.to_string()));
            }
            Err(malformed) => {
                return self.findings.push(finding(Code::RecordMalformed, &malformed.to_string()));
            }
        };
        let (Some(manifest), Some(claim)) = (receipt.manifest(&name), receipt.claim_on_zip()) else {
            return self
                .findings
                .push(finding(Code::RecordMalformed, "the receipt holds a digest that is none"));
        };
        let record = Arc::new(OutsideRecord::of_receipt(key, claim));
        self.whole.push(FileClaim::new(&record, 0));
        self.manifests.push(Manifest { outside: Some(record), ..manifest });
        self.name_encoding = receipt.name_encoding.and_then(|label| label.parse().ok());
        if receipt.source.verdict == Verdict::Damaged {
            let message = "the receipt says that it was migrated from a damaged source";
            self.findings.push(finding(Code::MigratedDamaged, message));
        }
        // The zip is whole in itself, and so cannot show this.
        let was_cut = |found: &Finding| found.code == Code::EndMarkerMissing && found.verdict().is_failure();
        if receipt.source.findings.iter().any(was_cut) {
            let message =
                "the receipt says that its source had no end marker, so members may have been cut off";
            self.findings.push(finding(Code::EndMarkerMissing, message));
        }
    }
}
