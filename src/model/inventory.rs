//! An inventory lists a package's content apart from its container: the path, kind, size and BLAKE3 of each
//! member. The ledger's baselines and `compare` go by it, so a tar and a zip with the same members have the
//! same inventory. Ledgers store its packed form and its fingerprint, so neither may ever change.

use std::cmp::Ordering;

use super::{algorithm::Algorithm, digest::Digest, member::Kind, path::MemberPath};

/// The BLAKE3 of a packed inventory. Two packages have the same fingerprint exactly if their content is equal.
pub type Fingerprint = [u8; 32];

/// One member of an [`Inventory`]. A hard link counts as a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InventoryItem {
    pub path: MemberPath,
    pub kind: Kind,
    pub size: u64,
    pub blake3: [u8; 32],
}

impl InventoryItem {
    pub fn digest(&self) -> Digest {
        Digest::new(Algorithm::Blake3, &self.blake3)
    }
}

/// Every member of a package in path order, apart from the folders that hold something.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inventory {
    /// One [`PackedItem`] after another.
    packed: Vec<u8>,
}

impl Inventory {
    /// Takes the path, kind, size and BLAKE3 of each member. Members of one name keep their order.
    pub fn new(mut members: Vec<(&MemberPath, Kind, u64, [u8; 32])>) -> Self {
        members.sort_by(|(one, ..), (other, ..)| folder_order(one.bytes(), other.bytes()));
        members.dedup();
        let length = members.iter().map(|(path, ..)| PackedItem::FIXED_BYTES + path.bytes().len()).sum();
        let mut packed = Vec::with_capacity(length);
        for (index, &(path, kind, size, blake3)) in members.iter().enumerate() {
            if kind == Kind::Folder {
                // Containers differ in whether they list such a folder, and its content implies it.
                let holds_next = members.get(index + 1).is_some_and(|(next, ..)| next.inside(path).is_some());
                if holds_next || path.is_top() {
                    continue;
                }
            }
            PackedItem { kind, size, blake3, path: path.bytes() }.write(&mut packed);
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

    /// A fingerprint of the regular files alone, with their paths as they are seen from `root`.
    pub fn fingerprint_from(&self, root: &MemberPath) -> Fingerprint {
        let prefix = if root.is_top() { Vec::new() } else { [root.bytes(), b"/"].concat() };
        let mut files = Vec::with_capacity(self.packed.len());
        for item in self.packed_items().filter(|item| item.kind == Kind::File) {
            files.extend_from_slice(&item.blake3);
            files.extend_from_slice(item.path.strip_prefix(&prefix[..]).unwrap_or(item.path));
        }
        blake3::hash(&files).into()
    }

    pub fn items(&self) -> impl Iterator<Item = InventoryItem> {
        self.packed_items().map(|PackedItem { kind, size, blake3, path }| InventoryItem {
            path: MemberPath::new(path),
            kind,
            size,
            blake3,
        })
    }

    fn packed_items(&self) -> impl Iterator<Item = PackedItem<'_>> {
        let mut rest = &self.packed[..];
        std::iter::from_fn(move || PackedItem::read(&mut rest))
    }
}

/// One item as ledgers store it. The numbers are little-endian.
///
/// | bytes | field |
/// | --- | --- |
/// | 1 | the kind's position in [`STORED_KINDS`] |
/// | 8 | the size |
/// | 4 | the length of the path |
/// | 32 | the BLAKE3 |
/// | any | the path |
struct PackedItem<'a> {
    kind: Kind,
    size: u64,
    blake3: [u8; 32],
    path: &'a [u8],
}

/// A hard link is not among these, and is stored as the first, which is a file.
const STORED_KINDS: [Kind; 7] = [
    Kind::File,
    Kind::Folder,
    Kind::Symlink,
    Kind::CharacterDevice,
    Kind::BlockDevice,
    Kind::Fifo,
    Kind::Socket,
];

impl<'a> PackedItem<'a> {
    /// The length of all the fields before the path.
    const FIXED_BYTES: usize = 1 + 8 + 4 + 32;

    fn write(&self, packed: &mut Vec<u8>) {
        let kind_position = STORED_KINDS.iter().position(|&kind| kind == self.kind).unwrap_or(0);
        packed.push(kind_position as u8);
        packed.extend(self.size.to_le_bytes());
        packed.extend((self.path.len() as u32).to_le_bytes());
        packed.extend(self.blake3);
        packed.extend(self.path);
    }

    /// Takes one item off the front of `rest`. Gives `None` if no whole item is there.
    fn read(rest: &mut &'a [u8]) -> Option<Self> {
        let [kind_position] = take_array(rest)?;
        let kind = *STORED_KINDS.get(usize::from(kind_position))?;
        let size = u64::from_le_bytes(take_array(rest)?);
        let path_length = u32::from_le_bytes(take_array(rest)?);
        let blake3 = take_array(rest)?;
        let path = rest.split_off(..path_length as usize)?;
        Some(Self { kind, size, blake3, path })
    }
}

fn take_array<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.try_into().ok()
}

/// Orders paths by their bytes, except that `/` comes before every other byte. A folder's content then follows
/// the folder directly.
fn folder_order(one: &[u8], other: &[u8]) -> Ordering {
    match one.iter().zip(other).find(|(one, other)| one != other) {
        Some((b'/', _)) => Ordering::Less,
        Some((_, b'/')) => Ordering::Greater,
        Some((one, other)) => one.cmp(other),
        None => one.len().cmp(&other.len()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_packed_form_is_the_stored_one() {
        let inventory = Inventory::new(vec![(&MemberPath::new("ab"), Kind::Symlink, 258, [7; 32])]);
        let expected = [&[2][..], &[2, 1, 0, 0, 0, 0, 0, 0], &[2, 0, 0, 0], &[7; 32], b"ab"].concat();
        assert_eq!(inventory.packed(), expected);
    }

    #[test]
    fn only_an_empty_folder_is_listed() {
        let members = [("a.txt", Kind::File), ("b", Kind::Folder), ("a/x", Kind::File), ("a", Kind::Folder)]
            .map(|(path, kind)| (MemberPath::new(path), kind));
        let inventory =
            Inventory::new(members.iter().map(|(path, kind)| (path, *kind, 0, [0; 32])).collect());
        let paths: Vec<MemberPath> = inventory.items().map(|item| item.path).collect();
        assert_eq!(paths, ["a/x", "a.txt", "b"].map(MemberPath::new));
    }
}
