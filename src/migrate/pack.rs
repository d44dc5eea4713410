//! Packing makes a new package, in the AIP profile, from a folder of files. The folder is read twice:
//! once to take the digests for the descriptor, which is the zip's first entry, and once to copy the
//! files. The zip gets its name only after it has passed its proof and an audit of its own.

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use super::descriptor::Metadata;
use super::{
    deflate::Effort,
    descriptor::{self, JsonObject, PackedFile},
    failure::{failed_to, refusal},
    naming::{self, RepeatedNames},
    placer::Placer,
    proof::{self, ExpectedEntry},
    staged_zip::StagedZip,
    zip_builder::ZipBuilder,
    zip_entry::EntryMetadata,
};
use crate::{
    audit::{self, AuditOptions, Depth, Examined, Subject, Survey},
    judge::{self, Judgement},
    model::{
        Algorithm, Code, Fault, Finding, Fingerprint, Kind, Member, MemberPath, Set, Severity, Verdict,
        limits, text,
    },
    standard::{self, DESCRIPTOR, outside::OutsideClaims},
    store::{Location, Source},
    threads::Meter,
};

/// The descriptor is the only entry that comes before the folder's members.
const ENTRIES_BEFORE_MEMBERS: usize = 1;

pub enum PackOutcome {
    /// The fields are the path of the new zip, and the audit of that zip.
    Packed(PathBuf, Box<Examined>),
    Refused(Vec<Finding>),
}

impl PackOutcome {
    /// The refusal is followed by the errors among the findings, which explain it.
    fn refused(cause: impl Into<String>, findings: &[Finding]) -> Self {
        let mut reasons = vec![refusal(cause)];
        reasons.extend(findings.iter().filter(|finding| finding.severity == Severity::Error).cloned());
        Self::Refused(reasons)
    }
}

pub struct PackJob<'a> {
    pub folder: &'a Path,
    pub to: &'a Path,
    pub metadata: &'a Metadata,
    pub smallest: bool,
    /// The folder is audited with these options.
    pub options: AuditOptions<'a>,
    pub referee: &'a dyn PackReferee,
    pub meter: &'a Meter,
}

/// Answers the questions of a packing that need the ledger.
pub trait PackReferee {
    fn judge(&self, folder: &Examined) -> Result<Judgement, Fault>;

    /// Says why a zip of this content must not be written to this path.
    fn objection_to(&self, output: &Path, content: &Fingerprint) -> Result<Option<Finding>, Fault>;
}

impl PackJob<'_> {
    /// Audits the folder or the new zip. The audit also takes each member's SHA-256, for the descriptor.
    fn examine(&self, path: &Path, depth: Depth) -> Result<Examined, Fault> {
        let options =
            AuditOptions { of_members: self.options.of_members | Algorithm::Sha256, ..self.options };
        let subject =
            Subject { path, is_folder: path == self.folder, outside_claims: &OutsideClaims::default() };
        audit::examine(&subject, options, depth, self.meter)
    }

    fn effort(&self) -> Effort {
        if self.smallest { Effort::Smallest } else { Effort::Usual }
    }
}

/// Makes `<id>.zip` in the folder `job.to`.
pub fn pack(job: &PackJob) -> Result<PackOutcome, Fault> {
    let source = job.examine(job.folder, Depth::Verify)?;
    let judgement = job.referee.judge(&source)?;
    if let Some(verdict) = judgement.verdict
        && verdict <= Verdict::Changed
    {
        return Ok(PackOutcome::refused(format!("the folder is {verdict}"), &judgement.findings));
    }
    let existing = match existing_descriptor(job, &source)? {
        Some(existing) if !source.audit.has(Code::RecordMalformed) => existing,
        _ => {
            return Ok(PackOutcome::refused("a record in the folder cannot be read", &source.audit.findings));
        }
    };

    let names = NewNames::of(&source);
    let refusals = names.refusals(&source.survey);
    if !refusals.is_empty() {
        return Ok(PackOutcome::Refused(refusals));
    }
    let files = names.packed_files(&source.survey);
    if files.is_empty() {
        return Ok(PackOutcome::refused("the folder holds no files", &[]));
    }

    let folder_name = job.folder.file_name().unwrap_or_default().to_string_lossy();
    let descriptor = descriptor::complete(existing, &folder_name, job.metadata, &files);
    let id = text::file_name_for(descriptor["id"].as_str().unwrap_or_default());
    if id.is_empty() {
        return Ok(PackOutcome::refused("the identifier cannot serve as a file name", &[]));
    }
    let mut json = serde_json::to_string_pretty(&descriptor).map_err(failed_to("writing the descriptor"))?;
    json.push('\n');

    let package = NewPackage { job, survey: &source.survey, names: &names, descriptor: json.as_bytes() };
    package.write_to(job.to.join(format!("{id}.zip")))
}

/// Returns the folder's own descriptor, or an empty object if the folder has none.
/// Returns `None` if the descriptor is malformed, or is no object.
fn existing_descriptor(job: &PackJob, source: &Examined) -> Result<Option<JsonObject>, Fault> {
    let descriptors = &source.description().descriptors;
    let at_top =
        descriptors.iter().find(|path| path.bytes().starts_with(b"datapackage.") && path.parent().is_top());
    let Some(path) = at_top else { return Ok(Some(JsonObject::new())) };
    let bytes = Source::read_all(&job.folder.join(path.as_path()), limits::RECORD_BYTES, job.meter)?;
    match standard::parse_descriptor(path, &bytes, &mut Default::default()) {
        Some(Value::Object(object)) => Ok(Some(object)),
        _ => Ok(None),
    }
}

/// The names that the folder's members get in the package.
struct NewNames<'a> {
    /// These files lie at the top, and are neither records nor listed by a record. Only they are moved.
    loose_files: Set<&'a MemberPath>,
    by_ordinal: Vec<MemberPath>,
}

impl<'a> NewNames<'a> {
    fn of(source: &'a Examined) -> Self {
        let members = source.survey.members();
        let recorded: Set<&MemberPath> = source.recorded_paths().collect();
        let mut loose_files = Set::default();
        for member in members {
            let is_file_at_top = member.kind != Kind::Folder && member.path.parent().is_top();
            if is_file_at_top && !recorded.contains(&member.path) {
                loose_files.insert(&member.path);
            }
        }
        let by_ordinal = members.iter().map(|member| new_name(&member.path, &loose_files)).collect();
        Self { loose_files, by_ordinal }
    }

    fn rename(&self, path: &MemberPath) -> MemberPath {
        new_name(path, &self.loose_files)
    }

    /// Returns a refusal for each member that a zip or a descriptor cannot hold under its new name.
    fn refusals(&self, survey: &Survey) -> Vec<Finding> {
        // The old descriptor is left out, but its name is not free, since the new descriptor takes it.
        let name_in_zip =
            |path: &MemberPath| if is_descriptor(path) { path.clone() } else { self.rename(path) };
        let mut refusals = naming::unwritable_names(survey, &name_in_zip);

        for (member, name) in survey.members().iter().zip(&self.by_ordinal) {
            if let Some(cause) = problem_as_resource(member, name) {
                refusals.push(refusal(cause).about(&member.path));
            }
        }
        for ordinal in RepeatedNames::of(survey, &|path| self.rename(path)).replaced_ordinals() {
            let cause = format!("two files would become {}", self.by_ordinal[ordinal].text());
            refusals.push(refusal(cause).about(&survey.members()[ordinal].path));
        }
        refusals
    }

    /// Returns what the descriptor must list. Folders have no digest, and the old descriptor has no name.
    fn packed_files(&self, survey: &Survey) -> Vec<PackedFile<'_>> {
        let mut files = Vec::new();
        for (member, name) in survey.members().iter().zip(&self.by_ordinal) {
            if !name.is_top()
                && let Ok(path) = str::from_utf8(name.bytes())
                && let Some(sha256) = survey.digests(member.ordinal).digest(Algorithm::Sha256)
            {
                files.push(PackedFile { path, size: member.size, sha256 });
            }
        }
        files
    }
}

fn is_descriptor(path: &MemberPath) -> bool {
    path.bytes() == DESCRIPTOR.as_bytes()
}

/// The old descriptor gets the top for a name, which leaves it out of the zip.
fn new_name(path: &MemberPath, loose_files: &Set<&MemberPath>) -> MemberPath {
    if is_descriptor(path) {
        MemberPath::default()
    } else if loose_files.contains(path) {
        MemberPath::new(format_folder(path)).join(path.bytes())
    } else {
        path.clone()
    }
}

/// A loose file goes into a folder that is named after the usual extension of its format.
fn format_folder(path: &MemberPath) -> String {
    let extension = path.as_path().extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if extension.is_empty() || !extension.chars().all(char::is_alphanumeric) {
        return "other".into();
    }
    match extension.as_str() {
        "tif" => "tiff".into(),
        "jpg" | "jpe" => "jpeg".into(),
        "htm" => "html".into(),
        _ => extension,
    }
}

/// Says why a descriptor cannot list this member under this name.
fn problem_as_resource(member: &Member, name: &MemberPath) -> Option<String> {
    match member.kind {
        Kind::Folder => None,
        Kind::File if is_resource_path(name.bytes()) => None,
        Kind::File => Some(
            "a resource's path must be UTF-8, hold no backslash, and not start with \".\" or \"~\"".into(),
        ),
        kind => Some(format!("it is a {kind}, which a descriptor cannot record")),
    }
}

fn is_resource_path(path: &[u8]) -> bool {
    str::from_utf8(path).is_ok()
        && !path.contains(&b'\\')
        && !path.starts_with(b".")
        && !standard::leaves_package(path)
}

/// A package that is planned in full, and is still to be written.
struct NewPackage<'a> {
    job: &'a PackJob<'a>,
    /// This is what the first reading of the folder saw.
    survey: &'a Survey,
    names: &'a NewNames<'a>,
    descriptor: &'a [u8],
}

/// The entries of a zip that was just written.
struct WrittenEntries {
    /// The descriptor's size is the first.
    sizes: Vec<u64>,
    /// The entries after the descriptor stand for the folder's members of these ordinals.
    ordinals: Vec<usize>,
}

impl NewPackage<'_> {
    fn write_to(&self, output: PathBuf) -> Result<PackOutcome, Fault> {
        let job = self.job;
        let staged = StagedZip::begin(&output, job.meter)?;
        if Location::of(&output).is_taken() {
            return Ok(PackOutcome::refused(format!("{} exists", text::from_path(&output)), &[]));
        }
        let entries = self.write_entries(&staged)?;
        let staged_path = staged.sync(job.meter)?;
        self.prove(staged_path, &entries)?;

        let packed = job.examine(staged_path, Depth::Verify)?;
        let verdict = judge::by_records(&packed.audit);
        if verdict.is_failure() {
            return Ok(PackOutcome::refused(
                format!("the package would be {verdict}"),
                &packed.audit.findings,
            ));
        }
        let content = packed.survey.inventory().fingerprint();
        if let Some(objection) = job.referee.objection_to(&output, &content)? {
            return Ok(PackOutcome::Refused(vec![objection]));
        }
        staged.publish(job.meter)?;
        Ok(PackOutcome::Packed(output, Box::new(packed)))
    }

    /// Writes the descriptor, and then the folder, which must be as the first reading found it.
    fn write_entries(&self, staged: &StagedZip) -> Result<WrittenEntries, Fault> {
        let job = self.job;
        let mut builder = ZipBuilder::new(staged.file(), job.effort(), &job.meter.cores);
        let new_file = Member { modified: Some(jiff::Timestamp::now()), ..Member::default() };
        let metadata = EntryMetadata::new(DESCRIPTOR.as_bytes(), &new_file);
        builder.begin_entry(metadata, self.descriptor.len() as u64)?;
        builder.add_data(self.descriptor)?;
        builder.end_entry();

        let rename = |path: &MemberPath| self.names.rename(path);
        let no_repeats = RepeatedNames::default();
        let mut placer = Placer::new(builder, ENTRIES_BEFORE_MEMBERS, &rename, &no_repeats);
        let second_reading = job.examine(job.folder, Depth::Copy(&mut placer))?;
        if second_reading.survey.inventory() != self.survey.inventory() {
            return Err(Fault::unstable());
        }
        let no_comment = b"";
        let sizes = placer.builder.finish(no_comment)?;
        Ok(WrittenEntries { sizes, ordinals: placer.layout.entries })
    }

    fn prove(&self, zip: &Path, entries: &WrittenEntries) -> Result<(), Fault> {
        let Self { survey, names, descriptor, .. } = *self;
        let expected = |index: usize| {
            if index < ENTRIES_BEFORE_MEMBERS {
                let blake3 = Some(blake3::hash(descriptor).into());
                return ExpectedEntry { name: MemberPath::new(DESCRIPTOR), blake3 };
            }
            let ordinal = entries.ordinals[index - ENTRIES_BEFORE_MEMBERS];
            ExpectedEntry {
                name: names.by_ordinal[ordinal].clone(),
                blake3: survey.digests(ordinal).blake3(),
            }
        };
        proof::prove(zip, &entries.sizes, expected, self.job.meter)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loose_file_goes_into_the_folder_of_its_format() {
        for (name, folder) in [
            ("a.txt", "txt"),
            ("a.TIF", "tiff"),
            ("a.jpe", "jpeg"),
            ("a.tar.gz", "gz"),
            ("README", "other"),
            ("a.", "other"),
            ("a.c++", "other"),
        ] {
            assert_eq!(format_folder(&MemberPath::new(name)), folder, "{name}");
        }
    }
}
