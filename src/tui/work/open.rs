//! Opening a package reads its history and its listing, and prepares all that its tabs show. It verifies
//! nothing. A member is shown as verified only if the package has not changed since the audit that verified
//! it.

use std::sync::Arc;

use jiff::Timestamp;

use super::context::WorkContext;
use crate::{
    audit::{Listing, MemberState},
    container::Container,
    engine::{Error, Package},
    threads::Control,
    tui::{
        look::Look,
        message::{Message, OpenRequest, OpenedPackage},
        page,
        passage::Passage,
        state::{LedgerHistory, MemberTree, PackageContents, PackageRow},
        style::BAD,
    },
};

pub fn open(context: &WorkContext, request: OpenRequest, control: &Control) -> Result<OpenedPackage, Error> {
    let OpenRequest { ticket, row, earlier, look } = request;
    let package = context.packages.get(&row.report.path)?;
    // The history is sent at once, because the listing may take long or fail.
    let history = read_history(context, &package, &look);
    context.send(Message::HistoryRead(ticket, history.clone()));
    if package.is_gone() {
        return Err(Error::Usage("there is nothing at this path".into()));
    }

    let touched = package.touched();
    // A folder's own time says nothing of the files further down, so a folder is always listed again.
    let is_archive = package.container != Some(Container::Folder);
    let contents = match earlier {
        Some(earlier) if is_archive && earlier.touched == touched => earlier,
        _ => Arc::new(read_contents(context, package, touched, control)?),
    };
    control.check()?;

    let states = audited_states(&row, &contents).unwrap_or_default();
    let findings = if row.was_audited_in_this_run() { &row.report.findings } else { &history.findings };
    let tree = MemberTree::new(&contents.listing, states, findings);
    Ok(OpenedPackage { contents, tree })
}

/// If the ledger cannot be read, the History tab shows the cause in place of the events.
fn read_history(context: &WorkContext, package: &Package, look: &Look) -> LedgerHistory {
    match context.engine.history_of(package) {
        Ok(Some(history)) => {
            let last_audit = history.last_report();
            LedgerHistory {
                events: page::history(&history, look),
                coverage: last_audit.audit.coverage,
                findings: last_audit.findings,
            }
        }
        Ok(None) => LedgerHistory::default(),
        Err(error) => {
            LedgerHistory { events: vec![Passage::new(error.to_string(), BAD)], ..LedgerHistory::default() }
        }
    }
}

fn read_contents(
    context: &WorkContext,
    package: Package,
    touched: Option<Timestamp>,
    control: &Control,
) -> Result<PackageContents, Error> {
    let mut report = context.engine.open(&package, control)?;
    let listing = report.listing.take().unwrap_or_default();
    Ok(PackageContents {
        descriptors: descriptor_indices(&listing),
        overview: page::overview(&listing.description),
        formats: page::format_shares(&listing),
        package,
        report,
        listing,
        touched,
    })
}

/// Finds the members from which the description was read. Of two members with one path, it takes the later.
fn descriptor_indices(listing: &Listing) -> Vec<usize> {
    let mut indices = Vec::new();
    for path in &listing.description.descriptors {
        if let Some(index) = listing.members.iter().rposition(|member| member.path == *path) {
            indices.push(index);
        }
    }
    indices
}

/// Returns what the audit in this run found of each member, unless the package has changed since that audit.
fn audited_states<'r>(row: &'r PackageRow, contents: &PackageContents) -> Option<&'r [MemberState]> {
    // `None` is less than any time, so a package whose time is unknown counts as unchanged.
    let has_changed = contents.touched > row.report.audit.time;
    if has_changed {
        return None;
    }
    row.member_states.as_ref()?.for_listing(&contents.listing)
}
