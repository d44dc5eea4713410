//! The program uses one kind of hash table throughout, which is chosen here.

use std::{collections::hash_map::Entry, hash::Hash};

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
