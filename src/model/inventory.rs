//! A package's content apart from its container: what the ledger and `compare` go by.

use serde::{Deserialize, Serialize};

use super::{Algorithm, Digest, Kind, Map, MemberPath};

/// The BLAKE3 of a packed inventory: equal exactly where the content is.
pub type Fingerprint = [u8; 32];

/// One member of an [`Inventory`]. A hard link counts as a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub path: MemberPath,
    pub kind: Kind,
    pub size: u64,
    pub blake3: [u8; 32],
}

impl Item {
    pub fn digest(&self) -> Digest {
        Digest::new(Algorithm::Blake3, &self.blake3)
    }

    fn content(&self) -> (Kind, u64, [u8; 32]) {
        (self.kind, self.size, self.blake3)
    }
}

/// Every member but the folders that hold something, in path order.
///
/// The packed form is stored in ledgers and must not change: per item a kind's number, the size
/// and the path's length as little-endian 64- and 32-bit numbers, the BLAKE3, and the path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inventory {
    packed: Vec<u8>,
}

const KINDS: [Kind; 7] = [
    Kind::File,
    Kind::Folder,
    Kind::Symlink,
    Kind::CharacterDevice,
    Kind::BlockDevice,
    Kind::Fifo,
    Kind::Socket,
];

/// How one path differs between two packages.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "lowercase")]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Difference {
    /// Only the second has it.
    Added { member: MemberPath },
    /// Only the first has it.
    Gone { member: MemberPath },
    /// Both have it, with these digests.
    Changed { member: MemberPath, before: String, after: String },
    /// The second has its content under another name.
    Renamed { member: MemberPath, to: MemberPath },
}

impl Inventory {
    /// Takes path, kind, size and BLAKE3 of each member. Members of one name keep their order.
    pub fn new(mut items: Vec<(&MemberPath, Kind, u64, [u8; 32])>) -> Self {
        // With the separator first, a folder's content follows it directly.
        items.sort_by(|a, b| folder_order(a.0.bytes(), b.0.bytes()));
        items.dedup();
        let mut packed = Vec::with_capacity(items.iter().map(|item| 45 + item.0.bytes().len()).sum());
        for (index, &(path, kind, size, blake3)) in items.iter().enumerate() {
            let holds_next = || items.get(index + 1).is_some_and(|next| next.0.inside(path).is_some());
            if kind == Kind::Folder && (path.is_top() || holds_next()) {
                continue;
            }
            packed.push(KINDS.iter().position(|&known| known == kind).unwrap_or(0) as u8);
            packed.extend(size.to_le_bytes());
            packed.extend((path.bytes().len() as u32).to_le_bytes());
            packed.extend(blake3);
            packed.extend(path.bytes());
        }
        Self { packed }
    }

    pub fn from_packed(packed: Vec<u8>) -> Self {
        Self { packed }
    }

    pub fn packed(&self) -> &[u8] {
        &self.packed
    }

    pub fn fingerprint(&self) -> Fingerprint {
        blake3::hash(&self.packed).into()
    }

    /// A fingerprint of the files alone, with their paths from `root`.
    pub fn fingerprint_from(&self, root: &MemberPath) -> Fingerprint {
        let prefix = [root.bytes(), if root.is_top() { b"" } else { b"/" }].concat();
        let mut files = Vec::with_capacity(self.packed.len());
        for (_, _, blake3, path) in self.fields().filter(|fields| fields.0 == Kind::File) {
            files.extend_from_slice(&blake3);
            files.extend_from_slice(path.strip_prefix(&prefix[..]).unwrap_or(path));
        }
        blake3::hash(&files).into()
    }

    pub fn items(&self) -> impl Iterator<Item = Item> {
        self.fields().map(|(kind, size, blake3, path)| Item {
            path: MemberPath::new(path),
            kind,
            size,
            blake3,
        })
    }

    fn fields(&self) -> impl Iterator<Item = (Kind, u64, [u8; 32], &[u8])> {
        let mut rest = &self.packed[..];
        std::iter::from_fn(move || {
            let kind = *KINDS.get(usize::from(*rest.split_off_first()?))?;
            let size = u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?);
            let length = u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?);
            Some((kind, size, rest.split_off(..32)?.try_into().ok()?, rest.split_off(..length as usize)?))
        })
    }
}

fn folder_order(a: &[u8], b: &[u8]) -> std::cmp::Ordering {
    let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let rank = |path: &[u8]| path.get(shared).map(|&byte| (byte != b'/', byte));
    rank(a).cmp(&rank(b))
}

impl Difference {
    /// What turns `before` into `after`, in path order.
    pub(crate) fn between(
        before: impl Iterator<Item = Item>,
        after: impl Iterator<Item = Item>,
    ) -> Vec<Self> {
        let mut paths: std::collections::BTreeMap<MemberPath, [Vec<Item>; 2]> = Default::default();
        for (side, item) in before.map(|item| (0, item)).chain(after.map(|item| (1, item))) {
            paths.entry(item.path.clone()).or_default()[side].push(item);
        }
        paths.retain(|_, [before, after]| before != after);
        let mut arrivals: Map<_, Vec<&MemberPath>> = Map::default();
        for (path, [before, after]) in paths.iter().rev() {
            if let ([], [item]) = (&before[..], &after[..])
                && item.size > 0
            {
                arrivals.entry(item.content()).or_default().push(path);
            }
        }
        let shown = |items: &[Item]| {
            let one = |item: &Item| {
                if item.kind == Kind::File {
                    item.digest().to_string()
                } else {
                    format!("{} {}", item.kind, item.digest())
                }
            };
            items.iter().map(one).collect::<Vec<_>>().join(", ")
        };
        let mut renamed_to = super::Set::default();
        let mut differences = Vec::new();
        for (path, [before, after]) in &paths {
            let member = path.clone();
            differences.push(match (before.last(), after.last()) {
                (None, _) => Self::Added { member },
                (Some(_), Some(_)) => Self::Changed { member, before: shown(before), after: shown(after) },
                (Some(item), None) => match arrivals.get_mut(&item.content()).and_then(Vec::pop) {
                    Some(to) => {
                        renamed_to.insert(to);
                        Self::Renamed { member, to: to.clone() }
                    }
                    None => Self::Gone { member },
                },
            });
        }
        differences.retain(|found| !matches!(found, Self::Added { member } if renamed_to.contains(member)));
        differences
    }
}
