//! A [`Phrase`] is an automaton that accepts every spelling of a text. A [`Scan`] runs it over a file's bytes, in
//! pieces of any size. It keeps one state between the pieces and none of their bytes, so a match may lie across
//! any number of them.

use std::fmt;

use regex_automata::{
    hybrid::{
        LazyStateID,
        dfa::{Cache, DFA},
    },
    nfa::thompson::{BuildError, Builder, NFA, Transition},
    util::{
        pool::{Pool, PoolGuard},
        primitives::StateID,
        start,
    },
};

use super::{
    pair_filter::PairFilter,
    spellings::{END, Edge, START, Spellings},
};
use crate::{
    engine::error::Error,
    model::{Fault, FaultKind, text},
};

/// The automaton grows with the phrase.
const MOST_CHARACTERS: usize = 500;
/// Each thread works out the automaton's states as it needs them, and keeps this much of them.
const CACHE_BYTES: usize = 16 << 20;
/// The automaton takes this many bytes before the filter is tried again.
const STRETCH_BYTES: usize = 16;

type NewCache = Box<dyn Fn() -> Cache + Send + Sync>;

pub struct Phrase {
    automaton: DFA,
    filter: PairFilter,
    caches: Pool<Cache, NewCache>,
}

impl Phrase {
    pub fn new(typed: &str) -> Result<Self, Error> {
        let unusable = |cause: &dyn fmt::Display| {
            Error::Usage(format!("the phrase '{}' cannot be used: {cause}", text::excerpt(typed)))
        };
        if typed.chars().count() > MOST_CHARACTERS {
            return Err(unusable(&format!("it has more than {MOST_CHARACTERS} characters")));
        }
        let spellings = Spellings::of(typed).ok_or_else(|| unusable(&"it has nothing to look for"))?;
        let nfa = nfa_of(&spellings).map_err(|error| unusable(&error))?;
        // With its start state marked, the automaton shows when no match is under way.
        let config = DFA::config()
            .specialize_start_states(true)
            .cache_capacity(CACHE_BYTES)
            .skip_cache_capacity_check(true);
        let automaton =
            DFA::builder().configure(config).build_from_nfa(nfa).map_err(|error| unusable(&error))?;
        let for_caches = automaton.clone();
        let new_cache: NewCache = Box::new(move || for_caches.create_cache());
        Ok(Self { automaton, filter: PairFilter::new(&spellings), caches: Pool::new(new_cache) })
    }

    pub fn scan(&self) -> Scan<'_> {
        Scan { phrase: self, cache: self.caches.get(), state: None }
    }
}

/// A search of one file after another.
pub struct Scan<'p> {
    phrase: &'p Phrase,
    cache: PoolGuard<'p, Cache, NewCache>,
    /// This is `None` before a file's first byte. A state that shows a match stays until the file ends.
    state: Option<LazyStateID>,
}

impl Scan<'_> {
    /// Takes the next bytes of the file.
    pub fn feed(&mut self, mut bytes: &[u8]) -> Result<(), Fault> {
        let Phrase { automaton, filter, .. } = self.phrase;
        let cache = &mut *self.cache;
        let mut state = match self.state {
            Some(state) => state,
            None => automaton.start_state(cache, &start::Config::new()).map_err(gave_up)?,
        };
        while !bytes.is_empty() && !state.is_match() {
            if state.is_start() {
                bytes = filter.skip(bytes);
            }
            let (stretch, rest) = bytes.split_at(bytes.len().min(STRETCH_BYTES));
            for &byte in stretch {
                state = automaton.next_state(cache, state, byte).map_err(gave_up)?;
                if state.is_match() {
                    break;
                }
            }
            bytes = rest;
        }
        self.state = Some(state);
        Ok(())
    }

    /// Ends the file, and says whether the phrase was in it.
    pub fn end_file(&mut self) -> Result<bool, Fault> {
        // One more byte shows that the last was no start of a character, and a match shows one byte after its end.
        self.feed(b"\n\n")?;
        Ok(self.state.take().is_some_and(|state| state.is_match()))
    }
}

/// The automaton is set up never to give up, so this would be a fault of ours.
fn gave_up(error: impl fmt::Display) -> Fault {
    Fault::new(FaultKind::Internal, format!("the search for the phrase failed: {error}"))
}

fn nfa_of(spellings: &Spellings) -> Result<NFA, Box<BuildError>> {
    let mut builder = Builder::new();
    builder.start_pattern()?;
    let mut states = Vec::new();
    for node in 0..spellings.node_count {
        states.push(if node == END { builder.add_match()? } else { builder.add_union(Vec::new())? });
    }
    for edges in spellings.edges.chunk_by(|a, b| a.from == b.from) {
        let trie = add_trie(&mut builder, edges, 0, &states)?;
        builder.patch(states[edges[0].from], trie)?;
    }
    builder.finish_pattern(states[START])?;

    // Any bytes may come before a match.
    let anywhere = builder.add_union(vec![states[START]])?;
    let any_byte = builder.add_range(Transition { start: u8::MIN, end: u8::MAX, next: anywhere })?;
    builder.patch(anywhere, any_byte)?;
    Ok(builder.build(states[START], anywhere)?)
}

/// Adds a state that reads the byte at `depth` of these edges, which are sorted and alike before that byte.
fn add_trie(
    builder: &mut Builder,
    edges: &[Edge],
    depth: usize,
    states: &[StateID],
) -> Result<StateID, Box<BuildError>> {
    let mut transitions = Vec::new();
    for alike in edges.chunk_by(|a, b| a.bytes[depth] == b.bytes[depth]) {
        let (ending, longer) = alike.split_at(alike.partition_point(|edge| edge.bytes.len() == depth + 1));
        let mut targets: Vec<StateID> = ending.iter().map(|edge| states[edge.to]).collect();
        if !longer.is_empty() {
            targets.push(add_trie(builder, longer, depth + 1, states)?);
        }
        let byte = alike[0].bytes[depth];
        transitions.push(Transition { start: byte, end: byte, next: builder.add_union(targets)? });
    }
    Ok(builder.add_sparse(transitions)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::name_glob::fold;

    fn finds(phrase: &Phrase, bytes: &[u8], piece_length: usize) -> bool {
        let mut scan = phrase.scan();
        for piece in bytes.chunks(piece_length) {
            scan.feed(piece).unwrap();
        }
        scan.end_file().unwrap()
    }

    fn in_every_encoding(text: &str) -> Vec<Vec<u8>> {
        let mut encoded = vec![
            text.into(),
            text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        if let (bytes, _, false) = encoding_rs::WINDOWS_1252.encode(text) {
            encoded.push(bytes.into());
        }
        encoded
    }

    #[test]
    fn a_phrase_is_found_in_every_spelling_and_encoding_and_across_pieces() {
        let cases: [(&str, &[&str], &[&str]); 10] = [
            (
                " herr  muller ",
                &["HERR MÜLLER", "Herr\r\n\t  Mu\u{308}ller,", "Herr\u{a0}Mül\u{ad}ler"],
                &["Herr Mueller", "HerrMüller", "Herr, Müller", "Herr Mülle"],
            ),
            ("mueller", &["Müller", "Mu\u{308}ller", "MUELLER"], &["Muller"]),
            ("Müller", &["Muller", "Mueller", "Müller"], &["Miller"]),
            ("massstab", &["Maßstab", "MASSSTAB", "Maßﬆab"], &["Maßtab"]),
            ("anna", &["Annä", "Annâ”", "Ánna"], &["Ann’s", "Anné"]),
            ("o'brien", &["O’Brien"], &["OBrien"]),
            ("письмо", &["ПИСЬМО"], &["письма"]),
            ("한국", &["대한국민"], &["한글"]),
            ("𠮷野", &["𠮷野家"], &["吉野家"]),
            ("q", &["Q"], &["", "abc"]),
        ];
        for (typed, holding, lacking) in cases {
            let phrase = Phrase::new(typed).unwrap();
            for text in holding.iter().chain(lacking) {
                let surrounded = format!("{0}{text}{0}", "-- 0123456789 --".repeat(3));
                for bytes in in_every_encoding(text).into_iter().chain(in_every_encoding(&surrounded)) {
                    for piece_length in 1..bytes.len() + 2 {
                        let is_found = finds(&phrase, &bytes, piece_length);
                        assert_eq!(is_found, holding.contains(text), "{typed} in {}", bytes.escape_ascii());
                    }
                }
            }
        }
    }

    #[test]
    fn the_automaton_agrees_with_folding_the_text() {
        let mut random = fastrand::Rng::with_seed(17);
        let alphabet = ['s', 'S', 'ß', 't', 'ﬆ', 'i', 'Í', '\u{301}', 'ł', ' ', '\n', '.'];
        // No phrase here could start or end inside `ß` or `ﬆ`, where folding alone would find it.
        for typed in ["issti", "is til", "lisst i"] {
            let phrase = Phrase::new(typed).unwrap();
            let mut matches = 0;
            for _ in 0..600 {
                let mut text: String = (0..40).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
                text.extend(typed.chars().filter(|_| random.u8(..8) > 0));
                text.push_str(&".".repeat(random.usize(..40)));
                let expected = fold(&text).split_whitespace().collect::<Vec<_>>().join(" ").contains(typed);
                assert_eq!(finds(&phrase, text.as_bytes(), random.usize(1..100)), expected, "{text:?}");
                matches += usize::from(expected);
            }
            assert!((50..550).contains(&matches), "{matches}");
        }
    }

    #[test]
    fn the_filter_takes_over_again_after_a_near_match() {
        let phrase = Phrase::new("harbour dues").unwrap();
        let mut scan = phrase.scan();
        scan.feed(b"harbour master.....").unwrap();
        assert!(scan.state.unwrap().is_start());
        assert!(phrase.filter.skip(&[b'.'; 1000]).len() < 12);
    }

    #[test]
    fn a_match_does_not_run_from_one_file_into_the_next() {
        let phrase = Phrase::new("dear sir").unwrap();
        let mut scan = phrase.scan();
        for (file, expected) in [("dear", false), ("sir", false), ("dear sir", true), ("", false)] {
            scan.feed(file.as_bytes()).unwrap();
            assert_eq!(scan.end_file().unwrap(), expected, "{file}");
        }
    }

    #[test]
    fn an_empty_or_endless_phrase_is_refused() {
        for typed in ["", " \n", "\u{301}", &"a".repeat(MOST_CHARACTERS + 1)] {
            assert!(Phrase::new(typed).is_err(), "{typed:?}");
        }
    }
}
