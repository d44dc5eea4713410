//! Turns a tar header, and the long names and pax headers before it, into a member.

use std::sync::Arc;

use jiff::Timestamp;
use tar::Header;

use super::{
    blocks::{Blocks, Input},
    header, pax,
    sparse::{self, SparseMap},
};
use crate::{
    container::Contents,
    model::{Fault, FaultKind, Kind, Member, MemberPath, Owner, limits, text},
};

pub struct Entry {
    pub member: Member,
    pub body: Body,
    /// The bytes of data that follow in the tar.
    pub stored: u64,
}

#[derive(Clone)]
pub enum Body {
    Stored,
    Sparse(SparseMap),
    /// A symbolic link's target, which tar keeps in the header.
    Target(Vec<u8>),
}

/// The keywords that become fields of a member. The others are its attributes.
const FIELDS: [&[u8]; 8] = [b"path", b"linkpath", b"size", b"mtime", b"uid", b"gid", b"uname", b"gname"];
/// Those of them that a global header can set.
const GLOBAL_FIELDS: std::ops::RangeFrom<usize> = 3..;

pub struct Entries {
    keep_attributes: bool,
    global: pax::Records,
    owner: Option<Arc<Owner>>,
    hole_bytes: u64,
    label_bytes: u64,
}

/// What the headers before an entry's own say about it.
#[derive(Default)]
struct Prelude {
    long_name: Option<Vec<u8>>,
    long_link: Option<Vec<u8>>,
    pax: pax::Records,
}

fn value<'r>(records: &'r pax::Records, key: &str) -> Option<&'r [u8]> {
    let found = records.iter().rfind(|record| record.0 == key.as_bytes());
    found.map(|record| &record.1[..]).filter(|value| !value.is_empty())
}

impl Entries {
    pub fn new(keep_attributes: bool) -> Self {
        Self { keep_attributes, global: Vec::new(), owner: None, hole_bytes: 0, label_bytes: 0 }
    }

    pub fn next(
        &mut self,
        blocks: &mut Blocks<impl Input>,
        contents: &mut Contents,
    ) -> Result<Option<Entry>, Fault> {
        let mut prelude: Option<Prelude> = None;
        loop {
            let expected_at = blocks.position;
            let header = blocks.next_header(contents)?;
            let follows_directly = header.is_some() && blocks.position == expected_at + header::BLOCK as u64;
            if !follows_directly && prelude.take().is_some() {
                let message = format!(
                    "no member follows the extended header that ends at byte {expected_at} of the tar"
                );
                contents.findings.push(Fault::malformed(message).into());
            }
            let Some(header) = header else { return Ok(None) };
            let corrupt =
                || Fault::malformed(format!("the header at byte {expected_at} of the tar has no valid size"));
            let size = header::unsigned(&header.as_old().size).ok_or_else(corrupt)?;
            match header.as_old().linkflag[0] {
                b'L' => {
                    prelude.get_or_insert_default().long_name =
                        Some(header::text(&blocks.read_data(size)?).into())
                }
                b'K' => {
                    prelude.get_or_insert_default().long_link =
                        Some(header::text(&blocks.read_data(size)?).into())
                }
                b'x' | b'X' => prelude.get_or_insert_default().pax = pax::parse(&blocks.read_data(size)?)?,
                b'g' => self.note_global(pax::parse(&blocks.read_data(size)?)?, contents)?,
                b'V' => {
                    blocks.read_data(size)?;
                    prelude = None;
                    self.note_global(vec![(b"GNU.volume.label".into(), header::path(&header))], contents)?;
                }
                b'M' => {
                    return Err(Fault::new(FaultKind::Unsupported, "it is one volume of a multi-volume tar"));
                }
                _ => {
                    return self
                        .entry(&header, size, prelude.unwrap_or_default(), blocks, contents.members.len())
                        .map(Some);
                }
            }
        }
    }

    fn note_global(&mut self, records: pax::Records, contents: &mut Contents) -> Result<(), Fault> {
        for (key, value) in records {
            self.label_bytes += (key.len() + value.len()) as u64 + 64;
            if self.label_bytes > limits::HEADER_BYTES {
                return Err(Fault::limit(format!(
                    "its global headers exceed {}",
                    text::size(limits::HEADER_BYTES)
                )));
            }
            if FIELDS[GLOBAL_FIELDS].contains(&&key[..]) {
                self.global.retain(|record| record.0 != key);
                self.global.push((key, value));
            } else {
                contents.attributes.push((key, value));
            }
        }
        Ok(())
    }

    fn entry(
        &mut self,
        header: &Header,
        size: u64,
        prelude: Prelude,
        blocks: &mut Blocks<impl Input>,
        ordinal: usize,
    ) -> Result<Entry, Fault> {
        let (old, records) = (header.as_old(), &prelude.pax);
        let flag = old.linkflag[0];
        let pax_name = value(records, "GNU.sparse.name").or(value(records, "path")).map(Vec::from);
        let name = pax_name.or(prelude.long_name).unwrap_or_else(|| header::path(header));
        let link = value(records, "linkpath")
            .or(prelude.long_link.as_deref())
            .unwrap_or(header::text(&old.linkname));
        let mut stored = match value(records, "size") {
            Some(size) => {
                pax::decimal(size).ok_or_else(|| Fault::malformed("a pax header has no valid size"))?
            }
            None => size,
        };
        let kind = match flag {
            b'1' => Kind::HardLink,
            b'2' => Kind::Symlink,
            b'3' => Kind::CharacterDevice,
            b'4' => Kind::BlockDevice,
            b'5' | b'D' => Kind::Folder,
            b'6' => Kind::Fifo,
            _ if name.ends_with(b"/") && stored == 0 => Kind::Folder,
            _ => Kind::File,
        };
        let mut member = Member { ordinal, path: MemberPath::new(&name), kind, ..Member::default() };
        if flag == b'D' {
            member.add_attribute("GNU.dumpdir", blocks.read_data(stored)?);
        }
        if kind != Kind::File {
            stored = 0;
        }
        let body = match kind {
            Kind::Symlink => Body::Target(link.into()),
            Kind::File => {
                sparse_map(header, records, blocks, &mut stored)?.map_or(Body::Stored, Body::Sparse)
            }
            _ => Body::Stored,
        };
        member.size = match &body {
            Body::Stored => stored,
            Body::Sparse(map) => self.count_holes(map.size, stored)?,

            Body::Target(target) => target.len() as u64,
        };
        (member.offset, member.packed) = (blocks.position, Some(stored));
        self.describe(&mut member, header, records);
        let owner_bytes = member.owner.as_ref().map_or(0, |owner| owner.user.len().max(owner.group.len()));
        if link.len().max(owner_bytes) > limits::NAME_BYTES {
            return Err(Fault::limit(format!(
                "a link's target or an owner's name is longer than {} bytes",
                limits::NAME_BYTES
            )));
        }
        if !self.keep_attributes {
            member.extra = None;
        }
        if kind == Kind::HardLink {
            member.extra.get_or_insert_default().link = Some(MemberPath::new(link));
        }
        Ok(Entry { member, body, stored })
    }

    fn count_holes(&mut self, size: u64, stored: u64) -> Result<u64, Fault> {
        self.hole_bytes += size - stored;
        if self.hole_bytes > limits::SPARSE_HOLE_BYTES {
            return Err(Fault::limit(format!(
                "its sparse files have more than {} of holes",
                text::size(limits::SPARSE_HOLE_BYTES)
            )));
        }
        Ok(size)
    }

    /// Fills in times, mode, owner and attributes. A field that is no number counts as absent.
    fn describe(&mut self, member: &mut Member, header: &Header, records: &pax::Records) {
        let old = header.as_old();
        let field = |key| value(records, key).or_else(|| value(&self.global, key));
        let whole_seconds = || Timestamp::from_second(header::number(&old.mtime)?).ok();
        member.modified = field("mtime").and_then(pax::time).or_else(whole_seconds);
        member.mode = header::unsigned(&old.mode).map(|mode| mode as u16 & 0o7777);
        let id =
            |key, bytes: &[u8]| field(key).and_then(pax::decimal).or(header::unsigned(bytes)).unwrap_or(0);
        let (user, group) = header::owner_names(header);
        let ids = (id("uid", &old.uid), id("gid", &old.gid));
        member.owner = Owner::shared(
            &mut self.owner,
            ids,
            field("uname").unwrap_or(user),
            field("gname").unwrap_or(group),
        );
        if !self.keep_attributes {
            return;
        }
        if matches!(member.kind, Kind::CharacterDevice | Kind::BlockDevice) {
            for (key, field) in [("SCHILY.devmajor", 329..337), ("SCHILY.devminor", 337..345)] {
                member
                    .add_attribute(key, header::unsigned(&header.as_bytes()[field]).unwrap_or(0).to_string());
            }
        }
        for (key, field) in
            header.as_gnu().into_iter().flat_map(|gnu| [("atime", &gnu.atime), ("ctime", &gnu.ctime)])
        {
            if let Some(seconds) = header::number(field).filter(|&seconds| seconds != 0) {
                member.add_attribute(key, seconds.to_string());
            }
        }
        for (key, value) in
            records.iter().filter(|(key, _)| !FIELDS.contains(&&key[..]) && !key.starts_with(b"GNU.sparse."))
        {
            member.add_attribute(&key[..], &value[..]);
        }
    }
}

fn sparse_map(
    header: &Header,
    records: &pax::Records,
    blocks: &mut Blocks<impl Input>,
    stored: &mut u64,
) -> Result<Option<SparseMap>, Fault> {
    let (size, numbers) = if header.as_old().linkflag[0] == b'S' {
        let gnu = header
            .as_gnu()
            .ok_or_else(|| Fault::new(FaultKind::Unsupported, "it holds a sparse file in star's own form"))?;
        (header::unsigned(&gnu.realsize), sparse::gnu_numbers(gnu, blocks)?)
    } else if records.iter().any(|record| record.0.starts_with(b"GNU.sparse.")) {
        let size = value(records, "GNU.sparse.realsize").or(value(records, "GNU.sparse.size"));
        let numbers = if value(records, "GNU.sparse.major") == Some(b"1") {
            sparse::leading_numbers(blocks, stored)?
        } else {
            let keys = [&b"GNU.sparse.map"[..], b"GNU.sparse.offset", b"GNU.sparse.numbytes"];
            let lists = records.iter().filter(|record| keys.contains(&&record.0[..]) && !record.1.is_empty());
            let numbers = lists.flat_map(|record| record.1.split(|&byte| byte == b',')).map(pax::decimal);
            numbers.collect::<Option<_>>().ok_or_else(sparse::corrupt)?
        };
        (size.and_then(pax::decimal), numbers)
    } else {
        return Ok(None);
    };
    SparseMap::new(&numbers, size.ok_or_else(sparse::corrupt)?, *stored).map(Some)
}
