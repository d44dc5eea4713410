//! Legacy encodings of member names, which the user states: they are never guessed.

use std::str::FromStr;

use encoding_rs::Encoding;
use oem_cp::{code_table::DECODING_TABLE_CP_MAP, code_table_type::TableType};

use super::MemberPath;

/// The encoding of those names that are not UTF-8, parsed from a label such as `latin1` or `cp437`.
#[derive(Clone, Copy)]
pub struct NameEncoding(Table);

#[derive(Clone, Copy)]
enum Table {
    Web(&'static Encoding),
    Dos(u16, &'static TableType),
}

impl NameEncoding {
    /// The UTF-8 spelling of `path`, unless it is UTF-8 already or not in this encoding.
    pub(crate) fn convert(self, path: &MemberPath) -> Option<MemberPath> {
        self.convert_bytes(path.bytes()).map(MemberPath::new)
    }

    pub(crate) fn convert_bytes(self, bytes: &[u8]) -> Option<String> {
        if str::from_utf8(bytes).is_ok() {
            return None;
        }
        match self.0 {
            Table::Web(encoding) => {
                encoding.decode_without_bom_handling_and_without_replacement(bytes).map(Into::into)
            }
            Table::Dos(_, table) => table.decode_string_checked(bytes),
        }
    }
}

impl std::fmt::Display for NameEncoding {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.0 {
            Table::Web(encoding) => f.write_str(encoding.name()),
            Table::Dos(page, _) => write!(f, "cp{page}"),
        }
    }
}

impl FromStr for NameEncoding {
    type Err = String;

    fn from_str(label: &str) -> Result<Self, String> {
        let web = Encoding::for_label_no_replacement(label.as_bytes()).map(Table::Web);
        let page = label.trim_start_matches(|c: char| !c.is_ascii_digit()).parse().ok();
        let dos = page.and_then(|page| Some(Table::Dos(page, DECODING_TABLE_CP_MAP.get(&page)?)));
        web.or(dos).map(Self).ok_or_else(|| {
            "not a known encoding; try latin1, windows-1252, cp437, cp850, macintosh or shift_jis".into()
        })
    }
}
