//! OCFL 1.0 and 1.1 objects: their fixity and completeness, not every structural rule.

use bstr::ByteSlice;
use encoding_rs::UTF_8;
use serde::Deserialize;

use super::{
    Claim, Manifest, ParsedRecords, Place, Role, Root, Standard, Zone,
    budget::BYTES_PER_FILE,
    json::{self, Pairs},
    lines,
};
use crate::model::{Code, Description, Digest, Finding, MemberPath, Set, memory, text};

const INVENTORY: &str = "inventory.json";
const DECLARATION_START: &[u8] = b"0=ocfl_object_";

pub struct Ocfl;

type PathsByDigest = Pairs<String, Vec<String>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Inventory {
    id: Option<String>,
    head: Option<String>,
    digest_algorithm: String,
    content_directory: Option<String>,
    manifest: PathsByDigest,
    #[serde(default)]
    fixity: Pairs<String, PathsByDigest>,
    versions: Pairs<String, Version>,
}

impl Inventory {
    /// How many content paths its manifest and its fixity blocks list.
    fn paths(&self) -> u64 {
        let blocks = std::iter::once(&self.manifest).chain(self.fixity.0.iter().map(|(_, block)| block));
        blocks.flat_map(|block| &block.0).map(|(_, paths)| paths.len() as u64).sum()
    }
}

#[derive(Deserialize)]
struct Version {
    created: Option<String>,
    message: Option<String>,
    #[serde(default)]
    state: Pairs<String, serde::de::IgnoredAny>,
}

fn is_version(name: &[u8]) -> bool {
    matches!(name, [b'v', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit))
}

impl Standard for Ocfl {
    fn role(&self, name: &[u8]) -> Option<Role> {
        match name.strip_prefix(INVENTORY.as_bytes()) {
            // Other things are called inventory.json too.
            Some([]) => Some(Role::MarkerIfHolding("\"digestAlgorithm\"")),
            Some([b'.', ..]) => Some(Role::Record),
            _ => name.starts_with(DECLARATION_START).then_some(Role::Marker),
        }
    }

    fn parse(&self, root: &mut Root, parsed: &mut ParsedRecords) {
        let marks = |path: &MemberPath| {
            self.role(path.name()).is_some_and(|role| role.marks_root(|| root.peek(path)))
        };
        if !root.top_records().any(marks) {
            return;
        }
        parsed.follows("ocfl");
        match root.top_records().find(|path| path.name().starts_with(DECLARATION_START)) {
            Some(path) => check_declaration(path, root, parsed),
            None => parsed.lacks(&root.folder.join("0=ocfl_object_1.1"), "the object has no declaration"),
        }
        for folder in ["logs", "extensions"] {
            parsed.zones.insert(root.folder.join(folder), Zone::Exempt);
        }
        let mut object = Object { root, claimed: Set::default() };
        match root.find(INVENTORY) {
            Some(path) => {
                _ = object
                    .read_inventory(&path, parsed)
                    .map(|(inventory, manifest)| object.seal(&path, &inventory, manifest, parsed))
            }
            None => parsed.lacks(&root.folder.join(INVENTORY), "the object has no inventory"),
        }
        let in_version = |path: &&MemberPath| {
            path.name() == INVENTORY.as_bytes() && path.parent().inside(&root.folder).is_some_and(is_version)
        };
        for path in root.records().filter(in_version) {
            object.read_inventory(path, parsed);
        }
    }
}

fn check_declaration(path: &MemberPath, root: &Root, parsed: &mut ParsedRecords) {
    if root
        .open(path, parsed)
        .is_some_and(|bytes| lines::decode(bytes, UTF_8).trim_ascii() != &path.name()[2..])
    {
        parsed.report(
            path,
            Place::Line(1),
            Code::RuleBroken,
            "the declaration must hold its own name, less the \"0=\"",
        );
    }
}

struct Object<'a> {
    root: &'a Root<'a>,
    /// Each version's inventory repeats most of the last one's claims.
    claimed: Set<[u8; 32]>,
}

impl Object<'_> {
    /// Returns the inventory, and the index of the claims of its manifest.
    fn read_inventory(
        &mut self,
        path: &MemberPath,
        parsed: &mut ParsedRecords,
    ) -> Option<(Inventory, usize)> {
        let bytes = self.root.open(path, parsed)?;
        let inventory: Option<Inventory> = json::parse_record(path, bytes, self.root.budget, parsed);
        self.read_sidecars(path, inventory.as_ref().map(|inventory| &inventory.digest_algorithm[..]), parsed);
        let inventory = inventory?;
        if let Err(fault) = memory::check_room(inventory.paths() * BYTES_PER_FILE, "its entries") {
            parsed.add_finding(Finding::from(fault).in_record(path));
            return None;
        }
        let manifest = self.claims(path, &inventory.digest_algorithm, &inventory.manifest, parsed);
        for (algorithm, paths) in &inventory.fixity.0 {
            self.claims(path, algorithm, paths, parsed);
        }
        Some((inventory, manifest))
    }

    fn read_sidecars(&self, inventory: &MemberPath, required: Option<&str>, parsed: &mut ParsedRecords) {
        let sidecar = |algorithm: &str| inventory.parent().join(format!("{INVENTORY}.{algorithm}"));
        for algorithm in required
            .into_iter()
            .chain(["sha512", "sha256"].into_iter().filter(|&other| Some(other) != required))
        {
            let path = sidecar(algorithm);
            match self.root.open(&path, parsed) {
                Some(bytes) => {
                    let content = lines::decode(bytes, UTF_8);
                    let digest = parsed.digest(
                        &path,
                        Place::Line(1),
                        algorithm,
                        content.fields().next().unwrap_or_default(),
                    );
                    parsed.add(Manifest {
                        claims: vec![Claim::new(INVENTORY, digest, Place::Line(1))],
                        ..Manifest::new(&path)
                    });
                }
                None if Some(algorithm) == required && !parsed.records.contains(&path) => {
                    parsed.lacks(&path, "the inventory's own digest is absent")
                }
                None => {}
            }
        }
    }

    fn claims(
        &mut self,
        record: &MemberPath,
        algorithm: &str,
        listed: &PathsByDigest,
        parsed: &mut ParsedRecords,
    ) -> usize {
        let mut manifest = Manifest { base: self.root.folder.clone(), ..Manifest::new(record) };
        for (value, paths) in &listed.0 {
            let size = value.parse().ok().filter(|_| algorithm == "size");
            let digest: Option<Digest> = size
                .is_none()
                .then(|| parsed.digest(record, Place::Unknown, algorithm, value.as_bytes()))
                .flatten();
            let statement = blake3::hash([algorithm, value].join(" ").as_bytes());
            for path in paths {
                if path.split('/').any(|part| matches!(part, "" | "." | "..")) {
                    parsed.report(
                        record,
                        Place::Unknown,
                        Code::UnsafePath,
                        format!("\"{}\" is no plain content path", text::excerpt(path)),
                    );
                } else if self
                    .claimed
                    .insert(blake3::keyed_hash(statement.as_bytes(), path.as_bytes()).into())
                {
                    manifest.claims.push(Claim { size, ..Claim::new(path, digest.clone(), Place::Unknown) });
                }
            }
        }
        parsed.add(manifest)
    }

    /// Takes the description and the content folders from the object's own inventory.
    fn seal(&self, path: &MemberPath, inventory: &Inventory, manifest: usize, parsed: &mut ParsedRecords) {
        let stored: Set<String> = inventory
            .manifest
            .0
            .iter()
            .filter(|entry| !entry.1.is_empty())
            .map(|entry| entry.0.to_lowercase())
            .collect();
        let mut fields: Vec<_> = inventory.head.iter().map(|head| ("Head".into(), head.clone())).collect();
        for (name, version) in &inventory.versions.0 {
            let content =
                self.root.folder.join(name).join(inventory.content_directory.as_deref().unwrap_or("content"));
            parsed.zones.insert(
                content,
                Zone::Sealed { manifests: vec![manifest], by_each: true, strict: false, totals: None },
            );
            for (digest, _) in
                version.state.0.iter().filter(|(digest, _)| !stored.contains(&digest.to_lowercase()))
            {
                let finding =
                    Finding::new(Code::RuleBroken, "a version names content that the manifest does not hold");
                parsed.add_finding(
                    finding.in_record(path).at_pointer(format!("/versions/{name}/state/{digest}")),
                );
            }
            let said = [&version.created, &version.message].into_iter().flatten().cloned();
            fields.push((format!("Version {name}"), said.collect::<Vec<_>>().join(" ")));
        }
        parsed.description.absorb(Description {
            id: inventory.id.clone(),
            fields,
            descriptors: vec![path.clone()],
            ..Description::default()
        });
    }
}
