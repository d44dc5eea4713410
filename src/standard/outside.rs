//! Four kinds of record lie beside packages: checksum lists, OPEX records, Archivematica's pointer files and
//! receipts. The code here reads each into an [`OutsideRecord`], and gathers what they say of one package in
//! its [`OutsideClaims`]. Which package a line means is decided in `collection`, where an OPEX record counts
//! as a list. So does a Media Hash List.

use std::{
    collections::BTreeSet,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::Arc,
};

pub use super::manifest::OutsideRecord;
use super::{
    Check, Claim, KindAt, Manifest, OutsideLine, Place,
    any_name::FoundMets,
    checksums::{self, ListName},
    mets, mhl, opex, paths,
    receipt::{self, Receipt, UnusableReceipt},
};
use crate::model::{Algorithms, Code, Digest, Fault, Finding, MemberPath, NameEncoding, Verdict, file_name};

/// Says whether a file of this name may be a record of the archives around it.
pub fn may_be_record(name: &[u8]) -> bool {
    if paths::is_apple_double(name) {
        return false;
    }
    is_pointer_file(name)
        || opex::stem_of(name).is_some()
        || mhl::is_hash_list(name)
        || ListName::of(name).is_some()
}

/// Archivematica writes a METS named `pointer.<uuid>.xml`, which has the digest of an archive.
fn is_pointer_file(name: &[u8]) -> bool {
    name.starts_with(b"pointer.") && name.ends_with(b".xml")
}

/// Findings name an outside record by its file name alone.
fn record_name(key: &Path) -> MemberPath {
    MemberPath::new(file_name(key))
}

impl OutsideRecord {
    /// Reads any record but a receipt. Returns `None` if the file turns out to be no outside record.
    /// `kind_at` takes paths from the top of the file system.
    pub fn read(key: &Path, mut bytes: &[u8], kind_at: KindAt) -> Option<Self> {
        let name = record_name(key);
        if opex::stem_of(name.bytes()).is_some() {
            return Self::read_opex(key, bytes, kind_at);
        }
        let mut parsed = if is_pointer_file(name.bytes()) {
            mets::parse(&name, &mut bytes)
        } else if mhl::is_hash_list(name.bytes()) {
            mhl::read_outside(&MemberPath::new(key.as_os_str().as_bytes()), bytes, kind_at)?
        } else {
            checksums::read(&name, bytes)?
        };
        let manifest = parsed.manifests.pop()?;
        Some(Self::list_or_pointer_file(key, manifest, parsed.findings))
    }

    fn read_opex(key: &Path, bytes: &[u8], kind_at: KindAt) -> Option<Self> {
        let path = MemberPath::new(key.as_os_str().as_bytes());
        let opex::Sidecar { mut parsed, is_of_file, members } = opex::read_sidecar(&path, bytes, kind_at)?;
        let record = Self::list_or_pointer_file(key, parsed.manifests.pop()?, parsed.findings);
        Some(Self { opex_members: is_of_file.then(|| members.into()), ..record })
    }

    /// Makes a list of what a METS says of the files around it. Returns `None` if it has no checksum of any.
    pub fn of_mets(key: &Path, mets: FoundMets, kind_at: KindAt) -> Option<Self> {
        let spellings = mets.manifest.spellings.clone();
        let claims = mets.claims_on_present_files(kind_at);
        let manifest = Manifest { claims, spellings, ..Manifest::new(&record_name(key)) };
        (!manifest.claims.is_empty()).then(|| Self::list_or_pointer_file(key, manifest, Vec::new()))
    }

    /// Makes a record without claims, for a file that may be a record and cannot be read.
    pub fn unreadable(key: &Path, fault: Fault) -> Self {
        let name = record_name(key);
        let finding = Finding::from(fault).in_record(&name);
        Self::list_or_pointer_file(key, Manifest::new(&name), vec![finding])
    }

    /// Makes a record that claims only that `subject`, the file that it is named after, exists.
    pub fn naming(key: &Path, subject: &[u8]) -> Self {
        Self::with_one_claim(key, Claim::new(subject, None, Place::Unknown))
    }

    /// Makes the record for a receipt, with only the receipt's claim on the zip's own bytes.
    pub fn of_receipt(key: &Path, claim: Claim) -> Self {
        let mut record = Self::with_one_claim(key, claim);
        record.manifest.is_receipt = true;
        record
    }

    fn list_or_pointer_file(key: &Path, manifest: Manifest, findings: Vec<Finding>) -> Self {
        let is_list = !is_pointer_file(file_name(key));
        Self { key: key.into(), modified: None, is_list, manifest, opex_members: None, findings }
    }

    fn with_one_claim(key: &Path, claim: Claim) -> Self {
        let manifest = Manifest { claims: vec![claim], ..Manifest::new(&record_name(key)) };
        Self { is_list: false, ..Self::list_or_pointer_file(key, manifest, Vec::new()) }
    }

    /// Returns the record's file name.
    pub fn name(&self) -> &MemberPath {
        &self.manifest.record
    }

    pub fn claims(&self) -> &[Claim] {
        &self.manifest.claims
    }

    /// Returns the name of the file that a list is named after, such as `x.tar` for `x.tar.md5`.
    pub fn subject(&self) -> Option<&[u8]> {
        let name = self.name().name();
        // The OPEX record of an asset folder has claims, and is named after no file.
        let is_of_file = self.opex_members.is_some() || self.claims().is_empty();
        match opex::stem_of(name) {
            Some(stem) => is_of_file.then_some(stem),
            None => ListName::of(name)?.subject,
        }
    }

    /// Returns the standard that a package is shown to follow if this record is about it.
    pub fn standard(&self) -> Option<&'static str> {
        if mhl::is_hash_list(self.name().name()) {
            return Some(mhl::NAME);
        }
        self.is_list.then_some(if self.is_opex() { opex::NAME } else { "checksums" })
    }

    pub fn is_opex(&self) -> bool {
        opex::stem_of(self.name().name()).is_some()
    }

    /// Returns the findings that keep a part of the record from being checked.
    pub fn faults(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.verdict().is_failure())
    }

    /// If a claim has no digest, adds the findings that may say why: those on the claim's line, and those
    /// on the record as a whole.
    fn explain_missing_digest(&self, claim: &Claim, findings: &mut Vec<Finding>) {
        if claim.digest.is_some() {
            return;
        }
        for finding in &self.findings {
            if finding.line.is_none() || finding.line == claim.place.line() {
                findings.push(finding.clone());
            }
        }
    }

    /// Returns where one of the record's claims stands. The claim may be a copy that has been given a
    /// member's name, so the name as it was written is looked up by the line's number.
    pub fn line_of(&self, claim: &Claim) -> OutsideLine {
        // In XML, one line can hold the claims on several files.
        let written =
            self.claim_at(claim.place).filter(|found| found.digest == claim.digest).unwrap_or(claim);
        OutsideLine { file: self.key.clone(), name: written.name.to_vec(), vacant: None }
    }

    /// The claims are in the order of their lines, which allows a binary search.
    fn claim_at(&self, place: Place) -> Option<&Claim> {
        let line = place.line()?;
        let index = self.claims().binary_search_by_key(&Some(line), |claim| claim.place.line()).ok()?;
        self.claims().get(index)
    }
}

/// One claim of an outside record on a whole file.
#[derive(Clone)]
pub struct FileClaim {
    pub record: Arc<OutsideRecord>,
    index: usize,
}

impl FileClaim {
    /// `index` must be that of one of the record's claims.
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

/// What the records outside one package or loose file say of it.
#[derive(Clone, Default)]
pub struct OutsideClaims {
    /// The claims on the file's own bytes.
    pub whole: Vec<FileClaim>,
    /// The claims on files of the same name in other folders. Such a claim counts only if its digest matches.
    pub sought: Vec<Arc<[FileClaim]>>,
    /// The claims on the package's members.
    pub manifests: Vec<Manifest>,
    pub findings: Vec<Finding>,
    /// The standards of the records, by [`OutsideRecord::standard`].
    pub standards: BTreeSet<&'static str>,
    /// The receipt's absolute path. A receipt can be large, so it is read only when the archive is.
    pub receipt: Option<PathBuf>,
    /// The encoding that the receipt says the names were converted from.
    pub name_encoding: Option<NameEncoding>,
}

impl OutsideClaims {
    /// Returns the algorithms that the claims on the whole file need.
    pub fn algorithms(&self) -> Algorithms {
        let sought = self.sought.iter().flat_map(|claims| claims.iter());
        let digests = self.whole.iter().chain(sought).filter_map(FileClaim::digest);
        digests.map(|digest| digest.algorithm).collect()
    }

    /// Returns the record behind each claim on the whole file and behind each manifest. The receipt is not
    /// among them until [`Self::add_receipt`] has read it.
    pub fn records(&self) -> impl Iterator<Item = &OutsideRecord> {
        let of_whole_file = self.whole.iter().map(|claim| &*claim.record);
        let of_members = self.manifests.iter().filter_map(|manifest| manifest.outside.as_deref());
        of_whole_file.chain(of_members)
    }

    /// Adds a claim on the file's own bytes.
    pub fn add_claim(&mut self, claim: FileClaim) {
        self.standards.extend(claim.record.standard());
        claim.record.explain_missing_digest(claim.claim(), &mut self.findings);
        self.whole.push(claim);
    }

    /// Adds a list whose lines all name members of this archive.
    pub fn add_list_of_members(&mut self, record: &Arc<OutsideRecord>) {
        self.manifests.push(Manifest { outside: Some(record.clone()), ..record.manifest.clone() });
    }

    /// Adds what the OPEX record of this archive says of its members.
    pub fn add_opex_members(&mut self, record: &Arc<OutsideRecord>) {
        let Some(claims) = record.opex_members.as_deref().filter(|claims| !claims.is_empty()) else { return };
        self.manifests.push(Manifest {
            claims: claims.into(),
            starts_at_top: true,
            outside: Some(record.clone()),
            ..Manifest::new(record.name())
        });
    }

    /// Adds some of a record's claims. Their names must start at the top of this unpacked package.
    pub fn add_member_claims(&mut self, record: &Arc<OutsideRecord>, claims: Vec<Claim>) {
        self.standards.extend(record.standard());
        for claim in &claims {
            record.explain_missing_digest(claim, &mut self.findings);
        }
        self.manifests.push(Manifest {
            claims,
            algorithm_is_guessed: record.manifest.algorithm_is_guessed,
            spellings: record.manifest.spellings.clone(),
            outside: Some(record.clone()),
            ..Manifest::new(record.name())
        });
    }

    /// Reads the receipt at `key`, and adds its claims on the zip and on the members. A receipt that cannot
    /// be used gives a finding and no claim.
    pub fn add_receipt(&mut self, key: &Path, bytes: &[u8]) {
        let name = record_name(key);
        let receipt = match Receipt::parse(bytes) {
            Ok(receipt) => receipt,
            Err(unusable) => {
                let code = match unusable {
                    UnusableReceipt::Newer(_) => Code::Unsupported,
                    UnusableReceipt::Malformed(_) => Code::RecordMalformed,
                };
                self.report(&name, code, &unusable.to_string());
                return;
            }
        };
        let (Some(manifest), Some(claim)) = (receipt.manifest(&name), receipt.claim_on_zip()) else {
            self.report(&name, Code::RecordMalformed, "the receipt holds a digest that is none");
            return;
        };
        let record = Arc::new(OutsideRecord::of_receipt(key, claim));
        self.whole.push(FileClaim::new(&record, 0));
        self.manifests.push(Manifest { outside: Some(record), ..manifest });
        self.name_encoding = receipt.name_encoding.and_then(|label| label.parse().ok());
        self.report_harm_to_source(&name, &receipt.source);
    }

    /// The zip is whole in itself, so it cannot show what its source had already lost.
    fn report_harm_to_source(&mut self, receipt: &MemberPath, source: &receipt::Source) {
        if source.verdict == Verdict::Damaged {
            let message = "the receipt says that it was migrated from a damaged source";
            self.report(receipt, Code::MigratedDamaged, message);
        }
        let lacked_end_marker = source
            .findings
            .iter()
            .any(|finding| finding.code == Code::EndMarkerMissing && finding.verdict().is_failure());
        if lacked_end_marker {
            let message =
                "the receipt says that its source had no end marker, so members may have been cut off";
            self.report(receipt, Code::EndMarkerMissing, message);
        }
    }

    fn report(&mut self, record: &MemberPath, code: Code, message: &str) {
        self.findings.push(Finding::new(code, message).in_record(record));
    }
}
