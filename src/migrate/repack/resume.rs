//! A run may find that its output exists already. The migration then counts as done only if that zip is
//! this source's own proven result, and is refused in every other case. People discard originals on this
//! answer, so both the source and the zip are read in full and held to the receipt.

use std::path::Path;

use super::{
    job::{EarlierReceipt, ProvenZip, RepackJob, RepackOutcome, name_in_receipt, source_digest},
    refusals::reason_to_refuse,
};
use crate::{
    audit::{Depth, Examined},
    judge::Judgement,
    model::{Algorithm, Fault, Inventory, MemberPath, Verdict, text},
    standard::receipt::{Fixity, Receipt},
    store::Source,
    threads::Meter,
};

type ParsedReceipt = Receipt<Vec<Fixity>>;

/// If the source has to be audited, its audit is left in `source_audit`.
pub(super) fn judge_existing_output(
    job: &RepackJob,
    source_audit: &mut Option<Examined>,
) -> Result<RepackOutcome, Fault> {
    let receipt = match job.earlier_receipt() {
        EarlierReceipt::Found(receipt) => *receipt,
        EarlierReceipt::Unusable { cause } => return Ok(refuse_output(job, &format!("and {cause}"))),
        EarlierReceipt::InColdStorage => return Err(Fault::cold_storage("the receipt of its zip")),
        EarlierReceipt::Absent => return Ok(refuse_output(job, "and has no receipt")),
    };
    if let Some(problem) = problem_with_name(job, &receipt) {
        return Ok(refuse_output(job, &problem));
    }
    let source = read_source(job, &receipt, source_audit)?;
    if let Some(problem) = problem_with_source(job, &receipt, &source) {
        return Ok(refuse_output(job, problem));
    }
    if let Some(problem) = problem_with_zip(job, &receipt)? {
        return Ok(refuse_output(job, &problem));
    }
    judge_matching_output(job, receipt, source.judgement)
}

/// Makes the checks that remain once the source and the zip have both matched the receipt.
fn judge_matching_output(
    job: &RepackJob,
    receipt: ParsedReceipt,
    judgement: Judgement,
) -> Result<RepackOutcome, Fault> {
    if receipt.source.verdict == Verdict::Damaged && !job.settings.keep_damaged {
        let output = text::from_path(job.output);
        let cause = format!("the source is damaged, and {output} holds only what --keep-damaged could save");
        return Ok(RepackOutcome::refused(cause));
    }
    let inventory = inventory_in(&receipt);
    let zip_content = inventory.fingerprint();
    if const_hex::encode(zip_content) != receipt.fingerprint {
        let problem = "but its receipt has changed since it was proven; move both away to migrate again";
        return Ok(refuse_output(job, problem));
    }

    // The zip may have been made without this ledger, or before the source was known to have failed.
    // So `--keep-damaged` counts only for a zip whose receipt records a failure.
    let keep_damaged = job.settings.keep_damaged && receipt.source.verdict <= Verdict::Invalid;
    if let Some(cause) = reason_to_refuse(&judgement, keep_damaged) {
        return Ok(RepackOutcome::refused(cause));
    }
    let source_content = receipt.source.sound_content();
    let sound_zip_content = if source_content.is_some() { Some(&zip_content) } else { None };
    if let Some(objection) = job.referee.objection_to(sound_zip_content)? {
        return Ok(RepackOutcome::Refused(vec![objection]));
    }

    let proven = ProvenZip {
        size: receipt.output.size,
        file_crc32: None,
        inventory,
        source_content,
        only_in_receipt: receipt.only_in_receipt,
        remarks: Vec::new(),
    };
    Ok(RepackOutcome::DoneBefore(proven, Box::new(receipt.source), judgement))
}

/// `problem` ends a sentence that starts with "x.zip exists,".
fn refuse_output(job: &RepackJob, problem: &str) -> RepackOutcome {
    RepackOutcome::refused(format!("{} exists, {problem}", text::from_path(job.output)))
}

/// On a disk that ignores case, the output's path may lead to the zip of another source. That zip is not
/// this source's result, even if the two sources have the same bytes.
fn problem_with_name(job: &RepackJob, receipt: &ParsedReceipt) -> Option<String> {
    let recorded = receipt.output.name.to_vec();
    let wanted = name_in_receipt(job.output).to_vec();
    if recorded != wanted && in_folded_case(&recorded) == in_folded_case(&wanted) {
        return Some(format!("but was made as {}", text::from_bytes(&recorded)));
    }
    None
}

fn in_folded_case(name: &[u8]) -> Vec<u8> {
    let mut folded = Vec::new();
    text::fold_case(name, &mut folded);
    folded
}

/// The source as this run finds it.
struct CurrentSource {
    digest: String,
    /// This may rest on the receipt, so it counts only if the digest is the one in the receipt.
    judgement: Judgement,
}

/// Hashing the source's file is enough, unless the source is a folder or has outside checks to meet.
fn read_source(
    job: &RepackJob,
    receipt: &ParsedReceipt,
    source_audit: &mut Option<Examined>,
) -> Result<CurrentSource, Fault> {
    if job.subject.is_folder || job.has_outside_checks {
        let examined = source_audit.insert(job.examine_source(Depth::Verify)?);
        let digest = source_digest(examined);
        let judgement = job.referee.judge(examined)?;
        return Ok(CurrentSource { digest, judgement });
    }
    let digest = file_digest(job.subject.path, job.meter)?;
    let judgement = job.referee.judge_by_receipt(&receipt.source)?;
    Ok(CurrentSource { digest, judgement })
}

fn problem_with_source(
    job: &RepackJob,
    receipt: &ParsedReceipt,
    source: &CurrentSource,
) -> Option<&'static str> {
    let recorded = &receipt.source.file;
    if source.digest == recorded.digest {
        None
    } else if source.judgement.verdict == Some(Verdict::Unreadable) {
        Some("and the source cannot be read in full to be held against it")
    } else if recorded.name == name_in_receipt(job.subject.path) {
        Some("and the source has changed since it was made")
    } else {
        Some("and was made from another source")
    }
}

/// Reads the whole zip. This fails only if it is cancelled, or if the zip lies in cold storage.
fn problem_with_zip(job: &RepackJob, receipt: &ParsedReceipt) -> Result<Option<String>, Fault> {
    let digest = match file_digest(job.output, job.meter) {
        Ok(digest) => digest,
        Err(fault) if fault.is_cancelled() => return Err(fault),
        Err(fault) if fault.is_cold_storage() => return Err(Fault::cold_storage("its zip")),
        Err(fault) => return Ok(Some(format!("but cannot be read: {fault}"))),
    };
    if digest != receipt.output.digest {
        return Ok(Some("but has changed since it was proven; move it away to migrate again".into()));
    }
    Ok(None)
}

/// Returns the BLAKE3 of a whole file, spelled as a receipt spells it.
fn file_digest(path: &Path, meter: &Meter) -> Result<String, Fault> {
    let (digests, _) = Source::digests(path, Algorithm::Blake3.into(), meter)?;
    Ok(digests.digest(Algorithm::Blake3).map(|digest| digest.to_string()).unwrap_or_default())
}

/// Returns the inventory of the zip, by the receipt's list of its members.
fn inventory_in(receipt: &ParsedReceipt) -> Inventory {
    let names: Vec<MemberPath> =
        receipt.members.iter().map(|member| MemberPath::new(member.path.to_vec())).collect();
    let mut items = Vec::with_capacity(names.len());
    for (member, name) in receipt.members.iter().zip(&names) {
        // A folder has zeros for a digest. A garbled digest gives zeros too, and so a wrong fingerprint.
        let blake3 = match &member.blake3 {
            Some(hex) => const_hex::decode_to_array(hex).unwrap_or_default(),
            None => [0; 32],
        };
        items.push((name, member.kind, member.size, blake3));
    }
    Inventory::new(items)
}
