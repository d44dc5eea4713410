//! Users and records name a character set by a label. Two libraries have the tables between them, and a
//! [`Charset`] hides which of them it is.

use std::fmt;

use encoding_rs::Encoding;
use oem_cp::{
    code_table::{DECODING_TABLE_CP_MAP, ENCODING_TABLE_CP_MAP},
    code_table_type::TableType,
};

#[derive(Clone, Copy)]
pub enum Charset {
    /// An encoding that web browsers know, such as `latin1` or `shift_jis`.
    Web(&'static Encoding),
    /// A code page of DOS, such as 437.
    Dos { code_page: u16, table: &'static TableType },
}

impl Charset {
    pub fn named(label: &str) -> Option<Self> {
        // IANA gives each set an alias such as `cswindows1252`. Python writes `utf_8` and `latin-1`.
        let label = label.to_ascii_lowercase();
        let bare = label.strip_prefix("cs").unwrap_or(&label);
        let joined = bare.replace(['-', '_'], "").replace("windows", "windows-");
        for spelling in [label.clone(), bare.replace('_', "-"), joined] {
            if let Some(encoding) = Encoding::for_label_no_replacement(spelling.as_bytes()) {
                return Some(Self::Web(encoding));
            }
        }
        // A code page goes by its number, so `cp437`, `IBM437` and `csPC8CodePage437` are the same.
        let mut numbers = label.split(|character: char| !character.is_ascii_digit());
        numbers.find_map(|number| {
            let code_page = number.parse().ok()?;
            Some(Self::Dos { code_page, table: DECODING_TABLE_CP_MAP.get(&code_page)? })
        })
    }

    /// Gives `None` if the bytes are not in this character set.
    pub fn decode(self, bytes: &[u8]) -> Option<String> {
        match self {
            Self::Web(encoding) => {
                encoding.decode_without_bom_handling_and_without_replacement(bytes).map(Into::into)
            }
            Self::Dos { table, .. } => table.decode_string_checked(bytes),
        }
    }

    /// Gives `None` if the character set lacks one of the characters.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Web(encoding) => {
                let (encoded, _, lacks_character) = encoding.encode(text);
                if lacks_character { None } else { Some(encoded.into()) }
            }
            Self::Dos { code_page, .. } => {
                oem_cp::encode_string_checked(text, ENCODING_TABLE_CP_MAP.get(&code_page)?)
            }
        }
    }
}

impl fmt::Display for Charset {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Web(encoding) => f.write_str(encoding.name()),
            Self::Dos { code_page, .. } => write!(f, "cp{code_page}"),
        }
    }
}
