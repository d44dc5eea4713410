//! The copies are read once, side by side. The [`Comparison`] says where they differ and holds none of their
//! bytes. With a variant picked for each stretch, it can be read like a file.

use std::{io, ops::Range};

use super::{
    copies::DamagedCopy,
    job::NotRebuilt,
    stretches::{Stretch, StretchFinder},
};
use crate::{
    model::{Fault, limits},
    store::{OpenFile, Source, Status},
    threads::Meter,
};

/// So much of each copy is held at a time. It fits the processor's cache.
const WINDOW_BYTES: u64 = 256 << 10;
/// Only a chunk that differs is looked at byte by byte.
const CHUNK_BYTES: usize = 1 << 10;

pub struct Comparison<'a> {
    pub copies: &'a [DamagedCopy],
    pub meter: &'a Meter,
    pub size: u64,
    pub stretches: Vec<Stretch>,
    /// The CRC-32 of the file that has the first variant of each stretch.
    pub first_crc32: u32,
    /// The offsets at which another copy becomes the first that has the bytes, each with that copy.
    pub suppliers: Vec<(u64, usize)>,
}

/// What one copy has of a range of the file.
#[derive(Clone, Default)]
struct Window {
    bytes: Vec<u8>,
    lacking: Vec<Range<u64>>,
    failed_reads: usize,
}

impl<'a> Comparison<'a> {
    /// Compares the first `size` bytes of the copies.
    pub fn of(copies: &'a [DamagedCopy], size: u64, meter: &'a Meter) -> Result<Self, NotRebuilt> {
        let mut finder = StretchFinder::default();
        let mut crc = crc32fast::Hasher::new();
        let mut suppliers: Vec<(u64, usize)> = Vec::new();
        let mut windows = vec![Window::default(); copies.len()];
        for start in (0..size).step_by(WINDOW_BYTES as usize) {
            let end = size.min(start + WINDOW_BYTES);
            for (copy, window) in copies.iter().zip(&mut windows) {
                window.bytes.resize((end - start) as usize, 0);
                window.lacking =
                    copy.read_around_faults(&mut window.bytes, start, &mut window.failed_reads, meter)?;
            }
            for part in parts_of(start..end, &windows) {
                let in_window = (part.start - start) as usize..(part.end - start) as usize;
                let mut held = Vec::new();
                for window in &windows {
                    let is_lacking = window.lacking.iter().any(|range| range.contains(&part.start));
                    held.push((!is_lacking).then(|| &window.bytes[in_window.clone()]));
                }
                let Some(supplier) = held.iter().position(Option::is_some) else {
                    return Err(NotRebuilt::Refused(format!("no copy can be read at byte {}", part.start)));
                };
                if suppliers.last().is_none_or(|&(_, last)| last != supplier) {
                    suppliers.push((part.start, supplier));
                }
                let first = &windows[supplier].bytes[in_window];
                crc.update(first);
                compare(first, &held, part.start, &mut finder);
            }
            if finder.count() > limits::REBUILD_STRETCHES {
                let most = limits::REBUILD_STRETCHES;
                return Err(NotRebuilt::Refused(format!("the copies differ in more than {most} places")));
            }
        }
        Ok(Self { copies, meter, size, stretches: finder.finish(), first_crc32: crc.finalize(), suppliers })
    }

    /// The indices of the stretches that overlap a range.
    pub fn stretches_in(&self, range: &Range<u64>) -> Range<usize> {
        let first = self.stretches.partition_point(|stretch| stretch.range.end <= range.start);
        let end = self.stretches.partition_point(|stretch| stretch.range.start < range.end);
        if range.is_empty() { first..first } else { first..end }
    }

    /// The file that has these variants, one for each stretch.
    pub fn assemble(&self, picks: &[usize]) -> Result<Source<'_>, Fault> {
        Source::assembled(Assembly { comparison: self, picks: picks.into() }, self.meter)
    }

    /// Reads a short range of the file in which `variant_of` gives the variant of each stretch.
    pub fn read(&self, range: Range<u64>, variant_of: impl Fn(usize) -> usize) -> Result<Vec<u8>, Fault> {
        self.meter.control.check()?;
        let mut bytes = vec![0; range.end.min(self.size).saturating_sub(range.start) as usize];
        self.fill(&mut bytes, range.start, variant_of).map_err(Fault::io)?;
        self.meter.count(bytes.len() as u64);
        Ok(bytes)
    }

    /// The CRC-32 of a range of that file.
    pub fn crc32(&self, range: Range<u64>, variant_of: impl Fn(usize) -> usize) -> Result<u32, Fault> {
        let mut crc = crc32fast::Hasher::new();
        for start in range.clone().step_by(WINDOW_BYTES as usize) {
            crc.update(&self.read(start..range.end.min(start + WINDOW_BYTES), &variant_of)?);
        }
        Ok(crc.finalize())
    }

    /// Whether a variant has only zeros in this part of its stretch.
    pub fn is_zeros(&self, part: Range<u64>, variant: usize) -> Result<bool, Fault> {
        for start in part.clone().step_by(WINDOW_BYTES as usize) {
            if self
                .read(start..part.end.min(start + WINDOW_BYTES), |_| variant)?
                .iter()
                .any(|&byte| byte != 0)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn fill(&self, buffer: &mut [u8], offset: u64, variant_of: impl Fn(usize) -> usize) -> io::Result<()> {
        let wanted = offset..offset + buffer.len() as u64;
        let mut take = |copy: usize, range: Range<u64>| {
            let (start, end) = (range.start.max(wanted.start), range.end.min(wanted.end));
            let part = &mut buffer[(start - offset) as usize..(end - offset) as usize];
            self.copies[copy].file.read_exact_at(part, start)
        };
        let first = self.suppliers.partition_point(|&(start, _)| start <= offset).saturating_sub(1);
        for (index, &(start, copy)) in self.suppliers.iter().enumerate().skip(first) {
            if start >= wanted.end {
                break;
            }
            take(copy, start..self.suppliers.get(index + 1).map_or(u64::MAX, |&(next, _)| next))?;
        }
        for index in self.stretches_in(&wanted) {
            let (stretch, variant) = (&self.stretches[index], variant_of(index));
            if variant != 0 {
                take(stretch.variants[variant].copy, stretch.range.clone())?;
            }
        }
        Ok(())
    }
}

/// Cuts a range into parts of which each copy has either all or nothing.
fn parts_of(range: Range<u64>, windows: &[Window]) -> Vec<Range<u64>> {
    let lacking = windows.iter().flat_map(|window| &window.lacking);
    let mut cuts: Vec<u64> = lacking.chain([&range]).flat_map(|range| [range.start, range.end]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// `held` has the bytes of each copy from `offset` on, and `first` is one of those.
fn compare(first: &[u8], held: &[Option<&[u8]>], offset: u64, finder: &mut StretchFinder) {
    let mut bytes = Vec::new();
    for start in (0..first.len()).step_by(CHUNK_BYTES) {
        let chunk = start..first.len().min(start + CHUNK_BYTES);
        if held.iter().flatten().all(|other| other[chunk.clone()] == first[chunk.clone()]) {
            finder.agree(&first[chunk]);
            continue;
        }
        for index in chunk {
            if held.iter().flatten().all(|other| other[index] == first[index]) {
                finder.agree(&first[index..=index]);
            } else {
                bytes.clear();
                bytes.extend(held.iter().map(|copy| copy.map(|copy| copy[index])));
                finder.differ(offset + index as u64, &bytes);
            }
        }
    }
}

struct Assembly<'a> {
    comparison: &'a Comparison<'a>,
    picks: Vec<usize>,
}

impl OpenFile for Assembly<'_> {
    fn status(&self) -> io::Result<Status> {
        let first = self.comparison.copies.first().ok_or(io::ErrorKind::NotFound)?;
        Ok(Status { size: self.comparison.size, ..first.status })
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.comparison.fill(buffer, offset, |stretch| self.picks[stretch])
    }
}
