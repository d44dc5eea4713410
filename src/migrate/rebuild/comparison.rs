//! The copies are read side by side, and only a window in which they differ is read twice. The [`Comparison`]
//! says where they differ and holds none of their bytes. With a variant picked for each stretch, it can be read
//! like a file.

use std::{io, ops::Range};

use super::{
    copies::DamagedCopy,
    job::NotRebuilt,
    stretches::{Stretch, StretchFinder},
};
use crate::{
    model::{Fault, Map, limits},
    store::{OpenFile, Source, Status},
    threads::Meter,
};

/// So much of each copy is held at a time. It fits the processor's cache.
const WINDOW_BYTES: u64 = 256 << 10;
/// The cores share out the windows of so much of the file at a time.
const BATCH_BYTES: u64 = 64 << 20;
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
        let mut progress = Progress { windows: vec![Window::default(); copies.len()], ..Progress::default() };
        for start in (0..size).step_by(BATCH_BYTES as usize) {
            let end = size.min(start + BATCH_BYTES);
            let starts = (start..end).step_by(WINDOW_BYTES as usize);
            let ranges: Vec<Range<u64>> = starts.map(|start| start..end.min(start + WINDOW_BYTES)).collect();
            let alike = crcs_of_alike_windows(copies, &ranges, meter)?;
            for range in ranges {
                match alike.get(&range.start) {
                    Some(crc) => progress.pass_alike(range.start, crc),
                    None => progress.compare_closely(copies, range, meter)?,
                }
            }
        }
        let Progress { finder, crc, suppliers, .. } = progress;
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

/// What the comparison has found so far. It takes the windows in order.
#[derive(Default)]
struct Progress {
    finder: StretchFinder,
    crc: crc32fast::Hasher,
    suppliers: Vec<(u64, usize)>,
    windows: Vec<Window>,
}

impl Progress {
    /// No stretch reaches across a whole window that is alike, so the finder need not hear of it.
    fn pass_alike(&mut self, start: u64, crc: &crc32fast::Hasher) {
        self.note_supplier(start, 0);
        self.crc.combine(crc);
    }

    fn compare_closely(
        &mut self,
        copies: &[DamagedCopy],
        range: Range<u64>,
        meter: &Meter,
    ) -> Result<(), NotRebuilt> {
        let Range { start, end } = range;
        for (copy, window) in copies.iter().zip(&mut self.windows) {
            window.bytes.resize((end - start) as usize, 0);
            window.lacking =
                copy.read_around_faults(&mut window.bytes, start, &mut window.failed_reads, meter)?;
        }
        for part in parts_of(range, &self.windows) {
            let in_window = (part.start - start) as usize..(part.end - start) as usize;
            let mut held = Vec::new();
            for window in &self.windows {
                let is_lacking = window.lacking.iter().any(|range| range.contains(&part.start));
                held.push((!is_lacking).then(|| &window.bytes[in_window.clone()]));
            }
            let Some(supplier) = held.iter().position(Option::is_some) else {
                return Err(NotRebuilt::Refused(format!("no copy can be read at byte {}", part.start)));
            };
            let first = &self.windows[supplier].bytes[in_window];
            self.crc.update(first);
            compare(first, &held, part.start, &mut self.finder);
            self.note_supplier(part.start, supplier);
        }
        if self.finder.count() > limits::REBUILD_STRETCHES {
            let most = limits::REBUILD_STRETCHES;
            return Err(NotRebuilt::Refused(format!("the copies differ in more than {most} places")));
        }
        Ok(())
    }

    fn note_supplier(&mut self, start: u64, supplier: usize) {
        if self.suppliers.last().is_none_or(|&(_, last)| last != supplier) {
            self.suppliers.push((start, supplier));
        }
    }
}

/// What one thread holds while it looks for the windows that are alike.
#[derive(Default)]
struct Glance {
    first: Vec<u8>,
    other: Vec<u8>,
    crcs: Vec<(u64, crc32fast::Hasher)>,
}

/// Returns the CRC of each window that every copy has whole and with the same bytes, by the window's start.
/// Nearly all windows are such, and they can be read in any order.
fn crcs_of_alike_windows(
    copies: &[DamagedCopy],
    ranges: &[Range<u64>],
    meter: &Meter,
) -> Result<Map<u64, crc32fast::Hasher>, Fault> {
    let Some((first, others)) = copies.split_first() else { return Ok(Map::default()) };
    let glances = meter.cores.share(ranges, Glance::default, |glance, range| {
        meter.control.check()?;
        let read = |copy: &DamagedCopy, buffer: &mut Vec<u8>| {
            buffer.resize((range.end - range.start) as usize, 0);
            meter.count(buffer.len() as u64);
            copy.file.read_ahead(range.start..copy.status.size);
            copy.file.read_exact_at(buffer, range.start).is_ok()
        };
        let is_alike = copies.iter().all(|copy| copy.status.size >= range.end)
            && read(first, &mut glance.first)
            && others.iter().all(|copy| read(copy, &mut glance.other) && glance.other == glance.first);
        if is_alike {
            let mut crc = crc32fast::Hasher::new();
            crc.update(&glance.first);
            glance.crcs.push((range.start, crc));
        }
        Ok::<(), Fault>(())
    })?;
    Ok(glances.into_iter().flat_map(|glance| glance.crcs).collect())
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
