//! A zip is hidden while it is written and proven, and only one run at a time works on its path.
//! Publishing never replaces a zip. The receipt's name is durable before the zip gets its own, so not
//! even a power cut leaves a migrated zip without its receipt.

use std::{
    io::{self, BufWriter, ErrorKind, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use super::failure::failed_to;
use crate::{
    model::{Fault, text},
    standard::receipt,
    store::{Location, StagedFile, StagedWriter},
    threads::Meter,
};

/// A run that finds another run at work on its output tries again after this time.
const RETRY_AFTER: Duration = Duration::from_millis(50);
const RECEIPT_BUFFER_BYTES: usize = 1 << 16;

pub struct StagedZip {
    file: Box<dyn StagedFile>,
    output: PathBuf,
    /// A killed run had got as far as writing this zip.
    pub was_left_over: bool,
    /// A receipt was there from the start. The caller has judged only such a receipt to be stale, so no
    /// other receipt may be removed.
    had_receipt: bool,
}

impl StagedZip {
    /// Waits until no other run works on `output`, and begins a hidden file for it.
    pub fn begin(output: &Path, meter: &Meter) -> Result<Self, Fault> {
        let file = stage_in_turn(output, meter)?;
        Ok(Self {
            output: output.into(),
            was_left_over: file.was_left_over(),
            had_receipt: Location::of(&receipt::path_for(output)).is_taken(),
            file,
        })
    }

    pub fn file(&self) -> &dyn StagedFile {
        &*self.file
    }

    /// Puts the zip on disk, and returns the path from which its proof reads it back.
    pub fn sync(&self, meter: &Meter) -> Result<&Path, Fault> {
        meter.cores.lend(|| self.file.read_back()).map_err(failed_to("syncing the zip"))
    }

    /// Gives the zip its name.
    pub fn publish(self, meter: &Meter) -> Result<(), Fault> {
        publish_file(self.file, &self.output, "naming the zip", meter)
    }

    /// Writes the receipt and gives it its name, and only then gives the zip its name.
    pub fn publish_with_receipt(
        self,
        meter: &Meter,
        zip_size: u64,
        write_receipt: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Fault> {
        let receipt_path = receipt::path_for(&self.output);
        let zip = Location::of(&self.output);
        let receipt = Location::of(&receipt_path);
        let staged_receipt = stage_in_turn(&receipt_path, meter)?;
        write_and_sync(&*staged_receipt, write_receipt, meter).map_err(failed_to("writing the receipt"))?;

        // Where there are no locks, another run may have finished first. The receipt is then that run's.
        if zip.is_taken() {
            return Err(taken_meanwhile(&self.output));
        }
        if self.had_receipt && receipt.is_taken() {
            receipt.remove_file().map_err(failed_to("removing the stale receipt"))?;
        }
        publish_file(staged_receipt, &receipt_path, "naming the receipt", meter)?;
        let published = publish_file(self.file, &self.output, "naming the zip", meter);
        // The receipt is taken back only if it is certain that this zip is not there.
        let is_another_file = || zip.stat().is_ok_and(|status| status.size != zip_size);
        if published.is_err() && (zip.is_gone() || is_another_file()) {
            let _ = receipt.remove_file();
        }
        published
    }
}

/// Makes the folder, waits until no other run works on `output`, and begins a hidden file for it.
fn stage_in_turn(output: &Path, meter: &Meter) -> Result<Box<dyn StagedFile>, Fault> {
    let mut has_missed_folder = false;
    loop {
        meter.control.check()?;
        let error = match make_folder_and_stage(output, meter) {
            Ok(file) => return Ok(file),
            Err(error) => error,
        };
        if error.kind() == ErrorKind::WouldBlock {
            meter.cores.lend(|| std::thread::sleep(RETRY_AFTER));
        } else if error.kind() == ErrorKind::NotFound && !has_missed_folder {
            // Another run may just have cleared the empty folder away. There is only one more try,
            // because exFAT gives the same error, every time, for a name that it cannot hold.
            has_missed_folder = true;
        } else {
            return Err(failed_to("making the output")(error));
        }
    }
}

fn make_folder_and_stage(output: &Path, meter: &Meter) -> io::Result<Box<dyn StagedFile>> {
    let folder = output.parent().unwrap_or(output);
    Location::of(folder).make_folder()?;
    Location::of(output).stage(&meter.control)
}

fn write_and_sync(
    file: &dyn StagedFile,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    meter: &Meter,
) -> io::Result<()> {
    let mut writer = BufWriter::with_capacity(RECEIPT_BUFFER_BYTES, StagedWriter::new(file));
    write(&mut writer)?;
    writer.flush()?;
    meter.cores.lend(|| file.sync())
}

fn publish_file(file: Box<dyn StagedFile>, path: &Path, step: &str, meter: &Meter) -> Result<(), Fault> {
    match meter.cores.lend(|| file.publish()) {
        Ok(()) => Ok(()),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(taken_meanwhile(path)),
        Err(error) => Err(failed_to(step)(error)),
    }
}

fn taken_meanwhile(path: &Path) -> Fault {
    Fault::output(format!("{} has appeared meanwhile, and is never overwritten", text::from_path(path)))
}
