//! The damaged copies of one archive, open for reading. A copy may be cut short or have sectors that cannot be
//! read, so a failed read only means that this copy lacks those bytes.

use std::{
    io,
    ops::Range,
    path::{Path, PathBuf},
};

use crate::{
    model::{Fault, limits},
    store::{Extent, Links, Location, OpenFile, Status},
    threads::Control,
    threads::Meter,
};

/// Storage loses no less than this at a time.
pub const SECTOR_BYTES: u64 = 512;

pub struct DamagedCopy {
    /// Its position among the job's copies.
    pub position: usize,
    pub file: Box<dyn OpenFile>,
    pub status: Status,
}

/// Opens the copies that can be opened. One file under two names counts once, so that it has one vote.
pub fn open_all(paths: &[PathBuf], control: &Control) -> Vec<DamagedCopy> {
    let mut copies: Vec<DamagedCopy> = Vec::new();
    for (position, path) in paths.iter().enumerate() {
        if let Ok(copy) = DamagedCopy::open(position, path, control)
            && copy.status.is_file()
            && copies.iter().all(|other| other.status.id != copy.status.id)
            && copies.len() < limits::REBUILD_COPIES
        {
            copies.push(copy);
        }
    }
    copies
}

impl DamagedCopy {
    fn open(position: usize, path: &Path, control: &Control) -> io::Result<Self> {
        let file = Location::of(path).open(Links::Follow, Extent::Whole, control)?;
        Ok(Self { position, status: file.status()?, file })
    }

    /// Fills as much of the buffer as the copy has, and returns the ranges of the file that it lacks, in order.
    /// `failed_reads` counts the failures of this copy so far.
    pub fn read_around_faults(
        &self,
        buffer: &mut [u8],
        offset: u64,
        failed_reads: &mut usize,
        meter: &Meter,
    ) -> Result<Vec<Range<u64>>, Fault> {
        let end = offset + buffer.len() as u64;
        let end_of_copy = self.status.size.clamp(offset, end);
        let mut lacking = Vec::new();
        let mut due = vec![Range { start: offset, end: end_of_copy }];
        while let Some(range) = due.pop() {
            meter.control.check()?;
            let part = &mut buffer[(range.start - offset) as usize..(range.end - offset) as usize];
            if part.is_empty() || self.file.read_exact_at(part, range.start).is_ok() {
                meter.count(part.len() as u64);
                continue;
            }
            *failed_reads += 1;
            let middle = range.start.midpoint(range.end).next_multiple_of(SECTOR_BYTES);
            if middle < range.end && *failed_reads <= limits::REBUILD_FAILED_READS {
                due.extend([middle..range.end, range.start..middle]);
            } else {
                lacking.push(range);
            }
        }
        lacking.push(end_of_copy..end);
        Ok(lacking)
    }

    pub fn check_unwritten(&self) -> Result<(), Fault> {
        let status = self.file.status().map_err(Fault::io)?;
        if status.version == self.status.version { Ok(()) } else { Err(Fault::unstable()) }
    }
}
