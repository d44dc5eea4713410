//! A member's name is in both of its headers, and no CRC covers it. So a name is checked by comparing the two.
//! Some writers spell it differently in each, and the rules here tell those spellings from damage.

use std::{
    ops::Range,
    sync::{LazyLock, OnceLock},
};

use bstr::ByteSlice;
use encoding_rs::{self as web, Encoding};
use oem_cp::code_table::DECODING_TABLE_CP_MAP;

use super::{
    end::ZipEnd,
    header::{HeaderKind, ZipHeader},
};
use crate::{
    model::Fault,
    store::{Source, Span},
};

/// PKZIP for Windows writes the local name in the ANSI code page of the system, and the central name in the
/// OEM code page. These are the pairs that Windows has, with the likeliest first.
const ANSI_AND_OEM: [(&Encoding, u16); 9] = [
    (web::WINDOWS_1252, 437),
    (web::WINDOWS_1252, 850),
    (web::WINDOWS_1250, 852),
    (web::WINDOWS_1251, 866),
    (web::WINDOWS_1253, 737),
    (web::WINDOWS_1254, 857),
    (web::WINDOWS_1257, 775),
    (web::WINDOWS_1255, 862),
    (web::WINDOWS_1256, 720),
];
/// Some writers have UTF-8 in one header and one of these in the other.
const EAST_ASIAN: [&Encoding; 4] = [web::GBK, web::SHIFT_JIS, web::BIG5, web::EUC_KR];

/// The first recoding is that of an ordinary writer, which changes nothing.
static RECODINGS: LazyLock<Vec<Recoding>> = LazyLock::new(|| {
    let of_pkzip = ANSI_AND_OEM.iter().filter_map(|&(ansi, oem)| Recoding::between(ansi, oem));
    std::iter::once(Recoding::none()).chain(of_pkzip).collect()
});

/// Compares the names in the headers of one zip.
#[derive(Default)]
pub struct NameChecker {
    directory: Range<u64>,
    offset_shift: u64,
    /// The recodings that some name of the zip has beyond doubt. They are looked for on first use.
    proven: OnceLock<Vec<&'static Recoding>>,
}

impl NameChecker {
    pub fn new(end: &ZipEnd) -> Self {
        Self { directory: end.directory.clone(), offset_shift: end.offset_shift, proven: OnceLock::new() }
    }

    /// Whether the two headers of one member spell the same name.
    pub fn agree(&self, local: &ZipHeader, central: &ZipHeader, source: &Source) -> bool {
        // IZArc and others have backslashes in the directory, and slashes in the local headers.
        let [one, other] = [local, central].map(|header| header.name().replace("\\", "/"));
        let is_agreed = local.unicode_or_plain_name() == central.unicode_or_plain_name()
            || undoubted_recoding(&one, &other).is_some()
            || is_utf8_of(local.name(), central.name())
            || is_utf8_of(central.name(), local.name());
        // The source remembers a failed read, which then overrides the result.
        let find_proven = || self.proven_recodings(source).unwrap_or_default();
        is_agreed
            || self.proven.get_or_init(find_proven).iter().any(|recoding| recoding.explains(&one, &other))
    }

    fn proven_recodings(&self, source: &Source) -> Result<Vec<&'static Recoding>, Fault> {
        let (mut directory, mut members) = (Span::of(source), Span::of(source));
        directory.select(self.directory.start, self.directory.end);
        let (mut local, mut central) = (ZipHeader::default(), ZipHeader::default());
        let mut proven = Vec::new();
        while central.read(&mut directory, HeaderKind::Central)? {
            if central.name().is_ascii() {
                continue;
            }
            members.jump_to(central.central.local_header_offset.saturating_add(self.offset_shift));
            if local.read(&mut members, HeaderKind::Local)?
                && let Some(recoding) = undoubted_recoding(local.name(), central.name())
                && !proven.contains(&recoding)
            {
                proven.push(recoding);
            }
        }
        Ok(proven)
    }
}

/// With so many code pages, a flipped bit can turn a name in one pair of them into a name in another pair.
/// So a recoding is in doubt if the names are within one bit of a likelier recoding.
fn undoubted_recoding(local: &[u8], central: &[u8]) -> Option<&'static Recoding> {
    RECODINGS
        .iter()
        .find(|recoding| {
            recoding.explains(local, central) || recoding.explains_but_for_one_bit(local, central)
        })
        .filter(|recoding| recoding.explains(local, central))
}

fn is_utf8_of(utf8: &[u8], legacy: &[u8]) -> bool {
    EAST_ASIAN.iter().any(|encoding| {
        let decoded = encoding.decode_without_bom_handling_and_without_replacement(legacy);
        decoded.is_some_and(|text| text.as_bytes() == utf8)
    })
}

/// For each byte of a central name, this has the byte of the local name.
#[derive(PartialEq)]
struct Recoding([Option<u8>; 256]);

impl Recoding {
    fn none() -> Self {
        Self(std::array::from_fn(|byte| Some(byte as u8)))
    }

    fn between(ansi: &'static Encoding, oem: u16) -> Option<Self> {
        let oem = DECODING_TABLE_CP_MAP.get(&oem)?;
        Some(Self(std::array::from_fn(|byte| {
            let character = oem.decode_string_checked(&[byte as u8])?;
            let (encoded, _, is_unmappable) = ansi.encode(&character);
            if is_unmappable { None } else { encoded.first().copied() }
        })))
    }

    fn fits(&self, local: u8, central: u8) -> bool {
        self.0[usize::from(central)] == Some(local)
    }

    fn explains(&self, local: &[u8], central: &[u8]) -> bool {
        local.len() == central.len() && local.iter().zip(central).all(|(&one, &other)| self.fits(one, other))
    }

    fn explains_but_for_one_bit(&self, local: &[u8], central: &[u8]) -> bool {
        let mut misfits = local.iter().zip(central).filter(|&(&one, &other)| !self.fits(one, other));
        let (Some((&one, &other)), None) = (misfits.next(), misfits.next()) else { return false };
        let mut bits = (0..u8::BITS).map(|position| 1 << position);
        bits.any(|bit| self.fits(one ^ bit, other) || self.fits(one, other ^ bit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_flipped_bit_leads_from_one_undoubted_recoding_to_another() {
        let is_undoubted = |local: u8, central: u8| undoubted_recoding(&[local], &[central]).is_some();
        for local in 0..=u8::MAX {
            for central in (0..=u8::MAX).filter(|&central| is_undoubted(local, central)) {
                for bit in (0..u8::BITS).map(|position| 1 << position) {
                    let is_missed = is_undoubted(local ^ bit, central) || is_undoubted(local, central ^ bit);
                    assert!(!is_missed, "{local:x} {central:x} {bit:x}");
                }
            }
        }
    }
}
