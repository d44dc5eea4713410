//! Which hashes to take of a stream's members, whose records may come last.

use super::Options;
use crate::{
    container::{Archive, Container, Stream},
    model::{Algorithm, Algorithms, MemberPath, limits},
    standard::{self, Record},
};

/// Below this, a second reading costs less than a look at the end.
const LOOK_AT_TAIL_FROM: u64 = 2 * limits::MIB;

pub struct Guess {
    always: Algorithms,
    /// What the records so far suggest.
    learned: Algorithms,
    fallback: Algorithms,
}

impl Guess {
    pub fn new(archive: &Archive, stream: &dyn Stream, options: &Options) -> Self {
        let is_large = archive.size().is_some_and(|size| size >= LOOK_AT_TAIL_FROM);
        let in_tail = || Some(standard::algorithms_in(&is_large.then(|| stream.tail())??));
        let sha256 = Algorithms::from(Algorithm::Sha256);
        let fallback = match archive.container {
            _ if options.known_algorithms.is_some() => Algorithms::NONE,
            _ if !options.likely_algorithms.is_empty() => options.likely_algorithms,
            // These decode so slowly that three hashes cost less than the risk of a second reading.
            Container::TarBz2 | Container::TarXz | Container::SevenZ => {
                sha256 | Algorithm::Md5 | Algorithm::Sha512
            }
            _ => sha256,
        };
        let learned = options.known_algorithms.or_else(in_tail).unwrap_or_default();
        Self { always: options.of_members | Algorithm::Blake3, learned, fallback }
    }

    pub fn algorithms(&self) -> Algorithms {
        self.always | if self.learned.is_empty() { self.fallback } else { self.learned }
    }

    pub fn learn(&mut self, path: &MemberPath, record: &Record) {
        let in_payload = path
            .bytes()
            .split(|&byte| byte == b'/')
            .skip(1)
            .any(|part| matches!(part, b"data" | b"objects" | b"content"));
        if !in_payload {
            self.learned = self.learned | standard::algorithms_in(path.name()) | record.likely_algorithms();
        }
    }
}
