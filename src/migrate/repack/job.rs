//! A [`RepackJob`] holds all that one migration is given, and an [`RepackOutcome`] is what the migration gives back.
//! The migration never opens the ledger, but asks a [`RepackReferee`]. The methods here are those that a new
//! migration shares with the check of an output that exists already.

use std::path::Path;

use crate::{
    audit::{self, AuditOptions, Depth, Examined, Subject},
    judge::Judgement,
    migrate::{deflate::Effort, failure::refusal},
    model::{Algorithm, Digest, Fault, Finding, Fingerprint, Inventory, MemberPath, file_name, limits},
    standard::receipt::{self, Bytes, Fixity, Receipt},
    store::{Location, Source},
    threads::Meter,
};

/// What the user asked for. `docs/migrating.md` describes the options of the same names.
#[derive(Clone, Default)]
pub struct RepackSettings {
    pub keep_last: bool,
    pub keep_damaged: bool,
    pub smallest: bool,
    /// The content of this wrapper folder is lifted to the top of the zip. The top lifts nothing.
    pub wrapper_folder: MemberPath,
}

impl RepackSettings {
    pub(super) fn effort(&self) -> Effort {
        if self.smallest { Effort::Smallest } else { Effort::Usual }
    }
}

pub struct RepackJob<'a> {
    pub subject: &'a Subject<'a>,
    pub options: AuditOptions<'a>,
    pub settings: RepackSettings,
    pub output: &'a Path,
    pub meter: &'a Meter,
    /// A checksum list or an earlier failure says something of the source. No receipt can answer that, so
    /// the source must be audited even if its zip exists.
    pub has_outside_checks: bool,
    pub referee: &'a dyn RepackReferee,
}

/// Answers the questions of a migration that need the ledger.
pub trait RepackReferee {
    fn judge(&self, source: &Examined) -> Result<Judgement, Fault>;

    /// Judges a source that is, byte for byte, the file that a receipt describes.
    fn judge_by_receipt(&self, source: &receipt::Source) -> Result<Judgement, Fault>;

    /// Says why a zip of this content must not be at the output's path. A damaged zip has `None` for content.
    fn objection_to(&self, content: Option<&Fingerprint>) -> Result<Option<Finding>, Fault>;
}

/// A zip that has passed its proof, in this run or an earlier run.
pub struct ProvenZip {
    pub size: u64,
    pub file_crc32: Option<u32>,
    pub inventory: Inventory,
    /// This is the source's own fingerprint, or `None` if the source is damaged.
    pub source_content: Option<Fingerprint>,
    /// The source had these kinds of thing, and the zip has not.
    pub only_in_receipt: Vec<String>,
    /// The users of the zip should know of these findings.
    pub remarks: Vec<Finding>,
}

pub enum RepackOutcome {
    Repacked(ProvenZip),
    /// An earlier run made the zip. The other fields are what its receipt says of the source, and the
    /// judgement of the source.
    DoneBefore(ProvenZip, Box<receipt::Source>, Judgement),
    Refused(Vec<Finding>),
    Failed(Fault),
}

impl RepackOutcome {
    pub(super) fn refused(cause: impl Into<String>) -> Self {
        Self::Refused(vec![refusal(cause)])
    }
}

/// What lies at the path of the output's receipt before this run writes a receipt there.
pub(super) enum EarlierReceipt {
    Absent,
    Unusable { cause: String },
    InColdStorage,
    Found(Box<Receipt<Vec<Fixity>>>),
}

impl RepackJob<'_> {
    /// Lifts a path out of the wrapper folder, and converts it if the user has named an encoding.
    pub(super) fn name_in_zip(&self, path: &MemberPath) -> MemberPath {
        let wrapper = &self.settings.wrapper_folder;
        let lifted = if path == wrapper { MemberPath::default() } else { path.seen_from(wrapper) };
        match self.options.name_encoding {
            Some(encoding) => encoding.convert(&lifted).unwrap_or(lifted),
            None => lifted,
        }
    }

    /// Audits the source. The audit also takes the BLAKE3 of the whole file, which a receipt holds.
    pub(super) fn examine_source(&self, depth: Depth) -> Result<Examined, Fault> {
        let of_whole_file = self.options.of_whole_file | Algorithm::Blake3;
        audit::examine(self.subject, AuditOptions { of_whole_file, ..self.options }, depth, self.meter)
    }

    pub(super) fn earlier_receipt(&self) -> EarlierReceipt {
        let path = receipt::path_for(self.output);
        if !Location::of(&path).is_taken() {
            return EarlierReceipt::Absent;
        }
        let bytes = match Source::read_all(&path, limits::RECEIPT_BYTES, self.meter) {
            Ok(bytes) => bytes,
            Err(fault) if fault.is_cold_storage() => return EarlierReceipt::InColdStorage,
            Err(fault) => {
                return EarlierReceipt::Unusable { cause: format!("the receipt cannot be read: {fault}") };
            }
        };
        match Receipt::parse(&bytes) {
            Ok(receipt) => EarlierReceipt::Found(Box::new(receipt)),
            Err(unusable) => EarlierReceipt::Unusable { cause: unusable.to_string() },
        }
    }
}

/// A receipt knows a file by its name alone, without its folder.
pub(super) fn name_in_receipt(path: &Path) -> Bytes {
    Bytes::new(file_name(path))
}

/// A receipt holds the BLAKE3 of a source that is a file, and the fingerprint of a source that is a folder.
pub(super) fn source_digest(examined: &Examined) -> String {
    let survey = &examined.survey;
    match survey.whole_file.digest(Algorithm::Blake3) {
        Some(digest) => digest.to_string(),
        None => Digest::new(Algorithm::Blake3, &survey.inventory().fingerprint()).to_string(),
    }
}
