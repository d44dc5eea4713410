//! A receipt lists every entry of a migrated zip, and keeps what the source said of a member that a zip
//! cannot hold. The code here makes those lists from the survey of the source. The format itself is in
//! [`crate::standard::receipt`].

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
};

use serde::{
    Serialize, Serializer,
    ser::{Error, SerializeSeq},
};

use super::{naming::Rename, placer::ZipLayout};
use crate::{
    audit::Survey,
    model::{Kind, Member, text},
    standard::receipt::{Bytes, Entry, Receipt},
};

const HARD_LINK_RELATIONS: &str = "hard link relations";

/// The receipt's list of the zip's entries. Each is made only as it is written, so that the list is
/// never in memory as a whole.
pub struct StreamedEntries<'a> {
    pub survey: &'a Survey,
    pub layout: &'a ZipLayout,
    /// These are the sizes of the zip's entries, in their order.
    pub sizes: &'a [u64],
    pub rename: Rename<'a>,
}

impl Serialize for StreamedEntries<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        for (member, &size) in self.layout.members(self.survey).zip(self.sizes) {
            let name = (self.rename)(&member.path);
            let entry = entry_with_digest(self.survey, member, name.bytes(), size);
            // A raw value is not indented, so each entry takes one line.
            let line = serde_json::value::to_raw_value(&entry).map_err(S::Error::custom)?;
            list.serialize_element(&line)?;
        }
        list.end()
    }
}

pub fn write(receipt: &Receipt<StreamedEntries>, output: &mut dyn io::Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *output, receipt)?;
    writeln!(output)
}

/// Describes all that the source lists and the zip does not hold, each with its reason.
pub fn omitted_entries(survey: &Survey, layout: &ZipLayout) -> Vec<Entry> {
    let mut entries = Vec::with_capacity(layout.omitted.len() + survey.contents.anti_items.len());
    for omission in &layout.omitted {
        let member = &survey.members()[omission.ordinal];
        let mut entry = entry_with_digest(survey, member, member.path.bytes(), member.size);
        entry.reason = Some(omission.reason.into());
        entries.push(entry);
    }
    for anti_item in &survey.contents.anti_items {
        let mut entry = entry_without_digest(anti_item, anti_item.path.bytes(), 0);
        entry.reason = Some("it is an anti-item: unpacking the 7z deletes what has this name".into());
        entries.push(entry);
    }
    entries
}

fn entry_with_digest(survey: &Survey, member: &Member, name: &[u8], size: u64) -> Entry {
    let blake3 = survey.digests(member.ordinal).blake3().map(const_hex::encode);
    Entry { blake3, ..entry_without_digest(member, name, size) }
}

fn entry_without_digest(member: &Member, name: &[u8], size: u64) -> Entry {
    let owner = member.owner.as_deref();
    let is_renamed = name != member.path.bytes();
    let mut attributes = BTreeMap::new();
    for (keyword, value) in member.attributes() {
        attributes.insert(text::from_bytes(keyword).into(), Bytes::new(value));
    }
    Entry {
        path: Bytes::new(name),
        kind: member.kind.unpacked(),
        size,
        blake3: None,
        source_path: if is_renamed { Some(Bytes::new(member.path.bytes())) } else { None },
        modified: member.modified,
        mode: member.mode.map(|mode| format!("{mode:04o}")),
        uid: owner.map(|owner| owner.uid),
        gid: owner.map(|owner| owner.gid),
        user: owner.and_then(|owner| unless_empty(&owner.user)),
        group: owner.and_then(|owner| unless_empty(&owner.group)),
        hard_link_to: member.link().map(|target| Bytes::new(target.bytes())),
        attributes,
        reason: None,
    }
}

fn unless_empty(name: &[u8]) -> Option<Bytes> {
    if name.is_empty() { None } else { Some(Bytes::new(name)) }
}

/// Names the kinds of thing that the source had and the zip has not, in sorted order.
pub fn only_in_receipt(survey: &Survey, layout: &ZipLayout) -> Vec<String> {
    let mut kinds = BTreeSet::new();
    for member in survey.members() {
        add_metadata_that_a_zip_lacks(member, &mut kinds);
    }
    for omission in &layout.omitted {
        let kind = survey.members()[omission.ordinal].kind;
        if kind.has_content() {
            kinds.insert("the names and digests of replaced entries");
        } else if kind != Kind::Folder {
            kinds.insert("devices and FIFOs");
        }
    }
    if !survey.contents.attributes.is_empty() {
        kinds.insert("the archive's label, comment or global headers");
    }
    if !survey.contents.anti_items.is_empty() {
        kinds.insert("anti-items");
    }
    kinds.into_iter().map(String::from).collect()
}

fn add_metadata_that_a_zip_lacks(member: &Member, kinds: &mut BTreeSet<&'static str>) {
    if member.owner.as_ref().is_some_and(|owner| !owner.user.is_empty() || !owner.group.is_empty()) {
        kinds.insert("owner names");
    }
    if member.link().is_some() {
        kinds.insert(HARD_LINK_RELATIONS);
    }
    if member.modified.is_some_and(|time| time.subsec_nanosecond() != 0) {
        kinds.insert("fractions of seconds");
    }
    for (keyword, _) in member.attributes() {
        if let Some(kind) = kind_of_attribute(keyword) {
            kinds.insert(kind);
        }
    }
}

fn kind_of_attribute(keyword: &[u8]) -> Option<&'static str> {
    match keyword {
        b"atime" | b"ctime" | b"LIBARCHIVE.creationtime" => Some("access and change times"),
        b"7z.attributes" => Some("Windows attributes"),
        b"SCHILY.ino" => Some(HARD_LINK_RELATIONS),
        // These numbers belong to a device, which is named as a whole.
        b"SCHILY.devmajor" | b"SCHILY.devminor" => None,
        _ => Some("extended attributes"),
    }
}
