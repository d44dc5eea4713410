//! The current package is the one that is open, or else the one under the table's cursor. Its history and its
//! members are read on another thread, and are kept here with the user's place in each tab. All of this is
//! dropped when another package becomes the current one.

use std::sync::Arc;

use jiff::Timestamp;

use super::{
    cursor::Cursor,
    ledger_history::LedgerHistory,
    member_tree::{MemberTree, TreeNode},
    preview::{Preview, PreviewSlot},
    ticket::Ticket,
};
use crate::{
    audit::{Listed, Listing},
    engine::Package,
    report::Report,
    tui::passage::Passage,
};

/// What a package holds, going by its listing. None of this is verified.
pub struct PackageContents {
    pub package: Package,
    pub report: Report,
    pub listing: Arc<Listing>,
    /// When the package had last been written to, as it was listed.
    pub touched: Option<Timestamp>,
    /// The package's description, as the Overview tab shows it.
    pub overview: Vec<Passage>,
    /// The bars of the Formats tab.
    pub formats: Vec<FormatShare>,
    /// The indices of the members from which the description was read.
    pub descriptors: Vec<usize>,
}

/// The part of a package that the files of one format take up.
#[derive(Default)]
pub struct FormatShare {
    /// The extension of the files, in lower case.
    pub format: String,
    pub files: u64,
    pub bytes: u64,
}

#[derive(Default)]
pub struct CurrentPackage {
    /// The index of the package's row in the table.
    pub row_index: usize,
    /// The time of the audit in this run after which the package was opened. A later audit opens it again.
    pub opened_after_audit: Option<Timestamp>,
    /// The ticket of the latest request to open the package.
    pub ticket: Ticket,
    pub is_opening: bool,
    /// Why the package could not be opened.
    pub failure: Option<String>,
    pub history: LedgerHistory,
    pub contents: Option<Arc<PackageContents>>,
    pub tree: MemberTree,
    pub preview_slot: Option<PreviewSlot>,
    pub finding_cursor: Cursor,
    /// Which of the package's descriptors the Raw tab shows.
    pub descriptor_position: usize,
    /// How many lines the open page or preview is scrolled down.
    pub scroll_down: usize,
    /// How many columns the preview is scrolled to the right.
    pub scroll_right: u16,
}

impl CurrentPackage {
    /// Whether the package's members, or a preview, are still being read.
    pub fn is_loading(&self) -> bool {
        self.is_opening || self.preview_slot.as_ref().is_some_and(|slot| slot.is_loading)
    }

    pub fn preview(&self) -> Option<&Preview> {
        self.preview_slot.as_ref()?.preview.as_ref()
    }

    /// Returns the member for which a node of the tree stands. A folder has none.
    pub fn member_of(&self, node: &TreeNode) -> Option<&Listed> {
        self.contents.as_ref()?.listing.members.get(node.member()?)
    }
}
