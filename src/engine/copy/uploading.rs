//! This is the way into a store that cannot rename, and so cannot stage a copy. The source is audited first. Only
//! if it passes is it read once more and uploaded, and each file is held to the digest that the audit took.
//!
//! What is there already is hashed, and held against the same audit.

use std::path::Path;

use super::{
    ending::Ending,
    existing::Occupant,
    plan::{Batch, CopyItem},
    proof::{Copier, Placing, ReadSource},
};
use crate::{
    audit::Depth,
    engine::reading::UnjudgedReading,
    migrate::{
        failed_to,
        replica::{self, Original},
        staged_copy::read_back_differs,
        upload::{FileUpload, UploadOrder, many_at_once},
    },
    model::{
        Fault, FaultKind, Fingerprint, Inventory, InventoryItem, Kind, Map, MemberPath, Outcome, Set, Stamp,
        text,
    },
    store::{Location, partial_path},
    threads::Meter,
};

/// A source that has been read to its end.
struct AuditedSource<'a> {
    path: &'a Path,
    /// The BLAKE3 of a file, or the fingerprint of a folder.
    digest: Fingerprint,
    /// This is `None` for a file.
    members: Option<&'a Inventory>,
    order: &'a UploadOrder,
}

/// What the path of a copy holds.
enum Holding {
    Nothing,
    TheCopy(Stamp),
    /// These members of an unpacked package, and nothing else.
    Part(Set<MemberPath>),
    /// This completes the sentence "PATH …".
    Obstacle(&'static str),
}

impl Copier<'_> {
    /// Like [`Self::copy_batch`].
    pub fn upload_batch(&self, batch: &Batch, meter: &Meter) -> Result<Vec<Option<Ending>>, Fault> {
        let endings = many_at_once(&batch.items, meter, |item| {
            Ok(self.upload_item(item, meter).or_else(|fault| self.ended_by(item, fault, meter)).ok())
        });
        // The workers count the batch itself, which stands for its first item.
        for _ in 1..batch.items.len() {
            meter.control.package_done();
        }
        endings
    }

    fn upload_item(&self, item: &CopyItem, meter: &Meter) -> Result<Ending, Fault> {
        meter.control.check()?;
        let copy = self.replica.path_of(&item.relative);
        if let Some(cause) = objection_of_store(item, &copy, meter) {
            return Ok(Ending::refused(cause, None));
        }
        let occupant = meter.cores.lend(|| self.occupant(item))?;
        if self.options.dry_run && matches!(occupant, Occupant::Nothing) {
            return self.foresee(item, Placing::Free, meter);
        }
        let (unjudged, order) = self.audit_with_digests(item, meter)?;
        let ending = match self.upload_audited(item, &unjudged, &order, occupant, meter) {
            Ok(ending) => ending,
            Err(fault) if fault.kind == FaultKind::Output && !meter.control.is_cancelled() => {
                Ending::failed(fault, None)
            }
            Err(fault) => return Err(fault),
        };
        Ok(Ending { source: Some(unjudged), ..ending })
    }

    fn audit_with_digests(
        &self,
        item: &CopyItem,
        meter: &Meter,
    ) -> Result<(UnjudgedReading, UploadOrder), Fault> {
        let (source, prepared) = (item.source(), self.prepare(item));
        if !source.is_folder() {
            // The reading of a stand-in takes the BLAKE3 of the whole file.
            return Ok((
                self.engine.read(&prepared.of_stand_in(&source.path), meter)?,
                UploadOrder::default(),
            ));
        }
        let examined = self.engine.examine(&prepared, Depth::Verify, meter)?;
        let (reading, order) = (prepared.reading_of(&examined, meter), UploadOrder::of(&examined));
        Ok((self.engine.finish_reading(source, reading, examined), order))
    }

    /// The ending is yet to get the source's reading.
    fn upload_audited(
        &self,
        item: &CopyItem,
        unjudged: &UnjudgedReading,
        order: &UploadOrder,
        occupant: Occupant,
        meter: &Meter,
    ) -> Result<Ending, Fault> {
        let (reading, copy) = (&unjudged.reading, self.replica.path_of(&item.relative));
        let source = reading.file_blake3.or(reading.fingerprint()).map(|digest| AuditedSource {
            path: &item.source().path,
            digest,
            members: reading.inventory().filter(|_| item.source().is_folder()),
            order,
        });
        let holding = match (occupant, &source) {
            (Occupant::InTheWay(what), _) => Holding::Obstacle(what),
            (Occupant::Candidate, Some(source)) => source.compare_with(&copy, meter)?,
            (Occupant::Candidate, None) | (Occupant::Nothing, _) => Holding::Nothing,
        };
        let (placing, refusal) = match holding {
            Holding::Obstacle(what) => (Placing::Replacing, self.reason_not_to_replace(item, what)),
            _ => (Placing::Free, None),
        };
        let is_obstructed = refusal.is_some();
        let objection = self.objections(&[ReadSource { item, unjudged, placing }])?.pop().flatten();
        if let Some(cause) = objection.or(refusal) {
            return Ok(Ending { is_obstructed, ..Ending::refused(cause, None) });
        }
        let Some(source) = source else { return Ok(Ending::refused("the source cannot be read", None)) };

        let mut ending = Ending::new(Outcome::Copied, None);
        let (mut present, mut replaces) = (Set::default(), None);
        match holding {
            Holding::TheCopy(stamp) => {
                if !self.options.dry_run {
                    source.clear_up_in(&copy, reading.size);
                }
                return Ok(Ending { stamp: Some(stamp), ..Ending::new(Outcome::DoneBefore, None) });
            }
            _ if self.options.dry_run => {
                return Ok(Ending { to_write: reading.size, ..Ending::new(Outcome::Planned, None) });
            }
            Holding::Nothing => {}
            Holding::Part(members) => present = members,
            Holding::Obstacle(_) => {
                let is_file = Location::of(&copy).stat_name().is_ok_and(|status| status.is_file());
                if is_file && source.members.is_none() {
                    replaces = Some(self.quarantine.keep_copy(&copy, &item.relative, meter)?);
                } else {
                    self.quarantine.take(&copy, &item.relative, meter)?;
                }
                ending.note_quarantined(&self.quarantine.path_of(&item.relative));
            }
        }
        ending.stamp = match source.members {
            Some(members) => Some(source.upload_members(members, &present, &copy, meter)?),
            None => {
                FileUpload { from: source.path, to: &copy, audited: Some(source.digest), replaces }
                    .run(meter)?;
                meter.cores.lend(|| Location::of(&copy).stat()).ok().map(|status| status.stamp())
            }
        };
        Ok(ending)
    }
}

/// Says why the store cannot hold this item. A source that cannot be listed is left to its audit.
fn objection_of_store(item: &CopyItem, copy: &Path, meter: &Meter) -> Option<String> {
    if let Err(error) = Location::of(copy).check_name() {
        return Some(error.to_string());
    }
    if !item.source().is_folder() {
        return None;
    }
    for member in replica::members_of_folder(&item.source().path, meter).ok()? {
        let (name, kind) = (member.path.text(), member.kind);
        if !matches!(kind, Kind::File | Kind::Folder) {
            return Some(format!(
                "{name} is a {kind}, which a bucket cannot hold; copy an archive of the package"
            ));
        }
        if let Err(error) = Location::of(&copy.join(member.path.as_path())).check_name() {
            return Some(format!("{name}: {error}; copy an archive of the package"));
        }
    }
    None
}

impl AuditedSource<'_> {
    fn compare_with(&self, copy: &Path, meter: &Meter) -> Result<Holding, Fault> {
        let read = if self.members.is_some() { Original::of_folder } else { Original::of_file };
        let found = read(copy, None, meter);
        meter.control.check()?;
        let found = match found {
            Ok(found) => found,
            Err(fault) if fault.is_cold_storage() => {
                return Err(Fault::cold_storage(format!("its copy {}", text::from_path(copy))));
            }
            Err(fault) => return Err(failed_to("reading what is there")(fault)),
        };
        if found.digest == self.digest {
            return Ok(Holding::TheCopy(found.stamp));
        }
        let differs = Ok(Holding::Obstacle("is in the way, and differs from the source"));
        let Some(members) = self.members else { return differs };
        let wanted: Map<MemberPath, InventoryItem> =
            members.items().map(|item| (item.path.clone(), item)).collect();
        // A killed upload leaves its marker, which the next upload of that member takes away.
        let markers: Set<_> = wanted.keys().map(|path| partial_path(path.as_path())).collect();
        let full_folders: Set<&[u8]> = wanted.keys().flat_map(MemberPath::ancestors).collect();
        let mut present = Set::default();
        for item in found.inventory.items() {
            let is_marker = item.size == 0 && markers.contains(item.path.as_path());
            let is_unfilled_folder = item.kind == Kind::Folder && full_folders.contains(item.path.bytes());
            if wanted.get(&item.path) == Some(&item) {
                present.insert(item.path);
            } else if !is_marker && !is_unfilled_folder {
                return differs;
            }
        }
        Ok(Holding::Part(present))
    }

    /// Uploads the members that are not present, and returns the stamp of the whole copy.
    fn upload_members(
        &self,
        members: &Inventory,
        present: &Set<MemberPath>,
        copy: &Path,
        meter: &Meter,
    ) -> Result<Stamp, Fault> {
        let (present, absent): (Vec<_>, Vec<_>) =
            members.items().partition(|member| present.contains(&member.path));
        clear_up_after(present, copy);
        for turn in self.order.turns(absent.into_iter(), |member| &member.path) {
            many_at_once(&turn, meter, |member| {
                self.upload_member(member, copy, meter).map_err(|fault| fault.in_member(&member.path))
            })?;
        }

        // Each file has been read back. This shows that the store lists them all, and nothing else.
        let listed = replica::members_of_folder(copy, meter).map_err(failed_to("listing the copy"))?;
        let digests: Map<MemberPath, Fingerprint> =
            members.items().map(|item| (item.path, item.blake3)).collect();
        let digest_of = |path| digests.get(path).copied().unwrap_or_default();
        let items =
            listed.iter().map(|member| (&member.path, member.kind, member.size, digest_of(&member.path)));
        if Inventory::new(items.collect()) != *members {
            return Err(read_back_differs());
        }
        Ok(Stamp::of_members(&listed))
    }

    fn upload_member(&self, member: &InventoryItem, copy: &Path, meter: &Meter) -> Result<(), Fault> {
        let (from, to) = (self.path.join(member.path.as_path()), copy.join(member.path.as_path()));
        match member.kind {
            Kind::File => {
                FileUpload { audited: Some(member.blake3), ..FileUpload::new(&from, &to) }.run(meter)
            }
            Kind::Folder => Location::of(&to).make_empty_folder().map_err(failed_to("making a folder")),
            // The package had no such member a moment before its audit.
            _ => Err(Fault::unstable()),
        }
    }

    fn clear_up_in(&self, copy: &Path, size: u64) {
        match self.members {
            Some(members) => clear_up_after(members.items(), copy),
            None => Location::of(copy).clear_up_after_upload(size),
        }
    }
}

fn clear_up_after(uploaded: impl IntoIterator<Item = InventoryItem>, copy: &Path) {
    for member in uploaded {
        Location::of(&copy.join(member.path.as_path())).clear_up_after_upload(member.size);
    }
}
