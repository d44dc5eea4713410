//! Makes a new package, in the AIP profile, from a folder of files.

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use super::descriptor::Metadata;
use super::{
    builder::Builder,
    deflate::Effort,
    descriptor, failed_to,
    headers::Head,
    naming::{self, Placer, Repeats},
    proof::{self, Expected},
    refusal,
    stage::Stage,
};
use crate::{
    audit::{self, Depth, Examined, Options, Subject},
    judge::{self, Judgement},
    model::{
        Algorithm, Code, Fault, Finding, Fingerprint, Kind, Member, MemberPath, Set, Severity, Verdict,
        limits, text,
    },
    standard::{self, DESCRIPTOR, beside::OutsideClaims},
    store::{Location, Source},
    threads::Meter,
};

pub enum Outcome {
    /// The zip, and its own audit.
    Packed(PathBuf, Box<Examined>),
    Refused(Vec<Finding>),
}

pub struct Job<'a> {
    pub folder: &'a Path,
    pub to: &'a Path,
    pub metadata: &'a Metadata,
    pub smallest: bool,
    /// For the audit of the folder.
    pub options: Options<'a>,
    pub referee: &'a dyn Referee,
    pub meter: &'a Meter,
}

/// Knows the ledger, which a packing does not.
pub trait Referee {
    fn judge(&self, folder: &Examined) -> Result<Judgement, Fault>;

    /// Why a zip of this content must not be written to this path.
    fn objection_to(&self, output: &Path, content: &Fingerprint) -> Result<Option<Finding>, Fault>;
}

impl Job<'_> {
    fn examine(&self, path: &Path, depth: Depth) -> Result<Examined, Fault> {
        let options = Options { of_members: self.options.of_members | Algorithm::Sha256, ..self.options };
        let subject = Subject { path, is_folder: path == self.folder, beside: &OutsideClaims::default() };
        audit::examine(&subject, options, depth, self.meter)
    }
}

fn refuse(cause: impl Into<String>, findings: &[Finding]) -> Result<Outcome, Fault> {
    let errors = findings.iter().filter(|finding| finding.severity == Severity::Error);
    Ok(Outcome::Refused(std::iter::once(refusal(cause)).chain(errors.cloned()).collect()))
}

/// The folder for a loose file: its format's usual extension.
fn format_folder(name: &MemberPath) -> String {
    let extension = name.as_path().extension().map(|extension| extension.to_string_lossy().to_lowercase());
    match extension
        .as_deref()
        .filter(|extension| !extension.is_empty() && extension.chars().all(char::is_alphanumeric))
    {
        Some("tif") => "tiff",
        Some("jpg" | "jpe") => "jpeg",
        Some("htm") => "html",
        Some(extension) => extension,
        None => "other",
    }
    .into()
}

fn problem_with(member: &Member, name: &MemberPath) -> Option<String> {
    if !matches!(member.kind, Kind::File | Kind::Folder) {
        return Some(format!("it is a {}, which a descriptor cannot record", member.kind));
    }
    let bytes = name.bytes();
    let is_unfit = str::from_utf8(bytes).is_err()
        || bytes.contains(&b'\\')
        || bytes.starts_with(b".")
        || standard::leaves_package(bytes);
    (member.kind == Kind::File && is_unfit).then(|| {
        "a resource's path must be UTF-8, hold no backslash, and not start with \".\" or \"~\"".into()
    })
}

/// The folder's own descriptor, as an object.
fn existing_descriptor(folder: &Path, source: &Examined, meter: &Meter) -> Result<Option<Value>, Fault> {
    let own = source
        .description()
        .descriptors
        .iter()
        .find(|path| path.bytes().starts_with(b"datapackage.") && path.parent().is_top());
    let Some(path) = own else { return Ok(Some(Value::Object(Default::default()))) };
    let bytes = Source::read_all(&folder.join(path.as_path()), limits::RECORD_BYTES, meter)?;
    Ok(standard::parse_descriptor(path, &bytes, &mut Default::default()))
}

pub fn pack(job: &Job) -> Result<Outcome, Fault> {
    let Job { folder, to, metadata, meter, .. } = *job;
    let source = job.examine(folder, Depth::Verify)?;
    let judgement = job.referee.judge(&source)?;
    if let Some(verdict) = judgement.verdict.filter(|verdict| *verdict <= Verdict::Changed) {
        return refuse(format!("the folder is {verdict}"), &judgement.findings);
    }
    let Some(Value::Object(existing)) =
        existing_descriptor(folder, &source, meter)?.filter(|_| !source.audit.has(Code::RecordMalformed))
    else {
        return refuse("a record in the folder cannot be read", &source.audit.findings);
    };
    let pinned: Set<&MemberPath> = source.recorded_paths().collect();
    let members = source.survey.members();
    let loose: Set<&MemberPath> = members
        .iter()
        .filter(|member| {
            member.kind != Kind::Folder && member.path.parent().is_top() && !pinned.contains(&member.path)
        })
        .map(|member| &member.path)
        .collect();
    let rename = |path: &MemberPath| match path {
        path if path.bytes() == DESCRIPTOR.as_bytes() => MemberPath::default(),
        path if loose.contains(path) => MemberPath::new(format_folder(path)).join(path.bytes()),
        path => path.clone(),
    };
    let names: Vec<MemberPath> = members.iter().map(|member| rename(&member.path)).collect();
    let mut refusals = naming::unwritable_names(&source.survey, &|path| {
        if path.bytes() == DESCRIPTOR.as_bytes() { path.clone() } else { rename(path) }
    });
    refusals.extend(
        members
            .iter()
            .zip(&names)
            .filter_map(|(member, name)| Some(refusal(problem_with(member, name)?).about(&member.path))),
    );
    let clashes = Repeats::of(&source.survey, &rename).replaced.into_keys();
    refusals.extend(clashes.map(|ordinal| {
        refusal(format!("two files would become {}", names[ordinal].text())).about(&members[ordinal].path)
    }));
    if !refusals.is_empty() {
        return Ok(Outcome::Refused(refusals));
    }
    let file = |member: &Member| {
        let path = str::from_utf8(names[member.ordinal].bytes()).ok().filter(|path| !path.is_empty())?;
        Some(descriptor::File {
            path,
            size: member.size,
            sha256: source.survey.digests(member.ordinal).digest(Algorithm::Sha256)?,
        })
    };
    let files: Vec<descriptor::File> = members.iter().filter_map(file).collect();
    if files.is_empty() {
        return refuse("the folder holds no files", &[]);
    }
    let descriptor = descriptor::complete(
        existing,
        &folder.file_name().unwrap_or_default().to_string_lossy(),
        metadata,
        &files,
    );
    let id = text::file_name_for(descriptor["id"].as_str().unwrap_or_default());
    if id.is_empty() {
        return refuse("the identifier cannot serve as a file name", &[]);
    }
    let bytes =
        serde_json::to_string_pretty(&descriptor).map_err(failed_to("writing the descriptor"))? + "\n";
    write(job, to.join(id + ".zip"), bytes.as_bytes(), &source, (&rename, &names))
}

fn write(
    job: &Job,
    output: PathBuf,
    descriptor: &[u8],
    source: &Examined,
    (rename, names): (naming::Rename, &[MemberPath]),
) -> Result<Outcome, Fault> {
    let (meter, effort) = (job.meter, if job.smallest { Effort::Smallest } else { Effort::Nine });
    let stage = Stage::claim(&output, meter)?;
    if Location::of(&output).is_taken() {
        return refuse(format!("{} exists", text::from_path(&output)), &[]);
    }
    let mut builder = Builder::new(stage.file(), effort, &meter.cores);
    builder.begin(
        Head::new(
            DESCRIPTOR.as_bytes(),
            &Member { modified: Some(jiff::Timestamp::now()), ..Member::default() },
        ),
        descriptor.len() as u64,
    )?;
    builder.data(descriptor)?;
    builder.end();
    let no_repeats = Repeats::default();
    let mut placer = Placer::new(builder, 1, rename, &no_repeats);
    if job.examine(job.folder, Depth::Copy(&mut placer))?.survey.inventory() != source.survey.inventory() {
        return Err(Fault::unstable());
    }
    let sizes = placer.builder.finish(b"")?;
    let staged = stage.sync(meter)?;
    let entries = &placer.layout.entries;
    let expected = |index: usize| match index.checked_sub(1).map(|index| entries[index]) {
        Some(ordinal) => {
            Expected { name: names[ordinal].clone(), blake3: source.survey.digests(ordinal).blake3() }
        }
        None => Expected { name: MemberPath::new(DESCRIPTOR), blake3: Some(blake3::hash(descriptor).into()) },
    };
    proof::prove(staged, &sizes, expected, meter)?;
    let packed = job.examine(staged, Depth::Verify)?;
    let verdict = judge::by_records(&packed.audit);
    if verdict.is_failure() {
        return refuse(format!("the package would be {verdict}"), &packed.audit.findings);
    }
    if let Some(objection) = job.referee.objection_to(&output, &packed.survey.inventory().fingerprint())? {
        return Ok(Outcome::Refused(vec![objection]));
    }
    stage.publish(meter)?;
    Ok(Outcome::Packed(output, Box::new(packed)))
}
