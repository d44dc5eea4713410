//! Lists a zip's members from its central directory, or from its local headers if that is lost.

use std::sync::Arc;

use bstr::ByteSlice;
use jiff::Timestamp;

use super::{
    end::{self, End},
    format::{self, Header},
};
use crate::{
    container::{Contents, walk::check_member_count},
    model::{Code, Fault, Finding, Kind, Member, MemberPath, Owner},
    store::Source,
};

/// The extra fields that become fields of a member. The others are its attributes.
const KNOWN_EXTRAS: [u16; 4] =
    [format::EXTRA_ZIP64, format::EXTRA_TIME, format::EXTRA_UNICODE_PATH, format::EXTRA_OWNER];

/// What the directory says of a member beyond [`Member`], to hold its local header against.
pub struct Entry {
    pub flags: u16,
    pub method: u16,
    pub crc: u32,
    pub name_crc: u32,
    /// Where the next entry, or the directory, starts.
    pub limit: u64,
}

struct Listing {
    entries: Vec<Entry>,
    contents: Contents,
    owner: Option<Arc<Owner>>,
    keep_attributes: bool,
}

pub fn read(source: &Source, keep_attributes: bool) -> Result<(Vec<Entry>, Contents), Fault> {
    let fresh =
        || Listing { entries: Vec::new(), contents: Contents::default(), owner: None, keep_attributes };
    let mut listing = fresh();
    if let Err(fault) = end::find(source).and_then(|end| listing.read_directory(source, end)) {
        listing = fresh();
        let head = source.read_range(0, 4)?;
        let fault = if !fault.is_damage() || super::starts_zip(&head) {
            fault
        } else if head == [0; 4] {
            Fault::malformed("it should be a zip, but starts with zeros and has no sound directory")
        } else {
            Fault::malformed("it should be a zip, but neither starts nor ends like one")
        };
        listing.contents.break_off(fault, None)?;
        listing.read_local_headers(source)?;
    }
    Ok((listing.entries, listing.contents))
}

impl Listing {
    fn read_directory(&mut self, source: &Source, end: End) -> Result<(), Fault> {
        // A count that the directory has no room for is damage.
        let room = (end.directory.end - end.directory.start) / format::CENTRAL_HEADER_BYTES;
        check_member_count(end.entries.min(room))?;
        let (mut span, mut header) = (source.span(), Header::default());
        span.select(end.directory.start, end.directory.end);
        while span.remaining() > 0 {
            if !header.read(&mut span, format::CENTRAL_HEADER)? {
                return Err(Fault::malformed(format!(
                    "entry {} of the zip's directory is corrupt",
                    self.entries.len() + 1
                )));
            }
            self.add(&header, header.offset.saturating_add(end.shift), end.directory.start)?;
        }
        let found = self.entries.len() as u64;
        let overflowed =
            !end.count_is_exact && found > 0xffff && [0xffff, found & 0xffff].contains(&end.entries);
        if found != end.entries && !overflowed {
            let message =
                format!("the zip's end record counts {} entries, but its directory has {found}", end.entries);
            self.contents.findings.push(Fault::malformed(message).into());
        }
        let first = self.set_limits()?.unwrap_or(end.directory.start);
        self.contents.has_prefix = first > 0;
        let after = source.size() - end.bytes_after..source.size();
        self.contents.findings.extend(unowned(source, 0..first, "before the first entry")?);
        self.contents.findings.extend(unowned(source, after, "after the end record")?);
        if !end.comment.is_empty() {
            self.contents.attributes.push((b"comment".into(), end.comment));
        }
        Ok(())
    }

    /// Ends each entry where the next starts, and returns where the first does.
    fn set_limits(&mut self) -> Result<Option<u64>, Fault> {
        let mut in_file_order: Vec<&Member> = self.contents.members.iter().collect();
        in_file_order.sort_by_key(|member| member.offset);
        let mut overlaps = 0;
        for [member, next] in in_file_order.array_windows() {
            let limit = &mut self.entries[member.ordinal].limit;
            *limit = next.offset.min(*limit);
            overlaps += usize::from(next.offset - member.offset < member.packed.unwrap_or(0).max(1));
        }
        // One wrong size or offset makes at most two.
        if overlaps > 2 {
            return Err(Fault::limit(format!("{overlaps} of its entries overlap, as in a zip bomb")));
        }
        Ok(in_file_order.first().map(|member| member.offset))
    }

    /// Follows the local headers for as long as they state their sizes.
    fn read_local_headers(&mut self, source: &Source) -> Result<(), Fault> {
        let (mut span, mut header) = (source.span(), Header::default());
        let mut offset = 0;
        while header.read(&mut span, format::LOCAL_HEADER)? && header.flags & format::FLAG_DESCRIPTOR == 0 {
            let end = span.position().saturating_add(header.packed);
            self.add(&header, offset, end)?;
            span.jump_to(end);
            offset = end;
        }
        Ok(())
    }

    fn add(&mut self, header: &Header, offset: u64, limit: u64) -> Result<(), Fault> {
        let name = name_of(header);
        // Many hosts put a Unix mode in the high half; Windows tools leave it zero.
        let mode = Some(header.external >> 16)
            .filter(|&mode| mode != 0 && matches!(header.host, format::HOST_UNIX | 19));
        let kind = match mode.map(Kind::of_mode) {
            _ if header.size == 0 && name.ends_with(b"/") => Kind::Folder,
            Some(Kind::Symlink) => Kind::Symlink,
            _ => Kind::File,
        };
        let ordinal = self.entries.len();
        let mut member = Member {
            ordinal,
            path: MemberPath::new(name),
            kind,
            size: header.size,
            offset,
            packed: Some(header.packed),
            modified: modified(header),
            mode: mode.map(|mode| mode as u16 & 0o7777),
            ..Member::default()
        };
        if self.keep_attributes {
            self.add_attributes(&mut member, header);
        }
        if !matches!(header.method, format::STORED | format::DEFLATED) {
            self.contents.in_other_methods.push(ordinal);
        }
        let name_crc = crc32fast::hash(header.name());
        self.entries.push(Entry {
            flags: header.flags,
            method: header.method,
            crc: header.crc,
            name_crc,
            limit,
        });
        self.contents.add(member)
    }

    fn add_attributes(&mut self, member: &mut Member, header: &Header) {
        if let Some(mut fields) = header.extra(format::EXTRA_OWNER) {
            let _version = fields.number(1);
            let [uid, gid] = [(); 2].map(|()| {
                let length = fields.number(1);
                fields.number(length as usize)
            });
            member.owner = Owner::shared(&mut self.owner, (uid, gid), b"", b"");
        }
        if !header.comment().is_empty() {
            member.add_attribute("comment", header.comment());
        }
        for (id, fields) in header.extras().filter(|(id, _)| !KNOWN_EXTRAS.contains(id)) {
            member.add_attribute(format!("zip.extra.{id:04x}"), fields.0);
        }
    }
}

fn name_of(header: &Header) -> Vec<u8> {
    let unicode = header.extra(format::EXTRA_UNICODE_PATH).and_then(|mut fields| {
        let is_current =
            fields.number(1) == 1 && fields.number(4) == u64::from(crc32fast::hash(header.name()));
        (is_current && !fields.0.is_empty()).then_some(fields.0)
    });
    let name = unicode.unwrap_or(header.name());
    // Some Windows tools write backslashes. In a legacy code page that byte can be half a character.
    let from_windows = matches!(header.host, 0 | 10 | 11 | 14) && !name.contains(&b'/') && name.is_utf8();
    if from_windows { name.replace("\\", "/") } else { name.into() }
}

fn modified(header: &Header) -> Option<Timestamp> {
    let dos = || format::from_dos_time(header.dos_time);
    let ntfs = header.extra(format::EXTRA_NTFS).and_then(|mut fields| {
        let (_reserved, tag, _length) = (fields.number(4), fields.short(), fields.short());
        Some(fields.number(8)).filter(|&ticks| tag == 1 && ticks > 0).and_then(format::from_nt_time)
    });
    let unix = || {
        let new = header
            .extra(format::EXTRA_TIME)
            .and_then(|mut fields| (fields.number(1) & 1 == 1).then_some(fields));
        let old = || header.extra(format::EXTRA_OLD_UNIX).map(|mut fields| (fields.bytes(4), fields).1);
        let seconds = new.or_else(old).filter(|fields| fields.0.len() >= 4)?.number(4) as u32;
        // As Info-ZIP does, the DOS time settles whether the top bit is a sign.
        let after_2038 = header.dos_time >> 25 >= 2038 - 1980;
        Timestamp::from_second(if after_2038 { seconds.into() } else { (seconds as i32).into() }).ok()
    };
    ntfs.or_else(unix).or_else(dos)
}

/// Reports bytes that the directory does not account for. An entry there is one that it has lost.
pub fn unowned(source: &Source, range: std::ops::Range<u64>, place: &str) -> Result<Option<Finding>, Fault> {
    if range.is_empty() {
        return Ok(None);
    }
    let length = range.end - range.start;
    let bytes = source.read_range(range.start, length.min(2 << 20) as usize)?;
    Ok(Some(if bytes.starts_with(format::LOCAL_HEADER) {
        Fault::malformed(format!(
            "an entry that the zip's directory does not list lies {place}, at byte {}",
            range.start
        ))
        .into()
    } else if bytes.len() as u64 == length && bytes.iter().all(|&byte| byte == 0) {
        Finding::new(Code::EndPadding, format!("{length} zero bytes lie {place}"))
    } else {
        Finding::new(Code::StrayBytes, format!("{length} bytes that belong to no member lie {place}"))
    }))
}
