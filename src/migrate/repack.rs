//! Migrates one package to a zip: verify on the way, write, sync, read back, and only then name it.

use std::path::Path;

use jiff::Timestamp;

use super::{
    builder::Builder,
    deflate::Effort,
    naming::{self, Layout, Placer, Repeats},
    proof::{self, Expected},
    receipt::{self as receipts, Members},
    refusal,
    stage::Stage,
};
use crate::{
    audit::{self, Depth, Examined, Options, Subject},
    container::Container,
    judge::Judgement,
    model::{
        Algorithm, Code, Digest, Fault, Finding, Fingerprint, Inventory, MemberPath, Severity, TOOL, Verdict,
        file_name, limits, text,
    },
    standard::receipt::{self, Bytes, DAMAGE_MARK, Receipt},
    store::Location,
    threads::Meter,
};

const CHANGED: &str = "the source differs from its baseline; `fonds accept` takes a deliberate change";

#[derive(Clone, Default)]
pub struct Settings {
    pub keep_last: bool,
    pub keep_damaged: bool,
    pub smallest: bool,
    /// The wrapper folder to lift.
    pub strip: MemberPath,
}

pub struct Job<'a> {
    pub subject: &'a Subject<'a>,
    pub options: Options<'a>,
    pub settings: Settings,
    pub output: &'a Path,
    pub meter: &'a Meter,
    /// Whether a list or an earlier failure has anything to say of the source, which no receipt can answer.
    pub has_outside_checks: bool,
    pub referee: &'a dyn Referee,
}

/// Knows the ledger, which a migration does not.
pub trait Referee {
    fn judge(&self, source: &Examined) -> Result<Judgement, Fault>;

    /// For a source that is byte for byte the one that a receipt describes.
    fn judge_by_receipt(&self, source: &receipt::Source) -> Result<Judgement, Fault>;

    /// Why a zip of this content must not be at the output's path. The content is None if it is damaged.
    fn objection_to(&self, content: Option<&Fingerprint>) -> Result<Option<Finding>, Fault>;
}

/// A proven zip.
pub struct Proven {
    pub size: u64,
    pub inventory: Inventory,
    /// The source's own fingerprint, unless it is damaged.
    pub source_content: Option<Fingerprint>,
    pub only_in_receipt: Vec<String>,
    /// What its users should know of the zip.
    pub remarks: Vec<Finding>,
}

pub enum Outcome {
    Repacked(Proven),
    /// With what the receipt says of the source, and what the judge makes of that.
    DoneBefore(Proven, Box<receipt::Source>, Judgement),
    Refused(Vec<Finding>),
    Failed(Fault),
}

/// The outcome, with the source's audit if it came to one.
pub fn repack(job: &Job) -> (Outcome, Option<Examined>) {
    let mut examined = None;
    let outcome = job.run(&mut examined).unwrap_or_else(Outcome::Failed);
    (outcome, examined)
}

pub(super) fn refuse(cause: impl Into<String>) -> Result<Outcome, Fault> {
    Ok(Outcome::Refused(vec![refusal(cause)]))
}

pub(super) fn name_of(path: &Path) -> Bytes {
    Bytes::new(file_name(path))
}

/// A file's own digest, or for a folder its inventory's.
pub(super) fn source_digest(examined: &Examined) -> String {
    let of_inventory = || Digest::new(Algorithm::Blake3, &examined.survey.inventory().fingerprint());
    examined.survey.whole_file.digest(Algorithm::Blake3).unwrap_or_else(of_inventory).to_string()
}

/// Why a source with this judgement is not migrated. A plan asks the same.
pub fn reason_to_refuse(judgement: &Judgement, keep_damaged: bool) -> Option<&'static str> {
    let may_be_cut =
        |finding: &Finding| finding.code == Code::EndMarkerMissing && finding.severity == Severity::Error;
    match judgement.verdict? {
        Verdict::Damaged if keep_damaged => None,
        Verdict::Damaged => Some("the source is damaged; --keep-damaged would save what can be read"),
        Verdict::Missing | Verdict::Unreadable => Some("the source cannot be read"),
        Verdict::Changed => Some(CHANGED),
        _ if judgement.has(Code::TrailingBytes) || judgement.has(Code::StrayBytes) => {
            Some("the source holds bytes that belong to no member, and the zip would lose them")
        }
        _ if judgement.findings.iter().any(may_be_cut) && !keep_damaged => {
            Some("the source may have been cut short; --keep-damaged would migrate what is there")
        }
        _ => None,
    }
}

impl Job<'_> {
    fn name_in_zip(&self, path: &MemberPath) -> MemberPath {
        let lifted = if *path == self.settings.strip {
            MemberPath::default()
        } else {
            path.seen_from(&self.settings.strip)
        };
        self.options.name_encoding.and_then(|encoding| encoding.convert(&lifted)).unwrap_or(lifted)
    }

    pub(super) fn examine(&self, depth: Depth) -> Result<Examined, Fault> {
        audit::examine(
            self.subject,
            Options { of_whole_file: self.options.of_whole_file | Algorithm::Blake3, ..self.options },
            depth,
            self.meter,
        )
    }

    fn run(&self, kept: &mut Option<Examined>) -> Result<Outcome, Fault> {
        let stage = Stage::claim(self.output, self.meter)?;
        if Location::of(self.output).is_taken() {
            return self.judge_existing(kept);
        }
        let rename = |path: &MemberPath| self.name_in_zip(path);
        let effort = if self.settings.smallest { Effort::Smallest } else { Effort::Nine };
        let write = |repeats: &Repeats| {
            let mut placer =
                Placer::new(Builder::new(stage.file(), effort, &self.meter.cores), 0, &rename, repeats);
            let examined = self.examine(Depth::Copy(&mut placer))?;
            Ok::<_, Fault>((examined, placer.builder, placer.layout))
        };
        let (examined, mut builder, mut layout) = write(&Repeats::default())?;
        let judgement = self.referee.judge(&examined)?;
        let repeats =
            if layout.has_repeats { Repeats::of(&examined.survey, &rename) } else { Repeats::default() };
        let examined = kept.insert(examined);
        let refusals = self.refusals(examined, &judgement, &repeats, &layout, &stage);
        if !refusals.is_empty() {
            return Ok(Outcome::Refused(refusals));
        }
        if layout.has_repeats {
            drop(builder);
            let again;
            (again, builder, layout) = write(&repeats)?;
            if again.survey.inventory() != examined.survey.inventory() || layout.has_repeats {
                return Err(Fault::unstable());
            }
        }
        let sizes = builder.finish(damage_comment(examined.survey.container, &judgement).as_bytes())?;
        self.prove_and_publish(stage, examined, &judgement, &layout, &sizes)
    }

    fn refusals(
        &self,
        examined: &Examined,
        judgement: &Judgement,
        repeats: &Repeats,
        layout: &Layout,
        stage: &Stage,
    ) -> Vec<Finding> {
        let survey = &examined.survey;
        let mut refusals = naming::unwritable_names(survey, &|path| self.name_in_zip(path));
        let is_all_lost = judgement.verdict == Some(Verdict::Damaged) && survey.members().is_empty();
        let cause = reason_to_refuse(judgement, self.settings.keep_damaged)
            .or(is_all_lost.then_some("the source is damaged, and nothing in it can be read"));
        refusals.extend(cause.map(refusal));
        if !self.settings.keep_last {
            let cause = "two different members have this name; --keep-last would take the later one";
            refusals.extend(
                repeats
                    .conflicts(survey)
                    .into_iter()
                    .take(limits::BAD_LINES)
                    .map(|member| refusal(cause).about(&member.path)),
            );
        }
        if self.options.name_encoding.is_some() {
            let cause = "its target is not UTF-8, so converting the names would break this symbolic link";
            refusals.extend(
                layout
                    .raw_links
                    .iter()
                    .take(limits::BAD_LINES)
                    .map(|&link| refusal(cause).about(&survey.members()[link].path)),
            );
        }
        let is_lifted = |path: &MemberPath| {
            *path == self.settings.strip || path.is_top() || path.inside(&self.settings.strip).is_some()
        };
        if !survey.members().iter().all(|member| is_lifted(&member.path)) {
            refusals.push(Fault::unstable().into());
        }
        // A receipt without its zip is replaced only if it is a killed run's, or this very source's.
        let is_ours = |earlier: &Receipt<_>| {
            earlier.source.file.digest == source_digest(examined)
                || (stage.was_left_over && earlier.source.file.name == name_of(self.subject.path))
        };
        if self.earlier_receipt().is_some_and(|earlier| !earlier.as_ref().is_ok_and(is_ours)) {
            refusals.push(refusal(format!(
                "{} exists, and is not this source's",
                text::from_path(&receipt::path_for(self.output))
            )));
        }
        refusals
    }

    fn prove_and_publish(
        &self,
        stage: Stage,
        examined: &Examined,
        judgement: &Judgement,
        layout: &Layout,
        sizes: &[u64],
    ) -> Result<Outcome, Fault> {
        let is_sound = judgement.verdict > Some(Verdict::Damaged);
        let (survey, description) = (&examined.survey, examined.description());
        let members = || layout.entries.iter().map(|&ordinal| &survey.members()[ordinal]);
        if is_sound && !accounts_for_everything(examined, layout, sizes) {
            return Err(Fault::output("the zip does not account for every member of the source"));
        }
        let names: Vec<MemberPath> = members().map(|member| self.name_in_zip(&member.path)).collect();
        let blake3 = |index: usize| survey.digests(layout.entries[index]).blake3();
        let staged = stage.sync(self.meter)?;
        let (size, digest) = proof::prove(
            staged,
            sizes,
            |index| Expected { name: names[index].clone(), blake3: blake3(index) },
            self.meter,
        )?;

        let items = members().enumerate().map(|(index, member)| {
            (&names[index], member.kind.unpacked(), sizes[index], blake3(index).unwrap_or_default())
        });
        let (inventory, source_content) = (Inventory::new(items.collect()), survey.inventory().fingerprint());
        if let Some(objection) =
            self.referee.objection_to(is_sound.then(|| inventory.fingerprint()).as_ref())?
        {
            return Ok(Outcome::Refused(vec![objection]));
        }
        let raw_names = naming::names_not_in_utf8(survey, layout, &|path| self.name_in_zip(path));
        let remarks = Vec::from_iter(raw_names.map(|finding| finding.seen_from(examined.root())));
        let (verdict, findings) = judgement.apart_from_history();
        let receipt = Receipt {
            format: receipt::FORMAT.into(),
            version: receipt::VERSION,
            tool: TOOL.into(),
            time: Timestamp::now(),
            source: receipt::Source {
                file: receipt::File {
                    name: name_of(self.subject.path),
                    size: survey.size(),
                    digest: source_digest(examined),
                },
                container: survey.container.name().into(),
                standards: description.standards.clone(),
                id: description.id.clone(),
                package_name: description.name.clone(),
                title: description.title.clone(),
                members: survey.files().0,
                bytes: survey.files().1,
                fingerprint: const_hex::encode(source_content),
                checksums: examined.audit.passed.iter().map(Digest::to_string).collect(),
                verdict,
                content: examined.audit.content,
                verified: examined.audit.verified,
                findings: [findings, remarks.clone()].concat(),
            },
            output: receipt::File { name: name_of(self.output), size, digest: digest.to_string() },
            name_encoding: self.options.name_encoding.map(|encoding| encoding.to_string()),
            fingerprint: const_hex::encode(inventory.fingerprint()),
            only_in_receipt: receipts::only_in_receipt(survey, layout),
            attributes: survey
                .contents
                .attributes
                .iter()
                .map(|(key, value)| (Bytes::new(key), Bytes::new(value)))
                .collect(),
            omitted: receipts::omitted(survey, layout),
            members: Members { survey, layout, sizes, rename: &|path| self.name_in_zip(path) },
        };
        stage.publish_with(self.meter, |output| receipts::write(&receipt, output))?;
        let source_content = Some(source_content).filter(|_| is_sound);
        Ok(Outcome::Repacked(Proven {
            size,
            inventory,
            source_content,
            only_in_receipt: receipt.only_in_receipt,
            remarks,
        }))
    }
}

/// Whether each member of the source is in the zip at its full size, or is left out on record.
fn accounts_for_everything(examined: &Examined, layout: &Layout, sizes: &[u64]) -> bool {
    let members = examined.survey.members();
    let is_whole = layout.entries.iter().zip(sizes).all(|(&ordinal, &size)| members[ordinal].size == size);
    is_whole
        && layout.entries.len() == sizes.len()
        && layout.entries.len() + layout.omitted.len() == members.len()
}

/// Keeps a zip `damaged` even when it is parted from its receipt.
fn damage_comment(container: Container, judgement: &Judgement) -> String {
    const LONGEST: usize = 4000;
    if judgement.verdict != Some(Verdict::Damaged) {
        return String::new();
    }
    let errors = judgement.findings.iter().filter(|finding| finding.severity == Severity::Error).take(50);
    let errors: Vec<String> = errors.map(|finding| text::printable(&finding.sentence()).into()).collect();
    let mut comment =
        format!("{DAMAGE_MARK}migrated from a damaged {}. {}", container.name(), errors.join(". "));
    comment.truncate(comment.floor_char_boundary(LONGEST));
    comment
}
