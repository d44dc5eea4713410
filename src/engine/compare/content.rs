//! Each side of a comparison is read into an inventory of its members. Two copies of a package may be wrapped
//! in different folders, so each side also gets the folders at which its content could start, and the choice
//! with the fewest differences counts.

use crate::{
    audit::{Depth, Examined},
    collection::{AuditedAs, Package},
    engine::{
        error::Error,
        instance::Engine,
        knowledge::Knowledge,
        reading::{PreparedReading, UnjudgedReading},
    },
    judge::{Judgement, Reading},
    model::{
        Difference, Fingerprint, Inventory, InventoryItem, Kind, MemberPath, NameEncoding, Severity, Verdict,
    },
    report::Side,
    threads::Meter,
};

/// Besides the deepest folder that holds everything, this many folders around it are tried as the start.
const OUTER_WRAPPERS: usize = 3;

/// One package or loose file of a comparison, after it has been read.
pub struct ComparedContent {
    pub side: Side,
    /// This is `None` if the content could not be read to its end.
    pub inventory: Option<Inventory>,
    /// The folders that the content could start at, likeliest first.
    roots: Vec<MemberPath>,
}

impl ComparedContent {
    pub fn read(
        engine: &Engine,
        package: &Package,
        knowledge: &Knowledge,
        meter: &Meter,
    ) -> Result<Self, Error> {
        let prepared = PreparedReading::new(package, knowledge);
        let mut roots = vec![MemberPath::default()];
        let mut as_unpacked = None;
        let unjudged = match package.form {
            AuditedAs::Package => match engine.examine(&prepared, Depth::Verify, meter) {
                Ok(examined) => {
                    roots = possible_roots(&examined);
                    if !examined.survey.contents.stored_names.is_empty() {
                        as_unpacked = Some(examined.survey.unpacked_inventory());
                    }
                    UnjudgedReading::with_blank_report(package, prepared.reading_of(&examined, meter))
                }
                Err(fault) => prepared.ended_by(fault),
            },
            AuditedAs::Loose | AuditedAs::Incidental => engine.read(&prepared, meter)?,
        };
        meter.control.check()?;
        let judgement = engine.judge_and_keep_failures(knowledge, &unjudged)?;
        let inventory = inventory_of(&unjudged.reading).map(|as_read| as_unpacked.unwrap_or(as_read));
        let mut content = Self { side: side_of(package, judgement), inventory, roots };
        if let Some(encoding) = engine.settings.name_encoding {
            content.convert_names(encoding);
        }
        Ok(content)
    }

    /// Converts the names that are not UTF-8, so that they equal those of a copy that was converted.
    fn convert_names(&mut self, encoding: NameEncoding) {
        let convert = |path: &MemberPath| encoding.convert(path).unwrap_or_else(|| path.clone());
        self.roots = self.roots.iter().map(convert).collect();
        let Some(inventory) = &self.inventory else { return };
        let members: Vec<InventoryItem> =
            inventory.items().map(|member| InventoryItem { path: convert(&member.path), ..member }).collect();
        let rows = members.iter().map(|member| (&member.path, member.kind, member.size, member.blake3));
        self.inventory = Some(Inventory::new(rows.collect()));
    }

    /// Returns the members with their paths as seen from `root`, and without the folder `root` itself.
    fn members_from(&self, root: &MemberPath) -> impl Iterator<Item = InventoryItem> {
        let members = self.inventory.iter().flat_map(Inventory::items);
        let members = members.filter(move |member| !(member.kind == Kind::Folder && member.path == *root));
        members.map(|member| InventoryItem { path: member.path.seen_from(root), ..member })
    }

    /// Returns a fingerprint that is equal for equal content, whatever folder that is wrapped in. A damaged
    /// copy and a sound one never have the same.
    pub fn fingerprint(&self) -> Option<Fingerprint> {
        self.inventory.as_ref()?;
        let deepest_root = self.roots.iter().max_by_key(|root| root.bytes().len())?;
        let mut hasher = blake3::Hasher::new();
        hasher.update(&[u8::from(self.side.is_damaged())]);
        for member in self.members_from(deepest_root) {
            hasher.update(&[member.kind as u8]);
            hasher.update(&member.blake3);
            hasher.update(member.path.bytes());
            hasher.update(b"\0");
        }
        Some(hasher.finalize().into())
    }

    /// Returns the fewest differences from `other` under any choice of wrapper folders.
    pub fn differences_from(&self, other: &Self) -> Vec<Difference> {
        if self.inventory == other.inventory {
            return Vec::new();
        }
        let mut fewest: Option<Vec<Difference>> = None;
        for own_root in &self.roots {
            for other_root in &other.roots {
                let found = Difference::between(self.members_from(own_root), other.members_from(other_root));
                if found.is_empty() {
                    return found;
                }
                if fewest.as_ref().is_none_or(|fewest| found.len() < fewest.len()) {
                    fewest = Some(found);
                }
            }
        }
        fewest.unwrap_or_default()
    }
}

/// Returns the folders that a package's content could start at, likeliest first.
fn possible_roots(examined: &Examined) -> Vec<MemberPath> {
    let common = examined.survey.common_folder();
    let mut roots = vec![examined.root().clone()];
    // Without a descriptor, any folder that holds everything may be a mere wrapper.
    if examined.root().is_top() && examined.description().descriptors.is_empty() && !common.is_top() {
        roots.extend(common.ancestors().skip(1).take(OUTER_WRAPPERS).map(MemberPath::new));
        roots.push(common.clone());
    }
    roots
}

/// Returns the members of a reading. A loose file counts as one member without a name.
fn inventory_of(reading: &Reading) -> Option<Inventory> {
    if let Some(inventory) = reading.inventory() {
        return Some(inventory.clone());
    }
    let blake3 = reading.fingerprint()?;
    Some(Inventory::new(vec![(&MemberPath::default(), Kind::File, reading.size, blake3)]))
}

fn side_of(package: &Package, judgement: Judgement) -> Side {
    let errors = judgement.findings.into_iter().filter(|finding| finding.severity == Severity::Error);
    Side {
        path: package.path.clone(),
        verdict: judgement.verdict.unwrap_or(Verdict::Unreadable),
        findings: errors.collect(),
        is_loose: package.form != AuditedAs::Package,
    }
}
