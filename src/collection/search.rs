//! The search walks the folders under each PATH, and sorts what it meets into packages, records, loose files
//! and the rest. It never goes into a folder that a standard marks as a package. Whatever may be a package
//! and cannot be opened becomes a blocked package, so that it fails its audit and is not overlooked.

use std::{
    ffi::{OsStr, OsString},
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;

use super::{
    Collection, PassedOver,
    exclusions::{Exclusions, IGNORE_FILE},
    forecast,
    found::byte_order,
    loose_file::{LooseFile, LooseFileRole},
    markers::PossibleRoot,
    mets_folder::{self, Described},
    no_baseline::{belongs_to_ledger, is_hidden_or_temporary, is_ledger},
    outside::{self, FoundRecord},
    package::{AuditedAs, Package},
    reserved_names::{QUARANTINE_FOLDER, SET_ASIDE, is_set_aside},
    root::{SearchRoot, path_below_root},
};
use crate::{
    audit::is_apple_double,
    container::{self, Container, Recognised},
    model::{Fault, Kind, NameEncoding, Set, file_name, limits},
    standard::any_name::FoundMets,
    store::{self, Extent, FileId, FolderEntry, Location, Source, Status, is_partial_name, leads_nowhere},
    threads::Meter,
};

const LOOSE_FILE: &str = "a loose file";
const UNFINISHED_OUTPUT: &str = "an unfinished output of fonds";

const APPLE_DOUBLE_MAGIC_BYTES: usize = 4;

pub struct SearchOptions<'a> {
    pub exclusions: Exclusions,
    pub name_encoding: Option<NameEncoding>,
    /// The ledger's absolute path, in case it lies among the files.
    pub ledger: Option<&'a Path>,
    /// Says whether to search a link to a folder, given the link's key. No other link to a folder is
    /// followed.
    pub follows_link: &'a dyn Fn(&Path) -> bool,
    /// Says what is at a key, if that is known already. Such a file or folder is not opened to be recognised.
    pub known_form: &'a dyn Fn(&Path) -> Option<AuditedAs>,
    /// Says whether anything below a folder was disposed of after a time, given the folder's key.
    pub has_disposed_since: &'a dyn Fn(&Path, Timestamp) -> bool,
}

/// Searches each root that exists. `on_found` hears of each package at once, before the package has its
/// outside records. The search fails only if it is cancelled.
pub fn search<'a>(
    roots: Vec<SearchRoot>,
    options: SearchOptions<'a>,
    meter: &'a Meter,
    on_found: &'a mut dyn FnMut(&Package),
) -> Result<Collection, Fault> {
    let mut search = Search::new(options, meter, on_found);
    let mut held_listings = Vec::new();
    for (index, root) in roots.iter().enumerate() {
        // If this fails, so does the listing of the root itself, which gives the root a row.
        let location = Location::of(&root.path);
        if !location.is_listed_ahead() {
            held_listings.extend(location.list_ahead(&meter.control));
        }
        let SearchOptions { exclusions, known_form, .. } = &search.options;
        let files = || forecast::files_to_open(root, exclusions, known_form);
        let _opening = location.open_ahead(&files, Extent::Parts, &meter.control);
        search.current_root = index;
        search.visit_root(root)?;
    }

    let Search { mut collection, records, options, .. } = search;
    collection.roots = roots;
    collection.exclusions = Arc::new(options.exclusions);
    sort_and_drop_repeats(&mut collection);
    outside::attach_records(&mut collection, records, options.name_encoding, meter);
    meter.control.check()?;
    Ok(collection)
}

/// Where PATHs overlap, a package or a loose file counts as found under the first of them.
fn sort_and_drop_repeats(collection: &mut Collection) {
    if collection.roots.len() > 1 {
        let mut seen = Set::default();
        collection.packages.retain(|package| seen.insert(package.key.clone()));
    }
    collection.packages.sort_by(|a, b| byte_order(&a.path, &b.path));
    collection.loose.sort_unstable_by(|a, b| byte_order(&a.key, &b.key).then(a.root.cmp(&b.root)));
    collection.loose.dedup_by(|a, b| a.key == b.key);
    collection.loose.shrink_to_fit();
}

/// A file or a folder that the search has come to.
struct SearchedPath {
    path: PathBuf,
    key: PathBuf,
    depth: usize,
    /// The name is hidden or temporary, or that of a folder between here and the PATH is.
    is_hidden_or_temporary: bool,
}

impl SearchedPath {
    fn child(&self, name: &OsStr) -> Self {
        Self {
            path: self.path.join(name),
            key: self.key.join(name),
            depth: self.depth + 1,
            is_hidden_or_temporary: self.is_hidden_or_temporary || is_hidden_or_temporary(name.as_bytes()),
        }
    }

    fn to_package(&self, status: io::Result<Status>) -> Package {
        Package::new(self.path.clone(), self.key.clone(), self.depth, status)
    }
}

/// A folder that is searched once the files beside it are done.
struct Subfolder {
    name: OsString,
    status: Status,
}

/// How much the search had found at one moment.
struct Checkpoint {
    packages: usize,
    loose: usize,
    passed_over: usize,
    empty_folders: usize,
    excluded: u64,
    records: usize,
}

struct Search<'a> {
    options: SearchOptions<'a>,
    meter: &'a Meter,
    /// The files that this command's output goes to.
    written_by_us: Vec<FileId>,
    /// The index of the PATH that is being searched.
    current_root: usize,
    collection: Collection,
    records: Vec<FoundRecord>,
    on_found: &'a mut dyn FnMut(&Package),
}

impl<'a> Search<'a> {
    fn new(options: SearchOptions<'a>, meter: &'a Meter, on_found: &'a mut dyn FnMut(&Package)) -> Self {
        Self {
            options,
            meter,
            written_by_us: store::files_written_by_us(),
            current_root: 0,
            collection: Collection::default(),
            records: Vec::new(),
            on_found,
        }
    }

    fn visit_root(&mut self, root: &SearchRoot) -> Result<(), Fault> {
        let location = Location::of(&root.path);
        if location.is_gone() {
            return Ok(());
        }
        let mut start = SearchedPath {
            path: root.path.clone(),
            key: root.key.clone(),
            depth: 0,
            is_hidden_or_temporary: false,
        };
        match location.stat() {
            // A folder that is a PATH may have a hidden name, and its files are content all the same.
            Ok(status) if status.is_folder() => self.visit_folder(&start, status)?,
            status => {
                start.is_hidden_or_temporary = is_hidden_or_temporary(file_name(&root.key));
                self.visit_file(start, status);
            }
        }
        Ok(())
    }

    fn visit_folder(&mut self, folder: &SearchedPath, status: Status) -> Result<(), Fault> {
        self.meter.control.check()?;
        if (self.options.known_form)(&folder.key) == Some(AuditedAs::Package) {
            self.add_package(folder.to_package(Ok(status)));
            return Ok(());
        }
        let entries = match Location::of(&folder.path).list() {
            Ok(entries) => entries,
            Err(error) => {
                let fault = Fault::io(format!("the folder cannot be searched: {error}"));
                self.add_package(folder.to_package(Ok(status)).blocked_by(fault));
                return Ok(());
            }
        };
        let possible_root = PossibleRoot { path: &folder.path, key: &folder.key, meter: self.meter };
        if possible_root.holds_marker(&entries) {
            self.add_package(folder.to_package(Ok(status)));
            return Ok(());
        }

        let all_mets = mets_folder::read_all(&folder.key, &entries, self.options.known_form, self.meter);
        let by_mets = mets_folder::described(&all_mets, &entries);
        if by_mets == Described::Whole {
            self.add_package(folder.to_package(Ok(status)));
            return Ok(());
        }

        let before = self.checkpoint();
        if entries.is_empty() && folder.depth > 0 {
            self.collection.empty_folders.push(path_below_root(&folder.key, folder.depth));
        }
        if entries.iter().any(|entry| entry.name == IGNORE_FILE) {
            self.read_ignore_file(folder);
        }
        self.visit_entries(folder, entries)?;

        // Whether a checksum list makes a package of the folder shows only once the folder has been searched.
        // What was found in it are then members, and no longer loose files.
        // What `dispose` has set aside may be a package too.
        let passed_over = &self.collection.passed_over[before.passed_over..];
        let holds_packages = self.collection.packages.len() != before.packages
            || passed_over.iter().any(|item| item.reason == SET_ASIDE);
        let (earlier_records, own_records) = self.records.split_at(before.records);
        if !holds_packages
            && (by_mets == Described::Part
                || outside::lists_make_a_package(&folder.key, own_records, earlier_records))
            && !self.is_being_emptied(folder, own_records)
        {
            self.forget_since(&before);
            self.add_package(folder.to_package(Ok(status)));
        } else {
            all_mets.into_iter().for_each(|mets| self.add_mets_as_list(folder, mets));
        }
        Ok(())
    }

    /// A METS that makes no package still has checksums, which must not go unchecked.
    fn add_mets_as_list(&mut self, folder: &SearchedPath, mets: FoundMets) {
        let file = folder.child(OsStr::from_bytes(mets.manifest.record.name()));
        if !self.options.exclusions.matches(&file.key, file.depth, false) {
            self.records.extend(FoundRecord::of_mets(&file.path, &file.key, file.depth, mets));
        }
    }

    /// A folder does not become a package because `dispose` has taken its packages and not yet its lists.
    fn is_being_emptied(&self, folder: &SearchedPath, records: &[FoundRecord]) -> bool {
        let written = records.first().and_then(|record| Location::of(&record.path).stat().ok()?.touched);
        written.is_some_and(|time| (self.options.has_disposed_since)(&folder.key, time))
    }

    /// A `.fondsignore` that cannot be used gets a row in the report, and excludes nothing.
    fn read_ignore_file(&mut self, folder: &SearchedPath) {
        let file = folder.child(IGNORE_FILE.as_ref());
        let added = match Source::read_all(&file.path, limits::RECORD_BYTES, self.meter) {
            Ok(bytes) => self.options.exclusions.add_file(&folder.key, &bytes).map_err(Fault::io),
            Err(fault) => Err(fault),
        };
        if let Err(cause) = added {
            let message = format!("its patterns cannot be used: {cause}");
            let fault = if cause.is_cold_storage() { Fault { message, ..cause } } else { Fault::io(message) };
            self.add_package(file.to_package(Location::of(&file.path).stat()).blocked_by(fault));
        }
    }

    /// Visits the files first, so that a folder's records are known before the folders below it are searched.
    fn visit_entries(&mut self, folder: &SearchedPath, entries: Vec<FolderEntry>) -> Result<(), Fault> {
        let mut subfolders = Vec::new();
        for entry in entries {
            self.meter.control.check()?;
            self.visit_entry(folder, entry, &mut subfolders);
        }
        for subfolder in &subfolders {
            self.visit_folder(&folder.child(&subfolder.name), subfolder.status)?;
        }
        Ok(())
    }

    /// Visits a file at once, and adds a folder to `subfolders`.
    fn visit_entry(&mut self, folder: &SearchedPath, entry: FolderEntry, subfolders: &mut Vec<Subfolder>) {
        let child = folder.child(&entry.name);
        // No pattern may hide a source that has been set aside.
        if is_set_aside(entry.name.as_bytes()) {
            self.pass_over(child, SET_ASIDE);
            return;
        }
        if self.options.exclusions.matches(&child.key, child.depth, entry.is_folder()) {
            self.collection.excluded += 1;
            return;
        }
        if entry.name == QUARANTINE_FOLDER {
            self.pass_over(child, "the quarantine");
            return;
        }
        if is_partial_name(entry.name.as_bytes()) {
            self.pass_over(child, UNFINISHED_OUTPUT);
            return;
        }
        let status = match entry.status {
            Ok(status) => status,
            Err(error) => {
                // An entry that is not found went away while its folder was listed.
                if error.kind() != io::ErrorKind::NotFound {
                    self.visit_file(child, Err(error));
                }
                return;
            }
        };
        if status.is_folder() {
            subfolders.push(Subfolder { name: entry.name, status });
        } else if status.kind == Kind::Symlink {
            match Location::of(&child.path).stat() {
                Ok(target) if target.is_folder() && (self.options.follows_link)(&child.key) => {
                    subfolders.push(Subfolder { name: entry.name, status: target });
                }
                target => self.visit_file(child, target),
            }
        } else {
            self.visit_file(child, Ok(status));
        }
    }

    /// Sorts anything but a folder that is to be searched. For a link, `status` is that of its target.
    fn visit_file(&mut self, file: SearchedPath, status: io::Result<Status>) {
        let name = file_name(&file.path);
        if is_partial_name(name) {
            self.pass_over(file, UNFINISHED_OUTPUT);
            return;
        }
        if let Ok(status) = &status {
            if status.is_folder() {
                self.pass_over(file, "a link to a folder");
                return;
            }
            if status.is_file() && Container::promised_by(&file.path).is_none() {
                match (self.options.known_form)(&file.key) {
                    Some(AuditedAs::Package) => return self.add_package(file.to_package(Ok(*status))),
                    Some(AuditedAs::Loose) => {
                        return self.add_loose(file, status, LooseFileRole::Content, LOOSE_FILE);
                    }
                    Some(AuditedAs::Incidental) | None => {}
                }
            }
            if is_apple_double(name, || Source::read_start(&file.path, APPLE_DOUBLE_MAGIC_BYTES, self.meter))
            {
                self.add_loose(file, status, LooseFileRole::HiddenOrTemporary, LOOSE_FILE);
                return;
            }
        }
        // Whatever is named like a container is audited as one.
        if Container::promised_by(&file.path).is_some() {
            self.add_package(file.to_package(status));
            return;
        }
        match &status {
            Err(error) if leads_nowhere(error) => self.pass_over(file, "a link that leads nowhere"),
            Ok(status) if !status.is_file() => self.pass_over(file, "a device, a pipe or a socket"),
            _ => self.visit_record_or_other_file(file, status),
        }
    }

    fn visit_record_or_other_file(&mut self, file: SearchedPath, status: io::Result<Status>) {
        // A record that is itself a PATH counts as found in its folder.
        let depth = file.depth.max(1);
        if let Some(record) = FoundRecord::read(&file.path, &file.key, depth, self.meter) {
            self.records.push(record);
            if let Ok(status) = status {
                self.add_loose(file, &status, LooseFileRole::Record, LOOSE_FILE);
            }
            return;
        }
        match status {
            Ok(status) => self.sort_by_content(file, status),
            Err(error) => self.add_package(file.to_package(Err(error))),
        }
    }

    /// Opens a file whose name does not tell what it is.
    fn sort_by_content(&mut self, file: SearchedPath, status: Status) {
        let content = match examine_content(&file.path, self.meter) {
            Ok(content) => content,
            Err(fault) => {
                if file.is_hidden_or_temporary || is_named_as_content(&file.path) {
                    self.add_loose(file, &status, LooseFileRole::Content, "a file that could not be opened");
                } else {
                    // The file may be an archive under any name.
                    self.add_package(file.to_package(Ok(status)).blocked_by(fault));
                }
                return;
            }
        };
        match content.recognised {
            Recognised::Package(container) => {
                self.add_package(Package { container: Some(container), ..file.to_package(Ok(status)) });
            }
            Recognised::OtherArchive(description) => {
                self.add_loose(file, &status, LooseFileRole::OtherArchive, description)
            }
            Recognised::Other(description) => {
                let role = if content.is_ledger { LooseFileRole::Ours } else { LooseFileRole::Content };
                self.add_loose(file, &status, role, description);
            }
        }
    }

    fn add_package(&mut self, package: Package) {
        (self.on_found)(&package);
        self.collection.packages.push(package);
    }

    fn pass_over(&mut self, file: SearchedPath, reason: &'static str) {
        self.collection.passed_over.push(PassedOver { path: file.path, reason });
    }

    /// Adds a loose file. If it is ours, hidden or temporary, that overrides a role that would give it a
    /// baseline.
    fn add_loose(
        &mut self,
        file: SearchedPath,
        status: &Status,
        role: LooseFileRole,
        description: &'static str,
    ) {
        let is_ours =
            self.written_by_us.contains(&status.id) || belongs_to_ledger(&file.key, self.options.ledger);
        let role = match role {
            LooseFileRole::Content if is_ours => LooseFileRole::Ours,
            LooseFileRole::Content | LooseFileRole::OtherArchive if file.is_hidden_or_temporary => {
                LooseFileRole::HiddenOrTemporary
            }
            role => role,
        };
        self.collection.loose.push(LooseFile {
            // A copy of the key takes exactly the room that it needs.
            key: file.key.as_path().into(),
            root: self.current_root,
            size: status.size,
            stamp: status.stamp(),
            role,
            description,
            claims: Box::default(),
            outside_claims: None,
        });
    }

    fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            packages: self.collection.packages.len(),
            loose: self.collection.loose.len(),
            passed_over: self.collection.passed_over.len(),
            empty_folders: self.collection.empty_folders.len(),
            excluded: self.collection.excluded,
            records: self.records.len(),
        }
    }

    /// Forgets all that was found since the checkpoint, which must not include a package.
    fn forget_since(&mut self, checkpoint: &Checkpoint) {
        self.collection.loose.truncate(checkpoint.loose);
        self.collection.passed_over.truncate(checkpoint.passed_over);
        self.collection.empty_folders.truncate(checkpoint.empty_folders);
        self.collection.excluded = checkpoint.excluded;
        self.records.truncate(checkpoint.records);
    }
}

/// What a file's bytes show it to be.
struct FileContent {
    recognised: Recognised,
    is_ledger: bool,
}

fn examine_content(path: &Path, meter: &Meter) -> Result<FileContent, Fault> {
    let source = Source::open(path, Extent::Parts, meter)?;
    let recognised = container::recognise(path, &source)?;
    Ok(FileContent { recognised, is_ledger: is_ledger(&source) })
}

/// Whether a file's extension is that of a text, a picture, a sound or a film.
fn is_named_as_content(path: &Path) -> bool {
    let Some(media_type) = mime_guess::from_path(path).first() else { return false };
    media_type.type_() != mime_guess::mime::APPLICATION
}
