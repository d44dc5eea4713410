//! A new Data Package follows the AIP profile. Its descriptor is the zip's first entry, and its loose files
//! go into a folder for each format.

use serde_json::Value;

use super::{
    job::{NO_FILES, PackJob, PackOutcome, UNREADABLE_RECORD, UNUSABLE_ID},
    new_package::{NewEntry, NewPackage},
};
use crate::{
    audit::{Depth, Examined, Survey},
    migrate::{
        descriptor::{self, JsonObject, Metadata, PackedFile},
        failure::{failed_to, refusal},
        naming::{self, RepeatedNames},
    },
    model::{Algorithm, Fault, Finding, Kind, Member, MemberPath, Set, limits, text},
    standard::{self, DESCRIPTOR},
    store::Source,
};

/// Makes `<id>.zip` in the folder `job.to`.
pub fn pack(job: &PackJob, metadata: &Metadata) -> Result<PackOutcome, Fault> {
    let source = job.examine_folder(Algorithm::Sha256.into(), Depth::Verify)?;
    if let Some(refused) = job.objection_to_folder(&source)? {
        return Ok(refused);
    }
    let Some(existing) = existing_descriptor(job, &source)? else {
        return Ok(PackOutcome::refused(UNREADABLE_RECORD, &source.audit.findings));
    };

    let names = NewNames::of(&source);
    let refusals = names.refusals(&source.survey);
    if !refusals.is_empty() {
        return Ok(PackOutcome::Refused(refusals));
    }
    let files = names.packed_files(&source.survey);
    if files.is_empty() {
        return Ok(PackOutcome::refused(NO_FILES, &[]));
    }

    let folder_name = job.folder.file_name().unwrap_or_default().to_string_lossy();
    let descriptor = descriptor::complete(existing, &folder_name, metadata, &files);
    let id = text::file_name_for(descriptor["id"].as_str().unwrap_or_default());
    if id.is_empty() {
        return Ok(PackOutcome::refused(UNUSABLE_ID, &[]));
    }
    let mut json = serde_json::to_string_pretty(&descriptor).map_err(failed_to("writing the descriptor"))?;
    json.push('\n');

    let package = NewPackage {
        job,
        survey: &source.survey,
        rename: &|path| names.rename(path),
        own_entries: vec![NewEntry::file(MemberPath::new(DESCRIPTOR), json)],
    };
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
