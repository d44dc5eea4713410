//! People delete a source once it is migrated, so a migration is refused wherever the zip would lose
//! something or hide damage. The checks here run after the source has been read, and before the zip is
//! finished. All of them run, so that the user learns every cause at once.

use super::job::{EarlierReceipt, RepackJob, name_in_receipt, source_digest};
use crate::{
    audit::{Examined, Survey},
    judge::Judgement,
    migrate::{
        failure::refusal,
        naming::{self, RepeatedNames},
        placer::ZipLayout,
        staged_zip::StagedZip,
    },
    model::{Code, Fault, Finding, MemberPath, Severity, Verdict, limits, text},
    standard::receipt,
};

/// Returns every reason not to migrate a source that has been read.
pub(super) fn of_source(
    job: &RepackJob,
    examined: &Examined,
    judgement: &Judgement,
    repeats: &RepeatedNames,
    layout: &ZipLayout,
    staged: &StagedZip,
) -> Vec<Finding> {
    let survey = &examined.survey;
    let mut refusals = naming::unwritable_names(survey, &|path| job.name_in_zip(path));
    if let Some(cause) = reason_to_refuse(judgement, job.settings.keep_damaged) {
        refusals.push(refusal(cause));
    } else if judgement.verdict == Some(Verdict::Damaged) && survey.members().is_empty() {
        refusals.push(refusal("the source is damaged, and nothing in it can be read"));
    }
    if !job.settings.keep_last {
        let cause = "two different members have this name; --keep-last would take the later one";
        for member in repeats.conflicts(survey).into_iter().take(limits::BAD_LINES) {
            refusals.push(refusal(cause).about(&member.path));
        }
    }
    if job.options.name_encoding.is_some() {
        let cause = "its target is not UTF-8, so converting the names would break this symbolic link";
        for &ordinal in layout.links_not_in_utf8.iter().take(limits::BAD_LINES) {
            refusals.push(refusal(cause).about(&survey.members()[ordinal].path));
        }
    }
    // The plan found every member inside the wrapper folder, so the source has changed if one is outside.
    if !lies_wholly_in(survey, &job.settings.wrapper_folder) {
        refusals.push(Fault::unstable().into());
    }
    if !may_write_receipt(job, examined, staged) {
        let path = receipt::path_for(job.output);
        refusals.push(refusal(format!("{} exists, and is not this source's", text::from_path(&path))));
    }
    refusals
}

/// Says why a source with this judgement is not migrated. A plan asks the same question.
pub fn reason_to_refuse(judgement: &Judgement, keep_damaged: bool) -> Option<&'static str> {
    match judgement.verdict? {
        // What can be restored is not lost, so it must not be left out of a zip.
        _ if judgement.has(Code::ColdStorage) => Some("the source cannot be read"),
        Verdict::Damaged if keep_damaged => None,
        Verdict::Damaged => Some("the source is damaged; --keep-damaged would save what can be read"),
        Verdict::Missing | Verdict::Unreadable => Some("the source cannot be read"),
        Verdict::Changed => {
            Some("the source differs from its baseline; `fonds accept` takes a deliberate change")
        }
        _ => reason_in_findings(judgement, keep_damaged),
    }
}

/// Says why a source is not migrated although its verdict would allow that.
fn reason_in_findings(judgement: &Judgement, keep_damaged: bool) -> Option<&'static str> {
    if judgement.has(Code::TrailingBytes) || judgement.has(Code::StrayBytes) {
        return Some("the source holds bytes that belong to no member, and the zip would lose them");
    }
    if !keep_damaged && judgement.findings.iter().any(suggests_a_cut) {
        return Some("the source may have been cut short; --keep-damaged would migrate what is there");
    }
    None
}

fn suggests_a_cut(finding: &Finding) -> bool {
    finding.code == Code::EndMarkerMissing && finding.severity == Severity::Error
}

/// Whether every member is the top, the wrapper folder itself, or inside the wrapper folder.
fn lies_wholly_in(survey: &Survey, wrapper: &MemberPath) -> bool {
    let mut paths = survey.members().iter().map(|member| &member.path);
    paths.all(|path| path == wrapper || path.is_top() || path.inside(wrapper).is_some())
}

/// A receipt without its zip is replaced only if it is this very source's, or if a killed run left it
/// for a source of the same name.
fn may_write_receipt(job: &RepackJob, examined: &Examined, staged: &StagedZip) -> bool {
    match job.earlier_receipt() {
        EarlierReceipt::Absent => true,
        EarlierReceipt::Unusable { .. } | EarlierReceipt::InColdStorage => false,
        EarlierReceipt::Found(receipt) => {
            let recorded = &receipt.source.file;
            let is_same_source = recorded.digest == source_digest(examined);
            let is_from_killed_run =
                staged.was_left_over && recorded.name == name_in_receipt(job.subject.path);
            is_same_source || is_from_killed_run
        }
    }
}
