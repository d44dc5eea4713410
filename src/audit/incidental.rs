//! Files that lie in a package without being its content: what archivers and file managers add, and front matter.

use crate::model::MemberPath;

/// A file's first bytes, filled up with zeros.
pub type Head = [u8; 4];

const APPLE_DOUBLE_MAGIC: &[u8] = b"\x00\x05\x16\x07";
const GLOBAL_HEADER: &[u8] = b"pax_global_header";

/// Whether a file is macOS's note of another's attributes. `head` is called only where the name fits.
pub fn is_apple_double<B: AsRef<[u8]>>(name: &[u8], head: impl FnOnce() -> B) -> bool {
    name.starts_with(b"._") && head().as_ref().starts_with(APPLE_DOUBLE_MAGIC)
}

fn is_in_mac_folder(path: &MemberPath) -> bool {
    path.bytes().contains(&b'X') && path.bytes().split(|&byte| byte == b'/').any(|part| part == b"__MACOSX")
}

/// Whether an archiver may have added a file of this path.
pub fn is_named_by_archiver(path: &MemberPath) -> bool {
    path.name().starts_with(b"._") || path.name() == GLOBAL_HEADER || is_in_mac_folder(path)
}

/// Whether it did. Content can have any of these names, so it takes a second sign to spare a file its checksum.
pub fn is_added_by_archiver(path: &MemberPath, size: u64, head: Head) -> bool {
    let starts_pax_record = || {
        let length = head.split(|&byte| byte == b' ').next().unwrap_or_default();
        !length.is_empty() && length.iter().all(u8::is_ascii_digit)
    };
    is_named_by_archiver(path)
        && (size == 0
            || is_apple_double(path.name(), || head)
            || (path.name().starts_with(b"._") && is_in_mac_folder(path))
            || (path.name() == GLOBAL_HEADER && starts_pax_record()))
}

/// A README or a licence, by its name alone.
pub fn is_front_matter(name: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    let rest = ["readme", "license", "licence"].iter().find_map(|word| name.strip_prefix(word.as_bytes()));
    matches!(rest, Some(b"" | b".txt" | b".md" | b".markdown" | b".rst" | b".html" | b".htm"))
}

/// What a file manager's file of this name is.
pub fn system_file(name: &[u8]) -> Option<&'static str> {
    match name {
        b".DS_Store" => Some("the macOS Finder's note of how a folder is shown"),
        b"Thumbs.db" => Some("Windows Explorer's cache of thumbnails"),
        _ => None,
    }
}
