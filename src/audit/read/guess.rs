//! The records of a stream may come after the members that they describe, so those members must be hashed
//! before anyone knows which algorithms are needed. [`AlgorithmGuess`] picks the algorithms, and improves its
//! choice with each record that goes by. A wrong guess costs a second pass, and never a check.

use crate::{
    audit::request::AuditOptions,
    container::{Archive, Container, Stream},
    model::{Algorithm, Algorithms, MemberPath, limits},
    standard::{self, Record},
};

/// For an archive below this size, a second pass costs less than a look at its end.
const LOOK_AT_TAIL_FROM: u64 = 2 * limits::MIB;

#[derive(Clone)]
pub struct AlgorithmGuess {
    /// These are computed whatever the records say.
    always: Algorithms,
    /// These are suggested by the last audit, the end of the archive, or the records seen so far.
    learned: Algorithms,
    /// These are computed for as long as nothing has been learned.
    fallback: Algorithms,
}

impl AlgorithmGuess {
    pub fn new(archive: &Archive, stream: &dyn Stream, options: &AuditOptions) -> Self {
        let mut guess = Self::by_options(options, usual_algorithms(archive.container));
        if options.known_algorithms.is_none() {
            guess.learned = algorithms_in_tail(archive, stream);
        }
        guess
    }

    /// The caller can let this guess learn from records before any member is hashed.
    pub fn for_indexed(options: &AuditOptions) -> Self {
        Self::by_options(options, Algorithm::Sha256.into())
    }

    fn by_options(options: &AuditOptions, usual: Algorithms) -> Self {
        let always = options.of_members | Algorithm::Blake3;
        if let Some(known) = options.known_algorithms {
            return Self { always, learned: known, fallback: Algorithms::NONE };
        }
        let fallback = if options.likely_algorithms.is_empty() { usual } else { options.likely_algorithms };
        Self { always, learned: Algorithms::NONE, fallback }
    }

    /// The algorithms to hash the next member with.
    pub fn algorithms(&self) -> Algorithms {
        if self.learned.is_empty() { self.always | self.fallback } else { self.always | self.learned }
    }

    /// Adds the algorithms that a record suggests by its name or its content.
    pub fn learn(&mut self, path: &MemberPath, record: &Record) {
        if !is_in_payload(path) {
            self.learned.insert(standard::algorithms_in(path.name()) | record.likely_algorithms());
        }
    }
}

fn usual_algorithms(container: Container) -> Algorithms {
    let sha256 = Algorithms::from(Algorithm::Sha256);
    match container {
        // These decode so slowly that three hashes cost less than the risk of a second pass.
        Container::TarBz2 | Container::TarXz | Container::TarLzma | Container::TarLz | Container::SevenZ => {
            sha256 | Algorithm::Md5 | Algorithm::Sha512
        }
        _ => sha256,
    }
}

fn algorithms_in_tail(archive: &Archive, stream: &dyn Stream) -> Algorithms {
    let is_large = archive.size().is_some_and(|size| size >= LOOK_AT_TAIL_FROM);
    if is_large && let Some(tail) = stream.preview_of_end() {
        return standard::algorithms_in(&tail);
    }
    Algorithms::NONE
}

/// Whether the path passes through a payload folder. The first component is taken for a wrapper folder.
fn is_in_payload(path: &MemberPath) -> bool {
    let mut below_wrapper = path.bytes().split(|&byte| byte == b'/').skip(1);
    below_wrapper.any(|part| matches!(part, b"data" | b"objects" | b"content"))
}
