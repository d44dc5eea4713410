//! The plan says what is copied where, before anything is written, and divides that into batches. Two sources
//! never get the same path: both are refused, even if they are in different shards.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
};

use super::replica::Replica;
use crate::{
    collection::{AuditedAs, Collection, LooseFileRole, Package},
    engine::{
        error::Error, schedule::LastAudit, shard::Shard, target::AuditTarget, workers::Load,
        worklist::Worklist,
    },
    model::{Map, Set, file_name, limits::MIB, text},
    standard::outside::OutsideRecord,
    store::Location,
};

/// A batch is closed once it has this weight. Its files share their syncs.
const BATCH_WEIGHT: u64 = 32 * MIB;
/// Making a file costs about as much as copying this many bytes.
const FILE_WEIGHT: u64 = MIB / 32;
/// The size of an unpacked package is not known before its first audit.
const UNKNOWN_FOLDER_WEIGHT: u64 = MIB;

/// Each file that is fetched from a remote store costs a wait, so few of them make a batch.
const REMOTE_FILE_WEIGHT: u64 = MIB;

/// One package, loose file or record that is to be copied.
pub struct CopyItem<'c> {
    source: Cow<'c, Package>,
    pub last_audit: Option<LastAudit>,
    /// The path of the copy below the replica.
    pub relative: PathBuf,
    pub size: u64,
}

/// Items whose copies are staged together.
pub struct Batch<'c> {
    pub items: Vec<CopyItem<'c>>,
    /// The folder in which they are staged, which is on the same disk as their copies.
    pub staging_folder: PathBuf,
    weight: u64,
}

#[derive(Default)]
pub struct CopyPlan<'c> {
    pub batches: Vec<Batch<'c>>,
    /// The items that are refused unread, each with the cause.
    pub refused: Vec<(CopyItem<'c>, String)>,
}

impl<'c> CopyItem<'c> {
    fn new(source: Cow<'c, Package>, size: u64, last_audit: Option<LastAudit>) -> Self {
        let size = if source.is_folder() { last_audit.map_or(0, |audit| audit.size) } else { size };
        Self { relative: source.relative(), source, last_audit, size }
    }

    pub fn source(&self) -> &Package {
        &self.source
    }

    pub fn is_package(&self) -> bool {
        self.source.form == AuditedAs::Package
    }

    fn weight(&self, replica: &Replica) -> u64 {
        let least = match (self.source.is_folder(), replica.can_stage()) {
            // Many of its members are uploaded at once, as are the files of any other batch.
            (true, false) => BATCH_WEIGHT,
            (true, true) => UNKNOWN_FOLDER_WEIGHT,
            (false, true) if Location::of(&self.source.path).is_remote() => REMOTE_FILE_WEIGHT,
            (false, _) => FILE_WEIGHT,
        };
        self.size.saturating_add(least)
    }
}

impl Batch<'_> {
    /// Each source is read once, and its copy is read back.
    pub fn load(&self) -> Load {
        let sources = self.items.iter().map(|item| item.source.key.as_path());
        Load::at(sources.chain([self.staging_folder.as_path()]), self.size().saturating_mul(2))
    }

    pub fn size(&self) -> u64 {
        self.items.iter().map(|item| item.size).fold(0, u64::saturating_add)
    }

    /// A new folder is published fastest if it is all in one batch, so a batch that is half full begins no other.
    fn has_room_for(&self, item: &CopyItem, weight: u64) -> bool {
        let is_same_folder =
            self.items.last().is_some_and(|last| last.relative.parent() == item.relative.parent());
        let limit = if is_same_folder { BATCH_WEIGHT } else { BATCH_WEIGHT / 2 };
        self.weight.saturating_add(weight) <= limit
    }
}

/// Returns everything that a replica needs, apart from the keys in `left_out`. The loose files come first,
/// since no row can be printed before they are done.
pub fn items_of<'c>(
    collection: &'c Collection,
    worklist: &'c Worklist,
    left_out: &Set<PathBuf>,
) -> Result<Vec<CopyItem<'c>>, Error> {
    let mut items = Vec::new();
    let mut recalled_folders: Set<&Path> = Set::default();
    for present in &worklist.present {
        let source = present.target.package(collection);
        if let AuditTarget::Recalled(package) = &present.target
            && package.is_folder()
        {
            if !collection.roots.iter().any(|root| package.key.starts_with(&root.key)) {
                return Err(Error::about(&package.path, "a PATH lies inside this package; copy all of it"));
            }
            recalled_folders.insert(&package.key);
        }
        items.push(CopyItem::new(source, present.target.size(), present.last_audit));
    }

    // An audit has no use for records and hidden files, but a replica has.
    let mut keys: Set<&Path> = worklist.present.iter().map(|present| present.target.key()).collect();
    for file in &collection.loose {
        if file.role != LooseFileRole::Ours && keys.insert(&file.key) {
            items.push(CopyItem::new(Cow::Owned(collection.as_package(file)), file.size, None));
        }
    }
    let named = items.iter().filter(|item| item.source.was_named());
    let beside: Set<PathBuf> = named.flat_map(|item| records_beside(&item.source)).collect();
    for key in beside.iter().filter(|key| !keys.contains(key.as_path())) {
        let record = Package { form: AuditedAs::Incidental, ..Package::at(key) };
        let size = record.size();
        items.push(CopyItem::new(Cow::Owned(record), size, None));
    }

    // The search takes the members of a package that has lost its records for loose files.
    let is_member = |key: &Path| key.ancestors().skip(1).any(|folder| recalled_folders.contains(folder));
    items.retain(|item| !left_out.contains(&item.source.key) && !is_member(&item.source.key));
    items.sort_by(|a, b| {
        (a.is_package(), a.relative.as_os_str()).cmp(&(b.is_package(), b.relative.as_os_str()))
    });
    Ok(items)
}

/// Returns the records beside a file that are about nothing else. A list of other files too stays behind,
/// since those would be missing from the replica.
fn records_beside(file: &Package) -> Vec<PathBuf> {
    let is_its_own = |record: &&OutsideRecord| {
        let has_no_other_subject =
            record.subject() == Some(file_name(&file.key)) || record.claims().len() == 1;
        has_no_other_subject && record.key.parent() == file.key.parent()
    };
    let claims = file.outside_claims();
    claims
        .records()
        .filter(is_its_own)
        .map(|record| record.key.clone())
        .chain(claims.receipt.clone())
        .collect()
}

impl<'c> CopyPlan<'c> {
    pub fn new(items: Vec<CopyItem<'c>>, replica: &mut Replica, shard: Option<Shard>) -> Result<Self, Error> {
        let mut clashes = clashes_among(&items, replica);
        let mut plan = Self::default();
        for (index, item) in items.into_iter().enumerate() {
            if !item.source.is_in_shard(shard) {
                continue;
            }
            if let Some(cause) = clashes.remove(&index) {
                plan.refused.push((item, cause));
                continue;
            }
            if replica.holds_target_of(&item.source.path) {
                plan.refused
                    .push((item, "it is a link into the replica, which would be its only copy".into()));
                continue;
            }
            if item.source.is_folder() {
                replica.check_quarantine_is_outside(&item.relative)?;
            }
            // The copy of an unpacked package is a folder, and on a disk it may be a mount point too.
            let path = replica.path_of(&item.relative);
            let is_folder_there = || Location::of(&path).stat_name().is_ok_and(|status| status.is_folder());
            let mut place = replica.look_at(item.relative.parent().unwrap_or(Path::new("")))?;
            if place.objection.is_none()
                && replica.can_stage()
                && item.source.is_folder()
                && is_folder_there()
            {
                place = replica.look_at(&item.relative)?;
            }
            match place.objection {
                Some(cause) => plan.refused.push((item, cause)),
                None => plan.add(item, place.staging_folder, replica),
            }
        }
        Ok(plan)
    }

    fn add(&mut self, item: CopyItem<'c>, staging_folder: PathBuf, replica: &Replica) {
        let weight = item.weight(replica);
        match self.batches.last_mut() {
            Some(batch) if batch.staging_folder == staging_folder && batch.has_room_for(&item, weight) => {
                batch.weight += weight;
                batch.items.push(item);
            }
            _ => self.batches.push(Batch { items: vec![item], staging_folder, weight }),
        }
    }

    pub fn items(&self) -> impl Iterator<Item = &CopyItem<'c>> {
        self.batches.iter().flat_map(|batch| &batch.items)
    }
}

/// Finds the items whose copies would have one path, or would lie one in the other. Returns the cause of each
/// refusal by the item's index.
fn clashes_among(items: &[CopyItem], replica: &Replica) -> Map<usize, String> {
    let index_at: Map<&Path, usize> =
        items.iter().enumerate().map(|(index, item)| (item.relative.as_path(), index)).collect();
    let mut clashes = Map::default();
    for (index, item) in items.iter().enumerate() {
        let mut at_or_above = item.relative.ancestors().filter_map(|path| index_at.get(path).copied());
        let Some(other) = at_or_above.find(|&other| other != index) else { continue };
        let place = replica.path_of(&items[other].relative);
        for (refused, rival) in [(index, other), (other, index)] {
            let rival = text::from_path(&items[rival].source.path);
            clashes.insert(refused, format!("{rival} would also go to {}", text::from_path(&place)));
        }
    }
    clashes
}
