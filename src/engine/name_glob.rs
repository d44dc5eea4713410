//! `find` and `extract` choose members by globs, whatever the case and the accents of their names.
//!
//! A glob and a name are both folded by [`text::fold_for_search`]. German also writes `ü` as `ue`, so they are
//! compared a second time with every umlaut spelled out. `muller` and `mueller` thus both match `Müller`.

use bstr::ByteSlice;
use globset::GlobBuilder;
use regex_automata::{meta::Regex, util::syntax};
use unicode_normalization::UnicodeNormalization;

use super::error::Error;
use crate::model::{MemberPath, NameEncoding, text};

pub const DIAERESIS: char = '\u{308}';

/// Whether German spells this letter's umlaut with an `e` after it.
pub fn has_umlaut(letter: char) -> bool {
    matches!(letter.to_ascii_lowercase(), 'a' | 'o' | 'u')
}

pub struct NameGlob {
    folded: Regex,
    spelled_out: Regex,
    /// The glob has a `/`, and so is held against a path and not against a base name.
    is_for_paths: bool,
    name_encoding: Option<NameEncoding>,
    required_texts: Vec<String>,
}

impl NameGlob {
    /// Fails with a message that names the glob and its fault.
    pub fn new(typed: &str, name_encoding: Option<NameEncoding>) -> Result<Self, Error> {
        let unusable = |cause: &str| Error::Usage(format!("the glob '{typed}' cannot be used: {cause}"));
        if typed.is_empty() {
            return Err(unusable("it is empty"));
        }
        let is_for_paths = typed.contains('/');
        let mut glob = typed.trim_start_matches("./").trim_start_matches('/').to_owned();
        if typed.ends_with('/') {
            glob.push_str("**");
        }
        let folded = fold_glob(&glob);
        // In `[äö]`, an added `e` would be one more letter to choose from.
        let spelled_out =
            if glob.contains('[') { folded.clone() } else { fold_glob(&spell_out_umlauts(glob.as_bytes())) };
        Ok(Self {
            folded: compile(&folded, is_for_paths).map_err(|cause| unusable(&cause))?,
            spelled_out: compile(&spelled_out, is_for_paths).map_err(|cause| unusable(&cause))?,
            is_for_paths,
            name_encoding,
            // The catalogue has folded the names without regard to the encoding.
            required_texts: if name_encoding.is_some() { Vec::new() } else { required_texts(&spelled_out) },
        })
    }

    /// Texts that are all in the folded path of any member that matches.
    pub fn required_texts(&self) -> &[String] {
        &self.required_texts
    }

    /// Like a member's name, a glob starts at the package's root, or else at the top of its container.
    pub fn matches_member(&self, path: &MemberPath, root: &MemberPath) -> bool {
        if self.matches(path.bytes()) {
            return true;
        }
        self.is_for_paths && path.inside(root).is_some_and(|rest| self.matches(rest))
    }

    pub fn matches(&self, path: &[u8]) -> bool {
        let converted = self.name_encoding.and_then(|encoding| encoding.convert_bytes(path));
        let mut name = converted.as_ref().map_or(path, String::as_bytes);
        if !self.is_for_paths
            && let Some(slash) = name.rfind_byte(b'/')
        {
            name = &name[slash + 1..];
        }
        let mut folded = Vec::new();
        text::fold_for_search(name, &mut folded);
        if self.folded.is_match(&folded) {
            return true;
        }
        if !name.is_ascii() {
            folded.clear();
            text::fold_for_search(spell_out_umlauts(name).as_bytes(), &mut folded);
        }
        self.spelled_out.is_match(&folded)
    }
}

/// Folds a glob. A character that only folds to a wildcard, such as a full-width `＊`, stands for itself.
fn fold_glob(glob: &str) -> String {
    let mut folded_glob = String::new();
    for character in glob.chars() {
        let folded = fold(character.encode_utf8(&mut [0; 4]));
        if character.is_ascii() {
            folded_glob.push_str(&folded);
        } else {
            folded_glob.push_str(&globset::escape(&folded.replace('\\', r"\\")));
        }
    }
    folded_glob
}

/// Does what [`text::fold_for_search`] does, for a text that is known to be UTF-8.
pub fn fold(typed: &str) -> String {
    let mut folded = Vec::new();
    text::fold_for_search(typed.as_bytes(), &mut folded);
    String::from_utf8_lossy(&folded).into_owned()
}

/// Writes `ä`, `ö` and `ü` as `ae`, `oe` and `ue`. A name that is not UTF-8 is read as Latin-1.
fn spell_out_umlauts(name: &[u8]) -> String {
    let name = match str::from_utf8(name) {
        Ok(name) => name.into(),
        Err(_) => encoding_rs::mem::decode_latin1(name),
    };
    let mut spelled_out = String::new();
    for character in name.nfd() {
        let is_umlaut = character == DIAERESIS && spelled_out.ends_with(has_umlaut);
        spelled_out.push(if is_umlaut { 'e' } else { character });
    }
    spelled_out
}

/// globset matches bytes, so its `?` and `[…]` would take only a part of a Greek or Japanese character. Its
/// expression is therefore compiled here, to match characters.
fn compile(glob: &str, is_for_paths: bool) -> Result<Regex, String> {
    let parsed = GlobBuilder::new(glob).literal_separator(is_for_paths).empty_alternates(true).build();
    let parsed = parsed.map_err(|error| error.kind().to_string())?;
    let expression = unescape_bytes(parsed.regex().trim_start_matches("(?-u)"));
    let syntax = syntax::Config::new().dot_matches_new_line(true);
    Regex::builder().syntax(syntax).build(&expression).map_err(|error| error.to_string())
}

/// Turns each `\xNN` of an expression back into its byte, and keeps every other escape.
fn unescape_bytes(expression: &str) -> String {
    let mut bytes = Vec::new();
    let mut rest = expression.as_bytes();
    while !rest.is_empty() {
        rest = match rest {
            [b'\\', b'x', high, low, after @ ..] => {
                bytes.extend(const_hex::decode([*high, *low]).unwrap_or_default());
                after
            }
            [b'\\', escaped, after @ ..] => {
                bytes.extend([b'\\', *escaped]);
                after
            }
            [byte, after @ ..] => {
                bytes.push(*byte);
                after
            }
            [] => rest,
        };
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Returns the plain stretches of a folded glob, apart from those among its brackets and braces.
fn required_texts(glob: &str) -> Vec<String> {
    let head = glob.split(['[', '{', '\\']).next().unwrap_or_default();
    let tail = glob[head.len()..].rsplit([']', '}', '\\']).next().unwrap_or_default();
    // An `e` that may spell out an umlaut is not in the folded name.
    let plain = format!("{head}*{tail}").replace("ae", "a*").replace("oe", "o*").replace("ue", "u*");
    let stretches = plain.split(['*', '?', '/']).map(|stretch| stretch.trim_start_matches('e'));
    stretches.filter(|stretch| !stretch.is_empty()).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_matches_whatever_the_spelling_and_the_catalogue_agrees() {
        let cases: [(&str, &[u8], bool); 30] = [
            ("muller*", "box/Müller 1921.txt".as_bytes(), true),
            ("muller*", "MU\u{308}LLER".as_bytes(), true),
            ("muller*", b"M\xfcller", true),
            ("mueller*", b"M\xfcller", true),
            ("mueller*", "Mu\u{308}ller".as_bytes(), true),
            ("*eller", "Müller".as_bytes(), true),
            ("Müller*", b"mueller", true),
            ("Müller*", b"muller", true),
            ("muller*", b"mueller", false),
            ("m[üu]ller", b"meller", false),
            ("m[üu]ller", "Müller".as_bytes(), true),
            ("m?ller", "Müller".as_bytes(), true),
            ("strasse", "Straße".as_bytes(), true),
            ("straße", b"STRASSE", true),
            ("muller", b"muller.txt", false),
            ("muller*", b"muller/letter.txt", false),
            ("*.{tif,tiff}", b"a/b.TIFF", true),
            ("a{,b}c", b"ac", true),
            ("a/*.txt", b"a/b.txt", true),
            ("a/*.txt", b"a/c/b.txt", false),
            ("**/b.txt", b"b.txt", true),
            ("./a/", b"a/c/b.txt", true),
            ("п?сьмо", "Письмо".as_bytes(), true),
            ("[а-я]", "Ж".as_bytes(), true),
            ("??", "東".as_bytes(), false),
            ("［1］", "［1］".as_bytes(), true),
            ("＊", b"a", false),
            (r"a\[1\].txt", b"a[1].txt", true),
            (r"\\x41", br"\x41", true),
            ("a*b", b"a\nb", true),
        ];
        for (typed, name, expected) in cases {
            let glob = NameGlob::new(typed, None).unwrap();
            assert_eq!(glob.matches(name), expected, "{typed} and {}", name.as_bstr());
            let mut folded = Vec::new();
            text::fold_for_search(name, &mut folded);
            let is_candidate = glob.required_texts().iter().all(|text| folded.contains_str(text));
            assert!(is_candidate || !expected, "{typed} requires {:?}", glob.required_texts());
        }
    }

    #[test]
    fn a_name_is_read_in_the_encoding_that_was_given() {
        let glob = NameGlob::new("muller", "cp437".parse().ok()).unwrap();
        assert!(glob.matches(b"M\x81ller") && glob.required_texts().is_empty());
    }

    #[test]
    fn a_bad_glob_is_named() {
        for typed in ["", "a[", "{a", "[z-a]", "a\\"] {
            let message = NameGlob::new(typed, None).err().unwrap().to_string();
            assert!(message.starts_with(&format!("the glob '{typed}' cannot be used")), "{message}");
        }
    }
}
