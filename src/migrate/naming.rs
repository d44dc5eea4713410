//! Decides, member by member, what goes into the zip and under which name.

use std::collections::hash_map::Entry;

use super::{builder::Builder, headers::Head};
use crate::{
    audit::{Consumer, Survey},
    model::{Code, Fault, Finding, Kind, Map, Member, MemberPath, Set, limits, text},
};

/// Stands for a path in tables that would otherwise hold every path once more.
type Key = [u8; 16];

fn key(path: &[u8]) -> Key {
    blake3::hash(path).as_bytes().first_chunk().copied().unwrap_or_default()
}

/// A member's name in the zip. The top means that it is left out.
pub type Rename<'a> = &'a dyn Fn(&MemberPath) -> MemberPath;

/// What a first reading showed about repeated names, for the second to act on.
#[derive(Default)]
pub struct Repeats {
    /// Members that a later one replaces, with that one.
    pub replaced: Map<usize, usize>,
    /// Where such a member holds the content of a hard link that stays: that link.
    heirs: Map<usize, Member>,
}

pub struct Layout {
    /// For each entry of the zip, the source member that it stands for.
    pub entries: Vec<usize>,
    /// Source members that the zip does not hold, and why.
    pub omitted: Vec<(usize, &'static str)>,
    /// A name came twice, which takes a second reading to resolve.
    pub has_repeats: bool,
    /// Symbolic links whose targets are not UTF-8.
    pub raw_links: Vec<usize>,
}

pub struct Placer<'a, 'f> {
    pub builder: Builder<'f>,
    rename: Rename<'a>,
    repeats: &'a Repeats,
    pub layout: Layout,
    /// Entries that were written ahead of the source's.
    first_entry: usize,
    /// The header of each folder, and nothing for a file.
    names: Map<Key, Option<Box<Head>>>,
    /// By source path, the entry that holds its content, and its kind.
    contents: Map<Key, (usize, Kind)>,
    written_early: Set<usize>,
    is_writing: bool,
    /// The symbolic link that is being written, and the start of its target.
    symlink: Option<(usize, Vec<u8>)>,
}

impl<'a, 'f> Placer<'a, 'f> {
    pub fn new(builder: Builder<'f>, first_entry: usize, rename: Rename<'a>, repeats: &'a Repeats) -> Self {
        let layout =
            Layout { entries: Vec::new(), omitted: Vec::new(), has_repeats: false, raw_links: Vec::new() };
        Self {
            builder,
            rename,
            repeats,
            layout,
            first_entry,
            names: Map::default(),
            contents: Map::default(),
            written_early: Set::default(),
            is_writing: false,
            symlink: None,
        }
    }

    fn omit(&mut self, member: &Member, reason: &'static str) -> Result<(), Fault> {
        self.layout.omitted.push((member.ordinal, reason));
        Ok(())
    }

    /// Gives the member its entry, unless its name is taken or cannot be written.
    fn place(&mut self, member: &Member) -> Option<Head> {
        let name = (self.rename)(&member.path);
        if name.is_top() || name.bytes().len() >= limits::NAME_BYTES {
            self.layout.omitted.push((member.ordinal, "it has no name in the zip"));
            return None;
        }
        let head = Head::new(name.bytes(), member);
        match self.names.entry(key(name.bytes())) {
            Entry::Occupied(earlier) => {
                self.layout.has_repeats |= earlier.get().as_deref() != Some(&head);
                self.layout.omitted.push((member.ordinal, "an earlier entry has its name"));
                None
            }
            Entry::Vacant(free) => {
                free.insert((member.kind == Kind::Folder).then(|| Box::new(head.clone())));
                self.layout.entries.push(member.ordinal);
                Some(head)
            }
        }
    }

    fn begin_link(&mut self, link: &Member, target: &MemberPath) -> Result<(), Fault> {
        let found = self.contents.get(&key(target.bytes())).copied();
        match found {
            Some(content) => self.contents.insert(key(link.path.bytes()), content),
            None => self.contents.remove(&key(link.path.bytes())),
        };
        match found {
            _ if self.written_early.contains(&link.ordinal) => Ok(()),
            _ if self.repeats.replaced.contains_key(&link.ordinal) => {
                self.omit(link, "a later entry has its name")
            }
            None => self.omit(link, "it is a hard link to something that the zip does not hold"),
            Some((entry, kind)) => self
                .place(&Member { kind, ..link.clone() })
                .map_or(Ok(()), |head| self.builder.copy(head, entry)),
        }
    }
}

impl Consumer for Placer<'_, '_> {
    fn begin(&mut self, member: &Member) -> Result<(), Fault> {
        self.is_writing = false;
        if let Some(target) = member.link() {
            return self.begin_link(member, target);
        }
        self.contents.remove(&key(member.path.bytes()));
        if !member.kind.has_content() && member.kind != Kind::Folder {
            return self.omit(member, "a zip cannot hold its kind");
        }
        let head = if self.repeats.replaced.contains_key(&member.ordinal) {
            self.omit(member, "a later entry has its name")?;
            let heir = self.repeats.heirs.get(&member.ordinal);
            self.written_early.extend(heir.map(|heir| heir.ordinal));
            heir.and_then(|heir| self.place(heir))
        } else {
            self.place(member)
        };
        let Some(head) = head else { return Ok(()) };
        if member.kind.has_content() {
            self.contents.insert(
                key(member.path.bytes()),
                (self.first_entry + self.layout.entries.len() - 1, member.kind),
            );
        }
        self.is_writing = true;
        self.symlink = (member.kind == Kind::Symlink).then(|| (member.ordinal, Vec::new()));
        self.builder.begin(head, member.size)
    }

    fn data(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        if let Some((_, target)) =
            self.symlink.as_mut().filter(|(_, target)| target.len() < limits::NAME_BYTES)
        {
            target.extend(bytes);
        }
        if self.is_writing { self.builder.data(bytes) } else { Ok(()) }
    }

    fn end(&mut self) -> Result<(), Fault> {
        let raw_link = self.symlink.take().filter(|(_, target)| str::from_utf8(target).is_err());
        self.layout.raw_links.extend(raw_link.map(|(ordinal, _)| ordinal));
        if self.is_writing {
            self.builder.end();
        }
        Ok(())
    }

    fn needs_cores(&self) -> bool {
        true
    }
}

impl Repeats {
    pub fn of(survey: &Survey, rename: Rename) -> Self {
        let mut last = Map::default();
        let named = survey
            .members()
            .iter()
            .map(|member| (rename(&member.path), member.ordinal))
            .filter(|(name, _)| !name.is_top());
        let replaced: Map<usize, usize> = named
            .filter_map(|(name, ordinal)| Some((last.insert(key(name.bytes()), ordinal)?, ordinal)))
            .collect();
        let orphans = survey.members().iter().rev().filter(|link| {
            !replaced.contains_key(&link.ordinal) && replaced.contains_key(&survey.origin(link.ordinal))
        });
        Self { heirs: orphans.map(|link| (survey.origin(link.ordinal), link.clone())).collect(), replaced }
    }

    /// The members that differ from the one that replaces them.
    pub fn conflicts<'s>(&self, survey: &'s Survey) -> Vec<&'s Member> {
        let mut conflicts: Vec<_> = self
            .replaced
            .iter()
            .filter(|(earlier, later)| !survey.are_alike(**earlier, **later))
            .map(|(earlier, _)| &survey.members()[*earlier])
            .collect();
        conflicts.sort_by_key(|member| member.ordinal);
        conflicts
    }
}

/// A refusal for each member whose name no zip could give back.
pub fn unwritable_names(survey: &Survey, rename: Rename) -> Vec<Finding> {
    let files: Set<Key> = survey
        .members()
        .iter()
        .filter(|member| member.kind != Kind::Folder)
        .map(|member| key(rename(&member.path).bytes()))
        .collect();
    let mut sound_parent = MemberPath::default();
    let problem = |member: &Member| {
        let name = rename(&member.path);
        let cause = if name.climbs() {
            "its path climbs with \"..\""
        } else if leaves_folder_on_windows(name.bytes()) {
            "on Windows its path would lead out of the folder that the zip is unpacked in"
        } else if name.is_top() && member.kind != Kind::Folder {
            "it has no name"
        } else if name.bytes().contains(&0) || name.bytes().len() >= limits::NAME_BYTES {
            "a zip cannot hold its name"
        } else if name.parent() != sound_parent
            && name.ancestors().skip(1).any(|folder| files.contains(&key(folder)))
        {
            "it lies inside another member that is no folder"
        } else {
            sound_parent = name.parent();
            return None;
        };
        Some(super::refusal(cause).about(&member.path))
    };
    survey.members().iter().filter_map(problem).take(limits::BAD_LINES).collect()
}

/// Windows also takes `\` for a separator, drops the spaces at the end of a name, and reads a letter
/// and a colon as a drive.
pub fn leaves_folder_on_windows(name: &[u8]) -> bool {
    let is_rooted = matches!(name, [b'\\', ..] | [b'A'..=b'Z' | b'a'..=b'z', b':', ..]);
    let mut parts = name.split(|&byte| byte == b'/' || byte == b'\\');
    is_rooted || parts.any(|part| part.trim_ascii_end() == b"..")
}

/// A warning if the zip has names that are not UTF-8. It is about the first of them.
pub fn names_not_in_utf8(survey: &Survey, layout: &Layout, rename: Rename) -> Option<Finding> {
    let paths = layout.entries.iter().map(|&ordinal| &survey.members()[ordinal].path);
    let mut raw = paths.filter(|path| str::from_utf8(rename(path).bytes()).is_err());
    let first = raw.next()?;
    let message = format!(
        "its name is not UTF-8 ({} in all), so Java and some other readers refuse the whole zip; \
         --name-encoding would convert it",
        text::count(1 + raw.count(), "such name")
    );
    Some(Finding::new(Code::NameNotUtf8, message).about(first))
}
