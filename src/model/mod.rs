//! The vocabulary that every other module shares. Nothing here does I/O.

mod code;
mod description;
mod digest;
mod fault;
mod finding;
mod hasher;
mod inventory;
pub mod limits;
mod member;
pub mod memory;
mod names;
mod outcome;
mod path;
mod stamp;
pub mod text;
mod verdict;

pub use code::Code;
pub use description::{Description, Resource};
pub use digest::{Algorithm, Algorithms, Digest, Digests};
pub use fault::{Fault, FaultKind};
pub use finding::{Finding, Severity};
pub use hasher::Hasher;
pub use inventory::{Difference, Fingerprint, Inventory, Item};
pub use member::{Kind, Member, Owner};
pub use names::NameEncoding;
pub use outcome::Outcome;
pub use path::{MemberPath, file_name};
pub use stamp::Stamp;
pub use verdict::Verdict;

/// Hash tables keyed by names from packages: fast, and seeded at random.
pub type Map<K, V> = foldhash::HashMap<K, V>;
pub type Set<K> = foldhash::HashSet<K>;

/// Each value by its key; `None` where several share one.
pub fn unambiguous<K: std::hash::Hash + Eq, V>(pairs: impl Iterator<Item = (K, V)>) -> Map<K, Option<V>> {
    let mut found = Map::default();
    for (key, value) in pairs {
        found.entry(key).and_modify(|shared| *shared = None).or_insert(Some(value));
    }
    found
}

/// The tool and its version, as receipts, reports and the ledger name it.
pub const TOOL: &str = concat!("fonds ", env!("CARGO_PKG_VERSION"));

/// The first `N` bytes, filled up with zeros.
pub fn padded_start<const N: usize>(bytes: &[u8]) -> [u8; N] {
    bytes
        .first_chunk()
        .copied()
        .unwrap_or_else(|| std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)))
}
