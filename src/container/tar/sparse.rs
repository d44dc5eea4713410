//! Sparse files: the old GNU form and pax forms 0.0, 0.1 and 1.0.

use std::{
    io::{self, BufRead, Read},
    ops::Range,
};

use tar::{GnuExtSparseHeader, GnuHeader, GnuSparseHeader};

use super::{
    blocks::{Blocks, Input},
    header::{self, BLOCK},
    pax,
};
use crate::{
    model::{Fault, limits},
    store::read_buffered,
};

static ZEROS: [u8; 1 << 16] = [0; 1 << 16];

/// Where in a file the stored bytes belong. The rest is zeros.
#[derive(Clone)]
pub struct SparseMap {
    pub size: u64,
    stretches: Vec<Range<u64>>,
}

pub fn corrupt() -> Fault {
    Fault::malformed("the map of a sparse file is corrupt")
}

fn check_length(numbers: &[u64]) -> Result<(), Fault> {
    if size_of_val(numbers) as u64 > limits::HEADER_BYTES {
        return Err(Fault::limit(format!(
            "a sparse file has more than {} stretches",
            limits::HEADER_BYTES / 16
        )));
    }
    Ok(())
}

/// The offsets and lengths in a GNU header and its extension blocks.
pub fn gnu_numbers(first: &GnuHeader, blocks: &mut Blocks<impl Input>) -> Result<Vec<u64>, Fault> {
    let mut numbers = Vec::new();
    let mut add = |slots: &[GnuSparseHeader]| {
        for slot in slots.iter().take_while(|slot| slot.offset[0] != 0) {
            for field in [&slot.offset, &slot.numbytes] {
                numbers.push(header::unsigned(field).ok_or_else(corrupt)?);
            }
        }
        check_length(&numbers)
    };
    add(&first.sparse)?;
    let mut extended = first.isextended[0] != 0;
    while extended {
        let mut extension = GnuExtSparseHeader::new();
        extension.as_mut_bytes().copy_from_slice(&blocks.read_data(BLOCK as u64)?);
        add(&extension.sparse)?;
        extended = extension.isextended[0] != 0;
    }
    Ok(numbers)
}

/// The offsets and lengths that form 1.0 puts in front of the data. Takes their blocks off `stored`.
pub fn leading_numbers(blocks: &mut Blocks<impl Input>, stored: &mut u64) -> Result<Vec<u64>, Fault> {
    let (mut numbers, mut digits) = (Vec::new(), Vec::new());
    loop {
        *stored = stored.checked_sub(BLOCK as u64).ok_or_else(corrupt)?;
        for byte in blocks.read_data(BLOCK as u64)? {
            if byte != b'\n' && digits.len() < 20 {
                digits.push(byte);
                continue;
            }
            numbers.push(pax::decimal(&std::mem::take(&mut digits)).ok_or_else(corrupt)?);
            if numbers.len() as u64 > numbers[0] * 2 {
                return Ok(numbers.split_off(1));
            }
        }
        check_length(&numbers)?;
    }
}

impl SparseMap {
    /// From offsets and lengths in turn, which must ascend and account for exactly `stored` bytes.
    pub fn new(numbers: &[u64], size: u64, stored: u64) -> Result<Self, Fault> {
        let (pairs, []) = numbers.as_chunks() else { return Err(corrupt()) };
        let stretches: Vec<_> = pairs.iter().map(|&[offset, length]| offset..offset + length).collect();
        let sound = stretches.is_sorted_by(|a, b| a.end <= b.start)
            && stretches.last().is_none_or(|last| last.end <= size)
            && stretches.iter().map(|stretch| stretch.end - stretch.start).sum::<u64>() == stored;
        if sound { Ok(Self { size, stretches }) } else { Err(corrupt()) }
    }

    pub fn expand<'a>(&'a self, stored: &'a mut dyn BufRead) -> impl BufRead + 'a {
        Expanded { stored, stretches: &self.stretches, position: 0, size: self.size }
    }
}

struct Expanded<'a> {
    stored: &'a mut dyn BufRead,
    stretches: &'a [Range<u64>],
    position: u64,
    size: u64,
}

impl BufRead for Expanded<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.stretches.first().is_some_and(|stretch| stretch.end <= self.position) {
            self.stretches = &self.stretches[1..];
        }
        let (bytes, end) = match self.stretches.first() {
            Some(stretch) if stretch.start <= self.position => (self.stored.fill_buf()?, stretch.end),
            next => (&ZEROS[..], next.map_or(self.size, |stretch| stretch.start)),
        };
        Ok(&bytes[..(end - self.position).min(bytes.len() as u64) as usize])
    }

    fn consume(&mut self, amount: usize) {
        if self.stretches.first().is_some_and(|stretch| stretch.start <= self.position) {
            self.stored.consume(amount);
        }
        self.position += amount as u64;
    }
}

impl Read for Expanded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, buffer)
    }
}
