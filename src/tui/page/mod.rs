//! The files here turn data into styled text, and neither draw nor do I/O.
//!
//! `view` draws this text. `update` needs its length, in order to scroll. `work` prepares the long texts of a
//! package on another thread, so that no frame has to.

mod audit;
mod formats;
pub mod key_hints;
mod markdown;
mod member;
mod overview;
mod popup_text;
mod progress;
mod tabs;

pub use audit::{finding, history, verdict_sentence};
pub use formats::format_shares;
pub use member::digest_of;
pub use overview::{LABEL_WIDTH, facts, overview, without_first_heading};
pub use popup_text::popup_text;
pub use progress::progress;
pub use tabs::{tab_line_count, tab_lines, why_no_contents};
