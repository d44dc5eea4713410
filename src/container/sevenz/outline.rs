//! Counts what a 7z header declares, before the crate makes room for it.
//!
//! The header is read as a stream, in the order of `DOC/7zFormat.txt` in the LZMA SDK, which calls a
//! block a folder. Only its structure is followed: the crate then checks what the values mean.

use std::io::{self, BufRead, Read};

use crate::{
    container::walk::check_member_count,
    model::{Fault, FaultKind, limits, memory, text},
};

/// The property IDs of the specification.
pub(super) mod id {
    pub const END: u8 = 0x00;
    pub const HEADER: u8 = 0x01;
    pub const ARCHIVE_PROPERTIES: u8 = 0x02;
    pub const ADDITIONAL_STREAMS_INFO: u8 = 0x03;
    pub const MAIN_STREAMS_INFO: u8 = 0x04;
    pub const FILES_INFO: u8 = 0x05;
    pub const PACK_INFO: u8 = 0x06;
    pub const UNPACK_INFO: u8 = 0x07;
    pub const SUB_STREAMS_INFO: u8 = 0x08;
    pub const SIZE: u8 = 0x09;
    pub const CRC: u8 = 0x0a;
    pub const FOLDER: u8 = 0x0b;
    pub const CODERS_UNPACK_SIZE: u8 = 0x0c;
    pub const NUM_UNPACK_STREAM: u8 = 0x0d;
    pub const EMPTY_STREAM: u8 = 0x0e;
    pub const NAME: u8 = 0x11;
    pub const WIN_ATTRIBUTES: u8 = 0x15;
    pub const ENCODED_HEADER: u8 = 0x17;
    pub const DUMMY: u8 = 0x19;
}

/// So many members, blocks or streams take little memory, whatever else the header says.
const HARMLESS_COUNT: u64 = 1 << 16;
/// One UTF-16 unit, and the zero after it.
const SHORTEST_NAME_BYTES: u64 = 4;
/// About what the crate holds for a block or a coder.
const BYTES_PER_BLOCK: u64 = 400;
/// 7-Zip accepts no more coders or streams in one block.
const MOST_IN_BLOCK: u64 = 64;

/// Pairs of a key and a value.
pub(super) type Properties = Vec<(Vec<u8>, Vec<u8>)>;

pub(super) struct Outline<R> {
    input: R,
    archive_bytes: u64,
    /// Those of all blocks so far.
    coders: u64,
    /// Comments and other properties that the crate passes over, as attributes of the archive.
    other_properties: Properties,
    other_property_bytes: u64,
}

fn corrupt() -> Fault {
    Fault::malformed("the 7z is corrupt (its header is not in the order of the format)")
}

fn unsupported() -> Fault {
    Fault::new(FaultKind::Unsupported, "its 7z header has external parts, which fonds cannot read")
}

fn expect(found: u8, wanted: u8) -> Result<(), Fault> {
    if found == wanted { Ok(()) } else { Err(corrupt()) }
}

impl<R: BufRead> Outline<R> {
    pub fn new(input: R, archive_bytes: u64) -> Self {
        Self { input, archive_bytes, coders: 0, other_properties: Vec::new(), other_property_bytes: 0 }
    }

    /// Checks a whole header of this size, and returns the properties that the crate passes over.
    pub fn header(mut self, header_bytes: u64) -> Result<Properties, Fault> {
        expect(self.byte()?, id::HEADER)?;
        let mut next = self.byte()?;
        if next == id::ARCHIVE_PROPERTIES {
            while let Some((property, size)) = self.property()? {
                self.keep(format!("7z.archive-property.{property:02x}"), size)?;
            }
            next = self.byte()?;
        }
        if next == id::ADDITIONAL_STREAMS_INFO {
            return Err(unsupported());
        }
        if next == id::MAIN_STREAMS_INFO {
            self.streams_info()?;
            next = self.byte()?;
        }
        let mut members = 0;
        if next == id::FILES_INFO {
            members = self.files_info()?;
            next = self.byte()?;
        }
        expect(next, id::END)?;
        if header_bytes > limits::HEADER_BYTES + members * limits::SEVEN_Z_BYTES_PER_MEMBER {
            let (size, members) = (text::size(header_bytes), text::count(members, "member"));
            return Err(Fault::limit(format!("its header takes {size} for {members}")));
        }
        // The crate holds the header whole, and the names in it once more.
        memory::check_room(2 * header_bytes, "its 7z header")?;
        Ok(self.other_properties)
    }

    /// Checks where a packed header lies and how it is packed.
    pub fn packed_header_info(mut self) -> Result<(), Fault> {
        expect(self.byte()?, id::PACK_INFO)?;
        self.pack_info()?;
        expect(self.byte()?, id::UNPACK_INFO)?;
        self.unpack_info().map(drop)
    }

    fn streams_info(&mut self) -> Result<(), Fault> {
        let mut next = self.byte()?;
        if next == id::PACK_INFO {
            self.pack_info()?;
            next = self.byte()?;
        }
        let mut block_has_crc = Vec::new();
        if next == id::UNPACK_INFO {
            block_has_crc = self.unpack_info()?;
            next = self.byte()?;
        }
        if next == id::SUB_STREAMS_INFO {
            self.sub_streams_info(&block_has_crc)?;
            next = self.byte()?;
        }
        expect(next, id::END)
    }

    fn pack_info(&mut self) -> Result<(), Fault> {
        let _position = self.number()?;
        let streams = self.number()?;
        self.check_against_archive(streams, "packed streams")?;
        let mut next = self.byte()?;
        if next == id::SIZE {
            self.skip_numbers(streams)?;
            next = self.byte()?;
        }
        if next == id::CRC {
            self.digests(streams)?;
            next = self.byte()?;
        }
        expect(next, id::END)
    }

    /// Returns for each block whether it has a CRC.
    fn unpack_info(&mut self) -> Result<Vec<bool>, Fault> {
        expect(self.byte()?, id::FOLDER)?;
        let blocks = self.number()?;
        self.check_against_archive(blocks, "blocks")?;
        let is_external = self.byte()? != 0;
        if is_external {
            return Err(unsupported());
        }
        for _ in 0..blocks {
            self.block()?;
        }
        expect(self.byte()?, id::CODERS_UNPACK_SIZE)?;
        self.skip_numbers(self.coders)?;
        let mut has_crc = vec![false; blocks as usize];
        let mut next = self.byte()?;
        if next == id::CRC {
            has_crc = self.digests(blocks)?;
            next = self.byte()?;
        }
        expect(next, id::END)?;
        Ok(has_crc)
    }

    fn block(&mut self) -> Result<(), Fault> {
        let coders = self.number()?;
        if !(1..=MOST_IN_BLOCK).contains(&coders) {
            return Err(corrupt());
        }
        self.coders += coders;
        self.check_against_archive(self.coders, "coders")?;
        let mut inputs = 0;
        for _ in 0..coders {
            inputs += self.coder()?;
        }
        // Each coder has one output, and all outputs but the last are bound to an input.
        let bind_pairs = coders - 1;
        self.skip_numbers(2 * bind_pairs)?;
        let packed_streams = inputs.saturating_sub(bind_pairs);
        if packed_streams > 1 {
            self.skip_numbers(packed_streams)?;
        }
        Ok(())
    }

    /// Returns the number of its input streams.
    fn coder(&mut self) -> Result<u64, Fault> {
        let flags = self.byte()?;
        let method_bytes = flags & 0x0f;
        let is_complex = flags & 0x10 != 0;
        let has_properties = flags & 0x20 != 0;
        self.skip(method_bytes.into())?;
        let (inputs, outputs) = if is_complex { (self.number()?, self.number()?) } else { (1, 1) };
        if inputs > MOST_IN_BLOCK || outputs != 1 {
            return Err(corrupt());
        }
        if has_properties {
            let size = self.number()?;
            self.skip(size)?;
        }
        Ok(inputs)
    }

    /// The members with content, of which a block holds one unless this says otherwise.
    fn sub_streams_info(&mut self, block_has_crc: &[bool]) -> Result<(), Fault> {
        let mut next = self.byte()?;
        let has_counts = next == id::NUM_UNPACK_STREAM;
        let (mut members, mut sizes, mut digests) = (0u64, 0, 0);
        for &has_crc in block_has_crc {
            let in_block = if has_counts { self.number()? } else { 1 };
            members = members.saturating_add(in_block);
            check_member_count(members)?;
            // The block's size gives that of its last member, and its CRC that of its only one.
            sizes += in_block.saturating_sub(1);
            digests += if in_block == 1 && has_crc { 0 } else { in_block };
        }
        if has_counts {
            next = self.byte()?;
        }
        if next == id::SIZE {
            self.skip_numbers(sizes)?;
            next = self.byte()?;
        } else if sizes > 0 {
            return Err(corrupt());
        }
        if next == id::CRC {
            self.digests(digests)?;
            next = self.byte()?;
        }
        expect(next, id::END)
    }

    /// Returns the number of members.
    fn files_info(&mut self) -> Result<u64, Fault> {
        let members = self.number()?;
        check_member_count(members)?;
        let mut name_bytes = 0;
        while let Some((property, size)) = self.property()? {
            if property == id::NAME {
                name_bytes = size;
            }
            match property {
                id::EMPTY_STREAM..=id::WIN_ATTRIBUTES | id::DUMMY => self.skip(size)?,
                _ => self.keep(format!("7z.files-property.{property:02x}"), size)?,
            }
        }
        if members > HARMLESS_COUNT && name_bytes < members * SHORTEST_NAME_BYTES {
            return Err(Fault::limit(format!("it declares {members} members, but has no names for them")));
        }
        Ok(members)
    }

    /// A real archive has at least a byte of packed data for each block, coder and stream.
    fn check_against_archive(&self, count: u64, what: &str) -> Result<(), Fault> {
        let most = self.archive_bytes.clamp(HARMLESS_COUNT, limits::MEMBERS as u64);
        if count > most {
            return Err(Fault::limit(format!("it declares more than {most} {what}")));
        }
        memory::check_room(count * BYTES_PER_BLOCK, "its 7z header")
    }

    /// The ID and the size of the next property, unless the list ends.
    fn property(&mut self) -> Result<Option<(u8, u64)>, Fault> {
        match self.byte()? {
            id::END => Ok(None),
            property => Ok(Some((property, self.number()?))),
        }
    }

    fn keep(&mut self, key: String, size: u64) -> Result<(), Fault> {
        self.other_property_bytes = self.other_property_bytes.saturating_add(size);
        let is_too_many = self.other_properties.len() as u64 == HARMLESS_COUNT;
        if is_too_many || self.other_property_bytes > limits::HEADER_BYTES {
            return Err(Fault::limit("its header has too many comments and unknown properties"));
        }
        let mut value = vec![0; size as usize];
        self.input.read_exact(&mut value)?;
        self.other_properties.push((key.into(), value));
        Ok(())
    }

    /// Passes over a list of CRCs, and returns which of its items have one.
    fn digests(&mut self, count: u64) -> Result<Vec<bool>, Fault> {
        let mut is_defined = vec![true; count as usize];
        let all_are_defined = self.byte()? != 0;
        if !all_are_defined {
            for eight in is_defined.chunks_mut(8) {
                let bits = self.byte()?;
                for (index, flag) in eight.iter_mut().enumerate() {
                    *flag = bits & (0x80 >> index) != 0;
                }
            }
        }
        self.skip(4 * is_defined.iter().filter(|&&flag| flag).count() as u64)?;
        Ok(is_defined)
    }

    /// The leading ones of the first byte count the low bytes that follow. Its other bits are the highest.
    fn number(&mut self) -> Result<u64, Fault> {
        let first = self.byte()?;
        let length = first.leading_ones() as usize;
        let mut bytes = [0; 8];
        self.input.read_exact(&mut bytes[..length])?;
        if let Some(highest) = bytes.get_mut(length) {
            *highest = first & (0x7f >> length);
        }
        Ok(u64::from_le_bytes(bytes))
    }

    fn skip_numbers(&mut self, count: u64) -> Result<(), Fault> {
        (0..count).try_for_each(|_| self.number().map(drop))
    }

    fn byte(&mut self) -> Result<u8, Fault> {
        let mut byte = [0];
        self.input.read_exact(&mut byte)?;
        Ok(byte[0])
    }

    fn skip(&mut self, length: u64) -> Result<(), Fault> {
        let skipped = io::copy(&mut self.input.by_ref().take(length), &mut io::sink())?;
        if skipped == length { Ok(()) } else { Err(corrupt()) }
    }
}
