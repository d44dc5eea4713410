//! The `.Z` format of Unix `compress`. The crates that read it hold the whole file in memory.
//!
//! The format has no checksum and no end mark, so only the tar inside can show damage.

use std::io::Read;

use super::{Decoder, low_first_bits};
use crate::{model::Fault, store::Span};

const CLEAR: usize = 256;
const FIRST_WIDTH: u32 = 9;
const BATCH: usize = 128 << 10;

/// A string in the table: an earlier one, and one more byte.
#[derive(Clone, Copy)]
struct Entry {
    prefix: u16,
    length: u16,
    last: u8,
}

#[derive(Default)]
pub struct Lzw {
    table: Vec<Entry>,
    widest: u32,
    clears: bool,
    width: u32,
    /// The previous code and its first byte.
    previous: Option<(usize, u8)>,
    output: Vec<u8>,
    corrupt: bool,
}

impl Lzw {
    fn read_header(&mut self, input: &mut Span) -> Result<(), Fault> {
        let mut header = [0; 3];
        input.read_exact(&mut header)?;
        (self.widest, self.clears) = (u32::from(header[2] & 0x7f), header[2] & 0x80 != 0);
        if !(FIRST_WIDTH..=16).contains(&self.widest) {
            return Err(Fault::malformed("the header of the .Z file is corrupt"));
        }
        self.table = (0..=255).map(|last| Entry { prefix: 0, length: 1, last }).collect();
        self.clear();
        Ok(())
    }

    fn clear(&mut self) {
        self.table.resize(CLEAR + usize::from(self.clears), Entry { prefix: 0, length: 0, last: 0 });
        (self.width, self.previous) = (FIRST_WIDTH, None);
    }

    /// Codes come in groups of eight. A change of width discards the rest of its group.
    fn decode_group(&mut self, group: &[u8]) {
        let width = self.width;
        for index in 0..group.len() * 8 / width as usize {
            let code = low_first_bits(group, index * width as usize, width) as usize;
            if code == CLEAR && self.clears {
                return self.clear();
            }
            if self.expand(code).is_none() {
                self.corrupt = true;
                return;
            }
            // `compress -b 9` also goes on to ten bits.
            if self.table.len() >= 1 << width && width < self.widest.max(FIRST_WIDTH + 1) {
                self.width += 1;
                return;
            }
        }
    }

    fn expand(&mut self, code: usize) -> Option<()> {
        let learns = self.previous.filter(|_| self.table.len() < 1 << self.widest);
        if let Some((previous, first)) = learns {
            // Right as it stands if `code` is this very entry; otherwise corrected below.
            let length = self.table[previous].length.checked_add(1)?;
            self.table.push(Entry { prefix: previous as u16, length, last: first });
        }
        let mut entry = *self.table.get(code)?;
        let start = self.output.len();
        self.output.resize(start + usize::from(entry.length), 0);
        for byte in self.output[start..].iter_mut().rev() {
            *byte = entry.last;
            entry = self.table[usize::from(entry.prefix)];
        }
        let first = *self.output.get(start)?;
        if learns.is_some() {
            self.table.last_mut()?.last = first;
        }
        self.previous = Some((code, first));
        Some(())
    }
}

impl Decoder for Lzw {
    fn advance(&mut self, input: &mut Span) -> Result<bool, Fault> {
        if self.table.is_empty() {
            self.read_header(input)?;
        }
        if self.corrupt {
            return Err(Fault::malformed(format!(
                "the compressed data is corrupt near byte {} of the file",
                input.position()
            )));
        }
        self.output.clear();
        let more = input.remaining() > 0;
        while self.output.len() < BATCH && input.remaining() > 0 && !self.corrupt {
            let group = &mut [0; 16][..input.remaining().min(self.width.into()) as usize];
            input.read_exact(group)?;
            self.decode_group(group);
        }
        Ok(more)
    }

    fn output(&self) -> &[u8] {
        &self.output
    }
}
