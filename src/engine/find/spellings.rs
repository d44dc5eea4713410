//! A phrase can be spelled in many ways: in any case, with any accents, and in four encodings. Folding every byte
//! of a collection would be slow, so the folding is done backwards, once: [`Spellings`] is a graph whose paths
//! from [`START`] to [`END`] are all the rows of bytes that fold to the phrase. A character counts whole, so no
//! match starts or ends in the middle of an `ß`.

use std::ops::RangeInclusive;

use encoding_rs::WINDOWS_1252;
use unicode_normalization::UnicodeNormalization;

use crate::engine::name_glob::{DIAERESIS, fold, has_umlaut};

pub const START: usize = 0;
pub const END: usize = 1;
/// The whole phrase has been read as Windows-1252, but its last byte may yet prove to start a character of UTF-8.
/// Else `Anna` would be found in `Ann’s`, whose apostrophe starts with the byte of `â`. Here one more byte would
/// complete such a character.
const ONE_BYTE_FROM_UTF8: usize = 2;
const TWO_BYTES_FROM_UTF8: usize = 3;
/// The nodes from this one on lie inside the phrase.
const FIRST_INNER_NODE: usize = 4;

/// Each of these characters is folded to see whether it fits the phrase. Any other is sought only as it was typed,
/// in either case. The gaps hold Chinese characters and Korean syllables, which have neither case nor accents.
const FOLDED_RANGES: [RangeInclusive<char>; 3] =
    ['\0'..='\u{33ff}', '\u{a000}'..='\u{abff}', '\u{f900}'..='\u{ffff}'];

const SOFT_HYPHEN: char = '\u{ad}';

/// One character, in one encoding.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub from: usize,
    pub bytes: Vec<u8>,
    pub to: usize,
}

pub struct Spellings {
    pub node_count: usize,
    /// The edges are sorted. One that leads to an inner node never leads to an earlier one.
    pub edges: Vec<Edge>,
}

/// Whether a path that has come to this node has spelled the whole phrase.
pub fn is_past_phrase(node: usize) -> bool {
    (END..FIRST_INNER_NODE).contains(&node)
}

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Utf8,
    /// This includes the letters of Latin-1.
    Windows1252,
    Utf16LittleEndian,
    Utf16BigEndian,
}

impl Encoding {
    const ALL: [Self; 4] = [Self::Utf8, Self::Windows1252, Self::Utf16LittleEndian, Self::Utf16BigEndian];

    fn encode(self, character: char) -> Option<Vec<u8>> {
        let text = character.to_string();
        match self {
            Self::Utf8 => Some(text.into_bytes()),
            Self::Windows1252 => {
                let (bytes, _, lacks_character) = WINDOWS_1252.encode(&text);
                if lacks_character { None } else { Some(bytes.into_owned()) }
            }
            Self::Utf16LittleEndian => Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            Self::Utf16BigEndian => Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        }
    }
}

/// A character that takes a match from one position in the folded phrase to another, or that may stand at one.
struct Step {
    from: usize,
    character: char,
    to: usize,
}

impl Spellings {
    /// Returns `None` if the phrase has nothing but white space and accents.
    pub fn of(phrase: &str) -> Option<Self> {
        let (letters, umlaut_ends) = fold_phrase(phrase);
        if letters.is_empty() {
            return None;
        }
        let mut steps = Vec::new();
        let as_typed = [phrase.to_uppercase(), phrase.to_lowercase(), phrase.nfkc().collect()].concat();
        for character in FOLDED_RANGES.into_iter().flatten().chain(as_typed.chars()) {
            add_steps(character, &letters, &mut steps);
        }
        for position in umlaut_ends.into_iter().filter(|&position| position < letters.len()) {
            steps.extend(['e', 'E'].map(|character| Step { from: position, character, to: position }));
        }

        let mut spellings = Self { node_count: FIRST_INNER_NODE, edges: Vec::new() };
        for encoding in Encoding::ALL {
            spellings.add_encoding(encoding, &steps, letters.len());
        }
        spellings.add_ways_out_of_utf8();
        spellings.edges.sort_unstable();
        spellings.edges.dedup();
        Some(spellings)
    }

    /// Each encoding has inner nodes of its own, so that a match is in one encoding throughout.
    fn add_encoding(&mut self, encoding: Encoding, steps: &[Step], length: usize) {
        let first_node = self.node_count;
        self.node_count += length - 1;
        let node_at = |position| if position == 0 { START } else { first_node + position - 1 };
        for step in steps {
            let Some(bytes) = encoding.encode(step.character) else { continue };
            let to = match (encoding, &bytes[..]) {
                _ if step.to < length => node_at(step.to),
                (Encoding::Windows1252, [0xc2..=0xdf]) => ONE_BYTE_FROM_UTF8,
                (Encoding::Windows1252, [0xe0..=0xef]) => TWO_BYTES_FROM_UTF8,
                _ => END,
            };
            self.edges.push(Edge { from: node_at(step.from), bytes, to });
        }
    }

    fn add_ways_out_of_utf8(&mut self) {
        for byte in u8::MIN..=u8::MAX {
            let mut add = |from, to| self.edges.push(Edge { from, bytes: vec![byte], to });
            let continues_character = (0x80..0xc0).contains(&byte);
            if continues_character {
                add(TWO_BYTES_FROM_UTF8, ONE_BYTE_FROM_UTF8);
            } else {
                add(TWO_BYTES_FROM_UTF8, END);
                add(ONE_BYTE_FROM_UTF8, END);
            }
        }
    }
}

/// Folds a character, and takes any white space for a space.
fn fold_character(character: char) -> Vec<char> {
    match character {
        SOFT_HYPHEN => Vec::new(),
        _ if character.is_whitespace() => vec![' '],
        _ => fold(character.encode_utf8(&mut [0; 4])).chars().collect(),
    }
}

/// Returns the folded phrase with single spaces between its words, and the positions that follow its umlauts.
fn fold_phrase(phrase: &str) -> (Vec<char>, Vec<usize>) {
    let mut letters = Vec::new();
    let mut umlaut_ends = Vec::new();
    for character in phrase.nfd() {
        if character == DIAERESIS && letters.last().copied().is_some_and(has_umlaut) {
            umlaut_ends.push(letters.len());
        }
        for letter in fold_character(character) {
            if letter != ' ' || letters.last().is_some_and(|&last| last != ' ') {
                letters.push(letter);
            }
        }
    }
    letters.pop_if(|last| *last == ' ');
    (letters, umlaut_ends)
}

/// Adds a step for each place in the folded phrase at which this character may stand.
fn add_steps(character: char, letters: &[char], steps: &mut Vec<Step>) {
    let folded = fold_character(character);
    if folded.first().is_some_and(|first| !letters.contains(first)) {
        return;
    }
    let is_umlaut = matches!(character, 'ä' | 'ö' | 'ü' | 'Ä' | 'Ö' | 'Ü');
    for from in 0..letters.len() {
        let mut add = |length| steps.push(Step { from, character, to: from + length });
        let (before, rest) = letters.split_at(from);
        if !folded.is_empty() && rest.starts_with(&folded) {
            add(folded.len());
            if is_umlaut && rest.get(1) == Some(&'e') {
                add(2);
            }
        }
        let Some(&previous) = before.last() else { continue };
        let is_accent = folded.is_empty();
        let is_further_space = previous == ' ' && folded == [' '];
        if is_accent || is_further_space {
            add(0);
        }
        if character == DIAERESIS && has_umlaut(previous) && rest.first() == Some(&'e') {
            add(1);
        }
    }
}
