//! Judges an output that exists already: it is done only if it is this source's own proven result.

use super::repack::{Job, Outcome, Proven, name_of, reason_to_refuse, refuse, source_digest};
use crate::{
    audit::{Depth, Examined},
    model::{Algorithm, Fault, Inventory, MemberPath, Verdict, limits, text},
    standard::receipt::{self, Fixity, Receipt},
    store::{Location, Source},
    threads::Meter,
};
use std::path::Path;

fn file_digest(path: &Path, meter: &Meter) -> Result<String, Fault> {
    let (digests, _) = Source::digests(path, Algorithm::Blake3.into(), meter)?;
    Ok(digests.digest(Algorithm::Blake3).map(|digest| digest.to_string()).unwrap_or_default())
}

fn folded(name: &[u8]) -> Vec<u8> {
    let mut folded = Vec::new();
    text::fold_case(name, &mut folded);
    folded
}

impl Job<'_> {
    pub(super) fn earlier_receipt(&self) -> Option<Result<Receipt<Vec<Fixity>>, String>> {
        let path = Some(receipt::path_for(self.output)).filter(|path| Location::of(path).is_taken())?;
        let bytes = Source::read_all(&path, limits::RECEIPT_BYTES, self.meter)
            .map_err(|fault| format!("the receipt cannot be read: {fault}"));
        Some(bytes.and_then(|bytes| Receipt::parse(&bytes).map_err(|unusable| unusable.to_string())))
    }

    /// Both files are read in full: originals are discarded on this answer.
    pub(super) fn judge_existing(&self, kept: &mut Option<Examined>) -> Result<Outcome, Fault> {
        let output = text::from_path(self.output);
        let receipt = match self.earlier_receipt() {
            Some(Ok(receipt)) => receipt,
            Some(Err(cause)) => return refuse(format!("{output} exists, and {cause}")),
            None => return refuse(format!("{output} exists, and has no receipt")),
        };
        // On a disk that ignores case this is another source's zip, even if the two have the same bytes.
        let (recorded, wanted) = (receipt.output.name.to_vec(), name_of(self.output).to_vec());
        if recorded != wanted && folded(&recorded) == folded(&wanted) {
            return refuse(format!("{output} exists, but was made as {}", text::from_bytes(&recorded)));
        }
        let (source, judgement) = if self.subject.is_folder || self.has_outside_checks {
            let examined = kept.insert(self.examine(Depth::Verify)?);
            (source_digest(examined), self.referee.judge(examined)?)
        } else {
            (file_digest(self.subject.path, self.meter)?, self.referee.judge_by_receipt(&receipt.source)?)
        };
        if source != receipt.source.file.digest {
            let whose = if receipt.source.file.name == name_of(self.subject.path) {
                "the source has changed since it was made"
            } else {
                "was made from another source"
            };
            return refuse(format!("{output} exists, and {whose}"));
        }
        match file_digest(self.output, self.meter) {
            Ok(digest) if digest == receipt.output.digest => {}
            Ok(_) => {
                return refuse(format!(
                    "{output} exists, but has changed since it was proven; move it away to migrate again"
                ));
            }
            Err(fault) if fault.is_cancelled() => return Err(fault),
            Err(fault) => return refuse(format!("{output} exists, but cannot be read: {fault}")),
        }
        if receipt.source.verdict == Verdict::Damaged && !self.settings.keep_damaged {
            return refuse(format!(
                "the source is damaged, and {output} holds only what --keep-damaged could save"
            ));
        }
        let names: Vec<MemberPath> =
            receipt.members.iter().map(|member| MemberPath::new(member.path.to_vec())).collect();
        let blake3 = |member: &Fixity| {
            member.blake3.as_ref().and_then(|hex| const_hex::decode_to_array(hex).ok()).unwrap_or_default()
        };
        let items = receipt
            .members
            .iter()
            .zip(&names)
            .map(|(member, name)| (name, member.kind, member.size, blake3(member)));
        let inventory = Inventory::new(items.collect());
        if const_hex::encode(inventory.fingerprint()) != receipt.fingerprint {
            return refuse(format!(
                "{output} exists, but its receipt has changed since it was proven; move both away to migrate again"
            ));
        }
        // The zip may have been made without this ledger, or before the source was known to have failed.
        let is_salvage = self.settings.keep_damaged && receipt.source.verdict <= Verdict::Invalid;
        if let Some(cause) = reason_to_refuse(&judgement, is_salvage) {
            return refuse(cause);
        }
        let source_content = receipt.source.sound_content();
        if let Some(objection) =
            self.referee.objection_to(source_content.map(|_| inventory.fingerprint()).as_ref())?
        {
            return Ok(Outcome::Refused(vec![objection]));
        }
        let proven = Proven {
            size: receipt.output.size,
            inventory,
            source_content,
            only_in_receipt: receipt.only_in_receipt,
            remarks: Vec::new(),
        };
        Ok(Outcome::DoneBefore(proven, Box::new(receipt.source), judgement))
    }
}
