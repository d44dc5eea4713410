//! A new package is written as a hidden zip, which gets its name only after it has passed its proof and an
//! audit of its own.

use std::path::{Path, PathBuf};

use super::job::{PackJob, PackOutcome};
use crate::{
    audit::{Depth, Survey},
    judge,
    migrate::{
        naming::{Rename, RepeatedNames},
        placer::Placer,
        proof::{self, ExpectedEntry},
        staged_zip::StagedZip,
        zip_builder::ZipBuilder,
        zip_entry::EntryMetadata,
    },
    model::{Algorithms, Fault, Kind, Member, MemberPath},
    store::Location,
};

/// A package that is planned in full, and is still to be written.
pub struct NewPackage<'a> {
    pub job: &'a PackJob<'a>,
    /// This is what the first reading of the folder saw.
    pub survey: &'a Survey,
    pub rename: Rename<'a>,
    /// These come before the folder's members.
    pub own_entries: Vec<NewEntry>,
}

/// A record or a folder that the packing adds.
pub struct NewEntry {
    name: MemberPath,
    /// A folder has none.
    content: Option<String>,
}

impl NewEntry {
    pub fn file(name: MemberPath, content: String) -> Self {
        Self { name, content: Some(content) }
    }

    pub fn folder(name: MemberPath) -> Self {
        Self { name, content: None }
    }

    fn write(&self, builder: &mut ZipBuilder) -> Result<(), Fault> {
        let kind = if self.content.is_some() { Kind::File } else { Kind::Folder };
        let bytes = self.content.as_deref().unwrap_or_default().as_bytes();
        let member = Member { kind, modified: Some(jiff::Timestamp::now()), ..Member::default() };
        builder.begin_entry(EntryMetadata::new(self.name.bytes(), &member), bytes.len() as u64)?;
        builder.add_data(bytes)?;
        builder.end_entry();
        Ok(())
    }

    fn expected(&self) -> ExpectedEntry {
        let blake3 = self.content.as_ref().map(|content| blake3::hash(content.as_bytes()).into());
        ExpectedEntry { name: self.name.clone(), blake3 }
    }
}

/// The entries of a zip that was just written.
struct WrittenEntries {
    /// The sizes of our own entries come first.
    sizes: Vec<u64>,
    /// The entries after our own stand for the folder's members of these ordinals.
    ordinals: Vec<usize>,
}

impl NewPackage<'_> {
    pub fn write_to(&self, output: PathBuf) -> Result<PackOutcome, Fault> {
        let job = self.job;
        let staged = StagedZip::begin(&output, job.meter)?;
        if Location::of(&output).is_taken() {
            return Ok(PackOutcome::taken(&output));
        }
        let entries = self.write_entries(&staged)?;
        let staged_path = staged.sync(job.meter)?;
        self.prove(staged_path, &entries)?;

        let packed = job.examine_zip(staged_path)?;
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

    /// Writes our own entries, and then the folder, which must be as the first reading found it.
    fn write_entries(&self, staged: &StagedZip) -> Result<WrittenEntries, Fault> {
        let job = self.job;
        let mut builder = ZipBuilder::new(staged.file(), job.effort(), &job.meter.cores);
        for entry in &self.own_entries {
            entry.write(&mut builder)?;
        }

        let no_repeats = RepeatedNames::default();
        let mut placer = Placer::new(builder, self.own_entries.len(), self.rename, &no_repeats);
        let second_reading = job.examine_folder(Algorithms::NONE, Depth::Copy(&mut placer))?;
        if second_reading.survey.inventory() != self.survey.inventory() {
            return Err(Fault::unstable());
        }
        let no_comment = b"";
        let sizes = placer.builder.finish(no_comment)?;
        Ok(WrittenEntries { sizes, ordinals: placer.layout.entries })
    }

    fn prove(&self, zip: &Path, entries: &WrittenEntries) -> Result<(), Fault> {
        let Self { survey, rename, own_entries, .. } = self;
        let members = survey.members();
        let names: Vec<MemberPath> = members.iter().map(|member| rename(&member.path)).collect();
        let expected = |index: usize| {
            if let Some(entry) = own_entries.get(index) {
                return entry.expected();
            }
            let ordinal = entries.ordinals[index - own_entries.len()];
            ExpectedEntry { name: names[ordinal].clone(), blake3: survey.digests(ordinal).blake3() }
        };
        proof::prove(zip, &entries.sizes, expected, self.job.meter)?;
        Ok(())
    }
}
