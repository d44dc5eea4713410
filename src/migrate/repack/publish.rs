//! These are the last steps of a migration. The written zip must account for every member of its source,
//! pass its proof, and meet no objection from the ledger. Only then is its receipt made, and both files
//! get their names.

use jiff::Timestamp;

use super::job::{ProvenZip, RepackJob, RepackOutcome, name_in_receipt, source_digest};
use crate::{
    audit::Examined,
    judge::Judgement,
    migrate::{
        dispose::spare_while_it_stays,
        naming::{self, Rename},
        placer::ZipLayout,
        proof::{self, ExpectedEntry, ZipFixity},
        receipt::{self as receipt_lists, StreamedEntries},
        staged_zip::StagedZip,
    },
    model::{Digest, Fault, Finding, Fingerprint, Inventory, MemberPath, TOOL, Verdict},
    standard::receipt::{self, Bytes, Receipt},
};

/// A zip that is complete but not proven, with all that is known of its source.
pub(super) struct WrittenZip<'a> {
    pub job: &'a RepackJob<'a>,
    pub examined: &'a Examined,
    pub judgement: &'a Judgement,
    pub layout: &'a ZipLayout,
    /// These are the sizes of the zip's entries, in their order.
    pub sizes: &'a [u64],
}

impl WrittenZip<'_> {
    pub fn prove_and_publish(&self, staged: StagedZip) -> Result<RepackOutcome, Fault> {
        let job = self.job;
        let survey = &self.examined.survey;
        let is_source_sound = self.judgement.verdict > Some(Verdict::Damaged);
        if is_source_sound && !self.accounts_for_every_member() {
            return Err(Fault::output("the zip does not account for every member of the source"));
        }

        let rename = |path: &MemberPath| job.name_in_zip(path);
        let names: Vec<MemberPath> = self.layout.members(survey).map(|member| rename(&member.path)).collect();
        let fixity = self.prove(&staged, &names)?;

        let inventory = self.inventory(&names);
        let zip_content = inventory.fingerprint();
        let sound_zip_content = if is_source_sound { Some(&zip_content) } else { None };
        if let Some(objection) = job.referee.objection_to(sound_zip_content)? {
            return Ok(RepackOutcome::Refused(vec![objection]));
        }

        let mut remarks = Vec::new();
        if let Some(warning) = naming::names_not_in_utf8(self.layout.members(survey), &rename) {
            remarks.push(warning.seen_from(self.examined.root()));
        }
        let source_content = survey.inventory().fingerprint();
        let source = self.describe_source(&source_content, &remarks);
        let receipt = self.receipt(source, &fixity, &zip_content, &rename);
        staged.file().take_back_only_if(spare_while_it_stays(job.subject.path));
        staged
            .publish_with_receipt(job.meter, fixity.size, |output| receipt_lists::write(&receipt, output))?;

        Ok(RepackOutcome::Repacked(ProvenZip {
            size: fixity.size,
            file_crc32: fixity.crc32,
            inventory,
            source_content: if is_source_sound { Some(source_content) } else { None },
            only_in_receipt: receipt.only_in_receipt,
            remarks,
        }))
    }

    /// Whether each member of the source is in the zip at its full size, or is left out on record.
    fn accounts_for_every_member(&self) -> bool {
        let survey = &self.examined.survey;
        let entry_count = self.layout.entries.len();
        if entry_count != self.sizes.len() {
            return false;
        }
        if entry_count + self.layout.omitted.len() != survey.members().len() {
            return false;
        }
        self.layout.members(survey).zip(self.sizes).all(|(member, &size)| member.size == size)
    }

    /// Syncs the zip, reads it back, and holds each entry to the digest that the source's audit took.
    fn prove(&self, staged: &StagedZip, names: &[MemberPath]) -> Result<ZipFixity, Fault> {
        let survey = &self.examined.survey;
        let ordinals = &self.layout.entries;
        let expected = |index: usize| ExpectedEntry {
            name: names[index].clone(),
            blake3: survey.digests(ordinals[index]).blake3(),
        };
        let path = staged.sync(self.job.meter)?;
        proof::prove(path, self.sizes, expected, self.job.meter)
    }

    /// The zip's inventory differs from the source's where members were renamed, omitted or cut short.
    fn inventory(&self, names: &[MemberPath]) -> Inventory {
        let survey = &self.examined.survey;
        let mut items = Vec::with_capacity(names.len());
        for (index, member) in self.layout.members(survey).enumerate() {
            let blake3 = survey.digests(member.ordinal).blake3().unwrap_or_default();
            items.push((&names[index], member.kind.unpacked(), self.sizes[index], blake3));
        }
        Inventory::new(items)
    }

    fn describe_source(&self, content: &Fingerprint, remarks: &[Finding]) -> receipt::Source {
        let Examined { survey, audit, .. } = self.examined;
        let description = self.examined.description();
        let totals = survey.file_totals();
        let (verdict, mut findings) = self.judgement.apart_from_history();
        findings.extend_from_slice(remarks);
        receipt::Source {
            file: receipt::File {
                name: name_in_receipt(self.job.subject.path),
                size: survey.size(),
                digest: source_digest(self.examined),
            },
            container: survey.container.name().into(),
            standards: description.standards.clone(),
            id: description.id.clone(),
            package_name: description.name.clone(),
            title: description.title.clone(),
            members: totals.files,
            bytes: totals.bytes,
            fingerprint: const_hex::encode(content),
            checksums: audit.passed.iter().map(Digest::to_string).collect(),
            verdict,
            content: audit.content,
            verified: audit.verified,
            findings,
        }
    }

    fn receipt<'r>(
        &'r self,
        source: receipt::Source,
        fixity: &ZipFixity,
        zip_content: &Fingerprint,
        rename: Rename<'r>,
    ) -> Receipt<StreamedEntries<'r>> {
        let survey = &self.examined.survey;
        let mut attributes = Vec::new();
        for (keyword, value) in &survey.contents.attributes {
            attributes.push((Bytes::new(keyword), Bytes::new(value)));
        }
        Receipt {
            format: receipt::FORMAT.into(),
            version: receipt::VERSION,
            tool: TOOL.into(),
            time: Timestamp::now(),
            source,
            output: receipt::File {
                name: name_in_receipt(self.job.output),
                size: fixity.size,
                digest: fixity.digest.to_string(),
            },
            name_encoding: self.job.options.name_encoding.map(|encoding| encoding.to_string()),
            fingerprint: const_hex::encode(zip_content),
            only_in_receipt: receipt_lists::only_in_receipt(survey, self.layout),
            attributes,
            omitted: receipt_lists::omitted_entries(survey, self.layout),
            members: StreamedEntries { survey, layout: self.layout, sizes: self.sizes, rename },
        }
    }
}
