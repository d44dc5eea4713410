//! A new bag follows BagIt 1.0, and the sections cited here are those of RFC 8493. The zip has one folder at
//! its top, and the folder that is packed becomes `data/` in that, with every name as it was.
//!
//! The folder is listed before it is read. Names, sizes and tags decide nearly every refusal, so few come
//! only after hours of hashing.

use super::{
    bag_plan::BagPlan,
    job::{NO_FILES, PackJob, PackOutcome, UNUSABLE_ID},
    new_package::{NewEntry, NewPackage},
};
use crate::{
    audit::{Depth, Survey},
    container::Container,
    migrate::{failure::refusal, naming},
    model::{
        Algorithm, Algorithms, Code, Digests, Fault, Finding, Hasher, Kind, Member, MemberPath, Severity,
        limits, text,
    },
    profile::{BagFile, BagOutline},
    standard::bagit::{DECLARATION, PAYLOAD_FOLDER},
    store::Location,
};

/// Makes `<id>.zip` in the folder `job.to`.
pub fn pack(job: &PackJob, plan: &BagPlan) -> Result<PackOutcome, Fault> {
    let name = text::file_name_for(&plan.id);
    if name.is_empty() {
        return Ok(PackOutcome::refused(UNUSABLE_ID, &[]));
    }
    let output = job.to.join(format!("{name}.zip"));
    if Location::of(&output).is_taken() {
        return Ok(PackOutcome::taken(&output));
    }
    let bag = NewBag { plan, root: MemberPath::new(name) };
    let listed = job.examine_folder(Algorithms::NONE, Depth::Describe)?;
    if let Some(refused) = bag.objection_to(&listed.survey) {
        return Ok(refused);
    }
    drop(listed);

    let source = job.examine_folder(plan.manifests, Depth::Verify)?;
    if let Some(refused) = job.objection_to_folder(&source)? {
        return Ok(refused);
    }
    // The folder may have changed since it was listed.
    if let Some(refused) = bag.objection_to(&source.survey) {
        return Ok(refused);
    }
    let package = NewPackage {
        job,
        survey: &source.survey,
        rename: &|path| bag.name_in_zip(path),
        own_entries: bag.own_entries(&source.survey),
    };
    let mut outcome = package.write_to(output)?;
    if let PackOutcome::Packed(_, zip) = &mut outcome {
        let warnings = source.survey.members().iter().filter_map(|member| bag.portability_warning(member));
        zip.audit.add(warnings.collect());
    }
    Ok(outcome)
}

struct NewBag<'a> {
    plan: &'a BagPlan<'a>,
    /// The zip's one top folder.
    root: MemberPath,
}

impl NewBag<'_> {
    fn name_in_zip(&self, path: &MemberPath) -> MemberPath {
        self.root.join(in_payload(path).bytes())
    }

    /// Says why no bag can be made of these members. It does not look at their digests.
    fn objection_to(&self, survey: &Survey) -> Option<PackOutcome> {
        if survey.members().iter().any(|member| member.path.bytes() == DECLARATION.as_bytes()) {
            let cause = "the folder is a bag already: `fonds repack` makes a zip of it as it is, and packing \
                         its data/ makes a new bag";
            return Some(PackOutcome::refused(cause, &[]));
        }
        let mut refusals = naming::unwritable_names(survey, &|path| self.name_in_zip(path));
        refusals.extend(survey.members().iter().filter_map(refusal_as_payload).take(limits::BAD_LINES));
        if !refusals.is_empty() {
            return Some(PackOutcome::Refused(refusals));
        }
        if survey.file_totals().files == 0 {
            return Some(PackOutcome::refused(NO_FILES, &survey.contents.findings));
        }
        let findings = self.plan.profile?.check(&self.outline(survey));
        if findings.iter().any(|finding| finding.severity == Severity::Error) {
            return Some(PackOutcome::refused("the bag would break the profile", &findings));
        }
        None
    }

    /// Many recipients check bags with bagit.py, which misreads some names that RFC 8493 allows.
    fn portability_warning(&self, member: &Member) -> Option<Finding> {
        if !member.kind.is_file() {
            return None;
        }
        let path = member.path.text();
        let cause = if path.contains('%') {
            "BagIt 1.0 has its percent sign written as %25, which bagit.py 1.9 does not decode"
        } else if path.ends_with([' ', '\t']) {
            "its name ends in a space, which bagit.py 1.9 drops from the manifest's line"
        } else {
            return None;
        };
        Some(Finding::new(Code::NameNotPortable, cause).about(&self.name_in_zip(&member.path)))
    }

    fn outline(&self, survey: &Survey) -> BagOutline {
        let mut files = Vec::new();
        let mut folders = Vec::new();
        for member in survey.members() {
            let path = in_payload(&member.path);
            if member.kind == Kind::Folder {
                folders.push(path);
            } else {
                files.push(BagFile { path, kind: member.kind, size: member.size });
            }
        }
        let tag_files = self.plan.tag_files(survey.file_totals());
        let manifests = self.plan.manifests.iter().map(manifest_path);
        let tag_manifests = self.plan.tag_manifests.iter().map(tag_manifest_path);
        // No rule looks at the size of a tag file.
        let records = tag_files.keys().cloned().chain(manifests).chain(tag_manifests);
        files.extend(records.map(|path| BagFile { path, kind: Kind::File, size: 0 }));
        BagOutline {
            container: Container::Zip,
            stem: self.root.clone(),
            root: self.root.clone(),
            files,
            folders,
            to_fetch: Vec::new(),
            tags: tag_files.into_iter().map(|(path, file)| (path, Some(file.tags))).collect(),
        }
    }

    /// The bag's folder, its tag files and manifests, and the payload's folder.
    fn own_entries(&self, survey: &Survey) -> Vec<NewEntry> {
        let tag_files = self.plan.tag_files(survey.file_totals());
        let mut records: Vec<(MemberPath, String)> =
            tag_files.into_iter().map(|(path, file)| (path, file.text)).collect();
        for algorithm in self.plan.manifests.iter() {
            records.push((manifest_path(algorithm), payload_manifest(algorithm, survey)));
        }
        // A tag manifest lists every payload manifest, and no tag manifest (section 2.2.1).
        let tag_manifests: Vec<_> = (self.plan.tag_manifests.iter())
            .map(|algorithm| (tag_manifest_path(algorithm), tag_manifest(algorithm, &records)))
            .collect();

        let mut entries = vec![NewEntry::folder(self.root.clone())];
        for (path, content) in records.into_iter().chain(tag_manifests) {
            entries.push(NewEntry::file(self.root.join(path.bytes()), content));
        }
        entries.push(NewEntry::folder(self.root.join(PAYLOAD_FOLDER)));
        entries
    }
}

fn in_payload(path: &MemberPath) -> MemberPath {
    MemberPath::new(PAYLOAD_FOLDER).join(path.bytes())
}

fn manifest_path(algorithm: Algorithm) -> MemberPath {
    MemberPath::new(format!("manifest-{}.txt", algorithm.name()))
}

fn tag_manifest_path(algorithm: Algorithm) -> MemberPath {
    MemberPath::new(format!("tagmanifest-{}.txt", algorithm.name()))
}

fn refusal_as_payload(member: &Member) -> Option<Finding> {
    let cause = match member.kind {
        Kind::File | Kind::Folder if str::from_utf8(member.path.bytes()).is_ok() => return None,
        Kind::File | Kind::Folder => "its path is not UTF-8, as that of a bag's file must be".into(),
        kind => format!("it is a {kind}, which a manifest cannot record"),
    };
    Some(refusal(cause).about(&member.path))
}

fn payload_manifest(algorithm: Algorithm, survey: &Survey) -> String {
    let files = survey.members().iter().filter(|member| member.kind.is_file());
    files
        .map(|file| manifest_line(algorithm, survey.digests(file.ordinal), &in_payload(&file.path)))
        .collect()
}

fn tag_manifest(algorithm: Algorithm, records: &[(MemberPath, String)]) -> String {
    let mut manifest = String::new();
    for (path, content) in records {
        let mut hasher = Hasher::new(algorithm);
        hasher.update(content.as_bytes());
        manifest += &manifest_line(algorithm, &Hasher::finish([hasher]), path);
    }
    manifest
}

/// A path has these three characters escaped, and no others (section 2.1.3). A line without its digest would
/// fail the audit of the new zip.
fn manifest_line(algorithm: Algorithm, digests: &Digests, path: &MemberPath) -> String {
    let hex = const_hex::encode(digests.get(algorithm).unwrap_or_default());
    let escaped = path.text().replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    format!("{hex}  {escaped}\n")
}
