//! A bucket has only keys. A [`Tree`] reads the slashes in them as folders.
//!
//! An empty object that stands for a folder, as `a/` or as `a` beside `a/b`, is no file. Every other object
//! becomes an entry. If no path can name it, its entry has an error for a status, so that it is never overlooked.

use std::{collections::BTreeMap, io};

use super::{
    facts::{ObjectFacts, folder_status},
    failure::no_such_object,
    key::ObjectKey,
};
use crate::{
    model::Map,
    store::{
        interface::FolderEntry,
        staged::PARTIAL_SUFFIX,
        status::{Status, Version},
    },
};

pub struct Tree {
    pub top: ObjectKey,
    /// What each folder holds, by the folder's key.
    folders: Map<String, Folder>,
}

type Folder = BTreeMap<Box<str>, Entry>;

enum Entry {
    Object(ObjectFacts),
    Folder,
    /// No path can name this. The text says why.
    Unusable(Box<str>),
}

impl Tree {
    pub fn new(top: &ObjectKey) -> Self {
        let mut folders = Map::default();
        // A bucket exists even if it is empty.
        if top.key.is_empty() {
            folders.insert(String::new(), Folder::new());
        }
        Self { top: top.clone(), folders }
    }

    /// Adds an object, or a common prefix, which has no facts. Some stores list their keys in no order.
    pub fn add(&mut self, key: &str, facts: Option<ObjectFacts>) {
        let Some(mut rest) = key.strip_prefix(&self.top.prefix()) else { return };
        let mut folder = self.top.clone();
        while let Some((name, below)) = rest.split_once('/') {
            if is_unusable(name) {
                return self.add_unusable_name(&folder, name, key);
            }
            self.add_folder(&folder, name);
            folder = folder.child(name);
            rest = below;
        }
        let entries = self.folders.entry(folder.key.clone()).or_default();
        match facts {
            None => {}
            Some(facts) if rest.is_empty() && facts.size == 0 => {}
            Some(_) if is_unusable(rest) => self.add_unusable_name(&folder, rest, key),
            Some(facts) => {
                if let Some(Entry::Folder) = entries.insert(rest.into(), Entry::Object(facts)) {
                    self.add_folder(&folder, rest);
                }
            }
        }
    }

    fn add_folder(&mut self, parent: &ObjectKey, name: &str) {
        let entries = self.folders.entry(parent.key.clone()).or_default();
        if let Some(Entry::Object(facts)) = entries.insert(name.into(), Entry::Folder)
            && facts.size > 0
        {
            let cause = "an object has the same name as a folder; rename the object";
            entries.insert(format!("{name} (object)").into(), Entry::Unusable(cause.into()));
        }
    }

    fn add_unusable_name(&mut self, folder: &ObjectKey, name: &str, key: &str) {
        let cause = format!("the key \"{key}\" has a part that no file can be named; rename the object");
        let entries = self.folders.entry(folder.key.clone()).or_default();
        let shown_name = format!("(named \"{}\")", name.escape_debug());
        entries.entry(shown_name.into()).or_insert(Entry::Unusable(cause.into()));
    }

    pub fn list(&self, folder: &ObjectKey) -> io::Result<Vec<FolderEntry>> {
        let entries = self.folders.get(&folder.key).ok_or_else(no_such_object)?;
        let shown = entries.iter().filter(|(name, entry)| !is_spent_marker(name, entry, entries));
        let to_entry = |name: &str, entry| FolderEntry {
            name: name.into(),
            status: self.status_of(&folder.child(name), entry),
        };
        Ok(shown.map(|(name, entry)| to_entry(name, entry)).collect())
    }

    /// The place must lie in the tree's top folder, or be that folder.
    pub fn stat(&self, place: &ObjectKey) -> io::Result<Status> {
        if self.folders.contains_key(&place.key) {
            return self.status_of(place, &Entry::Folder);
        }
        let (folder, name) = place.folder_and_name().ok_or_else(no_such_object)?;
        let entry = self.folders.get(&folder.key).and_then(|entries| entries.get(name));
        self.status_of(place, entry.ok_or_else(no_such_object)?)
    }

    fn status_of(&self, place: &ObjectKey, entry: &Entry) -> io::Result<Status> {
        match entry {
            Entry::Object(facts) => Ok(facts.status(place)),
            Entry::Folder => Ok(folder_status(place, self.version_of(place))),
            Entry::Unusable(cause) => Err(io::Error::other(cause.to_string())),
        }
    }

    /// A folder's version changes when one of its objects is added, replaced or removed, as it does on a disk.
    fn version_of(&self, folder: &ObjectKey) -> Version {
        let entries = self.folders.get(&folder.key).into_iter().flatten();
        let versions = entries.map(|(name, entry)| match entry {
            Entry::Object(facts) => (name, facts.version),
            Entry::Folder | Entry::Unusable(_) => (name, Version::default()),
        });
        Version::of(versions.collect::<Vec<_>>())
    }
}

fn is_unusable(name: &str) -> bool {
    matches!(name, "" | "." | "..") || name.contains('\0')
}

/// Whether this is the marker of an upload that has been completed. It stays where the keys may not delete.
fn is_spent_marker(name: &str, entry: &Entry, folder: &Folder) -> bool {
    let uploaded = name.strip_prefix('.').and_then(|name| name.strip_suffix(PARTIAL_SUFFIX));
    matches!(entry, Entry::Object(facts) if facts.size == 0)
        && uploaded.is_some_and(|name| folder.contains_key(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lists the folder `top`. A folder ends with `/`, and an entry with an error with `!`.
    fn names_in_top(objects: &[(&str, u64)]) -> Vec<String> {
        let top = ObjectKey { bucket: "b".into(), key: "top".into() };
        let mut tree = Tree::new(&top);
        for &(key, size) in objects {
            tree.add(key, Some(ObjectFacts::new(size, None, Some("tag"))));
        }
        let mark = |entry: &FolderEntry| match entry.status {
            Ok(status) if status.is_folder() => "/",
            Ok(_) => "",
            Err(_) => "!",
        };
        tree.list(&top)
            .unwrap()
            .iter()
            .map(|entry| format!("{}{}", entry.name.display(), mark(entry)))
            .collect()
    }

    #[test]
    fn markers_are_folders_and_no_other_object_is_overlooked() {
        assert_eq!(names_in_top(&[("top/", 0)]), [""; 0]);
        assert_eq!(names_in_top(&[("top/a/", 0), ("top/b", 0), ("top/c/d/e", 1)]), ["a/", "b", "c/"]);
        assert_eq!(names_in_top(&[("top/a", 0), ("top/a/b", 1)]), ["a/"]);
        assert_eq!(names_in_top(&[("top/a", 1), ("top/a/b", 1)]), ["a/", "a (object)!"]);
        assert_eq!(names_in_top(&[("top/a/b", 1), ("top/a", 1)]), ["a/", "a (object)!"]);
        assert_eq!(names_in_top(&[("top/", 1)]), ["(named \"\")!"]);
        assert_eq!(names_in_top(&[("top//a", 1), ("top/../a", 1)]), ["(named \"\")!", "(named \"..\")!"]);
        assert_eq!(
            names_in_top(&[("top/.a.fonds-partial", 0), ("top/.b.fonds-partial", 0), ("top/a", 1)]),
            [".b.fonds-partial", "a"]
        );
    }
}
