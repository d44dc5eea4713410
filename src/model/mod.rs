//! The types here are the vocabulary that every other module shares: members and their paths, digests,
//! findings, faults, verdicts and limits. They are plain values, and nothing here reads or writes a file.

mod algorithm;
mod code;
mod description;
mod difference;
mod digest;
mod fault;
mod finding;
mod hasher;
mod inventory;
pub mod limits;
mod member;
pub mod memory;
mod name_encoding;
mod outcome;
mod path;
mod severity;
mod stamp;
pub mod text;
mod verdict;

use std::{collections::hash_map::Entry, hash::Hash};

pub use algorithm::{Algorithm, Algorithms};
pub use code::Code;
pub use description::{Description, Resource};
pub use difference::Difference;
pub use digest::{Digest, Digests};
pub use fault::{Fault, FaultKind};
pub use finding::Finding;
pub use hasher::Hasher;
pub use inventory::{Fingerprint, Inventory, Item};
pub use member::{Kind, Member, Owner};
pub use name_encoding::NameEncoding;
pub use outcome::Outcome;
pub use path::{MemberPath, file_name};
pub use severity::Severity;
pub use stamp::Stamp;
pub use verdict::Verdict;

/// The tool and its version, as receipts, reports and the ledger name it.
pub const TOOL: &str = concat!("fonds ", env!("CARGO_PKG_VERSION"));

/// A fast hash table. Its keys may be names from a package, so it is seeded at random.
pub type Map<K, V> = foldhash::HashMap<K, V>;
/// A set with the same hash function as [`Map`].
pub type Set<K> = foldhash::HashSet<K>;

/// Files each value under its key. A key that several values share gets `None`.
pub fn unambiguous<K: Hash + Eq, V>(pairs: impl Iterator<Item = (K, V)>) -> Map<K, Option<V>> {
    let mut by_key = Map::default();
    for (key, value) in pairs {
        match by_key.entry(key) {
            Entry::Vacant(first) => {
                first.insert(Some(value));
            }
            Entry::Occupied(mut shared) => {
                shared.insert(None);
            }
        }
    }
    by_key
}

/// The first `N` bytes, filled up with zeros if there are fewer.
pub fn padded_start<const N: usize>(bytes: &[u8]) -> [u8; N] {
    if let Some(start) = bytes.first_chunk() {
        return *start;
    }
    let mut padded = [0; N];
    padded[..bytes.len()].copy_from_slice(bytes);
    padded
}
