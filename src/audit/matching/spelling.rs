//! A record may spell a name otherwise than the container does, for instance with percent-encoding. Each
//! manifest lists the [`Spelling`]s that its standard allows, and [`respell`] undoes one of them.
//! A spelling that the standard does not prescribe is a [`Tolerance`], and gives a warning.

use bstr::ByteSlice;
use percent_encoding::percent_decode;

use crate::standard::{Spelling, undecorated};

/// A liberty that had to be taken with a claim's name to find its member.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    OtherBagItVersion,
    PercentEncoding,
    PlusForSpace,
    BareReturn,
    Decoration,
    ModeLetter,
    NameEncoding,
    Backslash,
    UnicodeNormalisation,
    AddedExtension,
}

impl Tolerance {
    /// Completes the sentence "the record's spelling matched only by way of …".
    pub fn description(self) -> &'static str {
        match self {
            Self::OtherBagItVersion => "percent-encoding other than its BagIt version's",
            Self::PercentEncoding => "percent-encoding",
            Self::PlusForSpace => "\"+\" for a space",
            Self::BareReturn => "a carriage return that is not escaped",
            Self::Decoration => "leaving out the spaces, quotes or \"*\" around it",
            Self::ModeLetter => "leaving out the \"U\" that shasum puts before it",
            Self::NameEncoding => "the stated name encoding",
            Self::Backslash => "\"\\\" for \"/\"",
            Self::UnicodeNormalisation => "another Unicode normalisation (NFC against NFD)",
            Self::AddedExtension => "adding an extension",
        }
    }

    /// The tolerance that a match by this spelling needs. A regular spelling needs none.
    pub fn of(spelling: Spelling) -> Option<Self> {
        match spelling {
            Spelling::BagPercent | Spelling::Raw(_) => None,
            Spelling::BagPercentOtherwise { .. } => Some(Self::OtherBagItVersion),
            Spelling::UrlPercent => Some(Self::PercentEncoding),
            Spelling::UrlPlus => Some(Self::PlusForSpace),
            Spelling::BareReturn => Some(Self::BareReturn),
            Spelling::Decorated => Some(Self::Decoration),
            Spelling::ModeLetter => Some(Self::ModeLetter),
            Spelling::WithoutExtension => Some(Self::AddedExtension),
        }
    }
}

/// The name that a member would have if the record used this spelling. Gives `None` if the spelling does not
/// apply to the name.
pub fn respell(spelling: Spelling, name: &[u8]) -> Option<Vec<u8>> {
    let is_percent_encoding = matches!(
        spelling,
        Spelling::BagPercent | Spelling::BagPercentOtherwise { .. } | Spelling::UrlPercent
    );
    if is_percent_encoding && !name.contains(&b'%') {
        return None;
    }
    match spelling {
        Spelling::ModeLetter => name.strip_prefix(b"U").map(Vec::from),
        Spelling::BagPercent => Some(decode_as_bagit(name)),
        Spelling::BagPercentOtherwise { decode } => {
            // bagit-python encodes line breaks in every version, and `%` in none.
            let with_line_breaks = name.replace("%0D", "\r").replace("%0A", "\n");
            if decode && with_line_breaks == name {
                Some(decode_as_bagit(name))
            } else {
                Some(with_line_breaks)
            }
        }
        Spelling::UrlPercent => Some(percent_decode(name).collect()),
        Spelling::UrlPlus if name.contains(&b'+') => Some(percent_decode(&name.replace("+", " ")).collect()),
        Spelling::UrlPlus => None,
        Spelling::Raw(charset) => charset.encode(name.to_str().ok()?),
        Spelling::BareReturn => Some([name, b"\r"].concat()),
        Spelling::Decorated => Some(undecorated(name)),
        // The name does not tell which extension it lacks, so the index looks that up.
        Spelling::WithoutExtension => None,
    }
}

/// Undoes the three escapes of BagIt 1.0. Splitting at `%25` first keeps `%250A` from being decoded twice.
fn decode_as_bagit(name: &[u8]) -> Vec<u8> {
    let pieces = name.split_str("%25").map(|piece| {
        piece.replace("%0D", "\r").replace("%0d", "\r").replace("%0A", "\n").replace("%0a", "\n")
    });
    bstr::join("%", pieces)
}
