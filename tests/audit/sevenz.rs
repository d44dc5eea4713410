//! 7z archives.
