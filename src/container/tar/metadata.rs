//! A member's time, mode, owner and attributes can come from three places. Its own pax header counts first,
//! then the tar's global pax headers, then its tar header. A value that should be a number, and is not,
//! counts as absent.

use std::sync::Arc;

use jiff::Timestamp;

use super::{
    header::{self, TarHeader},
    pax::{self, PaxField, PaxHeader},
    sparse,
};
use crate::{
    container::contents::{ContainerContents, permissions_of},
    model::{Fault, Kind, Member, Owner, limits, text},
};

/// These pax keywords become fields of a member, and only the member's own header can set them.
const OWN_KEYWORDS: [&[u8]; 3] = [b"path", b"linkpath", b"size"];
/// These pax keywords become fields of a member, and a global header can set them too.
const GLOBAL_KEYWORDS: [&[u8]; 5] = [b"mtime", b"uid", b"gid", b"uname", b"gname"];
/// About what a global field takes in memory besides its keyword and value.
const BYTES_PER_GLOBAL_FIELD: u64 = 64;

/// What carries over from one member of a tar to the next.
#[derive(Default)]
pub struct SharedMetadata {
    /// The values of [`GLOBAL_KEYWORDS`] that are in force.
    global: PaxHeader,
    /// About what all global fields so far take in memory.
    global_bytes: u64,
    previous_owner: Option<Arc<Owner>>,
}

impl SharedMetadata {
    /// Takes a global field. It either applies to the later members, or is an attribute of the archive.
    pub fn add_global(&mut self, field: PaxField, contents: &mut ContainerContents) -> Result<(), Fault> {
        self.global_bytes += (field.keyword.len() + field.value.len()) as u64 + BYTES_PER_GLOBAL_FIELD;
        if self.global_bytes > limits::HEADER_BYTES {
            let most = text::size(limits::HEADER_BYTES);
            return Err(Fault::limit(format!("its global headers exceed {most}")));
        }
        if GLOBAL_KEYWORDS.contains(&field.keyword.as_slice()) {
            self.global.replace(field);
        } else {
            contents.attributes.push((field.keyword, field.value));
        }
        Ok(())
    }

    /// Fills in the member's time, mode and owner.
    pub fn describe(&mut self, member: &mut Member, header: &TarHeader, pax: &PaxHeader) {
        let pax_value = |keyword| pax.value(keyword).or_else(|| self.global.value(keyword));

        member.modified = match pax_value("mtime").and_then(pax::time) {
            Some(time) => Some(time),
            None => header.modified().and_then(|seconds| Timestamp::from_second(seconds).ok()),
        };
        member.mode = header.mode().map(permissions_of);

        let uid = pax_value("uid").and_then(pax::decimal).or(header.uid()).unwrap_or(0);
        let gid = pax_value("gid").and_then(pax::decimal).or(header.gid()).unwrap_or(0);
        let user = pax_value("uname").unwrap_or(header.user_name());
        let group = pax_value("gname").unwrap_or(header.group_name());
        member.owner = Owner::shared(&mut self.previous_owner, (uid, gid), user, group);
    }
}

/// Gives the member, as attributes, all that its headers say beyond its fields.
pub fn add_attributes(member: &mut Member, header: &TarHeader, pax: &PaxHeader) {
    if matches!(member.kind, Kind::CharacterDevice | Kind::BlockDevice) {
        member.add_attribute("SCHILY.devmajor", header.device_major().unwrap_or(0).to_string());
        member.add_attribute("SCHILY.devminor", header.device_minor().unwrap_or(0).to_string());
    }
    if let Some(gnu) = header.as_gnu() {
        add_time_if_set(member, "atime", &gnu.atime);
        add_time_if_set(member, "ctime", &gnu.ctime);
    }
    for field in &pax.fields {
        if is_attribute(&field.keyword) {
            member.add_attribute(field.keyword.as_slice(), field.value.as_slice());
        }
    }
}

fn add_time_if_set(member: &mut Member, key: &str, field: &[u8]) {
    if let Some(seconds) = header::number(field)
        && seconds != 0
    {
        member.add_attribute(key, seconds.to_string());
    }
}

fn is_attribute(keyword: &[u8]) -> bool {
    let is_field_of_member = OWN_KEYWORDS.contains(&keyword) || GLOBAL_KEYWORDS.contains(&keyword);
    !is_field_of_member && !keyword.starts_with(sparse::KEYWORD_PREFIX)
}
