//! Old archives hold names in legacy encodings, and do not say which. The user states the encoding, and it is
//! never guessed. A name that is valid UTF-8 is never converted.

use std::{fmt, str::FromStr};

use super::{charset::Charset, path::MemberPath};

/// The encoding of those names that are not UTF-8, parsed from a label such as `latin1` or `cp437`.
#[derive(Clone, Copy)]
pub struct NameEncoding(Charset);

impl NameEncoding {
    /// The UTF-8 spelling of `path`. Gives `None` if the path is UTF-8 already, or is not in this encoding.
    pub(crate) fn convert(self, path: &MemberPath) -> Option<MemberPath> {
        self.convert_bytes(path.bytes()).map(MemberPath::new)
    }

    /// Does the same as [`Self::convert`] for any bytes.
    pub(crate) fn convert_bytes(self, bytes: &[u8]) -> Option<String> {
        if str::from_utf8(bytes).is_ok() {
            return None;
        }
        self.0.decode(bytes)
    }
}

impl fmt::Display for NameEncoding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for NameEncoding {
    type Err = String;

    fn from_str(label: &str) -> Result<Self, String> {
        if let Some(charset) = Charset::named(label) {
            return Ok(Self(charset));
        }
        Err("not a known encoding; try latin1, windows-1252, cp437, cp850, macintosh or shift_jis".into())
    }
}
