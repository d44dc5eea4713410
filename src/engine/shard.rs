//! Several machines can share out a collection. The shard of a package depends only on its path below the
//! searched folder, so every machine and every version of the program agrees on it.

use std::{os::unix::ffi::OsStrExt, path::Path, str::FromStr};

use crate::{collection::Package, model::padded_start};

/// One of several equal shares of a collection, written `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// The number of this share, from 1 to `count`.
    index: u64,
    count: u64,
}

impl Shard {
    /// Whether this path, which starts below the searched folder, belongs to the shard.
    pub(super) fn contains(self, relative: &Path) -> bool {
        let hash = blake3::hash(relative.as_os_str().as_bytes());
        let number = u64::from_le_bytes(padded_start(hash.as_bytes()));
        number % self.count == self.index - 1
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected I/N with I from 1 to N, such as 2/8";
        let (index, count) = text.split_once('/').ok_or(EXPECTED)?;
        let index = index.parse().map_err(|_| EXPECTED)?;
        let count = count.parse().map_err(|_| EXPECTED)?;
        if index == 0 || index > count {
            return Err(EXPECTED);
        }
        Ok(Self { index, count })
    }
}

impl Package {
    /// Whether a job on this shard takes the package. A job without a shard takes every package.
    pub(super) fn is_in_shard(&self, shard: Option<Shard>) -> bool {
        let Some(shard) = shard else { return true };
        // A folder that cannot be searched may hold packages of every shard.
        shard.contains(&self.relative()) || (self.is_folder() && self.is_blocked())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shard_is_a_number_from_one_to_the_count() {
        let cases = [
            ("1/1", Some(Shard { index: 1, count: 1 })),
            ("2/8", Some(Shard { index: 2, count: 8 })),
            ("0/8", None),
            ("9/8", None),
            ("1/0", None),
            ("2", None),
            ("a/b", None),
        ];
        for (text, expected) in cases {
            assert_eq!(text.parse().ok(), expected, "{text}");
        }
    }

    #[test]
    fn every_path_is_in_exactly_one_shard() {
        for path in ["a.zip", "b.zip", "2019/a.zip", ""] {
            let shards = (1..=5).map(|index| Shard { index, count: 5 });
            assert_eq!(shards.filter(|shard| shard.contains(Path::new(path))).count(), 1, "{path}");
        }
    }
}
