//! The crate makes room for all that a 7z header declares, before it has seen any of it. So the header is
//! first followed here, and every count in it is held against the limits.
//!
//! Each method reads the part of 7zFormat that its comment names. Only the structure is checked. The crate
//! then checks what the values mean.

use std::io::BufRead;

use super::header_input::{HeaderInput, id, out_of_order, require_id};
use crate::{
    container::contents::{Attribute, check_member_count},
    model::{Fault, FaultKind, limits, memory, text},
};

/// So many members, blocks or streams take little memory, whatever else the header says.
const HARMLESS_COUNT: u64 = 1 << 16;
/// A name has at least one UTF-16 unit, and the zero after it.
const SHORTEST_NAME_BYTES: u64 = 4;
/// About what the crate holds for a block or a coder.
const BYTES_PER_BLOCK: u64 = 400;
/// 7-Zip accepts no more coders or streams than this in one block.
const MOST_IN_BLOCK: u64 = 64;

// The first byte of a coder has these parts (7zFormat, "Folder").
const CODER_ID_SIZE_MASK: u8 = 0x0f;
const CODER_IS_COMPLEX: u8 = 0x10;
const CODER_HAS_PROPERTIES: u8 = 0x20;

/// Follows the structure of one header.
pub struct Outline<R> {
    input: HeaderInput<R>,
    archive_bytes: u64,
    /// The number of coders in all blocks so far.
    coders: u64,
    /// Comments and other properties that the crate passes over, as attributes of the archive.
    other_properties: Vec<Attribute>,
    other_property_bytes: u64,
}

impl<R: BufRead> Outline<R> {
    pub fn new(input: R, archive_bytes: u64) -> Self {
        Self {
            input: HeaderInput(input),
            archive_bytes,
            coders: 0,
            other_properties: Vec::new(),
            other_property_bytes: 0,
        }
    }

    /// Checks a whole "Header" of this size, and returns the properties that the crate passes over.
    pub fn check_header(mut self, header_bytes: u64) -> Result<Vec<Attribute>, Fault> {
        require_id(self.input.byte()?, id::HEADER)?;
        let mut next_id = self.input.byte()?;
        if next_id == id::ARCHIVE_PROPERTIES {
            self.archive_properties()?;
            next_id = self.input.byte()?;
        }
        if next_id == id::ADDITIONAL_STREAMS_INFO {
            return Err(external_parts());
        }
        if next_id == id::MAIN_STREAMS_INFO {
            self.streams_info()?;
            next_id = self.input.byte()?;
        }
        let mut members = 0;
        if next_id == id::FILES_INFO {
            members = self.files_info()?;
            next_id = self.input.byte()?;
        }
        require_id(next_id, id::END)?;
        check_header_size(header_bytes, members)?;
        Ok(self.other_properties)
    }

    /// Checks the start of a "HeaderInfo", which says where a packed header lies and how it is packed.
    pub fn check_packed_header_info(mut self) -> Result<(), Fault> {
        require_id(self.input.byte()?, id::PACK_INFO)?;
        self.pack_info()?;
        require_id(self.input.byte()?, id::UNPACK_INFO)?;
        self.coders_info()?;
        Ok(())
    }

    /// Reads "ArchiveProperties".
    fn archive_properties(&mut self) -> Result<(), Fault> {
        while let Some(property) = self.input.next_property()? {
            self.keep_property(format!("7z.archive-property.{:02x}", property.id), property.size)?;
        }
        Ok(())
    }

    /// Reads "Streams Info".
    fn streams_info(&mut self) -> Result<(), Fault> {
        let mut next_id = self.input.byte()?;
        if next_id == id::PACK_INFO {
            self.pack_info()?;
            next_id = self.input.byte()?;
        }
        let mut block_has_crc = Vec::new();
        if next_id == id::UNPACK_INFO {
            block_has_crc = self.coders_info()?;
            next_id = self.input.byte()?;
        }
        if next_id == id::SUB_STREAMS_INFO {
            self.sub_streams_info(&block_has_crc)?;
            next_id = self.input.byte()?;
        }
        require_id(next_id, id::END)
    }

    /// Reads "PackInfo", which says where the packed streams lie.
    fn pack_info(&mut self) -> Result<(), Fault> {
        let _position = self.input.number()?;
        let streams = self.input.number()?;
        self.check_count(streams, "packed streams")?;
        let mut next_id = self.input.byte()?;
        if next_id == id::SIZE {
            self.input.skip_numbers(streams)?;
            next_id = self.input.byte()?;
        }
        if next_id == id::CRC {
            self.input.skip_crcs(streams)?;
            next_id = self.input.byte()?;
        }
        require_id(next_id, id::END)
    }

    /// Reads "Coders Info", which lists the blocks. Returns for each block whether it has a CRC.
    fn coders_info(&mut self) -> Result<Vec<bool>, Fault> {
        require_id(self.input.byte()?, id::FOLDER)?;
        let blocks = self.input.number()?;
        self.check_count(blocks, "blocks")?;
        let is_external = self.input.byte()? != 0;
        if is_external {
            return Err(external_parts());
        }
        for _ in 0..blocks {
            self.block()?;
        }
        require_id(self.input.byte()?, id::CODERS_UNPACK_SIZE)?;
        self.input.skip_numbers(self.coders)?;
        let mut has_crc = vec![false; blocks as usize];
        let mut next_id = self.input.byte()?;
        if next_id == id::CRC {
            has_crc = self.input.skip_crcs(blocks)?;
            next_id = self.input.byte()?;
        }
        require_id(next_id, id::END)?;
        Ok(has_crc)
    }

    /// Reads a "Folder", which gives the coders of one block and how they are joined.
    fn block(&mut self) -> Result<(), Fault> {
        let coders = self.input.number()?;
        if !(1..=MOST_IN_BLOCK).contains(&coders) {
            return Err(out_of_order());
        }
        self.coders += coders;
        self.check_count(self.coders, "coders")?;
        let mut inputs = 0;
        for _ in 0..coders {
            inputs += self.coder()?;
        }
        // Each coder has one output, and all outputs but the last are bound to an input.
        let bind_pairs = coders - 1;
        self.input.skip_numbers(2 * bind_pairs)?;
        // The other inputs are packed streams. Their indices are listed only if there are several.
        let packed_streams = inputs.saturating_sub(bind_pairs);
        if packed_streams > 1 {
            self.input.skip_numbers(packed_streams)?;
        }
        Ok(())
    }

    /// Reads one coder of a "Folder", and returns the number of its input streams.
    fn coder(&mut self) -> Result<u64, Fault> {
        let flags = self.input.byte()?;
        let method_id_bytes = flags & CODER_ID_SIZE_MASK;
        self.input.skip(method_id_bytes.into())?;
        let mut inputs = 1;
        if flags & CODER_IS_COMPLEX != 0 {
            inputs = self.input.number()?;
            let outputs = self.input.number()?;
            if inputs > MOST_IN_BLOCK || outputs != 1 {
                return Err(out_of_order());
            }
        }
        if flags & CODER_HAS_PROPERTIES != 0 {
            let properties_bytes = self.input.number()?;
            self.input.skip(properties_bytes)?;
        }
        Ok(inputs)
    }

    /// Reads "SubStreams Info", which divides the blocks into members. Without counts, each block holds one.
    fn sub_streams_info(&mut self, block_has_crc: &[bool]) -> Result<(), Fault> {
        let mut next_id = self.input.byte()?;
        let has_counts = next_id == id::NUM_UNPACK_STREAM;
        let mut members: u64 = 0;
        let mut listed_sizes = 0;
        let mut listed_crcs = 0;
        for &has_crc in block_has_crc {
            let members_in_block = if has_counts { self.input.number()? } else { 1 };
            members = members.saturating_add(members_in_block);
            check_member_count(members)?;
            // The size of a block's last member follows from the size of the block.
            listed_sizes += members_in_block.saturating_sub(1);
            // The CRC of a block with one member is also the CRC of that member.
            let shares_crc_with_block = members_in_block == 1 && has_crc;
            if !shares_crc_with_block {
                listed_crcs += members_in_block;
            }
        }
        if has_counts {
            next_id = self.input.byte()?;
        }
        if next_id == id::SIZE {
            self.input.skip_numbers(listed_sizes)?;
            next_id = self.input.byte()?;
        } else if listed_sizes > 0 {
            return Err(out_of_order());
        }
        if next_id == id::CRC {
            self.input.skip_crcs(listed_crcs)?;
            next_id = self.input.byte()?;
        }
        require_id(next_id, id::END)
    }

    /// Reads "FilesInfo", and returns the number of members.
    fn files_info(&mut self) -> Result<u64, Fault> {
        let members = self.input.number()?;
        check_member_count(members)?;
        let mut name_bytes = 0;
        while let Some(property) = self.input.next_property()? {
            if property.id == id::NAME {
                name_bytes = property.size;
            }
            let is_read_by_crate = (id::EMPTY_STREAM..=id::WIN_ATTRIBUTES).contains(&property.id);
            let is_padding = property.id == id::DUMMY;
            if is_read_by_crate || is_padding {
                self.input.skip(property.size)?;
            } else {
                self.keep_property(format!("7z.files-property.{:02x}", property.id), property.size)?;
            }
        }
        if members > HARMLESS_COUNT && name_bytes < members * SHORTEST_NAME_BYTES {
            return Err(Fault::limit(format!("it declares {members} members, but has no names for them")));
        }
        Ok(members)
    }

    /// A real archive has at least a byte of packed data for each block, coder and stream.
    fn check_count(&self, count: u64, what: &str) -> Result<(), Fault> {
        let most = self.archive_bytes.clamp(HARMLESS_COUNT, limits::MEMBERS as u64);
        if count > most {
            return Err(Fault::limit(format!("it declares more than {most} {what}")));
        }
        memory::check_room(count * BYTES_PER_BLOCK, "its 7z header")
    }

    /// Reads the data of a property, and keeps it as an attribute with this key.
    fn keep_property(&mut self, key: String, size: u64) -> Result<(), Fault> {
        self.other_property_bytes = self.other_property_bytes.saturating_add(size);
        let are_too_many = self.other_properties.len() as u64 == HARMLESS_COUNT;
        if are_too_many || self.other_property_bytes > limits::HEADER_BYTES {
            return Err(Fault::limit("its header has too many comments and unknown properties"));
        }
        let value = self.input.bytes(size)?;
        self.other_properties.push((key.into(), value));
        Ok(())
    }
}

fn check_header_size(header_bytes: u64, members: u64) -> Result<(), Fault> {
    if header_bytes > limits::HEADER_BYTES + members * limits::SEVEN_Z_BYTES_PER_MEMBER {
        let size = text::size(header_bytes);
        let members = text::count(members, "member");
        return Err(Fault::limit(format!("its header takes {size} for {members}")));
    }
    // The crate holds the header whole, and the names in it once more.
    memory::check_room(2 * header_bytes, "its 7z header")
}

fn external_parts() -> Fault {
    Fault::new(FaultKind::Unsupported, "its 7z header has external parts, which fonds cannot read")
}
