//! Reads the current package's history and members, and makes them ready to show.

use std::sync::Arc;

use super::Context;
use crate::{
    container::Container,
    engine::{Error, Package},
    model::MemberPath,
    threads::Control,
    tui::{
        Look,
        look::BAD,
        message::Message,
        page,
        state::{Basis, Contents, Past, Row, Ticket, Tree},
        text::Passage,
    },
};

impl Context {
    fn past(&self, package: &Package, look: &Look) -> Past {
        match self.engine.history_of(package) {
            Ok(Some(history)) => {
                let audit = history.last_report();
                Past {
                    events: page::history(&history, look),
                    coverage: audit.audit.coverage,
                    findings: audit.findings,
                }
            }
            Ok(None) => Past::default(),
            Err(error) => Past { events: vec![Passage::new(error.to_string(), BAD)], ..Past::default() },
        }
    }

    pub(super) fn open(
        &self,
        ticket: Ticket,
        row: &Row,
        earlier: Option<Arc<Contents>>,
        look: &Look,
        control: &Control,
    ) -> Result<(Arc<Contents>, Tree), Error> {
        let package = self.holdings.get(&row.report.path)?;
        let past = self.past(&package, look);
        self.send(Message::Recounted(ticket, past.clone()));
        if package.is_gone() {
            return Err(Error::Usage("there is nothing at this path".into()));
        }
        let touched = package.touched();
        // A folder's own time says nothing of the files further down.
        let is_archive = package.container != Some(Container::Folder);
        let contents = match earlier.filter(|earlier| is_archive && earlier.touched == touched) {
            Some(earlier) => earlier,
            None => {
                let mut report = self.engine.open(&package, control)?;
                let listing = report.listing.take().unwrap_or_default();
                let place_of =
                    |path: &MemberPath| listing.members.iter().rposition(|member| member.path == *path);
                let descriptors = listing.description.descriptors.iter().filter_map(place_of).collect();
                let (overview, formats) = (page::overview(&listing.description), page::shares(&listing));
                Arc::new(Contents { package, report, listing, touched, overview, formats, descriptors })
            }
        };
        control.check()?;
        let is_as_audited = touched <= row.report.audit.time;
        let states = row
            .states
            .as_ref()
            .filter(|_| is_as_audited)
            .and_then(|states| states.for_listing(&contents.listing));
        let findings = if row.basis == Basis::Audited { &row.report.findings } else { &past.findings };
        let tree = Tree::new(&contents.listing, states.unwrap_or_default(), findings);
        Ok((contents, tree))
    }
}
