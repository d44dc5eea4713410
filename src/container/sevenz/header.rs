//! Reads the header once before the crate does, for what the crate neither checks nor keeps.

use std::io::{self, BufReader, Read};

use sevenz_rust2::{Archive, Password};

use super::{
    MAGIC, START_HEADER_BYTES,
    block::Blocks,
    fault,
    outline::{Outline, Properties, id},
};
use crate::{
    container::zip::format::Fields,
    model::{Fault, FaultKind, Finding, limits, text},
    store::Source,
};

/// More than enough to say where a packed header lies, and how it is packed.
const PACKED_HEADER_INFO_BYTES: u64 = 64 * limits::KIB;

#[derive(Default)]
pub(super) struct Header {
    /// The archive ends here.
    pub end: u64,
    /// What the start header, the header and its packed form take of the file.
    pub stored_bytes: u64,
    /// Comments and unknown properties.
    pub attributes: Properties,
    /// Damage that leaves the members readable.
    pub damage: Option<Finding>,
}

/// Fails if the header is damaged, or would make the crate take more memory than the limits allow.
pub(super) fn read(source: &Source) -> Result<Header, Fault> {
    let start_header = source.read_range(0, START_HEADER_BYTES as usize)?;
    let mut fields = Fields(start_header.get(8..).unwrap_or_default());
    if fields.number(4) != u64::from(crc32fast::hash(fields.0)) {
        return Err(Fault::new(FaultKind::Crc, "the 7z start header does not match its CRC"));
    }
    let start = START_HEADER_BYTES.saturating_add(fields.number(8));
    let size = fields.number(8);
    let crc = fields.number(4);
    let end = start.saturating_add(size);
    if end > source.size() {
        return Err(Fault::truncated("the archive, before its list of members"));
    }
    let mut header = Header { end, stored_bytes: START_HEADER_BYTES + size, ..Header::default() };
    let mut span = source.span();
    span.select(start, end);
    if span.peek(1)? != [id::ENCODED_HEADER] {
        header.attributes = outline(&mut span, size, Some(crc), source)?;
        return Ok(header);
    }
    let stored = span.peek(PACKED_HEADER_INFO_BYTES as usize)?;
    if u64::from(crc32fast::hash(&stored)) != crc {
        return Err(crc_mismatch());
    }
    header.read_packed(&stored[1..], source)?;
    Ok(header)
}

impl Header {
    fn read_packed(&mut self, streams_info: &[u8], source: &Source) -> Result<(), Fault> {
        let archive = as_archive_of_one_file(streams_info, source)?;
        let Some(block) = archive.blocks.first() else {
            return Err(Fault::malformed("the 7z does not say where its header lies"));
        };
        let (size, crc) = (block.get_unpack_size(), block.has_crc.then_some(block.crc));
        let blocks = Blocks { source, archive: &archive };
        self.stored_bytes = self.stored_bytes.saturating_add(blocks.packed_size(0));
        blocks.read_whole(0, &mut |input| {
            self.attributes = outline(input, size, crc, source)?;
            // The crate stops at the header's last byte, while 7-Zip also wants its stream to end soundly.
            match input.read(&mut [0]).map_err(Fault::from) {
                Ok(0) => {}
                Err(fault) if !fault.is_damage() => return Err(fault),
                _ => {
                    self.damage =
                        Some(Fault::malformed("the end of the 7z's packed header is corrupt").into())
                }
            }
            Ok(())
        })
    }
}

/// The crate does not give out a packed header, but decodes it as the content of a made-up archive.
fn as_archive_of_one_file(streams_info: &[u8], source: &Source) -> Result<Archive, Fault> {
    let mut rest = streams_info;
    Outline::new(&mut rest, source.size()).packed_header_info()?;
    let header = [
        &[id::HEADER, id::MAIN_STREAMS_INFO],
        &streams_info[..streams_info.len() - rest.len()],
        &[id::SUB_STREAMS_INFO, id::END, id::END],
        &[id::FILES_INFO, 1, id::END, id::END],
    ]
    .concat();
    let (offset, size, crc) = (0u64, header.len() as u64, crc32fast::hash(&header));
    let start = [&offset.to_le_bytes()[..], &size.to_le_bytes(), &crc.to_le_bytes()].concat();
    let version = b"\0\x04";
    let bytes = [MAGIC, version, &crc32fast::hash(&start).to_le_bytes(), &start, &header].concat();
    Archive::read(&mut io::Cursor::new(bytes), &Password::empty()).map_err(fault)
}

/// Checks the `size` bytes of a header, and returns its attributes.
fn outline(input: &mut dyn Read, size: u64, crc: Option<u64>, source: &Source) -> Result<Properties, Fault> {
    if size > limits::DECODER_WINDOW_BYTES {
        let most = text::size(limits::DECODER_WINDOW_BYTES);
        return Err(Fault::limit(format!("its list of members is larger than {most}")));
    }
    let mut input = BufReader::new(flate2::CrcReader::new(input.take(size)));
    let outlined = Outline::new(&mut input, source.size()).header(size);
    // A count that rot has raised is damage, and no limit. So the CRC has the first word.
    io::copy(&mut input, &mut io::sink())?;
    if crc.is_some_and(|crc| crc != u64::from(input.get_ref().crc().sum())) {
        return Err(crc_mismatch());
    }
    outlined
}

fn crc_mismatch() -> Fault {
    Fault::new(FaultKind::Crc, "the 7z's list of members does not match its CRC")
}
