//! The state is all that the explorer knows, as plain data. Nothing here does I/O or starts a thread.
//!
//! [`ExplorerState`] is the root. Its two large parts are the [`PackageTable`], with a row for each package,
//! and the [`CurrentPackage`], which holds what has been read of the package under the cursor.

mod column;
mod current_package;
mod cursor;
mod explorer_state;
mod facet;
mod focus;
mod fuzzy_filter;
mod health;
mod job;
mod ledger_history;
mod log;
mod marks;
mod member_states;
mod member_tree;
mod package_table;
mod popup;
mod preview;
mod radix_sort;
mod row;
mod row_texts;
mod ticket;
mod totals;

pub use column::Column;
pub use current_package::{CurrentPackage, FormatShare, PackageContents};
pub use cursor::{Cursor, Direction, Motion};
pub use explorer_state::{ExplorerState, Notice};
pub use facet::Facet;
pub use focus::Focus;
pub use health::Health;
pub use job::{Job, JobAction, Task};
pub use ledger_history::LedgerHistory;
pub use member_states::MemberStates;
pub use member_tree::{MemberTree, MemberVerdict, TreeNode};
pub use package_table::{MemberSearch, PackageTable};
pub use popup::{FormPlan, Menu, MenuChoice, Popup, TaskForm};
pub use preview::{Preview, PreviewBody, PreviewSlot, PreviewTarget};
pub use row::{PackageRow, RowBasis, RowPresence};
pub use ticket::Ticket;
pub use totals::CollectionTotals;
