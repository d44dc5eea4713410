//! A start is one way to read a path: the path loses some leading folders, and what is left begins in a
//! base folder. The code here learns from the lines of one list which starts find files. All lines with
//! the same leading folders are then read from the same start (rules 1 to 4 of "Which file a line means"
//! in `docs/standards/checksum-lists.md`).

use bstr::ByteSlice;

use super::{
    Find, ListInTree,
    written_path::{LeadingFolders, MOST_FOLDERS, TRANSFER_OBJECTS, WrittenPath, shared_folder},
};
use crate::{
    model::{Map, MemberPath},
    standard::checksums::ListName,
};

/// The list's own folder is the first of its bases.
const OWN_FOLDER: usize = 0;
const FOLDERS_OF_RECORDS: [&str; 5] = ["admin", "logs", "manifests", "metadata", "pointers"];
/// Archivematica keeps the list of a transfer in `metadata`, and the files in one of these beside it.
const FOLDERS_OF_CONTENT: [&str; 3] = ["objects", "data", "data/objects"];

/// Says whether a folder of this name is a place for records. The records in such a folder speak of what
/// lies beside the folder.
pub fn is_folder_of_records(name: &[u8]) -> bool {
    ListName::of(name).is_some()
        || FOLDERS_OF_RECORDS.iter().any(|known| name.eq_ignore_ascii_case(known.as_bytes()))
}

/// One way to read a path. A better start sorts first: an earlier base wins, and then fewer lost folders.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct PathStart {
    /// An index of [`ListStarts::bases`].
    base: usize,
    pub lost: LeadingFolders,
}

impl PathStart {
    /// Says whether a path loses no folder, and starts in the list's own folder.
    pub fn is_direct(&self) -> bool {
        self.base == OWN_FOLDER && self.lost.folders.is_top()
    }
}

/// The starts from which the lines of one list find files.
pub struct ListStarts<'a, F> {
    pub list: &'a ListInTree<'a>,
    list_index: usize,
    find: Find<'a, F>,
    /// The folders in which a path may start: the list's own, those beside the list, and those above it.
    bases: Vec<MemberPath>,
    /// The index of the first base that lies above the list's folder.
    first_base_above: usize,
    /// All relative paths lie in this folder. They may lose no more than this, or a file that was moved up
    /// would pass.
    shared_by_relative: MemberPath,
    /// For the leading folders without which some line finds a file, this has the best base in which a
    /// line does so. The first map is for relative paths, and the second for absolute ones.
    base_by_lost_folders: [Map<MemberPath, usize>; 2],
}

impl<'a, F> ListStarts<'a, F> {
    pub fn learn(list_index: usize, list: &'a ListInTree<'a>, find: Find<'a, F>) -> Self {
        let mut starts = Self::unlearned(list_index, list, find);
        for claim in list.claims {
            starts.learn_from(&WrittenPath::of(claim));
        }
        starts
    }

    /// Returns the best base in which any line finds a file.
    pub fn best_base(list: &'a ListInTree<'a>, find: Find<'a, F>) -> Option<MemberPath> {
        let mut starts = Self::unlearned(0, list, find);
        for claim in list.claims {
            // No base is better than this one, and each further line may cost a look at the disk.
            if starts.learn_from(&WrittenPath::of(claim)) == Some(OWN_FOLDER) {
                break;
            }
        }
        let best = starts.base_by_lost_folders.iter().flat_map(Map::values).min()?;
        Some(starts.bases[*best].clone())
    }

    fn unlearned(list_index: usize, list: &'a ListInTree<'a>, find: Find<'a, F>) -> Self {
        let mut bases = own_and_neighbouring_folders(list);
        let first_base_above = bases.len();
        bases.extend(list.above.iter().take(MOST_FOLDERS).cloned());

        let paths = list.claims.iter().map(WrittenPath::of);
        let relative_paths = paths.filter(|written| !written.is_absolute && !written.climbs);
        Self {
            list,
            list_index,
            find,
            bases,
            first_base_above,
            shared_by_relative: shared_folder(relative_paths),
            base_by_lost_folders: Default::default(),
        }
    }

    /// Notes the best start from which a line finds a file, unless a known start serves the line already.
    /// Returns the base of a start that it has noted.
    fn learn_from(&mut self, written: &WrittenPath) -> Option<usize> {
        if let Some(known) = self.best_for(written) {
            // Once one relative path is found as it is written, no other is tried in any other way.
            let is_as_written = known.is_direct() && !known.lost.is_absolute;
            if is_as_written || self.file_at(&known, written).is_some() {
                return None;
            }
        }
        let start = self.search(written)?;
        let known = &mut self.base_by_lost_folders[usize::from(written.is_absolute)];
        let best_base = known.entry(start.lost.folders).or_insert(start.base);
        *best_base = start.base.min(*best_base);
        Some(start.base)
    }

    /// Tries every allowed start, best first, and returns the first from which the line finds a file.
    fn search(&self, written: &WrittenPath) -> Option<PathStart> {
        for base in 0..self.bases.len() {
            for lost in written.leading_folders() {
                if !self.may_lose(&lost) {
                    continue;
                }
                let start = PathStart { base, lost };
                if self.file_at(&start, written).is_some() {
                    return Some(start);
                }
            }
        }
        None
    }

    /// An absolute path may lose any folders. A relative path may lose only those that all of them share.
    fn may_lose(&self, lost: &LeadingFolders) -> bool {
        if lost.folders.bytes() == TRANSFER_OBJECTS {
            return self.is_in_metadata();
        }
        let shared = &self.shared_by_relative;
        lost.is_absolute || lost.folders == *shared || shared.inside(&lost.folders).is_some()
    }

    /// Returns the file that a line finds from this start.
    pub fn file_at(&self, start: &PathStart, written: &WrittenPath) -> Option<F> {
        if start.lost.folders.is_top() {
            // The name is passed on as the list spells it, so that its exact bytes are tried first.
            return self.find_in(start.base, &written.claim.name);
        }
        let rest = written.path.inside(&start.lost.folders)?;
        self.find_in(start.base, rest)
    }

    fn find_in(&self, base: usize, name: &[u8]) -> Option<F> {
        (self.find)(self.list_index, &self.bases[base], name)
    }

    /// Returns the best of the known starts that fit the leading folders of this line.
    pub fn best_for(&self, written: &WrittenPath) -> Option<PathStart> {
        let known = &self.base_by_lost_folders[usize::from(written.is_absolute)];
        let (base, lost) = written.ancestors().filter_map(|lost| Some((*known.get(lost)?, lost))).min()?;
        Some(PathStart { base, lost: written.losing(lost) })
    }

    /// Says whether no line has had to lose folders or to start in another folder.
    pub fn are_all_direct(&self) -> bool {
        self.base_by_lost_folders.iter().flatten().all(|(lost, &base)| base == OWN_FOLDER && lost.is_top())
    }

    /// Says whether the list's own place or paths point to this start, and not only the files found there.
    pub fn is_evident(&self, start: &PathStart, written: &WrittenPath) -> bool {
        if start.base >= self.first_base_above {
            // A list speaks of a folder above it if the way down from there starts with a folder of records.
            let way_down = self.list.folder.seen_from(&self.bases[start.base]);
            let first_folder = way_down.bytes().split_str("/").next();
            return first_folder.is_some_and(is_folder_of_records);
        }
        if start.lost.folders.is_top() || self.swaps_folder_of_content(start) {
            return true;
        }
        if self.folders_up_to_own(written).is_some() {
            return start.lost.folders.name() == self.list.folder_name;
        }
        written.is_absolute
    }

    /// A transfer's `objects` becomes `data` when it is bagged, and the other way round.
    fn swaps_folder_of_content(&self, start: &PathStart) -> bool {
        let lost = start.lost.folders.bytes();
        let is_of_content =
            lost == TRANSFER_OBJECTS || FOLDERS_OF_CONTENT.iter().any(|folder| lost == folder.as_bytes());
        self.is_in_metadata() && start.base != OWN_FOLDER && is_of_content
    }

    fn is_in_metadata(&self) -> bool {
        self.list.folder.name() == b"metadata"
    }

    /// If a path was written from above the list's folder, it goes through a folder of the same name. This
    /// returns the path's leading folders up to the last such folder that it may lose.
    fn folders_up_to_own(&self, written: &WrittenPath) -> Option<LeadingFolders> {
        let own_name = self.list.folder_name;
        if own_name.is_empty() {
            return None;
        }
        written.leading_folders().filter(|lost| lost.folders.name() == own_name && self.may_lose(lost)).last()
    }

    /// Guesses the start of a line for which no start is proven. `shared_by_absolute` is the folder that
    /// all absolute paths of the list lie in.
    pub fn likeliest_for(&self, written: &WrittenPath, shared_by_absolute: &MemberPath) -> PathStart {
        let lost = if let Some(lost) = self.folders_up_to_own(written) {
            lost
        } else if written.is_absolute {
            LeadingFolders { is_absolute: true, folders: shared_by_absolute.clone() }
        } else {
            LeadingFolders::default()
        };
        PathStart { base: OWN_FOLDER, lost }
    }

    /// Returns the path at which the absent file of a line should be, or `None` if it climbs out of the tree.
    pub fn expected_path(&self, start: &PathStart, written: &WrittenPath) -> Option<MemberPath> {
        let rest = written.path.seen_from(&start.lost.folders);
        // A file that lies there belongs to another line, so this line keeps its whole path.
        let is_taken = self.find_in(start.base, rest.bytes()).is_some();
        let from_base = if is_taken { &written.path } else { &rest };
        self.bases[start.base].join(from_base.bytes()).resolved()
    }
}

/// Returns the list's own folder, and then the folders beside the list in which its paths may start.
fn own_and_neighbouring_folders(list: &ListInTree) -> Vec<MemberPath> {
    let mut folders = vec![list.folder.clone()];
    // `x.md5` may list the folder `x`.
    if let Some(list_name) = ListName::of(list.path.name())
        && let Some(subject) = list_name.subject
    {
        folders.push(list.folder.join(subject));
    }
    if list.folder.name() == b"metadata" {
        folders.extend(FOLDERS_OF_CONTENT.map(|folder| list.folder.parent().join(folder)));
    }
    folders
}
