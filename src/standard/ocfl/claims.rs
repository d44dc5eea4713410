//! The manifest and the fixity blocks of every inventory become claims. Each version's inventory repeats
//! nearly all that the root inventory says, so only what it adds is claimed.

use std::ops::Range;

use super::{
    digest_map::DigestMap,
    inventory::Inventory,
    reporter::{Reporter, quoted},
};
use crate::{
    model::{Algorithm, Code, Digest, Fault, MemberPath, Set, memory},
    standard::{
        Claim, Manifest, ParsedRecords, Place, Root,
        budget::{BYTES_PER_FILE, BYTES_PER_VALUE},
    },
};

/// A fixity block of this name holds sizes in place of digests (extension 0001).
const SIZE_ALGORITHM: &str = "size";

/// What a key of a manifest or a fixity block says of its files. A key that cannot be read says nothing, and
/// its files then only have to exist.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Fixity {
    digest: Option<Digest>,
    size: Option<u64>,
}

/// The manifest or one fixity block of an inventory.
struct Block<'a> {
    map: &'a DigestMap<'a>,
    algorithm: Option<&'a str>,
    is_fixity: bool,
}

/// Makes the claims of one object.
pub struct Claims<'a> {
    root: &'a Root<'a>,
    /// The indexes of the manifests that the first inventory gave, for as long as no other has come.
    only_inventory: Option<Range<usize>>,
    /// Every claim so far. Many objects have just one inventory to read, so this is filled only for a second.
    made: Option<Set<(Box<[u8]>, Fixity)>>,
}

impl<'a> Claims<'a> {
    pub fn new(root: &'a Root<'a>) -> Self {
        Self { root, only_inventory: None, made: None }
    }

    /// Adds the new claims of an inventory. Returns the index of those that its manifest gave.
    pub fn add(
        &mut self,
        record: &MemberPath,
        inventory: &Inventory,
        parsed: &mut ParsedRecords,
    ) -> Option<usize> {
        if let Some(indexes) = self.only_inventory.take() {
            let claims = parsed.manifests[indexes].iter().flat_map(|manifest| &manifest.claims);
            let fixity_of = |claim: &Claim| Fixity { digest: claim.digest.clone(), size: claim.size };
            self.made = Some(claims.map(|claim| (claim.name.clone(), fixity_of(claim))).collect());
        }
        let first_index = parsed.manifests.len();
        let added = self.add_blocks(record, inventory, parsed);
        if self.made.is_none() {
            self.only_inventory = Some(first_index..parsed.manifests.len());
        }
        added.unwrap_or_else(|fault| {
            parsed.report_fault(record, fault);
            None
        })
    }

    fn add_blocks(
        &mut self,
        record: &MemberPath,
        inventory: &Inventory,
        parsed: &mut ParsedRecords,
    ) -> Result<Option<usize>, Fault> {
        let mut manifest_index = None;
        if let Some(map) = &inventory.manifest {
            let block = Block { map, algorithm: inventory.algorithm, is_fixity: false };
            let manifest = self.manifest_of(record, &block, parsed)?;
            manifest_index = Some(parsed.add_manifest(manifest));
        }
        for (algorithm, map) in &inventory.fixity {
            let block = Block { map, algorithm: Some(algorithm), is_fixity: true };
            let manifest = self.manifest_of(record, &block, parsed)?;
            if !manifest.claims.is_empty() {
                parsed.add_manifest(manifest);
            }
        }
        Ok(manifest_index)
    }

    fn manifest_of(
        &mut self,
        record: &MemberPath,
        block: &Block,
        parsed: &mut ParsedRecords,
    ) -> Result<Manifest, Fault> {
        memory::check_room(block.map.files.len() as u64 * BYTES_PER_FILE, "its entries")?;
        let fixities = block.read_keys(record, parsed);
        // Content paths start at the object's root, also in a version's inventory (section 3.5.2).
        let mut manifest = Manifest {
            base: self.root.folder.clone(),
            rule_for_claims: Some(if block.is_fixity { "E093" } else { "E092" }),
            rule_for_unlisted: Some("E023"),
            ..Manifest::new(record)
        };
        for file in &block.map.files {
            let Fixity { digest, size } = &fixities[file.digest];
            if self.is_new(file.path, &fixities[file.digest]) {
                self.root.budget.spend(1, BYTES_PER_VALUE)?;
                manifest.claims.push(Claim::new(file.path, digest.clone(), Place::Unknown).with_size(*size));
            }
        }
        Ok(manifest)
    }

    fn is_new(&mut self, path: &str, fixity: &Fixity) -> bool {
        self.made.as_mut().is_none_or(|made| made.insert((path.as_bytes().into(), fixity.clone())))
    }
}

impl Block<'_> {
    /// Returns what each key of the block says.
    fn read_keys(&self, record: &MemberPath, parsed: &mut ParsedRecords) -> Vec<Fixity> {
        let keys = &self.map.digests;
        let nothing = || vec![Fixity::default(); keys.len()];
        let Some(name) = self.algorithm else { return nothing() };
        let algorithm = Algorithm::named(name);
        if algorithm.is_none() && name != SIZE_ALGORITHM {
            // Extensions add algorithms, and a client must pass over those that it lacks (section 3.4).
            parsed.report_unknown_algorithm(record, Place::Unknown, name);
            return nothing();
        }

        let mut fixities = Vec::with_capacity(keys.len());
        for key in keys {
            let fixity = match algorithm {
                Some(algorithm) => Fixity { digest: Digest::from_hex(algorithm, key), size: None },
                None => Fixity { digest: None, size: key.parse().ok() },
            };
            if fixity == Fixity::default() {
                self.report_malformed_key(name, key, &mut Reporter::new(record, parsed));
            }
            fixities.push(fixity);
        }
        fixities
    }

    fn report_malformed_key(&self, algorithm: &str, key: &str, reporter: &mut Reporter) {
        let message = format!("{} is no value of the algorithm {}", quoted(key), quoted(algorithm));
        if self.is_fixity {
            reporter.at("fixity").at(algorithm).report(Code::RecordMalformed, "E057", message);
        } else {
            reporter.at("manifest").report(Code::RecordMalformed, "E039", message);
        }
    }
}
