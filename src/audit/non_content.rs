//! Some files lie in a package without being its content, and so need no checksum: the files that archivers
//! and file managers add, and a README or licence. The functions here recognise them.
//!
//! Real content can have the name of an added file. It therefore takes a second sign, from the file's size
//! or first bytes, to spare such a file its checksum.

use crate::model::MemberPath;

/// A file's first bytes, filled up with zeros.
pub type FirstBytes = [u8; 8];

const APPLE_DOUBLE_MAGIC: &[u8] = b"\x00\x05\x16\x07";
/// The four bytes after the magic number give version 2 (RFC 1740) or version 1.
const APPLE_DOUBLE_VERSIONS: [&[u8]; 2] = [b"\0\x02\0\0", b"\0\x01\0\0"];
const PAX_GLOBAL_HEADER: &[u8] = b"pax_global_header";
const DS_STORE_MAGIC: FirstBytes = *b"\0\0\0\x01Bud1";
const COMPOUND_FILE_MAGIC: FirstBytes = *b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";

/// Whether a file is an AppleDouble file, in which macOS keeps the attributes of another file.
/// `first_bytes` is called only if the name fits.
pub fn is_apple_double<B: AsRef<[u8]>>(name: &[u8], first_bytes: impl FnOnce() -> B) -> bool {
    name.starts_with(b"._") && first_bytes().as_ref().starts_with(APPLE_DOUBLE_MAGIC)
}

/// Whether the path is one that archivers give to the files that they add.
pub fn is_named_by_archiver(path: &MemberPath) -> bool {
    path.name().starts_with(b"._") || path.name() == PAX_GLOBAL_HEADER || is_in_mac_folder(path)
}

fn is_in_mac_folder(path: &MemberPath) -> bool {
    // The search for one byte is fast, and spares most paths the splitting.
    path.bytes().contains(&b'X') && path.bytes().split(|&byte| byte == b'/').any(|part| part == b"__MACOSX")
}

/// Whether an archiver added this file, going by both its path and its content.
pub fn is_added_by_archiver(path: &MemberPath, size: u64, first_bytes: FirstBytes) -> bool {
    if size == 0 {
        return is_named_by_archiver(path);
    }
    if path.name() == PAX_GLOBAL_HEADER {
        return is_one_pax_record(size, first_bytes);
    }
    is_apple_double(path.name(), || first_bytes)
        && APPLE_DOUBLE_VERSIONS.iter().any(|version| first_bytes.ends_with(version))
}

/// `git archive` writes a global header of one pax record, and a pax record starts with its own length.
fn is_one_pax_record(size: u64, first_bytes: FirstBytes) -> bool {
    first_bytes.starts_with(format!("{size} ").as_bytes())
}

/// Whether a file is a README or a licence, going by its name alone.
pub fn is_readme_or_licence(name: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    let extension =
        ["readme", "license", "licence"].iter().find_map(|stem| name.strip_prefix(stem.as_bytes()));
    matches!(extension, Some(b"" | b".txt" | b".md" | b".markdown" | b".rst" | b".html" | b".htm"))
}

/// Describes a file that a file manager left behind, for a message. Any other file gives `None`.
pub fn describe_system_file(name: &[u8], size: u64, first_bytes: FirstBytes) -> Option<&'static str> {
    let (magic, description) = match name {
        b".DS_Store" => (DS_STORE_MAGIC, "the macOS Finder's note of how a folder is shown"),
        b"Thumbs.db" => (COMPOUND_FILE_MAGIC, "Windows Explorer's cache of thumbnails"),
        _ => return None,
    };
    if size == 0 || first_bytes == magic { Some(description) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::padded_start;

    #[test]
    fn a_name_alone_spares_only_an_empty_file_its_checksum() {
        let cases: [(&str, &[u8], bool); 9] = [
            ("a/._b", b"\x00\x05\x16\x07\0\x02\0\0...", true),
            ("a/._b", b"\x00\x05\x16\x07\0\x03\0\0...", false),
            ("a/._b", b"a letter", false),
            ("a/._b", b"", true),
            ("a/b", b"\x00\x05\x16\x07\0\x02\0\0...", false),
            ("__MACOSX/b", b"", true),
            ("__MACOSX/b", b"a letter", false),
            ("pax_global_header", b"13 comment=a\n", true),
            ("pax_global_header", b"13 comment=a\nand more", false),
        ];
        for (path, bytes, expected) in cases {
            let is_added =
                is_added_by_archiver(&MemberPath::new(path), bytes.len() as u64, padded_start(bytes));
            assert_eq!(is_added, expected, "{path} with {}", bytes.escape_ascii());
        }
    }
}
