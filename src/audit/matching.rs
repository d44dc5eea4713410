//! Finds the member that a claim names: by its exact bytes, then by a tolerance that gives one match.

use std::{cell::OnceCell, collections::BTreeMap};

use bstr::ByteSlice;
use percent_encoding::percent_decode;
use unicode_normalization::UnicodeNormalization;

use crate::{
    model::{Code, Finding, Kind, Map, Member, MemberPath, NameEncoding, Set, limits, text, unambiguous},
    standard::{Claim, Manifest, Spelling, role_of, undecorated},
};

pub struct Names<'a> {
    members: &'a [Member],
    encoding: Option<NameEncoding>,
    /// The last member of each name, folders aside.
    exact: Map<&'a [u8], usize>,
    /// `None` where several members share a key.
    loose: OnceCell<Map<Vec<u8>, Option<usize>>>,
    /// Likewise, by their paths less the extension, records aside.
    stems: OnceCell<Map<&'a [u8], Option<usize>>>,
    /// Members that a later one of their name replaces, with that one.
    pub replaced: Vec<(usize, usize)>,
}

/// The member behind each of a manifest's claims.
pub type Matches = Vec<Option<u32>>;

/// A name as a standard's escaping would have it, with the cause to warn of, if any.
fn respell(spelling: Spelling, name: &[u8]) -> Option<(Vec<u8>, Option<&'static str>)> {
    let bag_decoded = || {
        let pieces = name.split_str("%25").map(|piece| {
            piece.replace("%0D", "\r").replace("%0d", "\r").replace("%0A", "\n").replace("%0a", "\n")
        });
        bstr::join("%", pieces)
    };
    let escaped = name.contains(&b'%');
    Some(match spelling {
        Spelling::BagPercent if escaped => (bag_decoded(), None),
        Spelling::BagPercentOtherwise { decode } if escaped => {
            // bagit-python encodes line breaks in every version, and `%` in none.
            let breaks_only = name.replace("%0D", "\r").replace("%0A", "\n");
            (
                if decode && breaks_only == name { bag_decoded() } else { breaks_only },
                Some("percent-encoding other than its BagIt version's"),
            )
        }
        Spelling::UrlPercent if escaped => (percent_decode(name).collect(), Some("percent-encoding")),
        Spelling::UrlPlus if name.contains(&b'+') => {
            (percent_decode(&name.replace("+", " ")).collect(), Some("\"+\" for a space"))
        }
        Spelling::Raw(encoding) => (encoding.encode(name.to_str().ok()?).0.into(), None),
        Spelling::BareReturn => ([name, b"\r"].concat(), Some("a carriage return that is not escaped")),
        Spelling::Decorated => (undecorated(name), Some("leaving out the spaces, quotes or \"*\" around it")),
        _ => return None,
    })
}

impl<'a> Names<'a> {
    pub fn new(members: &'a [Member], encoding: Option<NameEncoding>) -> Self {
        let mut exact = Map::with_capacity_and_hasher(members.len(), Default::default());
        let files = members.iter().filter(|member| member.kind != Kind::Folder);
        let replaced = files
            .filter_map(|member| Some((exact.insert(member.path.bytes(), member.ordinal)?, member.ordinal)))
            .collect();
        Self { members, encoding, exact, loose: OnceCell::new(), stems: OnceCell::new(), replaced }
    }

    pub fn get(&self, path: &MemberPath) -> Option<usize> {
        self.exact.get(path.bytes()).copied()
    }

    fn loose_key(&self, path: &MemberPath) -> Vec<u8> {
        let converted = self.encoding.and_then(|encoding| encoding.convert(path));
        let bytes = converted.as_ref().unwrap_or(path).bytes();
        let composed =
            bytes.to_str().ok().filter(|text| !text.is_ascii()).map(|text| text.nfc().collect::<String>());
        MemberPath::new(composed.as_ref().map_or(bytes, String::as_bytes).replace("\\", "/")).bytes().into()
    }

    fn get_loosely(&self, path: &MemberPath) -> Option<(usize, &'static str)> {
        let keyed = |&ordinal: &usize| (self.loose_key(&self.members[ordinal].path), ordinal);
        let index = self.loose.get_or_init(|| unambiguous(self.exact.values().map(keyed)));
        let ordinal = (*index.get(&self.loose_key(path))?)?;
        let names = [path.bytes(), self.members[ordinal].path.bytes()];
        let cause = if names.iter().any(|name| !name.is_utf8()) {
            "the stated name encoding"
        } else if names.iter().any(|name| name.contains(&b'\\')) {
            "\"\\\" for \"/\""
        } else {
            "another Unicode normalisation (NFC against NFD)"
        };
        Some((ordinal, cause))
    }

    fn get_by_stem(&self, path: &MemberPath) -> Option<usize> {
        let index = self.stems.get_or_init(|| {
            unambiguous(self.exact.iter().filter_map(|(&path, &ordinal)| {
                let name = self.members[ordinal].path.name();
                let dot = name.rfind_byte(b'.').filter(|_| role_of(name).is_none())?;
                Some((&path[..path.len() - name.len() + dot], ordinal))
            }))
        });
        *index.get(path.bytes())?
    }

    pub fn find(
        &self,
        base: &MemberPath,
        name: &[u8],
        spellings: &[Spelling],
    ) -> Option<(usize, Option<&'static str>)> {
        // Even with every byte escaped, no member's name is this long.
        if name.len() > 3 * limits::NAME_BYTES {
            return None;
        }
        let path = |name: &[u8]| {
            let path = base.join(name);
            if memchr::memmem::find(name, b"..").is_some() { path.resolved() } else { Some(path) }
        };
        // What the standard prescribes comes before the name as it stands.
        let (prescribed, tolerated) =
            spellings.split_at(usize::from(matches!(spellings, [Spelling::BagPercent, ..])));
        let respelled = |spellings: &'_ [Spelling]| {
            spellings.iter().filter_map(|&spelling| respell(spelling, name)).collect::<Vec<_>>()
        };
        let exactly = |(name, cause): &(Vec<u8>, _)| Some((self.get(&path(name)?)?, *cause));
        let found =
            respelled(prescribed).iter().find_map(exactly).or_else(|| Some((self.get(&path(name)?)?, None)));
        found
            .or_else(|| respelled(tolerated).iter().find_map(exactly))
            .or_else(|| {
                let mut names = std::iter::once(name.to_vec())
                    .chain(respelled(spellings).into_iter().map(|(name, _)| name));
                names
                    .find_map(|name| self.get_loosely(&path(&name)?))
                    .map(|(ordinal, cause)| (ordinal, Some(cause)))
            })
            .or_else(|| {
                spellings.iter().find(|spelling| matches!(spelling, Spelling::WithoutExtension))?;
                Some((self.get_by_stem(&path(name)?)?, Some("adding an extension")))
            })
    }

    /// Matches every claim, with one warning for each tolerance that was needed.
    pub fn matches(&self, manifest: &Manifest, findings: &mut Vec<Finding>) -> Matches {
        let mut tolerated = Vec::new();
        let exactly = |(index, claim): (usize, &Claim)| {
            let (ordinal, cause) = self.find(&manifest.base, &claim.name, &manifest.spellings)?;
            tolerated.extend(cause.map(|cause| (index, ordinal, cause)));
            cause.is_none().then_some(ordinal as u32)
        };
        let mut matches: Matches = manifest.claims.iter().enumerate().map(exactly).collect();
        if tolerated.is_empty() {
            return matches;
        }
        let taken: Set<u32> = matches.iter().flatten().copied().collect();
        let mut causes: BTreeMap<&str, (Finding, usize)> = BTreeMap::new();
        for (index, ordinal, cause) in tolerated {
            let claim = &manifest.claims[index];
            // A record that lists both `a+b` and `a b` means two files, unless a file system would merge them.
            if claim.digest.is_some()
                && taken.contains(&(ordinal as u32))
                && self.get_loosely(&manifest.base.join(&claim.name)).is_none()
            {
                continue;
            }
            matches[index] = Some(ordinal as u32);
            let first = || {
                claim
                    .place
                    .finding(&manifest.record, Code::NameTolerated, "")
                    .about(&self.members[ordinal].path)
            };
            causes.entry(cause).or_insert_with(|| (first(), 0)).1 += 1;
        }
        findings.extend(causes.into_iter().map(|(cause, (finding, count))| Finding {
            message: format!(
                "the record's spelling matched only by way of {cause} ({} in all)",
                text::count(count, "name")
            ),
            ..finding
        }));
        matches
    }
}
