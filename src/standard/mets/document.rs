//! Reads one METS document: its files, the PREMIS fixity that they point to, and its description.

use std::io::Read;

use super::{
    embedded::Embedded,
    xml::{self, Element, Handler},
};
use crate::{
    model::{Algorithm, Code, Digest, Fault, Finding, Map, MemberPath, limits, text::excerpt},
    standard::{
        Claim, Manifest, ParsedRecords, Place, Spelling,
        budget::{BYTES_PER_FILE, BYTES_PER_VALUE, MemoryBudget},
        parsed_records::is_url,
    },
};

const MOST_FIELDS: usize = 200;
const LONGEST_TEXT: usize = 1 << 16;

/// What an open element is to us.
#[derive(Clone, PartialEq)]
enum Context {
    /// METS structure.
    Structure,
    Administrative(Option<String>),
    Technical(Option<String>),
    Descriptive,
    File,
    /// Inside a `techMD` or a `dmdSec`.
    InTechnical,
    InDescriptive,
    Characteristics,
    Premis(&'static str),
    Term(String),
    /// A `binData` for which a checksum or a size is recorded.
    Embedded,
    Ignored,
}

#[derive(Default)]
struct Fixity {
    digests: Vec<Digest>,
    size: Option<u64>,
    /// Of an object's layers, the outermost is what is stored.
    level: u32,
}

/// What a `file`, an `mdRef` or an `mdWrap` says of its content, as it is written.
#[derive(Default)]
struct FixityAttributes {
    checksum: Option<String>,
    checksum_type: Option<String>,
    size: Option<String>,
    /// `ADMID`, which names the sections with further fixity.
    sections: Option<String>,
    line: u32,
}

impl FixityAttributes {
    fn of(element: &Element) -> Result<Self, Fault> {
        let [checksum, checksum_type, size, sections] =
            element.attributes(["CHECKSUM", "CHECKSUMTYPE", "SIZE", "ADMID"])?;
        Ok(Self { checksum, checksum_type, size, sections, line: element.line })
    }
}

struct File {
    href: Option<String>,
    url: Option<String>,
    sections: Option<String>,
    own: Fixity,
    line: u32,
}

struct Document<'a> {
    path: &'a MemberPath,
    budget: &'a MemoryBudget,
    parsed: ParsedRecords,
    open: Vec<Context>,
    files: Vec<File>,
    fixities: Vec<Fixity>,
    /// The fixity under each `techMD` and `amdSec` identifier.
    sections: Map<String, usize>,
    in_administrative: Vec<usize>,
    layers: Vec<Fixity>,
    /// The algorithm and the digest of the open `fixity` element.
    pair: [String; 2],
    line: u32,
    /// The text of the open element, if it is a value that we read.
    text: String,
    /// Those of the last element that has such attributes. A `binData` lies directly in that one.
    attributes: FixityAttributes,
    embedded: Option<Embedded>,
    /// The root's `LABEL` and `OBJID`.
    fallback: [Option<String>; 2],
}

pub fn parse(path: &MemberPath, input: &mut dyn Read, budget: &MemoryBudget) -> ParsedRecords {
    let mut document = Document {
        path,
        budget,
        parsed: ParsedRecords::default(),
        open: Vec::new(),
        files: Vec::new(),
        fixities: Vec::new(),
        sections: Map::default(),
        in_administrative: Vec::new(),
        layers: Vec::new(),
        pair: Default::default(),
        line: 1,
        text: String::new(),
        attributes: FixityAttributes::default(),
        embedded: None,
        fallback: [None, None],
    };
    match xml::stream(&mut budget.counting(input), &mut document) {
        Err((line, fault)) if fault.is_damage() => document.parsed.report(
            path,
            Place::Line(line),
            Code::RecordMalformed,
            format!("the METS cannot be read: {fault}"),
        ),
        Err((line, fault)) => {
            // The package is unreadable, and millions of claims would only use up the memory.
            document.files = Vec::new();
            document.parsed.findings.push(Finding::from(fault).in_record(path).at_line(line))
        }
        Ok(()) => {}
    }
    document.finish()
}

/// The path in an href, or `None` if it points outside.
fn local_path<'h>(href: &'h str, location_type: Option<&str>) -> Option<&'h str> {
    let remote = is_url(href)
        || href.starts_with("urn:")
        || matches!(location_type, Some("URN" | "HANDLE" | "DOI" | "ARK" | "PURL"));
    // In `file://data/x`, data is a folder and not a host.
    (!remote).then(|| href.strip_prefix("file:").map_or(href, |rest| rest.trim_start_matches('/')))
}

impl Document<'_> {
    fn open_structure(&mut self, element: &Element) -> Result<Context, Fault> {
        Ok(match element.name() {
            "amdSec" => {
                let [id] = element.attributes(["ID"])?;
                Context::Administrative(id)
            }
            "techMD" | "dmdSec" => match element.attributes(["ID", "STATUS"])? {
                [_, Some(status)] if matches!(&status[..], "superseded" | "deleted") => Context::Ignored,
                [id, _] if element.name() == "techMD" => Context::Technical(id),
                _ => Context::Descriptive,
            },
            "fileGrp" | "file" if element.attributes(["USE"])?[0].as_deref() == Some("deleted") => {
                Context::Ignored
            }
            "file" => {
                self.add_file()?;
                Context::File
            }
            "mptr" => {
                let [href, location_type] = element.attributes(["href", "LOCTYPE"])?;
                if let Some(name) =
                    href.as_deref().and_then(|href| local_path(href, location_type.as_deref()))
                {
                    self.budget.spend(1, BYTES_PER_FILE + 3 * name.len() as u64)?;
                    let spellings = [name.into(), name.replace('+', " ")]
                        .map(|name: String| percent_encoding::percent_decode_str(&name).collect::<Vec<u8>>());
                    self.parsed
                        .references
                        .extend(spellings.iter().filter_map(|name| self.path.parent().join(name).resolved()));
                    self.files.push(File {
                        href: Some(name.into()),
                        url: None,
                        sections: None,
                        own: Fixity::default(),
                        line: element.line,
                    });
                }
                Context::Ignored
            }
            "xmlData" => Context::Ignored,
            _ => Context::Structure,
        })
    }

    fn add_file(&mut self) -> Result<(), Fault> {
        let own = self.fixity_in_attributes();
        let FixityAttributes { sections, line, .. } = &self.attributes;
        self.budget.spend(1, BYTES_PER_FILE + sections.as_ref().map_or(0, String::len) as u64)?;
        self.files.push(File { href: None, url: None, sections: sections.clone(), own, line: *line });
        Ok(())
    }

    fn fixity_in_attributes(&mut self) -> Fixity {
        let place = Place::Line(self.attributes.line);
        let size = self.attributes.size.clone().and_then(|size| self.size(&size, place));
        let mut fixity = Fixity { size, ..Fixity::default() };
        if let Some(hex) = &self.attributes.checksum {
            let by_length = Algorithm::with_hex_length(hex.trim().len()).map_or("unnamed", Algorithm::name);
            let algorithm = self.attributes.checksum_type.as_deref().unwrap_or(by_length);
            fixity.digests.extend(self.parsed.digest(self.path, place, algorithm, hex.as_bytes()));
        }
        fixity
    }

    /// The fixity in the sections that an `ADMID` names.
    fn linked<'s>(&'s self, ids: Option<&'s str>) -> impl Iterator<Item = &'s Fixity> {
        let ids = ids.unwrap_or_default().split_whitespace();
        ids.filter_map(|id| self.fixities.get(*self.sections.get(id)?))
    }

    /// The schema puts administrative sections before the files, so all fixity is known by now.
    fn open_embedded(&mut self) -> Context {
        let own = self.fixity_in_attributes();
        let sections = self.attributes.sections.take();
        let fixities = || std::iter::once(&own).chain(self.linked(sections.as_deref()));
        let digests: Vec<Digest> =
            fixities().flat_map(|fixity| &fixity.digests).take(limits::CLAIMS_PER_ENTRY).cloned().collect();
        let sizes: Vec<u64> =
            fixities().filter_map(|fixity| fixity.size).take(limits::CLAIMS_PER_ENTRY).collect();
        if digests.is_empty() && sizes.is_empty() {
            return Context::Ignored;
        }
        self.embedded = Some(Embedded::new(digests, sizes));
        Context::Embedded
    }

    fn close_embedded(&mut self) {
        if let Some(finding) = self.embedded.take().and_then(Embedded::mismatch) {
            self.parsed.add_finding(finding.in_record(self.path).at_line(self.attributes.line));
        }
    }

    fn size(&mut self, text: &str, place: Place) -> Option<u64> {
        let size = text.trim().parse().ok();
        if size.is_none() {
            self.parsed.report(
                self.path,
                place,
                Code::RecordMalformed,
                format!("\"{}\" is no size in bytes", excerpt(text)),
            );
        }
        size
    }

    fn locate(&mut self, element: &Element) -> Result<(), Fault> {
        let [href, reference, location_type] = element.attributes(["href", "LOCREF", "LOCTYPE"])?;
        let (Some(href), Some(file)) = (href.or(reference), self.files.last_mut()) else { return Ok(()) };
        self.budget.spend(1, href.len() as u64)?;
        match local_path(&href, location_type.as_deref()) {
            Some(name) => _ = file.href.get_or_insert_with(|| name.into()),
            None => file.url = Some(href),
        }
        Ok(())
    }

    /// An `mdRef` with neither size nor digest can be a mere citation, so it claims nothing.
    fn add_metadata_file(&mut self, element: &Element) -> Result<(), Fault> {
        self.add_file()?;
        self.locate(element)?;
        self.files
            .pop_if(|file| file.href.is_none() || (file.own.digests.is_empty() && file.own.size.is_none()));
        Ok(())
    }

    fn close_premis(&mut self, name: &str, text: &str) {
        let place = Place::Line(self.line);
        let size = (name == "size" && !text.is_empty()).then(|| self.size(text, place)).flatten();
        let Some(layer) = self.layers.last_mut() else { return };
        match name {
            "messageDigestAlgorithm" => self.pair[0] = text.into(),
            "messageDigest" => self.pair[1] = text.into(),
            "compositionLevel" => layer.level = text.parse().unwrap_or(0),
            "size" => layer.size = size,
            _ => {
                let [algorithm, hex] = std::mem::take(&mut self.pair);
                if !hex.is_empty() {
                    layer.digests.extend(self.parsed.digest(self.path, place, &algorithm, hex.as_bytes()));
                }
            }
        }
    }

    fn close_term(&mut self, name: String, text: &str) {
        let description = &mut self.parsed.description;
        if text.is_empty() || description.fields.len() >= MOST_FIELDS {
            return;
        }
        match &name[..] {
            "title" if description.title.is_none() => description.title = Some(text.into()),
            "identifier" if description.id.is_none() => description.id = Some(text.into()),
            "description" | "abstract" if description.text.is_none() => description.text = Some(text.into()),
            "subject" | "topic" if description.keywords.len() < MOST_FIELDS => {
                description.keywords.push(text.into())
            }
            _ => description.fields.push((name, text.into())),
        }
    }

    fn finish(mut self) -> ParsedRecords {
        let mut manifest = Manifest {
            spellings: vec![Spelling::UrlPercent, Spelling::UrlPlus],
            relocatable: true,
            ..Manifest::new(self.path)
        };
        for file in std::mem::take(&mut self.files) {
            let place = Place::Line(file.line);
            let Some(href) = file.href else {
                let elsewhere = file.url.map(|url| {
                    place.finding(self.path, Code::ContentElsewhere, format!("a file lives at {url}"))
                });
                self.parsed.findings.extend(elsewhere);
                continue;
            };
            let first = manifest.claims.len();
            let claims =
                std::iter::once(&file.own).chain(self.linked(file.sections.as_deref())).flat_map(|fixity| {
                    let size_alone = (fixity.digests.is_empty() && fixity.size.is_some()).then_some(None);
                    let digests = fixity.digests.iter().cloned().map(Some).chain(size_alone);
                    digests.map(|digest| Claim { size: fixity.size, ..Claim::new(&href, digest, place) })
                });
            manifest.claims.extend(claims.take(limits::CLAIMS_PER_ENTRY + 1));
            if manifest.claims.len() - first > limits::CLAIMS_PER_ENTRY {
                let message = format!("a file has more than {} digests and sizes", limits::CLAIMS_PER_ENTRY);
                self.parsed.report(self.path, place, Code::LimitExceeded, message);
                manifest.claims.truncate(first);
            }
            if manifest.claims.len() == first {
                manifest.claims.push(Claim::new(&href, None, place));
            }
            // One short reference to a shared section can give a file many claims.
            let further_claims = manifest.claims.len() - first - 1;
            if let Err(fault) = self.budget.spend(further_claims, BYTES_PER_FILE + href.len() as u64) {
                self.parsed.add_finding(Finding::from(fault).in_record(self.path));
                manifest.claims.clear();
                break;
            }
        }
        self.parsed.add(manifest);
        let [label, id] = self.fallback;
        let description = &mut self.parsed.description;
        (description.title, description.id) =
            (description.title.take().or(label), description.id.take().or(id));
        description.descriptors.push(self.path.clone());
        self.parsed
    }
}

impl Handler for Document<'_> {
    fn open(&mut self, namespace: &str, element: &Element) -> Result<bool, Fault> {
        const PREMIS_VALUES: [&str; 5] =
            ["fixity", "messageDigestAlgorithm", "messageDigest", "compositionLevel", "size"];
        let is_mets = || {
            matches!(
                namespace.trim_end_matches('/'),
                "http://www.loc.gov/METS" | "http://www.loc.gov/METS/v2"
            )
        };
        let is_premis = || {
            namespace.starts_with("http://www.loc.gov/premis/")
                || namespace.starts_with("info:lc/xmlns/premis")
        };
        let is_term = || {
            namespace.starts_with("http://purl.org/dc/") || namespace.starts_with("http://www.loc.gov/mods")
        };
        if self.files.len() + self.fixities.len() + self.layers.len() > limits::METS_ENTRIES {
            return Err(Fault::limit(format!(
                "it has more than {} files and sections",
                limits::METS_ENTRIES
            )));
        }
        let name = element.name();
        self.line = element.line;
        self.text.clear();
        if matches!(name, "file" | "mdRef" | "mdWrap") && is_mets() {
            self.attributes = FixityAttributes::of(element)?;
        }
        let context = match self.open.last() {
            None if is_mets() && name == "mets" => {
                self.fallback = element.attributes(["LABEL", "OBJID"])?;
                self.parsed.follows("mets");
                Context::Structure
            }
            None => {
                return Err(Fault::malformed(format!(
                    "its root element is <{name}> in the namespace \"{namespace}\""
                )));
            }
            Some(_) if name == "binData" && is_mets() => self.open_embedded(),
            Some(Context::Structure | Context::Technical(_) | Context::Descriptive)
                if name == "mdRef" && is_mets() =>
            {
                self.add_metadata_file(element)?;
                Context::Ignored
            }
            Some(Context::Structure | Context::Administrative(_)) if is_mets() => {
                self.open_structure(element)?
            }
            Some(Context::File) if name == "FLocat" && is_mets() => {
                self.locate(element)?;
                Context::Ignored
            }
            Some(Context::Technical(_) | Context::InTechnical) => match name {
                "object"
                    if element.attributes(["type"])?[0]
                        .as_ref()
                        .is_some_and(|kind| kind.ends_with("bitstream")) =>
                {
                    Context::Ignored
                }
                "objectCharacteristics" if is_premis() => {
                    self.budget.spend(1, BYTES_PER_VALUE)?;
                    self.layers.push(Fixity::default());
                    Context::Characteristics
                }
                _ => Context::InTechnical,
            },
            Some(Context::Characteristics | Context::Premis(_)) if is_premis() => PREMIS_VALUES
                .into_iter()
                .find(|known| *known == name)
                .map_or(Context::Ignored, Context::Premis),
            // These describe another work.
            Some(Context::Term(_) | Context::InDescriptive) if name == "relatedItem" => Context::Ignored,
            Some(Context::Descriptive | Context::InDescriptive | Context::Term(_)) if is_term() => {
                Context::Term(name.into())
            }
            Some(Context::Descriptive | Context::InDescriptive) => Context::InDescriptive,
            Some(_) => Context::Ignored,
        };
        let wants_text = matches!(context, Context::Premis(_) | Context::Term(_) | Context::Embedded);
        self.open.push(context);
        Ok(wants_text)
    }

    fn text(&mut self, piece: &str) {
        if let Some(embedded) = &mut self.embedded {
            embedded.add_text(piece);
        } else if self.text.len() < LONGEST_TEXT {
            self.text.push_str(piece);
        }
    }

    fn unexpanded_entity(&mut self, name: &str, line: u32) {
        if matches!(self.open.last(), Some(Context::Ignored | Context::InDescriptive | Context::Term(_))) {
            return;
        }
        let message =
            format!("the entity &{}; was not expanded, so what it may record was not checked", excerpt(name));
        self.parsed.report(self.path, Place::Line(line), Code::NoChecksum, message);
    }

    fn close(&mut self) {
        let text = std::mem::take(&mut self.text);
        let text = text.trim();
        match self.open.pop() {
            Some(Context::Embedded) => self.close_embedded(),
            Some(Context::Premis(name)) => self.close_premis(name, text),
            Some(Context::Term(name)) => self.close_term(name, text),
            Some(Context::File) => _ = self.files.pop_if(|file| file.href.is_none() && file.url.is_none()),
            Some(Context::Technical(id)) => {
                let Some(outermost) = self.layers.drain(..).rev().max_by_key(|layer| layer.level) else {
                    return;
                };
                self.sections.extend(id.map(|id| (id, self.fixities.len())));
                self.in_administrative.push(self.fixities.len());
                self.fixities.push(outermost);
            }
            Some(Context::Administrative(id)) => {
                // A section that describes several files does not say which one a reference means.
                if let (Some(id), &[only]) = (id, &self.in_administrative[..]) {
                    self.sections.insert(id, only);
                }
                self.in_administrative.clear();
            }
            _ => {}
        }
    }
}
