//! [`Holdings`] are the members that a kept package was read to hold, under the names that its source has for
//! them. A receipt only ties a zip to its source and gives those names. It is no proof of any member.

use super::cause::Cause;
use crate::{
    model::{Algorithm, Digest, Fingerprint, Inventory, InventoryItem, Kind, Map, MemberPath, Set},
    standard::receipt::{self, Receipt},
};

pub struct Holdings(Set<(MemberPath, Kind, u64, Fingerprint)>);

impl Holdings {
    pub fn of_copy(members: &Inventory) -> Self {
        Self::of_items(members.items())
    }

    /// Fails unless the receipt is that of this very zip, and of a source that had the digest `source`.
    /// What remains of a partly deleted source has no digest to match.
    pub fn of_zip(
        members: &Inventory,
        zip: &Fingerprint,
        receipt: &Receipt,
        source: Option<&Fingerprint>,
    ) -> Result<Self, Cause> {
        if !has_digest(&receipt.output, zip) {
            return Err("its zip is not the one that the receipt describes".into());
        }
        if source.is_some_and(|source| !has_digest(&receipt.source.file, source)) {
            return Err("the receipt of its zip describes other bytes than it has".into());
        }
        if receipt.source.sound_content().is_none() {
            return Err("its zip holds only what --keep-damaged could save".into());
        }
        // An omitted entry that has content is found lacking below, unless the zip has the same under its name.
        if let Some(dropped) =
            receipt.omitted.iter().find(|entry| entry.kind != Kind::Folder && entry.blake3.is_none())
        {
            return Err(lacks(&MemberPath::new(dropped.path.to_vec())));
        }

        let mut source_names: Map<MemberPath, MemberPath> = Map::default();
        for entry in &receipt.members {
            if let Some(source_path) = &entry.source_path {
                source_names
                    .insert(MemberPath::new(entry.path.to_vec()), MemberPath::new(source_path.to_vec()));
            }
        }
        Ok(Self::of_items(members.items().map(|item| match source_names.remove(&item.path) {
            Some(path) => InventoryItem { path, ..item },
            None => item,
        })))
    }

    fn of_items(items: impl Iterator<Item = InventoryItem>) -> Self {
        Self(items.map(|item| (item.path, item.kind, item.size, item.blake3)).collect())
    }

    /// Fails unless each of these members of the source is held.
    pub fn check_all(&self, members: impl Iterator<Item = InventoryItem>) -> Result<(), Cause> {
        for item in members {
            let member = (item.path, item.kind, item.size, item.blake3);
            if !self.0.contains(&member) {
                return Err(lacks(&member.0));
            }
        }
        Ok(())
    }
}

fn has_digest(file: &receipt::File, blake3: &Fingerprint) -> bool {
    file.digest == Digest::new(Algorithm::Blake3, blake3).to_string()
}

fn lacks(member: &MemberPath) -> Cause {
    format!("what is kept lacks its member {}, or has other bytes there", member.text())
}
