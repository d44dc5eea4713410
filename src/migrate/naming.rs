//! A zip must give back every name that goes into it, and no name may lead out of the folder in which
//! the zip is unpacked. The checks here find the names that break this promise, and the names that come
//! twice. They look only at the survey of the source, and write nothing.

use std::collections::BTreeMap;

use super::failure::refusal;
use crate::{
    audit::Survey,
    model::{Code, Finding, Kind, Map, Member, MemberPath, Set, limits, text},
};

/// Gives a member's name in the zip from its path in the source. The top means that it is left out.
pub type Rename<'a> = &'a dyn Fn(&MemberPath) -> MemberPath;

/// A digest that stands for a path, in tables that would otherwise hold every path once more.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PathDigest([u8; 16]);

impl PathDigest {
    pub fn of(path: &[u8]) -> Self {
        Self(blake3::hash(path).as_bytes().first_chunk().copied().unwrap_or_default())
    }
}

/// What a first reading showed about repeated names, for a second reading to act on.
/// Of the members with one name, the last goes into the zip.
#[derive(Default)]
pub struct RepeatedNames {
    /// This maps the ordinal of each replaced member to that of the next member with its name.
    replaced_by: BTreeMap<usize, usize>,
    /// A replaced member may hold the content of hard links that stay in the zip. This maps the ordinal
    /// of such a member to the first of those links.
    surviving_links: Map<usize, Member>,
}

impl RepeatedNames {
    pub fn of(survey: &Survey, rename: Rename) -> Self {
        let mut latest_with_name = Map::default();
        let mut replaced_by = BTreeMap::new();
        for member in survey.members() {
            let name = rename(&member.path);
            if name.is_top() {
                continue;
            }
            if let Some(earlier) = latest_with_name.insert(PathDigest::of(name.bytes()), member.ordinal) {
                replaced_by.insert(earlier, member.ordinal);
            }
        }

        let mut surviving_links = Map::default();
        for member in survey.members() {
            let origin = survey.origin(member.ordinal);
            if replaced_by.contains_key(&origin) && !replaced_by.contains_key(&member.ordinal) {
                surviving_links.entry(origin).or_insert_with(|| member.clone());
            }
        }
        Self { replaced_by, surviving_links }
    }

    pub fn is_replaced(&self, member: &Member) -> bool {
        self.replaced_by.contains_key(&member.ordinal)
    }

    /// The ordinals of the replaced members come in no particular order.
    pub fn replaced_ordinals(&self) -> impl Iterator<Item = usize> {
        self.replaced_by.keys().copied()
    }

    /// The first hard link that stays in the zip and needs the content of this replaced member.
    pub fn surviving_link_to(&self, replaced: &Member) -> Option<&Member> {
        self.surviving_links.get(&replaced.ordinal)
    }

    /// The replaced members that differ from the member that replaces them, in the source's order.
    pub fn conflicts<'s>(&self, survey: &'s Survey) -> Vec<&'s Member> {
        let mut conflicts = Vec::new();
        for (&earlier, &later) in &self.replaced_by {
            if !survey.are_alike(earlier, later) {
                conflicts.push(&survey.members()[earlier]);
            }
        }
        conflicts
    }
}

/// Whether a name is too long for a zip. One byte is kept free for the slash after a folder's name.
pub fn is_too_long(name: &MemberPath) -> bool {
    name.bytes().len() >= limits::NAME_BYTES
}

/// Returns a refusal for each member whose name no zip could give back, up to a limit.
pub fn unwritable_names(survey: &Survey, rename: Rename) -> Vec<Finding> {
    let mut non_folders = Set::default();
    for member in survey.members() {
        if member.kind != Kind::Folder {
            non_folders.insert(PathDigest::of(rename(&member.path).bytes()));
        }
    }

    let mut refusals = Vec::new();
    // Neighbouring members mostly share a folder, and its ancestors need to be looked up only once.
    let mut checked_folder = MemberPath::default();
    for member in survey.members() {
        if refusals.len() == limits::BAD_LINES {
            break;
        }
        let name = rename(&member.path);
        if let Some(cause) = problem_with_name(&name, member.kind) {
            refusals.push(refusal(cause).about(&member.path));
            continue;
        }
        let folder = name.parent();
        if folder != checked_folder && lies_inside_any(&name, &non_folders) {
            refusals.push(refusal("it lies inside another member that is no folder").about(&member.path));
            continue;
        }
        checked_folder = folder;
    }
    refusals
}

/// Says why a name cannot go into a zip, whatever the other members are called.
fn problem_with_name(name: &MemberPath, kind: Kind) -> Option<&'static str> {
    if name.climbs() {
        Some("its path climbs with \"..\"")
    } else if leaves_folder_on_windows(name.bytes()) {
        Some("on Windows its path would lead out of the folder that the zip is unpacked in")
    } else if name.is_top() && kind != Kind::Folder {
        Some("it has no name")
    } else if name.bytes().contains(&0) || is_too_long(name) {
        Some("a zip cannot hold its name")
    } else {
        None
    }
}

fn lies_inside_any(name: &MemberPath, paths: &Set<PathDigest>) -> bool {
    let mut ancestors_below_top = name.ancestors().skip(1);
    ancestors_below_top.any(|ancestor| paths.contains(&PathDigest::of(ancestor)))
}

/// Whether unpacking this name on Windows would write outside the chosen folder. Windows also takes `\`
/// for a separator, drops the spaces at the end of a name, and reads a letter and a colon as a drive.
pub fn leaves_folder_on_windows(name: &[u8]) -> bool {
    let starts_at_root = name.starts_with(b"\\");
    let starts_with_drive = matches!(name, [letter, b':', ..] if letter.is_ascii_alphabetic());
    let mut parts = name.split(|&byte| byte == b'/' || byte == b'\\');
    starts_at_root || starts_with_drive || parts.any(|part| part.trim_ascii_end() == b"..")
}

/// Returns a warning if some of these members have names in the zip that are not UTF-8.
/// The warning is about the first of them, and counts them all.
pub fn names_not_in_utf8<'m>(members: impl Iterator<Item = &'m Member>, rename: Rename) -> Option<Finding> {
    let mut not_utf8 = members.filter(|member| str::from_utf8(rename(&member.path).bytes()).is_err());
    let first = not_utf8.next()?;
    let count = 1 + not_utf8.count();
    let message = format!(
        "its name is not UTF-8 ({} in all), so some readers refuse the zip; --name-encoding converts it",
        text::count(count, "such name")
    );
    Some(Finding::new(Code::NameNotUtf8, message).about(&first.path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_reads_more_names_as_leading_out() {
        for (name, leaves) in [
            ("a/b", false),
            ("a\\b", false),
            ("a/..b", false),
            ("1:x", false),
            ("a/C:x", false),
            ("\\x", true),
            ("C:x", true),
            ("..\\x", true),
            ("a/.. /x", true),
        ] {
            assert_eq!(leaves_folder_on_windows(name.as_bytes()), leaves, "{name}");
        }
    }
}
