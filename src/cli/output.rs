//! Commands write their results and messages through the functions here.
//! Output that cannot be written is an error, even on a closed pipe, because a report that was cut off is no pass.

use std::io::{self, BufWriter, Write};

use crate::{
    engine::Error,
    model::{Fault, text},
    process::Outlet,
};

pub fn standard_output() -> BufWriter<Outlet> {
    BufWriter::new(Outlet::output())
}

pub fn output_failed(error: io::Error) -> Error {
    Fault::output(format!("the output cannot be written: {error}")).into()
}

/// Lets `write` write to standard output, and flushes what it wrote.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut output = standard_output();
    write(&mut output).map_err(output_failed)?;
    output.flush().map_err(output_failed)
}

/// Writes a message to standard error, escaped.
pub fn say(message: &str) {
    let line = format!("fonds: {}\n", text::printable(message));
    // With standard error gone there is nobody to tell.
    let _ = Outlet::error().write_all(line.as_bytes());
}
