//! Old archives hold names in legacy encodings, and do not say which. The user states the encoding, and it is
//! never guessed. A name that is valid UTF-8 is never converted.

use std::{fmt, str::FromStr};

use encoding_rs::Encoding;
use oem_cp::{code_table::DECODING_TABLE_CP_MAP, code_table_type::TableType};

use super::path::MemberPath;

/// The encoding of those names that are not UTF-8, parsed from a label such as `latin1` or `cp437`.
#[derive(Clone, Copy)]
pub struct NameEncoding(Charset);

#[derive(Clone, Copy)]
enum Charset {
    /// An encoding that web browsers know, such as `latin1` or `shift_jis`.
    Web(&'static Encoding),
    /// A code page of DOS, such as 437.
    Dos { code_page: u16, table: &'static TableType },
}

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
        match self.0 {
            Charset::Web(encoding) => {
                encoding.decode_without_bom_handling_and_without_replacement(bytes).map(Into::into)
            }
            Charset::Dos { table, .. } => table.decode_string_checked(bytes),
        }
    }
}

impl fmt::Display for NameEncoding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            Charset::Web(encoding) => f.write_str(encoding.name()),
            Charset::Dos { code_page, .. } => write!(f, "cp{code_page}"),
        }
    }
}

impl FromStr for NameEncoding {
    type Err = String;

    fn from_str(label: &str) -> Result<Self, String> {
        if let Some(encoding) = Encoding::for_label_no_replacement(label.as_bytes()) {
            return Ok(Self(Charset::Web(encoding)));
        }
        // A code page goes by its number, so `cp437`, `IBM437` and `437` are the same.
        let number = label.trim_start_matches(|character: char| !character.is_ascii_digit());
        if let Ok(code_page) = number.parse()
            && let Some(table) = DECODING_TABLE_CP_MAP.get(&code_page)
        {
            return Ok(Self(Charset::Dos { code_page, table }));
        }
        Err("not a known encoding; try latin1, windows-1252, cp437, cp850, macintosh or shift_jis".into())
    }
}
