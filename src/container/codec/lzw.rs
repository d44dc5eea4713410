//! `.Z` is the format of Unix `compress`. We decode it ourselves, since the crates that read it hold the
//! whole file in memory.
//!
//! The format is defined only by that program. A header of three bytes is followed by LZW codes, lowest
//! bit first. Each code stands for a string in a table that grows as the codes are read, and the codes
//! widen with the table. There is no checksum and no end mark, so only the tar inside can show damage.

use std::io::Read;

use super::{
    bits::low_first_bits,
    decoder::{Advanced, Codec, Decoder},
};
use crate::{model::Fault, store::Span, threads::Meter};

const MAGIC: &[u8] = b"\x1f\x9d";
/// The first codes stand for the single bytes.
const SINGLE_BYTE_CODES: usize = 256;
/// In block mode, this code empties the table.
const CLEAR_CODE: usize = 256;
const FIRST_WIDTH: u32 = 9;
const LARGEST_WIDTH: u32 = 16;
/// One call of the decoder stops once it has this much output.
const OUTPUT_BYTES: usize = 128 << 10;

pub struct UnixCompress;

impl Codec for UnixCompress {
    fn extension(&self) -> &'static str {
        "Z"
    }

    fn starts_stream(&self, head: &[u8]) -> bool {
        head.starts_with(MAGIC)
    }

    fn decoder(&self, _meter: &Meter) -> Result<Box<dyn Decoder>, Fault> {
        Ok(Box::new(LzwDecoder::default()))
    }
}

/// What the byte after the magic number says.
#[derive(Default)]
struct LzwHeader {
    /// The width in bits at which the codes stop growing.
    final_width: u32,
    /// Whether [`CLEAR_CODE`] is in use.
    is_block_mode: bool,
}

impl LzwHeader {
    const BLOCK_MODE_FLAG: u8 = 0x80;

    fn read(input: &mut Span) -> Result<Self, Fault> {
        let mut bytes = [0; 3];
        input.read_exact(&mut bytes)?;
        let [_magic @ .., flags] = bytes;
        let final_width = u32::from(flags & !Self::BLOCK_MODE_FLAG);
        if !(FIRST_WIDTH..=LARGEST_WIDTH).contains(&final_width) {
            return Err(Fault::malformed("the header of the .Z file is corrupt"));
        }
        Ok(Self { final_width, is_block_mode: flags & Self::BLOCK_MODE_FLAG != 0 })
    }
}

/// A string in the table. It is an earlier string, and one more byte.
#[derive(Clone, Copy)]
struct TableString {
    prefix_code: u16,
    length: u16,
    last_byte: u8,
}

/// The code that was decoded last.
#[derive(Clone, Copy)]
struct PreviousCode {
    code: usize,
    /// The first byte of the code's string.
    first_byte: u8,
}

/// The error for a code that stands for no string.
struct InvalidCode;

#[derive(Default)]
struct LzwDecoder {
    header: LzwHeader,
    /// The string of each code. The table is empty until the header is read.
    table: Vec<TableString>,
    /// The width of the next code, in bits.
    width: u32,
    previous: Option<PreviousCode>,
    output: Vec<u8>,
    /// An invalid code was met. The next call reports it, once the output before it has been taken.
    is_corrupt: bool,
}

impl LzwDecoder {
    fn start(&mut self, input: &mut Span) -> Result<(), Fault> {
        self.header = LzwHeader::read(input)?;
        let single_byte = |byte| TableString { prefix_code: 0, length: 1, last_byte: byte };
        self.table = (0..=u8::MAX).map(single_byte).collect();
        self.clear_table();
        Ok(())
    }

    fn clear_table(&mut self) {
        self.table.truncate(SINGLE_BYTE_CODES);
        if self.header.is_block_mode {
            // This takes the place of the clear code, which stands for no string.
            self.table.push(TableString { prefix_code: 0, length: 0, last_byte: 0 });
        }
        self.width = FIRST_WIDTH;
        self.previous = None;
    }

    /// Codes come in groups of eight. A clear code or a change of width discards the rest of its group.
    fn decode_group(&mut self, group: &[u8]) -> Result<(), InvalidCode> {
        let width = self.width;
        let codes = group.len() * 8 / width as usize;
        for index in 0..codes {
            let code = low_first_bits(group, index * width as usize, width) as usize;
            if code == CLEAR_CODE && self.header.is_block_mode {
                self.clear_table();
                break;
            }
            self.decode_code(code)?;
            if self.needs_wider_codes() {
                self.width += 1;
                break;
            }
        }
        Ok(())
    }

    fn needs_wider_codes(&self) -> bool {
        // `compress -b 9` also goes on to ten bits.
        let widest = self.header.final_width.max(FIRST_WIDTH + 1);
        self.table.len() >= 1 << self.width && self.width < widest
    }

    /// Writes the code's string. While the table has room, it gains the previous string followed by the
    /// first byte of this string.
    fn decode_code(&mut self, code: usize) -> Result<(), InvalidCode> {
        let new_code = self.table.len();
        let has_room = new_code < 1 << self.header.final_width;
        if has_room && let Some(previous) = self.previous {
            // `code` may stand for this very string, which then ends in its own first byte.
            // For any other code, the last byte is corrected below.
            let length = self.table[previous.code].length.checked_add(1).ok_or(InvalidCode)?;
            let prefix_code = previous.code as u16;
            self.table.push(TableString { prefix_code, length, last_byte: previous.first_byte });
        }
        let first_byte = self.write_string(code)?;
        if let Some(new_string) = self.table.get_mut(new_code) {
            new_string.last_byte = first_byte;
        }
        self.previous = Some(PreviousCode { code, first_byte });
        Ok(())
    }

    /// Adds the code's string to the output, from its last byte backwards, and returns its first byte.
    fn write_string(&mut self, code: usize) -> Result<u8, InvalidCode> {
        let mut string = *self.table.get(code).ok_or(InvalidCode)?;
        let start = self.output.len();
        self.output.resize(start + usize::from(string.length), 0);
        for byte in self.output[start..].iter_mut().rev() {
            *byte = string.last_byte;
            string = self.table[usize::from(string.prefix_code)];
        }
        self.output.get(start).copied().ok_or(InvalidCode)
    }
}

impl Decoder for LzwDecoder {
    fn advance(&mut self, input: &mut Span) -> Result<Advanced, Fault> {
        if self.table.is_empty() {
            self.start(input)?;
        }
        if self.is_corrupt {
            let message =
                format!("the compressed data is corrupt near byte {} of the file", input.position());
            return Err(Fault::malformed(message));
        }
        self.output.clear();
        if input.remaining() == 0 {
            return Ok(Advanced::ToEnd);
        }
        let mut buffer = [0; LARGEST_WIDTH as usize];
        while self.output.len() < OUTPUT_BYTES && input.remaining() > 0 {
            // Eight codes take as many bytes as one code takes bits.
            let group_bytes = input.remaining().min(self.width.into());
            let group = &mut buffer[..group_bytes as usize];
            input.read_exact(group)?;
            if self.decode_group(group).is_err() {
                self.is_corrupt = true;
                break;
            }
        }
        Ok(Advanced::ToOutput)
    }

    fn output(&self) -> &[u8] {
        &self.output
    }
}
