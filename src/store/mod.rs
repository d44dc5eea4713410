//! A store is a place where packages are kept. Every listing, stat, read and write of a package goes
//! through the [`Store`] trait, which the rest of the program reaches by a [`Location`]. No other module
//! touches the files of a package.

mod batch;
mod blake3_tree;
mod disk;
mod file_crc;
mod interface;
mod location;
mod s3;
mod source;
mod span;
mod staged;
mod status;
mod time_and_mode;
mod traffic;
mod whole_file_hasher;

pub use batch::{BatchFile, FilesAndFolders, Naming, StagedBatch};
pub use disk::{MemberFile, StagedFolder, files_written_by_us};
pub use file_crc::crc32_term;
pub use interface::{
    Approval, Extent, FolderEntry, HeldListing, Links, NewFile, OpenFile, Store, is_changed_since_read,
};
pub use location::{Location, leads_nowhere};
pub use s3::expect_many_stats;
pub use source::Source;
pub use span::{Span, read_buffered};
pub use staged::{
    PARTIAL_SUFFIX, SpareCheck, StagedFile, StagedWriter, is_partial_name, partial_path,
    private_temporary_folder,
};
pub use status::{FileId, Status, Version};
pub use time_and_mode::TimeAndMode;
pub use traffic::Traffic;
