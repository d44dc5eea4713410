//! A candidate for an archive or a loose file is read as if it lay at the target's path: under the target's
//! key, and held to its outside records, open checks and baseline. Passing that audit shows that the candidate
//! is sound. Something must also show that it is this package, and not another sound one.

use std::{cell::OnceCell, path::Path};

use super::{run::RepairRun, target::RepairTarget};
use crate::{
    audit::{Depth, Examined, Survey},
    collection::{AuditedAs, Package, Presence},
    container::Container,
    engine::reading::{PreparedReading, UnjudgedReading},
    judge,
    model::{Algorithm, Code, Digest, Fault},
    standard::Check,
    store::{Extent, Location, Source},
    threads::Meter,
};

/// A gzip stream ends with the CRC-32 and the length of its content, in four bytes each (RFC 1952, 2.3.1).
const GZIP_TRAILER_BYTES: usize = 8;

const NOTHING_PROVES_IT: &str = "there is no baseline, and no record proves that it is the same file";

/// What the candidates for one target are held to.
pub struct Proof<'a> {
    run: &'a RepairRun<'a>,
    target: &'a RepairTarget,
    open_checks: Vec<Check>,
    /// The digests that the target's own bytes should have, as far as any are known.
    pub own_digests: Vec<Digest>,
    /// What can still be read of the target. It is needed only if nothing else proves a candidate.
    remains: OnceCell<Option<Examined>>,
}

/// A candidate that may take the target's place.
pub struct Passed {
    pub unjudged: UnjudgedReading,
    pub blake3: Option<[u8; 32]>,
    /// A digest of the whole file shows that these are the very bytes, also outside the members.
    pub is_exact: bool,
}

pub enum Trial {
    Passed(Box<Passed>),
    /// The cause is a clause about the candidate.
    Rejected(String),
}

impl<'a> Proof<'a> {
    pub fn new(run: &'a RepairRun, target: &'a RepairTarget) -> Self {
        let open_checks = run.knowledge.open_checks(&target.package);
        let own_digests = own_digests(target, &open_checks);
        Self { run, target, open_checks, own_digests, remains: OnceCell::new() }
    }

    /// Audits the file at `path` as the target. This fails only if the job is cancelled, or the ledger fails.
    pub fn try_file(&self, path: &Path, meter: &Meter) -> Result<Trial, Fault> {
        let presence = Location::of(path).stat().map_or(Presence::Listed, Presence::Found);
        let container = self.target.package.container.filter(|&container| container != Container::Folder);
        // The target may be gone, blocked or a folder, and is read as the file that it is to become.
        let package = Package { presence, container, ..self.target.package.clone() };
        let prepared = PreparedReading::new(&package, self.run.knowledge).of_stand_in(path);
        let mut trial = match package.form {
            AuditedAs::Package => self.try_archive(&prepared, path, meter)?,
            AuditedAs::Loose | AuditedAs::Incidental => self.try_loose_file(&prepared, meter)?,
        };
        if let Trial::Passed(passed) = &mut trial {
            // The catalogue goes by the version of a file, and naming the file changes that.
            passed.unjudged.catalogue_entry = None;
        }
        Ok(trial)
    }

    fn try_loose_file(&self, prepared: &PreparedReading, meter: &Meter) -> Result<Trial, Fault> {
        if self.own_digests.is_empty() {
            return Ok(Trial::Rejected(NOTHING_PROVES_IT.into()));
        }
        // The judge holds the file to the baseline, the records and the open checks that gave those digests.
        let unjudged = self.run.engine.read(prepared, meter)?;
        if let Some(cause) = self.run.objection_of_judge(&unjudged.reading)? {
            return Ok(Trial::Rejected(cause));
        }
        let blake3 = unjudged.reading.fingerprint();
        Ok(Trial::Passed(Box::new(Passed { unjudged, blake3, is_exact: true })))
    }

    fn try_archive(&self, prepared: &PreparedReading, path: &Path, meter: &Meter) -> Result<Trial, Fault> {
        let examined = self.run.engine.examine(prepared, Depth::Verify, meter);
        meter.control.check()?;
        let examined = match examined {
            Ok(examined) => examined,
            Err(fault) if fault.is_damage() => return Ok(Trial::Rejected(format!("it is damaged: {fault}"))),
            Err(fault) => return Ok(Trial::Rejected(format!("it cannot be read: {fault}"))),
        };
        let reading = prepared.reading_of(&examined, meter);
        if let Some(cause) = self.run.objection_of_judge(&reading)? {
            return Ok(Trial::Rejected(cause));
        }
        let is_recorded = reading.audit.passed.iter().any(|digest| !self.is_of_a_namesake(digest));
        let is_exact = is_recorded || self.has_own_digests(&examined.survey);
        if !is_exact && let Some(cause) = self.objection_to_container(&examined) {
            return Ok(Trial::Rejected(cause));
        }
        // The judge has held the candidate to the baseline, if there is one.
        if !is_exact
            && self.target.baseline().is_none()
            && let Some(cause) = self.doubt_about_identity(&examined, path, meter)?
        {
            return Ok(Trial::Rejected(cause));
        }
        let blake3 = reading.file_blake3;
        let unjudged = self.run.engine.finish_reading(prepared.package, reading, examined);
        Ok(Trial::Passed(Box::new(Passed { unjudged, blake3, is_exact })))
    }

    /// An audit takes the digests that the records and the open checks need, and always the file's CRC-32.
    fn has_own_digests(&self, survey: &Survey) -> bool {
        let crc32 = survey.file_crc32.map(crc32_digest);
        let is_confirmed = |digest: &Digest| {
            Some(digest) == crc32.as_ref() || survey.whole_file.algorithm_giving(&digest.bytes).is_some()
        };
        !self.own_digests.is_empty() && self.own_digests.iter().all(is_confirmed)
    }

    /// A list's line for a lost file of the same name in another folder does not say what this file should be.
    fn is_of_a_namesake(&self, digest: &Digest) -> bool {
        let sought = self.target.package.outside_claims().sought.iter().flat_map(|claims| claims.iter());
        sought.filter_map(|claim| claim.digest()).any(|other| other.bytes == digest.bytes)
    }

    /// A baseline is of the members alone, so a zip would pass for the tar that it was made of.
    fn objection_to_container(&self, candidate: &Examined) -> Option<String> {
        if candidate.audit.has(Code::TrailingBytes) || candidate.audit.has(Code::EndMarkerMissing) {
            return Some("it does not end as an archive should".into());
        }
        let found = candidate.survey.container;
        let expected =
            Container::promised_by(&self.target.package.key).or(self.target.report.identity.container);
        // A name can be wrong or say nothing, and another container would not have the very size.
        let has_known_size = self.target.size() == Some(candidate.survey.size());
        if expected == Some(found) || has_known_size {
            return None;
        }
        Some(format!("it is a {}, and another container never gets this name", found.name()))
    }

    fn doubt_about_identity(
        &self,
        candidate: &Examined,
        path: &Path,
        meter: &Meter,
    ) -> Result<Option<String>, Fault> {
        if self.has_same_gzip_trailer(candidate, path, meter) {
            return Ok(None);
        }
        let remains = self.remains.get_or_init(|| {
            let prepared = PreparedReading::new(&self.target.package, self.run.knowledge);
            self.run.engine.examine(&prepared, Depth::Verify, meter).ok()
        });
        meter.control.check()?;
        Ok(judge::doubt_about_identity(remains.as_ref(), candidate, &self.open_checks))
    }

    /// Nothing behind a fault in a gzip stream can be read, but the trailer still records all the content.
    fn has_same_gzip_trailer(&self, candidate: &Examined, path: &Path, meter: &Meter) -> bool {
        let size = candidate.survey.size();
        let trailer_of = |path: &Path| {
            let source =
                Source::open(path, Extent::Parts, meter).ok().filter(|source| source.size() == size)?;
            source.read_range(size.checked_sub(GZIP_TRAILER_BYTES as u64)?, GZIP_TRAILER_BYTES).ok()
        };
        if candidate.survey.container != Container::TarGz {
            return false;
        }
        let Some(trailer) = trailer_of(path) else { return false };
        // The trailer of the last of several streams, or padding, speaks for only a part of the content.
        let length = trailer.last_chunk().map_or(0, |bytes| u32::from_le_bytes(*bytes));
        let covers_all = u64::from(length) > candidate.survey.file_totals().bytes;
        covers_all && trailer_of(&self.target.package.key) == Some(trailer)
    }
}

pub fn crc32_digest(crc32: u32) -> Digest {
    Digest::new(Algorithm::Crc32, &crc32.to_be_bytes())
}

/// A digest in a record is preferred to the ledger's CRC-32, which is weaker and may be of an earlier packing.
fn own_digests(target: &RepairTarget, open_checks: &[Check]) -> Vec<Digest> {
    let state = target.trusted_state();
    if let Some(state) = state.filter(|state| state.is_loose) {
        return state.baseline.iter().map(|blake3| Digest::new(Algorithm::Blake3, blake3)).collect();
    }
    let recorded = target.package.outside_claims().whole.iter().filter_map(|claim| claim.digest());
    let on_whole_file = open_checks.iter().filter(|check| check.member.is_none());
    let failed = on_whole_file.filter_map(|check| check.digest.as_ref());
    let mut digests: Vec<Digest> = recorded.chain(failed).cloned().collect();
    if digests.is_empty()
        && let Some(crc32) = state.and_then(|state| state.file_crc32)
    {
        digests.push(crc32_digest(crc32));
    }
    digests
}
