//! Preservica's OPEX, versions 1.0 to 1.2, has one XML record for each file or folder. `x.opex` lies beside
//! the file `x` and has its digests. `d/d.opex` lies in the folder `d` and lists what that holds. A folder
//! with its record beside it, such as `a.pax`, is one asset, and the record gives paths inside it.
//!
//! A folder can be renamed, or packed without its name. So the name of a record does not tell which of the
//! three it is, and [`Subject::of`] also goes by what the record says and by what lies beside it.
//!
//! A package has as many records as files. They are parsed as they stream by, and only their claims are kept.

mod document;
mod names;

pub use names::stem_of;

use self::{
    document::parse_document,
    names::{sibling_of, strip_extension},
};
use super::{
    Claim, KindAt, Manifest, ParsedRecords, Place, Record, RecordRole, Root, Standard, StreamParser, bagit,
    budget::MemoryBudget, paths::with_ordinary_tilde,
};
use crate::model::{Description, Kind, MemberPath, Set};

pub const NAME: &str = "opex";

pub struct Opex;

impl Standard for Opex {
    fn role(&self, file_name: &[u8]) -> Option<RecordRole> {
        stem_of(file_name).map(|_| RecordRole::MarkerIfConfirmed)
    }

    fn stream_parser(&self) -> Option<StreamParser> {
        Some(parse_document)
    }

    fn confirms_marker(&self, path: &MemberPath, record: &Record, kind_at: KindAt) -> bool {
        let subject = match record {
            Record::Parsed(document) => Subject::of(path, &document.manifests, kind_at),
            _ => Subject::of(path, &[], kind_at),
        };
        matches!(subject, Subject::OwnFolder | Subject::OwnFolderOrLostFile)
    }

    fn applies_outside_roots(&self) -> bool {
        true
    }

    fn parse(&self, root: &mut Root, parsed: &mut ParsedRecords) {
        let tops = top_folders(root, parsed);
        let is_ours = |path: &&MemberPath| {
            stem_of(path.name()).is_some()
                && path.ancestors().any(|folder| tops.contains(folder))
                && !parsed.belongs_to_other_root(path, &root.folder)
        };
        let paths: Vec<MemberPath> = root.records().filter(is_ours).cloned().collect();

        let mut described_folders = Set::default();
        let mut undecided = Vec::new();
        for path in paths {
            parsed.follows(NAME);
            let document = root.take_parsed(&path, parsed).unwrap_or_default();
            let subject = Subject::of(&path, &document.manifests, root.kind_at);
            if subject == Subject::OwnFolderOrLostFile {
                undecided.push((path, document));
                continue;
            }
            if subject == Subject::OwnFolder {
                described_folders.insert(path.parent());
            }
            add_document(&path, document, subject, &tops, parsed);
        }
        // A folder has only one record of its own.
        for (path, document) in undecided {
            let is_first = described_folders.insert(path.parent());
            let subject = if is_first { Subject::OwnFolder } else { Subject::File };
            add_document(&path, document, subject, &tops, parsed);
        }
    }
}

/// Returns the folders in and below which the records count. Deeper in another standard's package they are
/// payload: an OCFL object, for one, need not store a file beside its record.
fn top_folders(root: &Root, parsed: &ParsedRecords) -> Set<MemberPath> {
    let is_real_root = parsed.roots.binary_search(&root.folder).is_ok();
    if !is_real_root || root.top_records().any(|path| stem_of(path.name()).is_some()) {
        return Set::from_iter([root.folder.clone()]);
    }
    if root.find(bagit::DECLARATION).is_none() {
        return Set::default();
    }
    // A folder is bagged either in place or with its name.
    let payload = root.folder.join(bagit::PAYLOAD_FOLDER);
    let mut tops = Set::default();
    for path in root.records() {
        let Some(stem) = stem_of(path.name()) else { continue };
        let folder = path.parent();
        if folder == payload {
            return Set::from_iter([payload]);
        }
        if folder.parent() == payload && folder.name() == stem {
            tops.insert(folder);
        }
    }
    tops
}

/// What a record describes.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Subject {
    /// The folder that the record lies in.
    OwnFolder,
    /// The file beside the record. If the record gives paths, that file is an archive.
    File,
    /// The folder beside the record.
    AssetFolder,
    /// The record claims nothing, nothing of its name lies beside it, and that name could be a folder's.
    OwnFolderOrLostFile,
}

impl Subject {
    /// `manifests` are those that [`parse_document`] gave.
    fn of(record: &MemberPath, manifests: &[Manifest], kind_at: KindAt) -> Self {
        let sibling = sibling_of(record);
        let stem = sibling.name();
        let inner_claims =
            || manifests.iter().filter(|manifest| manifest.base == sibling).flat_map(|inner| &inner.claims);
        let has_own_fixity = manifests.iter().any(|manifest| manifest.base != sibling);
        let is_pax = [".pax", ".pax.zip"].iter().any(|end| strip_extension(stem, end).is_some());

        // The record of `d` may list a file or a folder that is also called `d`.
        if !is_pax && inner_claims().any(|claim| *claim.name == *stem && claim.digest.is_none()) {
            return Self::OwnFolder;
        }
        if has_own_fixity {
            return Self::File;
        }
        if !is_pax && record.parent().name() == stem {
            return Self::OwnFolder;
        }
        match kind_at(&sibling) {
            Some(Kind::Folder) => Self::AssetFolder,
            Some(_) => Self::File,
            // From here on, either the subject is lost or the folder no longer has the record's name.
            None if strip_extension(stem, ".zip").is_some() => Self::File,
            None if is_pax || inner_claims().any(|claim| claim.digest.is_some()) => Self::AssetFolder,
            None if inner_claims().next().is_some() => Self::OwnFolder,
            None if mime_guess::from_path(sibling.as_path()).first().is_some() => Self::File,
            None => Self::OwnFolderOrLostFile,
        }
    }
}

/// Adds what one record of a package says, now that its subject is known.
fn add_document(
    path: &MemberPath,
    mut document: ParsedRecords,
    subject: Subject,
    tops: &Set<MemberPath>,
    parsed: &mut ParsedRecords,
) {
    let inner = take_inner_manifest(path, &mut document);
    if subject == Subject::OwnFolder {
        document.manifests.extend(inner.map(|inner| Manifest { base: path.parent(), ..inner }));
    } else {
        // What lies inside an archive is no member of the package.
        document.manifests.extend(inner.filter(|_| subject == Subject::AssetFolder));
        if document.manifests.is_empty() {
            document.manifests.push(manifest_naming_sibling(path));
        }
    }
    if subject == Subject::OwnFolder && tops.contains(&path.parent()) {
        document.description.descriptors.push(path.clone());
    } else {
        document.description = Description::default();
    }
    parsed.absorb(document);
}

/// Takes the manifest of the paths inside the record's subject out of a parsed record.
fn take_inner_manifest(record: &MemberPath, document: &mut ParsedRecords) -> Option<Manifest> {
    let sibling = sibling_of(record);
    document.manifests.pop_if(|manifest| manifest.base == sibling)
}

/// Claims only that what the record is named after exists.
fn manifest_naming_sibling(record: &MemberPath) -> Manifest {
    let claim = Claim::new(with_ordinary_tilde(sibling_of(record).name()), None, Place::Unknown);
    Manifest { claims: vec![claim], ..Manifest::new(record) }
}

/// What a record that lies in no package says.
pub struct Sidecar {
    /// This has one manifest, whose names start in the record's folder.
    pub parsed: ParsedRecords,
    /// The record describes a file, and not an asset folder.
    pub is_of_file: bool,
    /// The claims on the members of that file, if it is an archive.
    pub members: Vec<Claim>,
}

/// Reads the record at `path`, which lies in no package. Returns `None` for a folder's own record, which
/// makes a package, and for one that leaves nothing to check.
pub fn read_sidecar(path: &MemberPath, mut bytes: &[u8], kind_at: KindAt) -> Option<Sidecar> {
    // Findings name such a record by its file name alone.
    let name = MemberPath::new(path.name());
    let mut parsed = parse_document(&name, &mut bytes, &MemoryBudget::default());
    for manifest in &mut parsed.manifests {
        manifest.base = path.parent().join(manifest.base.bytes());
    }
    let subject = Subject::of(path, &parsed.manifests, kind_at);
    let inner = take_inner_manifest(path, &mut parsed).map(|inner| inner.claims).unwrap_or_default();
    let mut claims = parsed.manifests.pop().unwrap_or_else(|| manifest_naming_sibling(&name)).claims;
    let members = match subject {
        Subject::OwnFolder | Subject::OwnFolderOrLostFile => return None,
        Subject::File => inner,
        Subject::AssetFolder => {
            let folder = sibling_of(&name);
            claims.extend(inner.into_iter().map(|claim| {
                let from_beside = with_ordinary_tilde(folder.join(&claim.name).bytes());
                Claim { name: from_beside.into(), ..claim }
            }));
            // Outside packages, a claim can only be held against a file. An absent folder is still missed.
            claims.retain(|claim| kind_at(&path.parent().join(&claim.name)) != Some(Kind::Folder));
            Vec::new()
        }
    };
    if claims.is_empty() && parsed.findings.is_empty() {
        return None;
    }
    parsed.manifests.push(Manifest { claims, ..Manifest::new(&name) });
    Some(Sidecar { parsed, is_of_file: subject == Subject::File, members })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_is_told_by_the_name_the_claims_and_what_lies_beside() {
        use Subject::{AssetFolder, File, OwnFolder, OwnFolderOrLostFile};
        let fixity = |path: &str| {
            format!(r#"<Fixities><Fixity type="MD5" value="{}" path="{path}"/></Fixities>"#, "ab".repeat(16))
        };
        let listing = |name: &str| format!("<Manifest><Files><File>{name}</File></Files></Manifest>");
        // Each row gives the record, its `Transfer`, what lies beside it under its name, and its subject.
        let rows = [
            ("d/x.opex", fixity(""), None, File),
            ("d/d.opex", fixity(""), Some(Kind::File), File),
            ("d/d.opex", String::new(), Some(Kind::Folder), OwnFolder),
            ("d.opex", listing("x"), None, OwnFolder),
            ("d.opex", listing("d"), Some(Kind::Folder), OwnFolder),
            ("d.opex", listing("d") + &fixity(""), Some(Kind::File), OwnFolder),
            ("a.opex", listing("x"), Some(Kind::Folder), AssetFolder),
            ("a.opex", fixity("x"), None, AssetFolder),
            ("a.pax.opex", listing("x"), None, AssetFolder),
            ("a.pax.zip.opex", fixity("x"), None, File),
            ("a.tar.opex", fixity("x"), Some(Kind::File), File),
            ("x.tif.opex", String::new(), None, File),
            ("Box 1.2.opex", String::new(), None, OwnFolderOrLostFile),
        ];
        for (path, transfer, beside, expected) in rows {
            let path = MemberPath::new(path);
            let record = format!("<OPEXMetadata><Transfer>{transfer}</Transfer></OPEXMetadata>");
            let document = parse_document(&path, &mut record.as_bytes(), &MemoryBudget::default());
            assert_eq!(Subject::of(&path, &document.manifests, &|_| beside), expected, "{path:?} {transfer}");
        }
    }

    #[test]
    fn a_record_is_named_after_something() {
        assert_eq!(stem_of(b"x.tif.OPEX"), Some(&b"x.tif"[..]));
        for name in ["opex", ".opex", "..opex", "...opex", "x.opex.bak"] {
            assert_eq!(stem_of(name.as_bytes()), None, "{name}");
        }
    }
}
