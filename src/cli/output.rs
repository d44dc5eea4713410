//! Commands write their results and messages through the functions here.
//! Output that cannot be written is an error, even on a closed pipe, because a report that was cut off is no pass.

use std::{
    cell::Cell,
    io::{self, BufWriter, Write},
};

use parking_lot::Mutex;

use crate::{
    engine::Error,
    model::{Fault, exit_status, text},
    process::Outlet,
    report::{History, HistorySource, HistoryVisitor},
};

/// The messages so far, while they are held back.
static HELD_MESSAGES: Mutex<Option<String>> = Mutex::new(None);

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

/// Lets `write` write the histories that `read` takes from the ledger.
pub fn print_histories(
    read: impl Fn(&mut dyn FnMut(History) -> Result<(), Error>) -> Result<(), Error>,
    write: impl FnOnce(&mut dyn Write, HistorySource) -> io::Result<()>,
) -> Result<(), Error> {
    // The writers can pass on only an I/O error, which would make a fault of the ledger look like a fault of the
    // output. So the engine's own error is kept here, and a stand-in stops the writer.
    let engine_error = Cell::new(None);
    let for_each_history = |visit: HistoryVisitor| {
        if let Err(error) = read(&mut |history| visit(history).map_err(output_failed)) {
            engine_error.set(Some(error));
            return Err(io::Error::from(io::ErrorKind::Other));
        }
        Ok(())
    };
    let printed = print(|output| write(output, &for_each_history));
    match engine_error.take() {
        Some(error) => Err(error),
        None => printed,
    }
}

/// Writes a message to standard error, escaped.
pub fn say(message: &str) {
    let line = format!("fonds: {}\n", text::printable(message));
    match HELD_MESSAGES.lock().as_mut() {
        Some(held) => held.push_str(&line),
        None => write_to_standard_error(&line),
    }
}

/// Keeps standard error silent until [`release_messages`], since cron mails whatever appears there.
pub fn hold_messages() {
    *HELD_MESSAGES.lock() = Some(String::new());
}

pub fn are_messages_held() -> bool {
    HELD_MESSAGES.lock().is_some()
}

/// Writes the messages that were held back, unless all is well.
pub fn release_messages(status: u8) {
    if let Some(held) = HELD_MESSAGES.lock().take()
        && status != exit_status::SUCCESS
    {
        write_to_standard_error(&held);
    }
}

fn write_to_standard_error(lines: &str) {
    // With standard error gone there is nobody to tell.
    let _ = Outlet::error().write_all(lines.as_bytes());
}
