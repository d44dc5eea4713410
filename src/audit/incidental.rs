//! Files that lie in a package without being its content: what archivers and file managers add, and front matter.

use crate::model::MemberPath;

/// A file's first bytes, filled up with zeros.
pub type Head = [u8; 8];

const APPLE_DOUBLE_MAGIC: &[u8] = b"\x00\x05\x16\x07";
/// What follows the magic number: version 2 (RFC 1740), or version 1.
const APPLE_DOUBLE_VERSIONS: [&[u8]; 2] = [b"\0\x02\0\0", b"\0\x01\0\0"];
const GLOBAL_HEADER: &[u8] = b"pax_global_header";
const DS_STORE_MAGIC: Head = *b"\0\0\0\x01Bud1";
const COMPOUND_FILE_MAGIC: Head = *b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";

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
    if size == 0 {
        return is_named_by_archiver(path);
    }
    if path.name() == GLOBAL_HEADER {
        return is_one_pax_record(size, head);
    }
    is_apple_double(path.name(), || head)
        && APPLE_DOUBLE_VERSIONS.iter().any(|version| head.ends_with(version))
}

/// `git archive` writes one record under this name, and a pax record starts with its own length.
fn is_one_pax_record(size: u64, head: Head) -> bool {
    head.starts_with(format!("{size} ").as_bytes())
}

/// A README or a licence, by its name alone.
pub fn is_front_matter(name: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    let rest = ["readme", "license", "licence"].iter().find_map(|word| name.strip_prefix(word.as_bytes()));
    matches!(rest, Some(b"" | b".txt" | b".md" | b".markdown" | b".rst" | b".html" | b".htm"))
}

/// What a file manager's file is, if this is one by its name and by its first bytes.
pub fn system_file(name: &[u8], size: u64, head: Head) -> Option<&'static str> {
    let (magic, what) = match name {
        b".DS_Store" => (DS_STORE_MAGIC, "the macOS Finder's note of how a folder is shown"),
        b"Thumbs.db" => (COMPOUND_FILE_MAGIC, "Windows Explorer's cache of thumbnails"),
        _ => return None,
    };
    (size == 0 || head == magic).then_some(what)
}
