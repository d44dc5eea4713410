//! A member's name is a row of bytes, which need not be UTF-8. A [`MemberPath`] keeps those bytes, and only
//! tidies the separators. It keeps case, Unicode form, backslashes and `..` as they are, so that an audit can
//! report them.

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
        // With exactly the right capacity, the usual path needs no second allocation to be boxed.
        let separator_length = if self.is_top() { 0 } else { 1 };
        let mut bytes = Vec::with_capacity(self.0.len() + separator_length + relative.len());
        bytes.extend_from_slice(&self.0);
        for component in components(relative) {
            if matches!(component, b"" | b".") {
                continue;
            }
            if !bytes.is_empty() {
                bytes.push(b'/');
            }
            bytes.extend_from_slice(component);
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
        match self.0.rfind_byte(b'/') {
            Some(slash) => &self.0[slash + 1..],
            None => &self.0,
        }
    }

    /// The folder that holds this path. The top is its own parent.
    pub fn parent(&self) -> Self {
        match self.0.rfind_byte(b'/') {
            Some(slash) => Self(self.0[..slash].into()),
            None => Self::default(),
        }
    }

    /// Every folder above this path, from the top down. The top always comes first, even for the top itself.
    pub fn ancestors(&self) -> impl Iterator<Item = &[u8]> {
        let top: &[u8] = b"";
        let below_top = memchr::memchr_iter(b'/', &self.0).map(|slash| &self.0[..slash]);
        std::iter::once(top).chain(below_top)
    }

    /// The rest of this path, if it lies strictly inside `folder`. Every path lies inside the top.
    pub fn inside(&self, folder: &Self) -> Option<&[u8]> {
        if folder.is_top() {
            return Some(&self.0);
        }
        self.0.strip_prefix(&*folder.0)?.strip_prefix(b"/")
    }

    /// The deepest folder that holds all these paths. Without any path it is the top.
    pub(crate) fn common_folder<'p>(mut paths: impl Iterator<Item = &'p Self>) -> Self {
        let Some(first) = paths.next() else { return Self::default() };
        let mut folder = first.parent();
        for path in paths {
            while path.inside(&folder).is_none() {
                folder = folder.parent();
            }
        }
        folder
    }

    /// This path as seen from `root`. A path outside the root stays whole.
    pub fn seen_from(&self, root: &Self) -> Self {
        Self(self.inside(root).unwrap_or(&self.0).into())
    }

    /// Whether a component is `..`.
    pub fn climbs(&self) -> bool {
        components(&self.0).any(|component| component == b"..")
    }

    /// This path with each `..` applied. Gives `None` if a `..` would leave the top.
    pub(crate) fn resolved(&self) -> Option<Self> {
        let mut kept = Vec::new();
        for component in components(&self.0) {
            if component == b".." {
                kept.pop()?;
            } else {
                kept.push(component);
            }
        }
        Some(Self(kept.join(&b'/').into()))
    }

    /// The same bytes as a relative file system path.
    pub fn as_path(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.0))
    }

    /// The name as text, with `\xNN` for bytes that are not UTF-8. It is not yet safe for a terminal.
    pub fn text(&self) -> Cow<'_, str> {
        text::from_bytes(&self.0)
    }
}

fn components(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.split(|&byte| byte == b'/')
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

/// A format for people, such as JSON, gets the path as text. A binary format gets the exact bytes.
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
