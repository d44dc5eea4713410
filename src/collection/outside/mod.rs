//! Some records lie outside packages: checksum lists, pointer files and receipts. Once the search is over,
//! [`attach_records`] gives each package and loose file what these records say of it. It goes in four steps:
//!
//! 1. `surroundings` adds the records that lie beside a file that is itself a PATH.
//! 2. `resolving` ties each line to a file, by looking up its path in an `index` of what the search met.
//! 3. `placement` hands each claim and each fault to the package or the loose file that it is about.
//! 4. `unmatched` takes the lines that have no file, and works out what is absent.
//!
//! `docs/standards/checksum-lists.md` gives the rules, under "Which file a line means" and "Lists outside packages".

mod absent;
mod assignments;
mod exports;
mod faulty_lists;
mod folder_package;
mod found_record;
mod index;
mod paths;
mod placement;
mod resolving;
mod sidecar;
mod surroundings;
mod unmatched;

pub use absent::{AbsentPath, UntiedList};
pub use folder_package::lists_make_a_package;
pub use found_record::{FoundRecord, kind_on_disk, read_record};
pub use paths::tree_path;

use self::index::SearchIndex;
use super::Collection;
use crate::{model::NameEncoding, threads::Meter};

/// Gives each package and loose file what the records say of it, and the collection what else they name.
pub fn attach_records(
    collection: &mut Collection,
    mut records: Vec<FoundRecord>,
    encoding: Option<NameEncoding>,
    meter: &Meter,
) {
    let surroundings = surroundings::look_beside_named_files(collection, &mut records, meter);
    if records.is_empty() && surroundings.unsearchable.is_empty() {
        return;
    }
    // A record that was found under several PATHs counts as found under the outermost, where it lies deepest.
    records.sort_by(|a, b| a.key.cmp(&b.key).then(b.depth.cmp(&a.depth)));
    records.dedup_by(|a, b| a.key == b.key);

    let index = SearchIndex::new(collection, &surroundings.neighbours, &records, encoding);
    let assignments = placement::place_records(&index, &records, &surroundings.unsearchable, meter);
    assignments.enter_into(collection);
}
