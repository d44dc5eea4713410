//! The collection on disk, and what the model holds fonds to know of it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use crate::{
    disk::{bytes_at, file_of},
    replicas::Replica,
    support::{Scratch, packing},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A tar with checksums of its own.
    Bag,
    /// A tar without.
    Bare,
    /// An unpacked bag. Its bytes are those of its one payload file.
    Folder,
    Loose,
}

impl Kind {
    pub fn is_tar(self) -> bool {
        matches!(self, Self::Bag | Self::Bare)
    }
}

/// One package or loose file, wherever it goes. Paths are from the collection's top.
#[derive(Clone, Debug)]
pub struct Thing {
    pub kind: Kind,
    /// Where a restore puts it, and with which bytes.
    pub home: String,
    pub good: Vec<u8>,
    pub path: Option<String>,
    pub bytes: Vec<u8>,
    /// The collection's list has a line for its home.
    pub is_listed: bool,
    /// The paths at which fonds has certainly seen it sound, and still expects it.
    pub known_at: BTreeSet<String>,
    /// Every path that it has had. No other thing ever has one of them.
    pub has_been_at: BTreeSet<String>,
    /// An audit has seen it match the list at its home.
    pub is_vouched_for: bool,
    /// An audit has seen it fail the list at its home, and none has seen it sound since.
    pub has_failed: bool,
    pub zip: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum List {
    Sound,
    Edited,
    Deleted,
}

pub struct World {
    pub random: fastrand::Rng,
    pub scratch: Scratch,
    /// The name of the collection's folder.
    pub root: String,
    pub things: Vec<Thing>,
    pub list: List,
    pub list_text: String,
    /// The folder `s` is a link.
    pub is_linked: bool,
    /// Paths at which fonds may have taken wrong bytes or a wrong record for right, as it could not know better.
    pub misled_at: BTreeSet<String>,
    /// Something has moved that only an audit of the whole collection can settle.
    pub has_unsettled_moves: bool,
    /// Counts writes, and so gives each file a new time and each new name a number.
    pub clock: u64,
    pub log: Vec<String>,
    pub replicas: Vec<Replica>,
    /// The folders to which the whole collection was migrated.
    pub migrations: Vec<PathBuf>,
    /// The contents of things that had a zip when they left for good. A twin may have taken that zip over.
    pub left_with_zip: BTreeSet<Vec<u8>>,
    /// The files that an audit has certainly found rotten, for as long as they keep these bytes.
    pub condemned: BTreeMap<PathBuf, Vec<u8>>,
    /// What the steps have brought about.
    pub effects: BTreeSet<&'static str>,
}

impl Thing {
    pub fn is_sound(&self) -> bool {
        self.path.is_some() && self.bytes == self.good
    }

    pub fn is_at_home(&self) -> bool {
        self.path.as_ref() == Some(&self.home)
    }
}

pub fn is_under(path: &str, folder: &str) -> bool {
    Path::new(path).starts_with(folder)
}

impl World {
    pub fn new(seed: u64) -> Self {
        let page = |text: &str| packing::files(&[("page.txt", &format!("good {text}"))]);
        let things = [
            (Kind::Bag, "a.tar", packing::tar(&packing::bag(&page("a"), &["md5"], "")), false),
            (Kind::Bare, "s/b.tar", packing::tar(&page("b")), true),
            (Kind::Bare, "s/d.tar", packing::tar(&page("d")), false),
            (Kind::Bare, "t/b.tar", packing::tar(&page("e")), true),
            (Kind::Bare, "t/twin.tar", packing::tar(&page("d")), false),
            (Kind::Folder, "t/bag", b"good f".into(), false),
            (Kind::Loose, "deed.txt", b"good g".into(), false),
            (Kind::Loose, "t/note.txt", b"good h".into(), true),
        ];
        let listed = things.iter().filter(|thing| thing.3).map(|thing| (thing.1.to_owned(), thing.2.clone()));
        let list_text = String::from_utf8(packing::checksum_list("md5", &listed.collect())).unwrap();
        let thing = |(kind, home, good, is_listed): (Kind, &str, Vec<u8>, bool)| Thing {
            kind,
            home: home.into(),
            path: Some(home.into()),
            bytes: good.clone(),
            good,
            is_listed,
            known_at: BTreeSet::new(),
            has_been_at: [home.into()].into(),
            is_vouched_for: false,
            has_failed: false,
            zip: None,
        };
        let mut world = Self {
            random: fastrand::Rng::with_seed(seed),
            scratch: Scratch::new(),
            root: "c".into(),
            things: things.map(thing).into(),
            list: List::Sound,
            list_text,
            is_linked: false,
            misled_at: BTreeSet::new(),
            has_unsettled_moves: false,
            clock: 0,
            log: vec![format!("seed {seed}")],
            replicas: Vec::new(),
            migrations: Vec::new(),
            left_with_zip: BTreeSet::new(),
            condemned: BTreeMap::new(),
            effects: BTreeSet::new(),
        };
        for root in ["replica", "c"] {
            world.root = root.into();
            (0..world.things.len()).for_each(|index| world.write(index));
            world.write_list(List::Sound);
        }
        world
    }

    pub fn on_disk(&self, path: &str) -> PathBuf {
        self.scratch.path(&self.root).join(path).components().collect()
    }

    pub fn write(&mut self, index: usize) {
        let thing = &self.things[index];
        let path = self.on_disk(thing.path.as_ref().unwrap());
        if thing.kind == Kind::Folder && !path.exists() {
            packing::write_package(
                &path,
                &packing::bag(&vec![("page.txt".into(), thing.good.clone())], &["md5"], ""),
            );
        }
        self.write_file(&path, &thing.bytes.clone());
    }

    /// Writes the bytes of the thing at this path, with a time that no file has had.
    pub fn write_file(&mut self, path: &Path, bytes: &[u8]) {
        self.condemned.remove(path);
        let path = file_of(path);
        packing::write(&path, bytes);
        self.clock += 1;
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000 + self.clock);
        fs::File::open(path).unwrap().set_modified(time).unwrap();
    }

    pub fn remove(&mut self, index: usize) {
        if let Some(path) = self.things[index].path.take() {
            let path = self.on_disk(&path);
            if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
        }
    }

    pub fn write_list(&mut self, list: List) {
        let path = self.on_disk("MD5SUMS");
        self.list = list;
        match list {
            List::Sound => fs::write(path, &self.list_text).unwrap(),
            List::Deleted => _ = fs::remove_file(path),
            List::Edited => {
                let mut lines: Vec<String> = self.list_text.lines().map(String::from).collect();
                let line = &mut lines[self.random.usize(..3)];
                line.replace_range(..8, "00000000");
                fs::write(path, lines.join("\n") + "\n").unwrap();
            }
        }
    }

    /// Adds a step to the log, with paths from the scratch folder.
    pub fn note(&mut self, step: String) {
        self.log.push(step.replace(self.scratch.path("").to_str().unwrap(), ""));
    }

    pub fn count(&mut self, effect: &'static str) {
        self.effects.insert(effect);
    }

    /// Forgets the failures of files that have since been replaced or moved.
    pub fn update_condemned(&mut self) {
        self.condemned.retain(|path, bytes| bytes_at(path).as_ref() == Some(bytes));
    }

    #[track_caller]
    pub fn check(&self, holds: bool, claim: &str) {
        assert!(holds, "{claim}, after:\n{}", self.log.join("\n"));
    }

    /// Harm at or below a path of which fonds must know. The top of the collection is the empty path.
    pub fn known_harm(&self, under: &str) -> Option<String> {
        let is_here = |thing: &Thing| thing.path.as_ref().is_some_and(|path| is_under(path, under));
        for thing in &self.things {
            let is_rotten_where_known = thing.path.as_ref().is_some_and(|path| thing.known_at.contains(path))
                || (thing.has_failed && thing.is_at_home());
            let fails_list =
                thing.is_listed && thing.is_at_home() && under.is_empty() && self.list == List::Sound;
            if is_here(thing) && !thing.is_sound() && (is_rotten_where_known || fails_list) {
                return Some(format!("{} is rotten", thing.home));
            }
            // Files of one content can stand for each other, so they are counted.
            let alike = || self.things.iter().filter(|other| other.good == thing.good);
            let expected =
                alike().filter(|other| other.known_at.iter().any(|path| is_under(path, under))).count();
            let found =
                self.things.iter().filter(|other| is_here(other) && other.bytes == thing.good).count();
            let has_zip =
                alike().any(|other| other.zip.is_some()) || self.left_with_zip.contains(&thing.good);
            if found < expected && !has_zip {
                return Some(format!("{} or its twin is lost", thing.home));
            }
        }
        None
    }

    /// Notes what fonds learns from reading what lies at or below a path.
    pub fn learn(&mut self, under: &str, is_read: impl Fn(&Thing) -> bool) {
        let before = self.things.clone();
        let (hears_list, top) = (under.is_empty(), self.on_disk(""));
        for thing in &mut self.things {
            // A lost file may have been given an heir that is not its own, or have been retired as migrated.
            let is_stranger = |other: &&Thing| {
                other
                    .path
                    .as_ref()
                    .is_some_and(|path| !other.known_at.contains(path) || other.known_at.len() > 1)
            };
            let has_stand_in = before
                .iter()
                .filter(is_stranger)
                .any(|other| other.home != thing.home && other.bytes == thing.good)
                || before.iter().any(|other| other.good == thing.good && other.zip.is_some())
                || self.left_with_zip.contains(&thing.good);
            if has_stand_in {
                thing.known_at.retain(|path| Some(path) == thing.path.as_ref());
            }
            if hears_list && self.list == List::Edited && thing.is_listed && !thing.is_vouched_for {
                self.misled_at.insert(thing.home.clone());
            }
            let Some(path) = thing.path.clone().filter(|path| is_under(path, under) && is_read(thing)) else {
                continue;
            };
            let hears_list = (hears_list || !path.contains('/')) && thing.is_listed && thing.is_at_home();
            if hears_list && self.list == List::Edited && !thing.is_vouched_for {
                self.misled_at.insert(path.clone());
            }
            // A copy of what has failed a wrong list fails with it.
            let is_misled = |other: &Thing| {
                other.bytes == thing.bytes && other.is_listed && self.misled_at.contains(&other.home)
            };
            if !thing.known_at.contains(&path) && before.iter().any(is_misled) {
                self.misled_at.insert(path.clone());
            }
            // What was only ever seen rotten at its home is taken for another package when it turns up elsewhere.
            if self.misled_at.contains(&thing.home) && !thing.known_at.contains(&path) {
                self.misled_at.insert(path.clone());
            }
            if !thing.is_sound() {
                thing.has_failed |= hears_list && self.list == List::Sound;
                if thing.known_at.contains(&path) {
                    self.condemned.insert(top.join(path), thing.bytes.clone());
                } else {
                    self.misled_at.insert(path);
                }
                continue;
            }
            thing.has_failed = false;
            thing.known_at.retain(|known| *known == path || !is_under(known, under));
            if !self.misled_at.contains(&path) {
                thing.is_vouched_for |= hears_list && self.list == List::Sound;
                thing.known_at.insert(path);
            }
        }
    }
}
