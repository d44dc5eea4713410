//! The scan is the job with which the explorer starts. It searches the folders, recalls the ledger's
//! verdicts, and then reads every descriptor. Rows are sent while it runs, so the table fills at once. It
//! audits nothing.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use super::{
    context::{MOST_ROWS_IN_MESSAGE, WorkContext},
    found_packages::FirstSearch,
    spawning::{Niceness, guarded},
};
use crate::{
    engine::{Collection, Error},
    model::Set,
    report::left_out_lines,
    threads::Control,
    tui::{message::Message, passage::Passage, style::PLAIN},
};

/// A package that was found waits this long for others to share its message.
const BATCH_INTERVAL: Duration = Duration::from_millis(10);

pub fn scan(context: &WorkContext, control: &Control) -> Result<(), Error> {
    // Jobs wait for the end of the search, so they must learn of it even after a panic.
    let collection = match guarded(|| search_and_recall(context, control)) {
        Ok(collection) => collection,
        Err(cause) => {
            context.packages.end_first_search(FirstSearch::Failed);
            context.send(Message::SearchFailed(Error::Usage(cause)));
            return Ok(());
        }
    };
    context.packages.end_first_search(FirstSearch::Finished { passed_over: collection.all_but_packages() });
    if collection.packages.is_empty() {
        return Ok(());
    }
    Niceness::Scan.apply_to_this_thread();
    context.engine.list(&collection, None, control, &mut |reports| {
        context.send_in_batches(reports, Message::Described);
    })?;
    Ok(())
}

fn search_and_recall(context: &WorkContext, control: &Control) -> Result<Collection, Error> {
    let mut collection = search(context, control)?;
    let remembered = match context.engine.remembered_packages(&mut collection, control) {
        Ok(remembered) => remembered,
        Err(error) => {
            context.send(Message::LedgerFailed(error.to_string()));
            Vec::new()
        }
    };
    // A folder without packages is still worth showing if the ledger expects some there.
    if remembered.is_empty() {
        collection.require_packages()?;
    }
    for gone in remembered.iter().filter(|remembered| remembered.is_gone) {
        context.packages.keep(&gone.package);
    }
    adopt(context, &collection);
    context.send_in_batches(remembered, Message::Remembered);
    Ok(collection)
}

/// Searches the folders, and sends a row for each package as it is found.
fn search(context: &WorkContext, control: &Control) -> Result<Collection, Error> {
    // Several paths may overlap, and so lead to one package twice.
    let may_repeat = context.paths.len() != 1;
    let mut seen: Set<PathBuf> = Set::default();
    let mut batch = Vec::new();
    let mut batch_due = Instant::now();
    let collection = context.engine.discover(&context.paths, control, &mut |package| {
        let is_repeat = may_repeat && !seen.insert(package.key().into());
        if !is_repeat {
            context.packages.keep(package);
            batch.push(package.blank_report());
        }
        if batch.len() >= MOST_ROWS_IN_MESSAGE || Instant::now() >= batch_due {
            context.send(Message::Found(std::mem::take(&mut batch)));
            batch_due = Instant::now() + BATCH_INTERVAL;
        }
    })?;
    context.send(Message::Found(batch));
    Ok(collection)
}

/// Keeps the packages of a finished search for later jobs, and tells the user what that search left out.
pub fn adopt(context: &WorkContext, collection: &Collection) {
    for package in &collection.packages {
        context.packages.keep(package);
    }
    let passed_over = collection.all_but_packages();
    let lines = left_out_lines(&passed_over, collection.excluded);
    let log_entry = lines.iter().map(|line| Passage::new(line, PLAIN)).collect();
    context.send(Message::SearchEnded { passed_over: passed_over.len(), log_entry });
}
