//! A record does not always write a name as the member has it: standards escape characters, and tools
//! and editors add some. A manifest declares which spellings it may use, and `audit` tries no others
//! beyond its own tolerance for slashes, Unicode forms and the name encoding.

use bstr::ByteSlice;

use crate::model::Charset;

/// A way in which the name in a claim may differ from the member's name.
///
/// All but the first are tolerances: the name as it stands is tried first, and a match by the spelling gives a
/// warning. A standard that prescribes an encoding decodes its names itself, as RO-Crate does.
#[derive(Clone, Copy)]
pub enum Spelling {
    /// The name has `%0D`, `%0A` and `%25`, as BagIt 1.0 prescribes (RFC 8493, section 2.1.3). If this is a
    /// manifest's first spelling, it is tried even before the name as it stands.
    BagPercent,
    /// The name is escaped as another BagIt version would have it. With `decode`, an older bag has the
    /// escapes of 1.0. Without it, a 1.0 bag has left `%` unescaped.
    BagPercentOtherwise { decode: bool },
    /// The name is percent-encoded, as in a URL.
    UrlPercent,
    /// The name is percent-encoded, and has `+` for a space.
    UrlPlus,
    /// The name ends in a carriage return, which was not escaped and so passed for the line's end.
    BareReturn,
    /// The name has spaces, quotes or a `*` around it, as editors and spreadsheets leave it.
    Decorated,
    /// The name follows a `U`, which is how `shasum -U` marks its mode.
    ModeLetter,
    /// The name lacks its extension: the list `scan.md5` holds a lone digest, and means `scan.tif`.
    WithoutExtension,
    /// The member's name is in the record's own legacy encoding.
    Raw(Charset),
}

/// Returns a name without what [`Spelling::Decorated`] allows around it.
pub fn undecorated(name: &[u8]) -> Vec<u8> {
    let name = name.trim_ascii();
    let name = name.strip_prefix(b"*").unwrap_or(name);
    match name {
        // CSV doubles a quote that stands inside quotes.
        [b'"', quoted @ .., b'"'] => quoted.replace("\"\"", "\""),
        _ => name.into(),
    }
}
