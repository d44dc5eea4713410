//! A zip while it is written and proven, and the order in which it and its receipt get their names.

use std::{
    io::{self, BufWriter, ErrorKind, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use super::failed_to;
use crate::{
    model::{Fault, text},
    standard::receipt,
    store::{Location, StagedFile, StagedWriter},
    threads::Meter,
};

pub struct Stage {
    file: Box<dyn StagedFile>,
    output: PathBuf,
    /// A killed run had got as far as writing this zip.
    pub was_left_over: bool,
    /// Only a receipt that was there from the start is one that the caller has judged to be stale.
    had_receipt: bool,
}

/// Makes the folder, and waits until no other run works on `output`.
fn stage_in_turn(output: &Path, meter: &Meter) -> Result<Box<dyn StagedFile>, Fault> {
    let folder = Location::of(output.parent().unwrap_or(output));
    let mut may_retry = true;
    loop {
        meter.control.check()?;
        match folder.make_folder().and_then(|()| Location::of(output).stage()) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                meter.cores.lend(|| std::thread::sleep(Duration::from_millis(50)));
            }
            // Another run may just have cleared the empty folder away. But exFAT says the same of a
            // name that it cannot hold, and that never ends.
            Err(error) if error.kind() == ErrorKind::NotFound && may_retry => may_retry = false,
            staged => return staged.map_err(failed_to("making the output")),
        }
    }
}

fn taken_meanwhile(path: &Path) -> Fault {
    Fault::output(format!("{} has appeared meanwhile, and is never overwritten", text::from_path(path)))
}

fn publish(file: Box<dyn StagedFile>, path: &Path, step: &str, meter: &Meter) -> Result<(), Fault> {
    meter.cores.lend(|| file.publish()).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => taken_meanwhile(path),
        _ => failed_to(step)(error),
    })
}

impl Stage {
    /// Waits until no other run works on `output`.
    pub fn claim(output: &Path, meter: &Meter) -> Result<Self, Fault> {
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

    /// The receipt's name is durable before the zip gets its own, so not even a power cut parts them.
    pub fn publish_with(
        self,
        meter: &Meter,
        write_receipt: impl FnOnce(&mut dyn io::Write) -> io::Result<()>,
    ) -> Result<(), Fault> {
        let receipt_path = receipt::path_for(&self.output);
        let (zip, receipt) = (Location::of(&self.output), Location::of(&receipt_path));
        let staged_receipt = stage_in_turn(&receipt_path, meter)?;
        let write = || {
            let mut writer = BufWriter::with_capacity(1 << 16, StagedWriter::new(&*staged_receipt));
            write_receipt(&mut writer)?;
            writer.flush()?;
            meter.cores.lend(|| staged_receipt.sync())
        };
        write().map_err(failed_to("writing the receipt"))?;
        // Where there are no locks another run may have finished first, and the receipt is then its own.
        if zip.is_taken() {
            return Err(taken_meanwhile(&self.output));
        }
        if self.had_receipt && receipt.is_taken() {
            receipt.remove_file().map_err(failed_to("removing the stale receipt"))?;
        }
        publish(staged_receipt, &receipt_path, "naming the receipt", meter)?;
        let published = publish(self.file, &self.output, "naming the zip", meter);
        if published.is_err() && zip.is_gone() {
            let _ = receipt.remove_file();
        }
        published
    }

    pub fn publish(self, meter: &Meter) -> Result<(), Fault> {
        publish(self.file, &self.output, "naming the zip", meter)
    }
}
