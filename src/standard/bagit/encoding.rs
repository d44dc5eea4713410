//! A bag's tag files may be in any character set that IANA has registered (RFC 8493, section 2.1.1). The
//! code here knows those sets by their names, and converts a tag file to UTF-8.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::{model::Charset, standard::lines};

/// These registered sets agree with ASCII in the letters, digits and signs of a usual tag file. Our libraries
/// have no tables for the rest.
const LIKE_ASCII: &str = "Amiga-1251 CESU-8 CP50220 CP51932 DEC-MCS HP-ROMAN8 HZ-GB-2312 IBM851 IBM868 \
    ISO-2022-CN ISO-2022-CN-EXT ISO-2022-JP-2 ISO-2022-KR ISO_646.irv:1983 JIS_Encoding JIS_X0201 KZ-1048 \
    PTCP154 TSCII UNKNOWN-8BIT UTF-7 VIQR VISCII";

/// These are the registered code pages of EBCDIC. Other names for them start with that word.
const EBCDIC_PAGES: [u16; 35] = [
    37, 38, 273, 274, 275, 277, 278, 280, 281, 284, 285, 290, 297, 420, 423, 424, 500, 870, 871, 880, 905,
    918, 924, 1026, 1047, 1140, 1141, 1142, 1143, 1144, 1145, 1146, 1147, 1148, 1149,
];

#[derive(Clone, Copy)]
pub enum TagEncoding {
    /// The bytes are taken as they are, since the names in a manifest need not be valid UTF-8.
    Utf8,
    Utf16,
    Utf32,
    Legacy(Charset),
    /// Only the characters of ASCII can be read.
    LikeAscii,
    /// Nothing can be read.
    Ebcdic,
}

impl TagEncoding {
    pub fn named(label: &str) -> Option<Self> {
        let letters = label.to_ascii_lowercase().replace(['-', '_'], "");
        match letters.strip_prefix("cs").unwrap_or(&letters) {
            "utf16" | "utf16be" | "utf16le" => return Some(Self::Utf16),
            "utf32" | "utf32be" | "utf32le" | "ucs4" | "iso10646ucs4" => return Some(Self::Utf32),
            other if is_ebcdic(other) => return Some(Self::Ebcdic),
            _ => {}
        }
        if LIKE_ASCII.split(' ').any(|name| name.eq_ignore_ascii_case(label)) {
            return Some(Self::LikeAscii);
        }
        Some(match Charset::named(label)? {
            Charset::Web(encoding) if encoding == UTF_8 => Self::Utf8,
            Charset::Web(encoding) if encoding == UTF_16LE || encoding == UTF_16BE => Self::Utf16,
            charset => Self::Legacy(charset),
        })
    }

    /// Says whether a file starts with a byte order mark that this encoding has no need of (section 2.3).
    pub fn has_needless_mark(self, bytes: &[u8]) -> bool {
        match Encoding::for_bom(bytes) {
            Some((marked, _)) => marked == UTF_8 || !matches!(self, Self::Utf16 | Self::Utf32),
            None => false,
        }
    }

    /// A byte order mark overrides the encoding. Without one, a big-endian file shows itself by the zero byte
    /// before its first character.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, [u8]> {
        let is_big_endian = bytes.starts_with(&[0]);
        match self {
            Self::Utf32 => Cow::Owned(decode_utf_32(bytes, is_big_endian).into_bytes()),
            Self::Utf16 => lines::decode(bytes, if is_big_endian { UTF_16BE } else { UTF_16LE }),
            Self::Legacy(Charset::Web(encoding)) => lines::decode(bytes, encoding),
            Self::Legacy(Charset::Dos { table, .. }) if Encoding::for_bom(bytes).is_none() => {
                Cow::Owned(table.decode_string_lossy(bytes).into_bytes())
            }
            _ => lines::decode(bytes, UTF_8),
        }
    }
}

fn is_ebcdic(letters: &str) -> bool {
    let number = letters.strip_prefix("ibm").or_else(|| letters.strip_prefix("cp"));
    let code_page = number.and_then(|digits| digits.parse().ok());
    letters.starts_with("ebcdic") || code_page.is_some_and(|page| EBCDIC_PAGES.contains(&page))
}

fn decode_utf_32(bytes: &[u8], is_big_endian: bool) -> String {
    let (units, cut_unit) = bytes.as_chunks();
    let mut text = String::with_capacity(units.len());
    for &unit in units {
        let number = if is_big_endian { u32::from_be_bytes(unit) } else { u32::from_le_bytes(unit) };
        let is_mark = number == 0xfeff && text.is_empty();
        if !is_mark {
            text.push(char::from_u32(number).unwrap_or(char::REPLACEMENT_CHARACTER));
        }
    }
    if !cut_unit.is_empty() {
        text.push(char::REPLACEMENT_CHARACTER);
    }
    text
}
