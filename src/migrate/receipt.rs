//! Fills in a receipt, and says what only it holds.

use std::{collections::BTreeSet, io};

use serde::{Serialize, Serializer, ser::Error};

use super::naming::{Layout, Rename};
use crate::{
    audit::Survey,
    model::{Kind, Member, text},
    standard::receipt::{Bytes, Entry, Receipt},
};

pub fn entry(survey: &Survey, member: &Member, name: &[u8], size: u64) -> Entry {
    let blake3 = survey.digests(member.ordinal).blake3().map(const_hex::encode);
    Entry { blake3, ..entry_without_digest(member, name, size) }
}

fn entry_without_digest(member: &Member, name: &[u8], size: u64) -> Entry {
    let owner = member.owner.as_deref();
    let owner_name = |name: &Vec<u8>| (!name.is_empty()).then(|| Bytes::new(name));
    Entry {
        path: Bytes::new(name),
        kind: member.kind.unpacked(),
        size,
        blake3: None,
        source_path: (name != member.path.bytes()).then(|| Bytes::new(member.path.bytes())),
        modified: member.modified,
        mode: member.mode.map(|mode| format!("{mode:04o}")),
        uid: owner.map(|owner| owner.uid),
        gid: owner.map(|owner| owner.gid),
        user: owner.and_then(|owner| owner_name(&owner.user)),
        group: owner.and_then(|owner| owner_name(&owner.group)),
        hard_link_to: member.link().map(|target| Bytes::new(target.bytes())),
        attributes: member
            .attributes()
            .iter()
            .map(|(key, value)| (text::from_bytes(key).into(), Bytes::new(value)))
            .collect(),
        reason: None,
    }
}

pub fn omitted(survey: &Survey, layout: &Layout) -> Vec<Entry> {
    let describe = |&(ordinal, reason): &(usize, &str)| {
        let member = &survey.members()[ordinal];
        Entry { reason: Some(reason.into()), ..entry(survey, member, member.path.bytes(), member.size) }
    };
    let describe_anti_item = |item: &Member| Entry {
        reason: Some("it is an anti-item: unpacking the 7z deletes what has this name".into()),
        ..entry_without_digest(item, item.path.bytes(), 0)
    };
    let anti_items = survey.contents.anti_items.iter().map(describe_anti_item);
    layout.omitted.iter().map(describe).chain(anti_items).collect()
}

/// The zip's entries, made as they are written, one to a line.
pub struct Members<'a> {
    pub survey: &'a Survey,
    pub layout: &'a Layout,
    pub sizes: &'a [u64],
    pub rename: Rename<'a>,
}

impl Serialize for Members<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut lines = serializer.serialize_seq(None)?;
        for (&ordinal, &size) in self.layout.entries.iter().zip(self.sizes) {
            let member = &self.survey.members()[ordinal];
            let line = serde_json::value::to_raw_value(&entry(
                self.survey,
                member,
                (self.rename)(&member.path).bytes(),
                size,
            ));
            serde::ser::SerializeSeq::serialize_element(&mut lines, &line.map_err(S::Error::custom)?)?;
        }
        serde::ser::SerializeSeq::end(lines)
    }
}

pub fn write(receipt: &Receipt<Members>, output: &mut dyn io::Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *output, receipt)?;
    writeln!(output)
}

/// The kinds of thing that the source had and the zip has not.
pub fn only_in_receipt(survey: &Survey, layout: &Layout) -> Vec<String> {
    let mut kinds = BTreeSet::new();
    for member in survey.members() {
        let has_owner_names =
            member.owner.as_ref().is_some_and(|owner| !owner.user.is_empty() || !owner.group.is_empty());
        kinds.extend(has_owner_names.then_some("owner names"));
        kinds.extend(member.link().map(|_| "hard link relations"));
        kinds.extend(
            member.modified.filter(|time| time.subsec_nanosecond() != 0).map(|_| "fractions of seconds"),
        );
        kinds.extend(member.attributes().iter().filter_map(|(key, _)| match &key[..] {
            b"atime" | b"ctime" | b"LIBARCHIVE.creationtime" => Some("access and change times"),
            b"7z.attributes" => Some("Windows attributes"),
            b"SCHILY.ino" => Some("hard link relations"),
            b"SCHILY.devmajor" | b"SCHILY.devminor" => None,
            _ => Some("extended attributes"),
        }));
    }
    kinds.extend(layout.omitted.iter().filter_map(|&(ordinal, _)| match survey.members()[ordinal].kind {
        Kind::Folder => None,
        kind if kind.has_content() => Some("the names and digests of replaced entries"),
        _ => Some("devices and FIFOs"),
    }));
    kinds.extend(
        (!survey.contents.attributes.is_empty()).then_some("the archive's label, comment or global headers"),
    );
    kinds.extend((!survey.contents.anti_items.is_empty()).then_some("anti-items"));
    kinds.into_iter().map(String::from).collect()
}
