//! `copy` and `repair` write files byte for byte. A [`StagedCopy`] holds such bytes under a hidden name, and
//! knows their BLAKE3. It gets its real name only after a reading from storage has given that digest again.

use std::{io::Write, path::Path};

use parking_lot::Mutex;

use super::{dispose::spare_while_it_stays, failure::failed_to};
use crate::{
    model::{Algorithm, Algorithms, Fault},
    store::{Extent, Location, Source, StagedFile, StagedWriter, TimeAndMode},
    threads::Meter,
};

/// So much is read and written at a time.
const PIECE_BYTES: usize = 1 << 20;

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
        let listed = TimeAndMode::of_status(&source.status);
        copy.file.keep_time_and_mode(Location::of(from).time_and_mode(listed, &meter.control)?);
        copy.file.take_back_only_if(spare_while_it_stays(from));
        source.check_unchanged(from)?;
        Ok(copy)
    }

    /// Like [`Self::of_file`], for a source that is open already. The caller checks that it has not changed.
    pub(super) fn of_source(source: &Source, to: &Path) -> Result<Self, Fault> {
        let file = Location::of(to).stage(&source.meter.control).map_err(failed_to("creating the copy"))?;
        let blake3 = copy_bytes(source, &*file)?;
        file.keep_time_and_mode(TimeAndMode::of_status(&source.status));
        Ok(Self { file, blake3 })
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

/// Writes the source in order, and returns its BLAKE3. With a spare core, one piece is read and hashed while
/// the one before it is written.
fn copy_bytes(source: &Source, file: &dyn StagedFile) -> Result<[u8; 32], Fault> {
    let hasher = Mutex::new(blake3::Hasher::new());
    let writer = Mutex::new(StagedWriter::new(file));
    let pieces = vec![(); source.size().div_ceil(PIECE_BYTES as u64) as usize];
    let copy_next_piece = |_: &mut (), _: &()| {
        let mut hasher = hasher.lock();
        source.read_ahead(hasher.count()..source.size());
        let piece = source.read_range(hasher.count(), PIECE_BYTES)?;
        hasher.update(&piece);
        // The writer is taken before the hasher is let go, so no piece can overtake another.
        let mut writer = writer.lock();
        drop(hasher);
        writer.write_all(&piece).map_err(failed_to("writing the copy"))
    };
    source.meter.cores.share(&pieces, || (), copy_next_piece)?;
    Ok(hasher.into_inner().finalize().into())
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
