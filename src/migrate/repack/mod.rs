//! A migration turns one package into a zip. The source is verified while it is copied to a hidden file.
//! That file is then synced and read back, and only then do the zip and its receipt get their names.
//! A migration that is refused or fails leaves no zip behind, and an output that exists is never replaced.

mod job;
mod publish;
mod refusals;
mod resume;

pub use job::{ProvenZip, RepackJob, RepackOutcome, RepackReferee, RepackSettings};
pub use refusals::reason_to_refuse;

use self::publish::WrittenZip;
use super::{
    naming::RepeatedNames,
    placer::{Placer, ZipLayout},
    staged_zip::StagedZip,
    zip_builder::ZipBuilder,
};
use crate::{
    audit::{Depth, Examined},
    container::Container,
    judge::Judgement,
    model::{Fault, MemberPath, Severity, Verdict, text},
    standard::receipt::DAMAGE_MARK,
    store::Location,
};

/// The comment of a zip from a damaged source names at most this many errors, in at most this many bytes.
const DAMAGE_COMMENT_ERRORS: usize = 50;
const DAMAGE_COMMENT_BYTES: usize = 4000;

/// Migrates one package. Returns the outcome, and the audit of the source if the migration got that far.
pub fn repack(job: &RepackJob) -> (RepackOutcome, Option<Examined>) {
    let mut source_audit = None;
    let outcome = migrate(job, &mut source_audit).unwrap_or_else(RepackOutcome::Failed);
    (outcome, source_audit)
}

/// The audit of the source is left in `source_audit`, so that it outlives a fault in a later step.
fn migrate(job: &RepackJob, source_audit: &mut Option<Examined>) -> Result<RepackOutcome, Fault> {
    let staged = StagedZip::begin(job.output, job.meter)?;
    if Location::of(job.output).is_taken() {
        return resume::judge_existing_output(job, source_audit);
    }

    let (examined, mut draft) = copy_source(job, &staged, &RepeatedNames::default())?;
    let judgement = job.referee.judge(&examined)?;
    let examined = source_audit.insert(examined);
    let repeats = if draft.layout.has_repeated_names {
        RepeatedNames::of(&examined.survey, &|path| job.name_in_zip(path))
    } else {
        RepeatedNames::default()
    };
    let refusals = refusals::of_source(job, examined, &judgement, &repeats, &draft.layout, &staged);
    if !refusals.is_empty() {
        return Ok(RepackOutcome::Refused(refusals));
    }

    // The first pass kept the first member of each name, but the zip must hold the last.
    if draft.layout.has_repeated_names {
        drop(draft);
        draft = copy_source_again(job, &staged, &repeats, examined)?;
    }
    let comment = damage_comment(examined.survey.container, &judgement);
    let sizes = draft.builder.finish(comment.as_bytes())?;
    let zip = WrittenZip { job, examined, judgement: &judgement, layout: &draft.layout, sizes: &sizes };
    zip.prove_and_publish(staged)
}

/// A zip that has been given all its entries, but has no central directory yet.
struct DraftZip<'f> {
    builder: ZipBuilder<'f>,
    layout: ZipLayout,
}

/// Audits the source, and in the same reading writes its members to the staged zip, from the start.
fn copy_source<'f>(
    job: &RepackJob,
    staged: &'f StagedZip,
    repeats: &RepeatedNames,
) -> Result<(Examined, DraftZip<'f>), Fault> {
    let builder = ZipBuilder::new(staged.file(), job.settings.effort(), &job.meter.cores);
    let rename = |path: &MemberPath| job.name_in_zip(path);
    let earlier_entries = 0;
    let mut placer = Placer::new(builder, earlier_entries, &rename, repeats);
    let examined = job.examine_source(Depth::Copy(&mut placer))?;
    Ok((examined, DraftZip { builder: placer.builder, layout: placer.layout }))
}

/// Writes the zip anew without the replaced members. The source must be as the first reading found it.
fn copy_source_again<'f>(
    job: &RepackJob,
    staged: &'f StagedZip,
    repeats: &RepeatedNames,
    first_reading: &Examined,
) -> Result<DraftZip<'f>, Fault> {
    let (second_reading, draft) = copy_source(job, staged, repeats)?;
    let has_changed = second_reading.survey.inventory() != first_reading.survey.inventory();
    if has_changed || draft.layout.has_repeated_names {
        return Err(Fault::unstable());
    }
    Ok(draft)
}

/// The zip's comment is empty unless the source is damaged. It keeps the zip `damaged` even when the zip
/// is parted from its receipt.
fn damage_comment(container: Container, judgement: &Judgement) -> String {
    if judgement.verdict != Some(Verdict::Damaged) {
        return String::new();
    }
    let errors = judgement.findings.iter().filter(|finding| finding.severity == Severity::Error);
    let mut sentences = Vec::new();
    for error in errors.take(DAMAGE_COMMENT_ERRORS) {
        sentences.push(text::printable(&error.sentence()).into_owned());
    }
    let mut comment =
        format!("{DAMAGE_MARK}migrated from a damaged {}. {}", container.name(), sentences.join(". "));
    comment.truncate(comment.floor_char_boundary(DAMAGE_COMMENT_BYTES));
    comment
}
