//! Names of members: raw bytes, normalised only in their separators.

use std::{borrow::Cow, ffi::OsStr, fmt, os::unix::ffi::OsStrExt, path::Path};

use bstr::ByteSlice;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::text;

/// A path inside a package, with no empty or `.` components. The top is the empty path.
///
/// It has no `Display`, because it must be escaped to be shown.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MemberPath(Box<[u8]>);

impl MemberPath {
    /// The path that `raw` names.
    pub fn new(raw: impl AsRef<[u8]>) -> Self {
        Self::default().join(raw)
    }

    /// This path, followed by `relative`.
    pub fn join(&self, relative: impl AsRef<[u8]>) -> Self {
        let relative = relative.as_ref();
        let separator = usize::from(!self.is_top());
        let mut bytes = Vec::with_capacity(self.0.len() + separator + relative.len());
        bytes.extend_from_slice(&self.0);
        for part in relative.split(|&byte| byte == b'/') {
            if !matches!(part, b"" | b".") {
                if !bytes.is_empty() {
                    bytes.push(b'/');
                }
                bytes.extend_from_slice(part);
            }
        }
        Self(bytes.into())
    }

    /// The raw bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Whether this is the top of the package.
    pub fn is_top(&self) -> bool {
        self.0.is_empty()
    }

    /// The last component.
    pub fn name(&self) -> &[u8] {
        self.0.rfind_byte(b'/').map_or(&self.0, |at| &self.0[at + 1..])
    }

    /// The folder that holds this path.
    pub fn parent(&self) -> Self {
        Self(self.0[..self.0.rfind_byte(b'/').unwrap_or(0)].into())
    }

    /// Every folder above this path, from the top down.
    pub fn ancestors(&self) -> impl Iterator<Item = &[u8]> {
        let inner = memchr::memchr_iter(b'/', &self.0).map(|at| &self.0[..at]);
        std::iter::once(&self.0[..0]).chain(inner)
    }

    /// The rest of this path, if it lies strictly inside `folder`.
    pub fn inside(&self, folder: &Self) -> Option<&[u8]> {
        if folder.is_top() {
            return Some(&self.0);
        }
        self.0.strip_prefix(&*folder.0)?.strip_prefix(b"/")
    }

    /// This path as seen from `root`. What lies outside the root keeps its whole path.
    pub fn seen_from(&self, root: &Self) -> Self {
        Self(self.inside(root).unwrap_or(&self.0).into())
    }

    /// Whether a component is `..`.
    pub fn climbs(&self) -> bool {
        self.0.split(|&byte| byte == b'/').any(|part| part == b"..")
    }

    /// This path with each `..` applied, unless one leaves the top.
    pub(crate) fn resolved(&self) -> Option<Self> {
        let mut parts = Vec::new();
        for part in self.0.split(|&byte| byte == b'/') {
            match part {
                b".." => _ = parts.pop()?,
                part => parts.push(part),
            }
        }
        Some(Self(parts.join(&b'/').into()))
    }

    /// The same bytes as a relative file system path.
    pub fn as_path(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.0))
    }

    /// The name as text, with `\xNN` for bytes that are not UTF-8. Not yet safe for a terminal.
    pub fn text(&self) -> Cow<'_, str> {
        text::from_bytes(&self.0)
    }
}

/// The last component of a file system path, as bytes.
pub fn file_name(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_bytes()
}

/// Lets tables keyed by paths be asked about an ancestor without a copy.
impl std::borrow::Borrow<[u8]> for MemberPath {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for MemberPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.as_bstr().fmt(f)
    }
}

impl Serialize for MemberPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.serialize_str(&self.text())
        } else {
            serializer.serialize_bytes(&self.0)
        }
    }
}

impl<'de> Deserialize<'de> for MemberPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            String::deserialize(deserializer).map(Self::new)
        } else {
            <&[u8]>::deserialize(deserializer).map(|bytes| Self(bytes.into()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separators_are_normalised_and_nothing_else() {
        assert_eq!(MemberPath::new("./a//b/./c /").bytes(), b"a/b/c ");
        assert_eq!(MemberPath::new("/a/../b").bytes(), b"a/../b");
        assert!(MemberPath::new("a/../b").climbs());
        assert!(!MemberPath::new("a/..b").climbs());
    }

    #[test]
    fn a_shared_prefix_is_not_a_parent() {
        let path = MemberPath::new("bag2/x");
        assert_eq!(path.inside(&MemberPath::new("bag")), None);
        assert_eq!(path.inside(&MemberPath::new("bag2")), Some(&b"x"[..]));
    }
}
