//! The header of a 7z is read here once before the crate reads it, for what the crate neither checks nor
//! keeps. A header that passes matches its CRC, and cannot make the crate exceed our limits on memory.
//!
//! The header is usually packed. Its place then holds only a "HeaderInfo" (see 7zFormat), which describes
//! the packed header as a block.

use std::io::{self, BufReader, Read};

use sevenz_rust2::{Archive, Password};

use super::{
    blocks::SevenZBlocks,
    errors::{fault_of, in_whole_file},
    header_input::id,
    outline::Outline,
    signature::{SIGNATURE_HEADER_BYTES, StartHeader},
};
use crate::{
    container::contents::Attribute,
    model::{Fault, FaultKind, Finding, limits, text},
    store::{Source, Span},
};

/// This is more than enough to say where a packed header lies, and how it is packed.
const PACKED_HEADER_INFO_BYTES: u64 = 64 * limits::KIB;

/// What we know of a header beyond what the crate tells us.
pub struct CheckedHeader {
    /// Where the header, and with it the 7z, ends in the file.
    pub end: u64,
    /// What the signature header, the header and its packed form take of the file.
    pub stored_bytes: u64,
    /// A 7z without members has no header at all.
    pub is_absent: bool,
    /// Comments and unknown properties.
    pub attributes: Vec<Attribute>,
    /// Damage that leaves the members readable.
    pub damage: Option<Finding>,
}

impl CheckedHeader {
    /// Fails if the header is damaged, or would make the crate take more memory than the limits allow.
    pub fn read(source: &Source) -> Result<Self, Fault> {
        let start_header = StartHeader::read(source)?;
        let start = SIGNATURE_HEADER_BYTES.saturating_add(start_header.next_header_offset);
        let size = start_header.next_header_size;
        let crc = start_header.next_header_crc;
        let end = start.saturating_add(size);
        if end > source.size() {
            return Err(Fault::truncated("the archive, before its list of members"));
        }
        let stored_bytes = SIGNATURE_HEADER_BYTES + size;
        let mut header =
            Self { end, stored_bytes, is_absent: size == 0, attributes: Vec::new(), damage: None };
        if header.is_absent {
            if start_header.next_header_offset > 0 {
                return Err(Fault::malformed("the 7z has data, but no list of members"));
            }
            return Ok(header);
        }
        let mut span = Span::of(source);
        span.select(start, end);
        let is_packed = span.peek(1)? == [id::ENCODED_HEADER];
        if is_packed {
            let header_info = span.peek(PACKED_HEADER_INFO_BYTES as usize)?;
            if crc32fast::hash(&header_info) != crc {
                return Err(crc_mismatch());
            }
            let after_id = header_info.get(1..).unwrap_or_default();
            header.read_packed(after_id, source).map_err(in_whole_file)?;
        } else {
            header.attributes =
                check_unpacked_header(&mut span, size, Some(crc.into()), source).map_err(in_whole_file)?;
        }
        Ok(header)
    }

    /// Decodes and checks the packed header that `streams_info` describes.
    fn read_packed(&mut self, streams_info: &[u8], source: &Source) -> Result<(), Fault> {
        const ONLY_BLOCK: usize = 0;
        let archive = as_archive_of_one_file(streams_info, source)?;
        let Some(block) = archive.blocks.get(ONLY_BLOCK) else {
            return Err(Fault::malformed("the 7z does not say where its header lies"));
        };
        let size = block.get_unpack_size();
        let crc = if block.has_crc { Some(block.crc) } else { None };
        let blocks = SevenZBlocks { source, archive: &archive };
        self.stored_bytes = self.stored_bytes.saturating_add(blocks.packed_size(ONLY_BLOCK));
        blocks.read_single_file(ONLY_BLOCK, &mut |input| {
            self.attributes = check_unpacked_header(input, size, crc, source)?;
            if !is_at_sound_end(input)? {
                self.damage = Some(Fault::malformed("the end of the 7z's packed header is corrupt").into());
            }
            Ok(())
        })
    }
}

/// The crate stops at the last byte of a packed header, while 7-Zip also wants its stream to end soundly.
fn is_at_sound_end(input: &mut dyn Read) -> Result<bool, Fault> {
    match input.read(&mut [0]).map_err(Fault::from) {
        Ok(length) => Ok(length == 0),
        Err(fault) if fault.is_damage() => Ok(false),
        Err(fault) => Err(fault),
    }
}

/// The crate does not give out a packed header. It does decode one as the content of a file, so this makes up
/// an archive whose only file lies where the packed header does.
fn as_archive_of_one_file(streams_info: &[u8], source: &Source) -> Result<Archive, Fault> {
    let mut unread = streams_info;
    Outline::new(&mut unread, source.size()).check_packed_header_info()?;
    let pack_and_coders_info = &streams_info[..streams_info.len() - unread.len()];
    let file_count = 1;

    let mut header = vec![id::HEADER, id::MAIN_STREAMS_INFO];
    header.extend(pack_and_coders_info);
    header.extend([id::SUB_STREAMS_INFO, id::END]);
    header.push(id::END); // This ends the streams info.
    header.extend([id::FILES_INFO, file_count, id::END]);
    header.push(id::END); // This ends the header.

    let start_header = StartHeader {
        next_header_offset: 0,
        next_header_size: header.len() as u64,
        next_header_crc: crc32fast::hash(&header),
    };
    let archive = [start_header.to_signature_header(), header].concat();
    Archive::read(&mut io::Cursor::new(archive), &Password::empty()).map_err(fault_of)
}

/// Checks the `size` bytes of a header, and returns its attributes.
fn check_unpacked_header(
    input: &mut dyn Read,
    size: u64,
    recorded_crc: Option<u64>,
    source: &Source,
) -> Result<Vec<Attribute>, Fault> {
    if size > limits::DECODER_WINDOW_BYTES {
        let most = text::size(limits::DECODER_WINDOW_BYTES);
        return Err(Fault::limit(format!("its list of members is larger than {most}")));
    }
    let mut input = BufReader::new(flate2::CrcReader::new(input.take(size)));
    let outlined = Outline::new(&mut input, source.size()).check_header(size);
    // Damage can raise a count above a limit, and must still be reported as damage. So the rest of the
    // header is read, and a wrong CRC counts before any fault of the outline.
    io::copy(&mut input, &mut io::sink())?;
    let actual_crc = u64::from(input.get_ref().crc().sum());
    if recorded_crc.is_some_and(|recorded| recorded != actual_crc) {
        return Err(crc_mismatch());
    }
    outlined
}

fn crc_mismatch() -> Fault {
    Fault::new(FaultKind::Crc, "the 7z's list of members does not match its CRC")
}
