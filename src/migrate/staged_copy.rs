//! `copy` and `repair` write files byte for byte. A [`StagedCopy`] holds such bytes under a hidden name, and
//! knows their BLAKE3. It gets its real name only after a reading from storage has given that digest again.

use std::{
    io::{BufRead, Write},
    path::Path,
};

use super::failure::failed_to;
use crate::{
    model::{Algorithm, Algorithms, Fault},
    store::{Extent, Location, Source, Span, StagedFile, StagedWriter},
    threads::Meter,
};

/// A file that is written, and not yet proven. Dropping it discards it.
pub struct StagedCopy {
    file: Box<dyn StagedFile>,
    /// The BLAKE3 of the bytes as they were read from their origin.
    pub blake3: [u8; 32],
}

/// A staged file that storage has given back whole.
pub struct ProvenCopy(Box<dyn StagedFile>);

/// The fault of a copy that storage gives back with other bytes.
pub fn read_back_differs() -> Fault {
    Fault::output("the copy did not read back as it was written")
}

impl StagedCopy {
    /// Copies a file with its time and mode. The folder of `to` must exist. A fault in writing has the kind
    /// `Output`, and any other is the origin's.
    pub fn of_file(from: &Path, to: &Path, meter: &Meter) -> Result<Self, Fault> {
        let source = Source::open(from, Extent::Whole, meter)?;
        let copy = Self::of_source(&source, to)?;
        source.check_unchanged(from)?;
        Ok(copy)
    }

    /// Like [`Self::of_file`], for a source that is open already. The caller checks that it has not changed.
    pub(super) fn of_source(source: &Source, to: &Path) -> Result<Self, Fault> {
        let file = Location::of(to).stage(&source.meter.control).map_err(failed_to("creating the copy"))?;
        let mut writer = StagedWriter::new(&*file);
        let mut hasher = blake3::Hasher::new();
        let mut input = Span::of(source);
        loop {
            let bytes = input.fill_buf()?;
            if bytes.is_empty() {
                break;
            }
            hasher.update(bytes);
            writer.write_all(bytes).map_err(failed_to("writing the copy"))?;
            let length = bytes.len();
            input.consume(length);
        }
        file.keep_time_and_mode(&source.status);
        Ok(Self { file, blake3: hasher.finalize().into() })
    }

    /// Syncs, and returns a path that reads what storage holds.
    pub fn read_back(&self) -> Result<&Path, Fault> {
        self.file.read_back().map_err(failed_to("syncing the copy"))
    }

    /// Takes the BLAKE3 that a reading of [`Self::read_back`] gave, such as an audit.
    pub fn proven_by(self, read_back: Option<[u8; 32]>) -> Result<ProvenCopy, Fault> {
        if read_back != Some(self.blake3) {
            return Err(read_back_differs());
        }
        Ok(ProvenCopy(self.file))
    }

    /// Reads the file back for no other purpose than the proof.
    pub fn prove(self, meter: &Meter) -> Result<ProvenCopy, Fault> {
        let read_back = Source::digests(self.read_back()?, Algorithms::NONE | Algorithm::Blake3, meter);
        meter.control.check()?;
        let (digests, _status) = read_back.map_err(failed_to("reading the copy back"))?;
        self.proven_by(digests.blake3())
    }
}

impl ProvenCopy {
    /// Gives the file its name, and fails if that is taken.
    pub fn publish(self) -> Result<(), Fault> {
        self.0.publish().map_err(failed_to("naming the copy"))
    }

    /// Takes the name from the file that has it, in one step. Only the quarantine may ask for that.
    pub(super) fn publish_over(self) -> Result<(), Fault> {
        self.0.publish_over().map_err(failed_to("naming the copy"))
    }
}
