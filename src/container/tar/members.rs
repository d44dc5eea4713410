//! One member of a tar can have several headers: long names and a pax header, and then its own tar header.
//! [`HeaderReader`] reads them all, makes a member of them, and stops where the member's data starts.

use std::{
    borrow::Cow,
    io::{BufRead, Read},
};

use super::{
    blocks::TarBlocks,
    header::{self, BLOCK, TarHeader, type_flag},
    input::TarInput,
    metadata::{self, SharedMetadata},
    pax::{self, PaxField, PaxHeader},
    sparse::{self, SparseMap},
};
use crate::{
    container::{
        access::Attributes,
        contents::ContainerContents,
        visitor::{Content, Soundness, Visitor},
    },
    model::{Fault, FaultKind, Kind, Member, MemberPath, limits, text},
    threads::Control,
};

/// A member whose headers have been read.
pub struct TarMember {
    pub member: Member,
    pub layout: ContentLayout,
    /// The size of the data that follows in the tar, without its padding.
    pub stored_bytes: u64,
}

/// How a member's content lies in the tar.
#[derive(Clone)]
pub enum ContentLayout {
    /// The data is the content, byte for byte.
    Whole,
    /// The data is the content without its holes.
    Sparse(SparseMap),
    /// The content is the target of a symbolic link, which tar keeps in the header.
    LinkTarget(Vec<u8>),
}

impl ContentLayout {
    /// Gives the member's content to the visitor. `data` must stand at the start of the member's data.
    pub fn deliver(
        &self,
        member: &Member,
        data: &mut dyn BufRead,
        visitor: &mut dyn Visitor,
        control: &Control,
    ) -> Result<Soundness, Fault> {
        let content: &mut dyn BufRead = match self {
            Self::Whole => &mut data.take(member.size),
            Self::Sparse(map) => &mut map.expand(data),
            Self::LinkTarget(target) => &mut target.as_slice(),
        };
        Content::new(content, member.size, None, control).deliver(member, visitor)
    }
}

/// What the headers in front of a member's own header say about the member.
#[derive(Default)]
struct ExtendedHeaders {
    long_name: Option<Vec<u8>>,
    long_link: Option<Vec<u8>>,
    pax: PaxHeader,
}

/// All the headers of one member.
struct MemberHeaders {
    extended: ExtendedHeaders,
    own: TarHeader,
    /// The size of the data, as the member's own header gives it.
    own_size: u64,
}

impl MemberHeaders {
    fn name(&self) -> Cow<'_, [u8]> {
        let pax = &self.extended.pax;
        // A sparse file in pax form keeps its true name under a keyword of its own.
        let pax_name = pax.value("GNU.sparse.name").or(pax.value("path"));
        match pax_name.or(self.extended.long_name.as_deref()) {
            Some(name) => name.into(),
            None => self.own.path().into(),
        }
    }

    fn link_target(&self) -> &[u8] {
        let extended = self.extended.pax.value("linkpath").or(self.extended.long_link.as_deref());
        extended.unwrap_or(self.own.link_target())
    }

    fn data_bytes(&self) -> Result<u64, Fault> {
        match self.extended.pax.value("size") {
            Some(size) => {
                pax::decimal(size).ok_or_else(|| Fault::malformed("a pax header has no valid size"))
            }
            None => Ok(self.own_size),
        }
    }
}

/// Reads the headers of one member after another.
pub struct HeaderReader {
    attributes: Attributes,
    metadata: SharedMetadata,
    /// The size of the holes in all sparse files so far.
    hole_bytes: u64,
}

impl HeaderReader {
    pub fn new(attributes: Attributes) -> Self {
        Self { attributes, metadata: SharedMetadata::default(), hole_bytes: 0 }
    }

    /// Returns the next member, or `None` at the end. What belongs to no member goes to `contents`.
    pub fn next_member(
        &mut self,
        blocks: &mut TarBlocks<impl TarInput>,
        contents: &mut ContainerContents,
    ) -> Result<Option<TarMember>, Fault> {
        let Some(headers) = self.read_headers(blocks, contents)? else { return Ok(None) };
        self.make_member(&headers, contents.members.len(), blocks).map(Some)
    }

    /// Reads headers up to and including the next that stands for a member.
    fn read_headers(
        &mut self,
        blocks: &mut TarBlocks<impl TarInput>,
        contents: &mut ContainerContents,
    ) -> Result<Option<MemberHeaders>, Fault> {
        let mut extended: Option<ExtendedHeaders> = None;
        loop {
            let expected_at = blocks.position();
            let header = blocks.next_header(contents)?;
            let follows_directly = header.is_some() && blocks.position() == expected_at + BLOCK as u64;
            if extended.is_some() && !follows_directly {
                contents.findings.push(no_member_follows(expected_at).into());
                extended = None;
            }
            let Some(header) = header else { return Ok(None) };
            let size = header.size().ok_or_else(|| no_valid_size(expected_at))?;
            match header.type_flag() {
                type_flag::GNU_LONG_NAME => {
                    extended.get_or_insert_default().long_name = Some(read_long_text(size, blocks)?);
                }
                type_flag::GNU_LONG_LINK => {
                    extended.get_or_insert_default().long_link = Some(read_long_text(size, blocks)?);
                }
                type_flag::PAX | type_flag::SOLARIS_PAX => {
                    extended.get_or_insert_default().pax = read_pax_header(size, blocks)?;
                }
                type_flag::PAX_GLOBAL => {
                    for field in read_pax_header(size, blocks)?.fields {
                        self.metadata.add_global(field, contents)?;
                    }
                }
                type_flag::GNU_VOLUME_LABEL => {
                    blocks.read_header_data(size)?;
                    // Any extended headers were about the label.
                    extended = None;
                    let label = PaxField { keyword: b"GNU.volume.label".into(), value: header.path() };
                    self.metadata.add_global(label, contents)?;
                }
                type_flag::GNU_CONTINUED_FILE => {
                    return Err(Fault::new(FaultKind::Unsupported, "it is one volume of a multi-volume tar"));
                }
                _ => {
                    let extended = extended.unwrap_or_default();
                    return Ok(Some(MemberHeaders { extended, own: header, own_size: size }));
                }
            }
        }
    }

    fn make_member(
        &mut self,
        headers: &MemberHeaders,
        ordinal: usize,
        blocks: &mut TarBlocks<impl TarInput>,
    ) -> Result<TarMember, Fault> {
        let name = headers.name();
        let data_bytes = headers.data_bytes()?;
        let kind = settle_kind(headers, &name, data_bytes, blocks)?;
        let mut member = Member { ordinal, path: MemberPath::new(&*name), kind, ..Member::default() };
        if headers.own.type_flag() == type_flag::GNU_DUMP_FOLDER {
            let listed_names = blocks.read_header_data(data_bytes)?;
            if self.attributes == Attributes::Keep {
                member.add_attribute("GNU.dumpdir", listed_names);
            }
        }
        self.metadata.describe(&mut member, &headers.own, &headers.extended.pax);
        if self.attributes == Attributes::Keep {
            metadata::add_attributes(&mut member, &headers.own, &headers.extended.pax);
        }
        let mut found = self.locate_content(member, headers, data_bytes, blocks)?;
        check_name_lengths(&found.member, headers.link_target())?;
        if kind == Kind::HardLink {
            found.member.extra.get_or_insert_default().link = Some(MemberPath::new(headers.link_target()));
        }
        Ok(found)
    }

    /// Finds how the member's content lies in the tar, and fills in the member's size and place.
    fn locate_content(
        &mut self,
        mut member: Member,
        headers: &MemberHeaders,
        data_bytes: u64,
        blocks: &mut TarBlocks<impl TarInput>,
    ) -> Result<TarMember, Fault> {
        // Only a file has data, whatever size the header of another kind gives.
        let mut stored_bytes = 0;
        let mut layout = ContentLayout::Whole;
        if member.kind == Kind::Symlink {
            member.size = headers.link_target().len() as u64;
            layout = ContentLayout::LinkTarget(headers.link_target().into());
        } else if member.kind == Kind::File {
            if let Some(map) = sparse::read_map(&headers.own, &headers.extended.pax, data_bytes, blocks)? {
                self.count_holes(&map)?;
                member.size = map.size;
                stored_bytes = map.stored_bytes;
                layout = ContentLayout::Sparse(map);
            } else {
                member.size = data_bytes;
                stored_bytes = data_bytes;
            }
        }
        member.offset = blocks.position();
        member.packed = Some(stored_bytes);
        Ok(TarMember { member, layout, stored_bytes })
    }

    /// Holes take no room in the tar but must be hashed, so their total size has a limit.
    fn count_holes(&mut self, map: &SparseMap) -> Result<(), Fault> {
        self.hole_bytes += map.hole_bytes();
        if self.hole_bytes > limits::SPARSE_HOLE_BYTES {
            let most = text::size(limits::SPARSE_HOLE_BYTES);
            return Err(Fault::limit(format!("its sparse files have more than {most} of holes")));
        }
        Ok(())
    }
}

fn read_long_text(size: u64, blocks: &mut TarBlocks<impl TarInput>) -> Result<Vec<u8>, Fault> {
    let data = blocks.read_header_data(size)?;
    Ok(header::text(&data).into())
}

fn read_pax_header(size: u64, blocks: &mut TarBlocks<impl TarInput>) -> Result<PaxHeader, Fault> {
    PaxHeader::parse(&blocks.read_header_data(size)?)
}

/// Writers differ in whether a size in the header of a folder or a hard link announces data. The next block
/// shows it.
fn settle_kind(
    headers: &MemberHeaders,
    name: &[u8],
    data_bytes: u64,
    blocks: &mut TarBlocks<impl TarInput>,
) -> Result<Kind, Fault> {
    let kind = kind_of(headers.own.type_flag(), name, data_bytes);
    if data_bytes == 0 {
        return Ok(kind);
    }
    // A v7 tar may give the size that the folder had on its disk. A header or the end marker then follows.
    if kind == Kind::File && name.ends_with(b"/") {
        let next = blocks.input.look_ahead(2 * BLOCK)?;
        if header::is_header(&next) || header::is_zeros(&next) {
            return Ok(Kind::Folder);
        }
    }
    // In the pax format a hard link may carry the data once more (POSIX, "pax Header Block").
    if kind == Kind::HardLink && !headers.extended.pax.fields.is_empty() {
        let next = blocks.input.look_ahead(BLOCK)?;
        let may_be_header = header::is_header(&next) || header::has_ustar_magic(&next);
        if !may_be_header && !header::is_zeros(&next) {
            return Ok(Kind::File);
        }
    }
    Ok(kind)
}

fn kind_of(flag: u8, name: &[u8], data_bytes: u64) -> Kind {
    match flag {
        type_flag::HARD_LINK => Kind::HardLink,
        type_flag::SYMLINK => Kind::Symlink,
        type_flag::CHARACTER_DEVICE => Kind::CharacterDevice,
        type_flag::BLOCK_DEVICE => Kind::BlockDevice,
        type_flag::FOLDER | type_flag::GNU_DUMP_FOLDER => Kind::Folder,
        type_flag::FIFO => Kind::Fifo,
        // A v7 tar has no flag for a folder, and marks one by its name.
        _ if name.ends_with(b"/") && data_bytes == 0 => Kind::Folder,
        _ => Kind::File,
    }
}

fn check_name_lengths(member: &Member, link_target: &[u8]) -> Result<(), Fault> {
    let mut longest = link_target.len();
    if let Some(owner) = &member.owner {
        longest = longest.max(owner.user.len()).max(owner.group.len());
    }
    if longest > limits::NAME_BYTES {
        let most = limits::NAME_BYTES;
        return Err(Fault::limit(format!("a link's target or an owner's name is longer than {most} bytes")));
    }
    Ok(())
}

fn no_member_follows(position: u64) -> Fault {
    Fault::malformed(format!("no member follows the extended header that ends at byte {position} of the tar"))
}

fn no_valid_size(position: u64) -> Fault {
    Fault::malformed(format!("the header at byte {position} of the tar has no valid size"))
}
