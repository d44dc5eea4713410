//! Preservica's OPEX, versions 1.0 to 1.2, has one XML record for each file or folder. `x.opex` lies beside
//! the file `x` and has its digests. `d/d.opex` lies in the folder `d` and lists what that holds. A folder
//! with its record beside it, such as `a.pax`, is one asset, and the record gives paths inside it.
//!
//! A folder can be renamed, or packed without its name. So the name of a record does not tell which of the
//! three it is, and [`Subject::of`] also goes by what the record says and by what lies beside it.
//!
//! A package has as many records as files. They are parsed as they stream by, and only their claims are kept.

use std::io::Read;

use super::{
    Claim, KindAt, Manifest, ParsedRecords, Place, Record, RecordRole, Root, Standard, StreamParser, bagit,
    budget::{BYTES_PER_FILE, BYTES_PER_VALUE, MemoryBudget},
    leaves_package, lines,
    paths::with_ordinary_tilde,
    xml::{self, Element, ElementText, Handler, XmlError},
};
use crate::model::{Code, Description, Fault, Kind, MemberPath, Set, text};

pub const NAME: &str = "opex";
const EXTENSION: &str = ".opex";
const NAMESPACE_START: &str = "http://www.openpreservationexchange.org/opex/v";
const VERSIONS: [&str; 3] = ["1.0", "1.1", "1.2"];

/// A description gets at most so many fields.
const MOST_FIELDS: usize = 200;
/// A parsed record takes about this much memory without its entries.
const BYTES_PER_RECORD: u64 = 600;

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

/// Returns `x` for `x.opex`, and `None` for the name of any other file.
pub fn stem_of(file_name: &[u8]) -> Option<&[u8]> {
    let stem = strip_extension(file_name, EXTENSION)?;
    if matches!(stem, b"" | b"." | b"..") { None } else { Some(stem) }
}

fn strip_extension<'n>(name: &'n [u8], extension: &str) -> Option<&'n [u8]> {
    let (stem, end) = name.split_at(name.len().checked_sub(extension.len())?);
    if end.eq_ignore_ascii_case(extension.as_bytes()) { Some(stem) } else { None }
}

/// The path that a record is named after, which lies beside the record.
fn sibling_of(record: &MemberPath) -> MemberPath {
    record.parent().join(stem_of(record.name()).unwrap_or_default())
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

/// Reads one record. It gives up to two manifests, and none that is empty. The first has the digests of the
/// file beside the record. The second has the paths inside the record's subject, and its base is the path that
/// the record is named after.
fn parse_document(path: &MemberPath, input: &mut dyn Read, budget: &MemoryBudget) -> ParsedRecords {
    let mut document = OpexDocument {
        path,
        budget,
        parsed: ParsedRecords::default(),
        of_file: Manifest::new(path),
        inner: Manifest { base: sibling_of(path), ..Manifest::new(path) },
        source_id: None,
        open_elements: Vec::new(),
        text: String::new(),
    };
    if let Err(error) = xml::stream(&mut budget.counting(input), &mut document) {
        document.report_error(error);
    }
    document.finish()
}

/// What an element means, by its name and its parent.
enum Context {
    Root,
    Transfer,
    Fixities,
    Manifest,
    Files,
    Folders,
    Properties,
    Identifiers,
    /// A `File` or a `Folder`, whose text is its name.
    Entry {
        size: Option<u64>,
        place: Place,
    },
    SourceId,
    Title,
    Description,
    Identifier {
        kind: Option<String>,
    },
    /// Nothing in this element is read.
    Other,
}

impl Context {
    fn has_text_to_read(&self) -> bool {
        matches!(
            self,
            Self::Entry { .. } | Self::SourceId | Self::Title | Self::Description | Self::Identifier { .. }
        )
    }

    fn holds_only_claims(&self) -> bool {
        matches!(self, Self::Fixities | Self::Manifest | Self::Files | Self::Folders)
    }

    fn may_hold_claims(&self) -> bool {
        self.holds_only_claims() || matches!(self, Self::Root | Self::Transfer)
    }
}

struct OpexDocument<'a> {
    path: &'a MemberPath,
    budget: &'a MemoryBudget,
    parsed: ParsedRecords,
    /// The claims of each `Fixity` without a `path`.
    of_file: Manifest,
    /// The claims of each `File`, each `Folder`, and each `Fixity` with a `path`.
    inner: Manifest,
    source_id: Option<String>,
    /// The contexts of the open elements, outermost first.
    open_elements: Vec<Context>,
    /// The text of the open element whose text is read.
    text: String,
}

impl Handler for OpexDocument<'_> {
    fn open(&mut self, namespace: &str, element: &Element) -> Result<ElementText, Fault> {
        let context = self.open_element(namespace, element)?;
        let text = if context.has_text_to_read() { ElementText::Wanted } else { ElementText::Skipped };
        self.open_elements.push(context);
        Ok(text)
    }

    fn text(&mut self, piece: &str) {
        xml::append_text(&mut self.text, piece);
    }

    fn unexpanded_entity(&mut self, name: &str, line: u32) {
        if self.open_elements.last().is_none_or(Context::may_hold_claims) {
            self.parsed.report_unexpanded_entity(self.path, name, line);
        }
    }

    fn close(&mut self) {
        let Some(context) = self.open_elements.pop().filter(Context::has_text_to_read) else { return };
        let text = std::mem::take(&mut self.text);
        match context {
            Context::Entry { size, place } => self.add_entry(&text, size, place),
            _ => self.add_property(context, text.trim()),
        }
    }
}

impl OpexDocument<'_> {
    /// Takes what the start tag says, and returns the element's context. Below the root, an element is known
    /// by its place whatever its namespace, since only `DescriptiveMetadata` may hold foreign elements.
    fn open_element(&mut self, namespace: &str, element: &Element) -> Result<Context, Fault> {
        let place = Place::Line(element.line);
        let Some(parent) = self.open_elements.last() else { return self.open_root(namespace, element) };
        let context = match (parent, element.name()) {
            (Context::Root, "Transfer") => Context::Transfer,
            (Context::Root, "Properties") => Context::Properties,
            (Context::Transfer, "SourceID") => Context::SourceId,
            (Context::Transfer, "Fixities") => Context::Fixities,
            (Context::Transfer, "Manifest") => Context::Manifest,
            (Context::Manifest, "Files") => Context::Files,
            (Context::Manifest, "Folders") => Context::Folders,
            (Context::Files, "File") => Context::Entry { size: self.read_size(element)?, place },
            (Context::Folders, "Folder") => Context::Entry { size: None, place },
            (Context::Fixities, "Fixity") => {
                self.add_fixity(element)?;
                Context::Other
            }
            (Context::Properties, "Title") => Context::Title,
            (Context::Properties, "Description") => Context::Description,
            (Context::Properties, "Identifiers") => Context::Identifiers,
            (Context::Identifiers, "Identifier") => Context::Identifier { kind: element.attribute("type")? },
            (parent, name) => {
                let is_about_claims =
                    matches!(name, "Fixities" | "Fixity" | "Manifest" | "Files" | "Folders");
                if parent.holds_only_claims() || (parent.may_hold_claims() && is_about_claims) {
                    self.budget.spend(1, BYTES_PER_FILE)?;
                    let name = text::excerpt(name);
                    self.report_malformed(place, format!("<{name}> does not belong here, and was not read"));
                }
                Context::Other
            }
        };
        if context.has_text_to_read() {
            let is_entry = matches!(context, Context::Entry { .. });
            self.budget.spend(1, if is_entry { BYTES_PER_FILE } else { BYTES_PER_VALUE })?;
        }
        Ok(context)
    }

    fn open_root(&mut self, namespace: &str, element: &Element) -> Result<Context, Fault> {
        self.budget.spend(1, BYTES_PER_RECORD)?;
        let place = Place::Line(element.line);
        if element.name() != "OPEXMetadata" {
            let name = text::excerpt(element.name());
            self.report_malformed(place, format!("its root element is <{name}>, and not <OPEXMetadata>"));
            return Ok(Context::Other);
        }
        if !namespace.strip_prefix(NAMESPACE_START).is_some_and(|version| VERSIONS.contains(&version)) {
            let message = "its namespace is not that of OPEX 1.0 to 1.2, and it was read as 1.2";
            self.parsed.report(self.path, place, Code::RecordTolerated, message);
        }
        Ok(Context::Root)
    }

    /// A size that cannot be read is reported, and gives `None`.
    fn read_size(&mut self, file: &Element) -> Result<Option<u64>, Fault> {
        let Some(written) = file.attribute("size")? else { return Ok(None) };
        Ok(self.parsed.read_size(self.path, Place::Line(file.line), &written))
    }

    /// A digest that cannot be read is reported. The claim is still made, so that the file must exist.
    fn add_fixity(&mut self, fixity: &Element) -> Result<(), Fault> {
        self.budget.spend(1, BYTES_PER_FILE)?;
        let place = Place::Line(fixity.line);
        let [algorithm, value, path] = fixity.attributes(["type", "value", "path"])?;
        let digest = if let (Some(algorithm), Some(value)) = (algorithm, value) {
            self.parsed.read_digest(self.path, place, algorithm.trim(), value.as_bytes())
        } else {
            self.report_malformed(place, "the Fixity lacks its type or its value");
            None
        };
        match path {
            Some(path) => {
                self.add_inner_claim(Claim::new(with_ordinary_tilde(path.as_bytes()), digest, place))
            }
            None => self.of_file.claims.push(Claim::new(
                with_ordinary_tilde(self.inner.base.name()),
                digest,
                place,
            )),
        }
        Ok(())
    }

    fn add_entry(&mut self, text: &str, size: Option<u64>, place: Place) {
        match xml::path_in(text) {
            Some(name) => self.add_inner_claim(Claim::new(name, None, place).with_size(size)),
            None => self.report_malformed(place, "the entry has no name"),
        }
    }

    fn add_inner_claim(&mut self, claim: Claim) {
        if leaves_package(&claim.name) {
            let message = format!("{} leaves what the record describes", lines::quoted(&claim.name));
            self.parsed.report(self.path, claim.place, Code::UnsafePath, message);
        } else {
            self.inner.claims.push(claim);
        }
    }

    fn add_property(&mut self, context: Context, text: &str) {
        if text.is_empty() {
            return;
        }
        let description = &mut self.parsed.description;
        let (property, label) = match context {
            Context::Title => (&mut description.title, None),
            Context::Description => (&mut description.text, None),
            Context::SourceId => (&mut self.source_id, Some("SourceID".into())),
            Context::Identifier { kind } => (&mut description.id, kind.or_else(|| Some("Identifier".into()))),
            _ => return,
        };
        property.get_or_insert_with(|| text.into());
        if let Some(label) = label
            && description.fields.len() < MOST_FIELDS
        {
            description.fields.push((label, text.into()));
        }
    }

    fn report_malformed(&mut self, place: Place, message: impl Into<String>) {
        self.parsed.report(self.path, place, Code::RecordMalformed, message);
    }

    fn report_error(&mut self, error: XmlError) {
        if !error.fault.is_damage() {
            // The package is unreadable, and millions of claims would only use up the memory. One of
            // each kind still shows what the record describes.
            self.of_file.claims.truncate(1);
            self.inner.claims.truncate(1);
        }
        self.parsed.report_xml_error(self.path, error);
    }

    fn finish(self) -> ParsedRecords {
        let Self { mut parsed, of_file, inner, source_id, .. } = self;
        // Preservica matches folders by their SourceID, so that goes before any other identifier.
        parsed.description.id = source_id.or(parsed.description.id);
        if inner.claims.is_empty() && !of_file.claims.is_empty() {
            // Nearly all records are those of files, whose descriptions are never shown.
            parsed.description = Description::default();
        }
        for manifest in [of_file, inner] {
            if !manifest.claims.is_empty() {
                parsed.manifests.reserve_exact(1);
                parsed.add_manifest(manifest);
            }
        }
        parsed
    }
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
