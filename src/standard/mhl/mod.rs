//! Media Hash Lists record the files of film and video as they are copied. They come in two forms.
//!
//! ASC MHL 2 keeps a *history* in a folder `ascmhl`, which describes the folder above. It has one manifest for
//! each *generation*, and a *chain* with the C4 of each manifest. Folders further down may have their own.
//!
//! Any other `.mhl` is a *list*: one of MHL 1, or a history that was flattened. It counts as a checksum list.

mod document;
mod hash;
mod history;
mod ignored;
mod layout;
mod list;

use std::collections::BTreeMap;

use self::layout::{CHAIN, HISTORY_FOLDER, is_in_history};
pub use self::{
    layout::{NAME, is_hash_list},
    list::read_outside,
};
use super::{KindAt, ParsedRecords, Record, RecordRole, Root, Standard, StreamParser, bagit};
use crate::model::{Description, MemberPath, Set};

pub struct Mhl;

impl Standard for Mhl {
    fn role(&self, file_name: &[u8]) -> Option<RecordRole> {
        let is_record = is_hash_list(file_name) || file_name == CHAIN.as_bytes();
        if is_record { Some(RecordRole::MarkerIfConfirmed) } else { None }
    }

    fn stream_parser(&self) -> Option<StreamParser> {
        Some(document::parse)
    }

    fn confirms_marker(&self, path: &MemberPath, _record: &Record, _kind_at: KindAt) -> bool {
        is_in_history(path)
    }

    fn record_folder(&self) -> Option<&'static str> {
        Some(HISTORY_FOLDER)
    }

    fn applies_outside_roots(&self) -> bool {
        true
    }

    fn parse(&self, root: &mut Root, parsed: &mut ParsedRecords) {
        let mut histories: BTreeMap<MemberPath, Vec<MemberPath>> = BTreeMap::new();
        let mut lists = Vec::new();
        for path in root.records() {
            if self.role(path.name()).is_none() || parsed.belongs_to_other_root(path, &root.folder) {
                continue;
            }
            if is_in_history(path) {
                histories.entry(path.parent().parent()).or_default().push(path.clone());
            } else if is_hash_list(path.name()) {
                lists.push(path.clone());
            }
        }
        if !histories.contains_key(&root.folder) {
            keep_bagged_histories(&mut histories, root);
        }
        add_histories(histories, root, parsed);
        for path in lists {
            list::add(&path, root, parsed);
        }
    }
}

/// A folder is bagged either in place or with its name. Any deeper in another standard's package, a history is
/// payload: OCFL and Archivematica, for two, need not store a file under the name that it came with.
fn keep_bagged_histories(histories: &mut BTreeMap<MemberPath, Vec<MemberPath>>, root: &Root) {
    let is_bag = root.find(bagit::DECLARATION).is_some();
    let payload = root.folder.join(bagit::PAYLOAD_FOLDER);
    let is_bagged = |folder: &&MemberPath| is_bag && (**folder == payload || folder.parent() == payload);
    let bagged: Set<MemberPath> = histories.keys().filter(is_bagged).cloned().collect();
    histories.retain(|folder, _| {
        bagged.contains(folder) || folder.ancestors().any(|above| bagged.contains(above))
    });
}

/// `histories` has the records of each history, under the folder that it describes.
fn add_histories(
    histories: BTreeMap<MemberPath, Vec<MemberPath>>,
    root: &mut Root,
    parsed: &mut ParsedRecords,
) {
    let mut read = Vec::new();
    for (folder, records) in histories {
        parsed.follows(NAME);
        read.push(history::read(folder, records, root, parsed));
    }
    ignored::apply_patterns(&mut read, root, parsed);
    for (index, history) in read.into_iter().enumerate() {
        if history.folder == root.folder {
            parsed.description.absorb(history.description);
        } else if index == 0 {
            // A bag keeps its own title and identifier.
            let Description { title, fields, descriptors, .. } = history.description;
            parsed.description.absorb(Description {
                name: title,
                fields,
                descriptors,
                ..Description::default()
            });
        }
        for manifest in history.earlier.into_iter().chain(history.latest) {
            parsed.add_manifest(manifest);
        }
    }
}
