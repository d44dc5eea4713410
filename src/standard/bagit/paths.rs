//! A bag's manifests and its `fetch.txt` write their paths in the same way: from the bag's root, with the
//! payload under `data/` (RFC 8493, section 2.1.2). The functions here read those paths for both.

pub const PAYLOAD_FOLDER: &str = "data";

/// Returns a path without the `*` or `./` that checksum tools put before it.
pub fn without_tool_prefix(name: &[u8]) -> &[u8] {
    let name = name.strip_prefix(b"*").unwrap_or(name);
    match name {
        [b'.', b'/' | b'\\', rest @ ..] => rest,
        _ => name,
    }
}

/// Says whether a path lies in the payload folder. A backslash is tolerated as the separator.
pub fn is_payload(name: &[u8]) -> bool {
    matches!(name.strip_prefix(PAYLOAD_FOLDER.as_bytes()), Some([b'/' | b'\\', ..]))
}
