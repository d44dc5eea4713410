//! A [`NameIndex`] finds the member that a claim names. It tries the exact bytes of the name before any
//! tolerance, and a tolerance counts only if it leads to exactly one member. Letter case is never ignored.

use std::{cell::OnceCell, collections::BTreeMap};

use bstr::ByteSlice;
use unicode_normalization::UnicodeNormalization;

use super::spelling::{Tolerance, respell};
use crate::{
    model::{Code, Finding, Kind, Map, Member, MemberPath, NameEncoding, Set, limits, text, unambiguous},
    standard::{Claim, Manifest, Spelling, role_of},
};

/// Even with every byte percent-encoded, no member's name is longer than this.
const LONGEST_SPELLING: usize = 3 * limits::NAME_BYTES;

/// The ordinal of the member that each claim of a manifest names, in the order of the claims. The ordinals
/// have 32 bits to save memory; [`limits::MEMBERS`] keeps them in range.
pub type Matches = Vec<Option<u32>>;

/// The members of a package, apart from its folders, by name.
pub struct NameIndex<'a> {
    members: &'a [Member],
    encoding: Option<NameEncoding>,
    /// The ordinal of the last member with each path.
    by_path: Map<&'a [u8], usize>,
    /// The ordinals by [`Self::normalise`]d path, built on first use. A shared key has `None`. Plain paths
    /// are left out, since `by_path` has them already.
    by_normalised_path: OnceCell<Map<MemberPath, Option<usize>>>,
    /// The ordinals by [`path_without_extension`], built on first use. A shared key has `None`.
    by_stem: OnceCell<Map<&'a [u8], Option<usize>>>,
    pub replacements: Vec<Replacement>,
}

/// The ordinals of two members with the same path. Claims are matched to the later member.
pub struct Replacement {
    pub earlier: usize,
    pub later: usize,
}

/// The member that a name leads to.
#[derive(Debug, PartialEq)]
pub struct NameMatch {
    pub ordinal: usize,
    pub tolerance: Option<Tolerance>,
}

/// A claim that found its member only by a tolerance.
struct ToleratedClaim {
    claim_index: usize,
    ordinal: usize,
    tolerance: Tolerance,
}

/// The claims of one manifest that needed the same tolerance.
struct ToleranceCount {
    first: ToleratedClaim,
    count: usize,
}

impl<'a> NameIndex<'a> {
    pub fn new(members: &'a [Member], encoding: Option<NameEncoding>) -> Self {
        let mut by_path = Map::with_capacity_and_hasher(members.len(), Default::default());
        let mut replacements = Vec::new();
        for member in members.iter().filter(|member| member.kind != Kind::Folder) {
            if let Some(earlier) = by_path.insert(member.path.bytes(), member.ordinal) {
                replacements.push(Replacement { earlier, later: member.ordinal });
            }
        }
        Self {
            members,
            encoding,
            by_path,
            by_normalised_path: OnceCell::new(),
            by_stem: OnceCell::new(),
            replacements,
        }
    }

    /// The ordinal of the member with exactly this path.
    pub fn get(&self, path: &MemberPath) -> Option<usize> {
        self.by_path.get(path.bytes()).copied()
    }

    /// Matches every claim of a manifest, and adds one warning for each tolerance that was needed.
    pub fn match_manifest(&self, manifest: &Manifest, findings: &mut Vec<Finding>) -> Matches {
        let mut matches = vec![None; manifest.claims.len()];
        let mut tolerated = Vec::new();
        for (claim_index, claim) in manifest.claims.iter().enumerate() {
            let Some(NameMatch { ordinal, tolerance }) =
                self.find(&manifest.base, &claim.name, &manifest.spellings)
            else {
                continue;
            };
            match tolerance {
                None => matches[claim_index] = Some(ordinal as u32),
                Some(tolerance) => tolerated.push(ToleratedClaim { claim_index, ordinal, tolerance }),
            }
        }
        if tolerated.is_empty() {
            return matches;
        }

        let named_exactly: Set<u32> = matches.iter().flatten().copied().collect();
        let mut counts: BTreeMap<&str, ToleranceCount> = BTreeMap::new();
        for found in tolerated {
            let ordinal = found.ordinal as u32;
            let claim = &manifest.claims[found.claim_index];
            if named_exactly.contains(&ordinal) && self.means_second_file(manifest, claim) {
                continue;
            }
            matches[found.claim_index] = Some(ordinal);
            let description = found.tolerance.description();
            counts.entry(description).or_insert(ToleranceCount { first: found, count: 0 }).count += 1;
        }
        findings.extend(counts.values().map(|count| self.tolerance_warning(manifest, count)));
        matches
    }

    /// Decides on a claim that a tolerance leads to a member which another claim names exactly. A record with
    /// digests for both `a+b` and `a b` means two files, unless a file system would merge the two names.
    fn means_second_file(&self, manifest: &Manifest, claim: &Claim) -> bool {
        claim.digest.is_some() && self.get_normalised(&manifest.base.join(&claim.name)).is_none()
    }

    fn tolerance_warning(&self, manifest: &Manifest, tolerated: &ToleranceCount) -> Finding {
        let ToleranceCount { first, count } = tolerated;
        let message = format!(
            "the record's spelling matched only by way of {} ({} in all)",
            first.tolerance.description(),
            text::count(*count, "name")
        );
        let place = manifest.claims[first.claim_index].place;
        place.finding(&manifest.record, Code::NameTolerated, message).about(&self.members[first.ordinal].path)
    }

    /// Finds the member that `name` means, seen from the folder `base`. The strictest reading wins.
    pub fn find(&self, base: &MemberPath, name: &[u8], spellings: &[Spelling]) -> Option<NameMatch> {
        if name.len() > LONGEST_SPELLING {
            return None;
        }
        // The spelling that the standard prescribes comes even before the name as it stands.
        let (prescribed, tolerated) = match spellings {
            [Spelling::BagPercent, ..] => spellings.split_at(1),
            _ => spellings.split_at(0),
        };
        self.find_respelled(base, name, prescribed)
            .or_else(|| self.find_as_written(base, name))
            .or_else(|| self.find_respelled(base, name, tolerated))
            .or_else(|| self.find_normalised(base, name, spellings))
            .or_else(|| self.find_with_extension(base, name, spellings))
    }

    fn find_as_written(&self, base: &MemberPath, name: &[u8]) -> Option<NameMatch> {
        let ordinal = self.get(&full_path(base, name)?)?;
        Some(NameMatch { ordinal, tolerance: None })
    }

    fn find_respelled(&self, base: &MemberPath, name: &[u8], spellings: &[Spelling]) -> Option<NameMatch> {
        for &spelling in spellings {
            if let Some(respelled) = respell(spelling, name)
                && let Some(found) = self.find_as_written(base, &respelled)
            {
                return Some(NameMatch { ordinal: found.ordinal, tolerance: Tolerance::of(spelling) });
            }
        }
        None
    }

    /// Tries the name as it stands and then in each spelling, with both it and the members' names normalised.
    fn find_normalised(&self, base: &MemberPath, name: &[u8], spellings: &[Spelling]) -> Option<NameMatch> {
        let respelled = spellings.iter().filter_map(|&spelling| respell(spelling, name));
        for name in std::iter::once(name.to_vec()).chain(respelled) {
            if let Some(path) = full_path(base, &name)
                && let Some(ordinal) = self.get_normalised(&path)
            {
                let tolerance = tolerance_between(path.bytes(), self.members[ordinal].path.bytes());
                return Some(NameMatch { ordinal, tolerance: Some(tolerance) });
            }
        }
        None
    }

    fn find_with_extension(
        &self,
        base: &MemberPath,
        name: &[u8],
        spellings: &[Spelling],
    ) -> Option<NameMatch> {
        if !spellings.iter().any(|spelling| matches!(spelling, Spelling::WithoutExtension)) {
            return None;
        }
        let ordinal = self.get_by_stem(&full_path(base, name)?)?;
        Some(NameMatch { ordinal, tolerance: Some(Tolerance::AddedExtension) })
    }

    fn get_normalised(&self, path: &MemberPath) -> Option<usize> {
        let index = self.by_normalised_path.get_or_init(|| {
            let members = self.members.iter().filter(|member| !is_plain(&member.path));
            let last_of_their_names = members.filter(|member| self.get(&member.path) == Some(member.ordinal));
            unambiguous(last_of_their_names.map(|member| (self.normalise(&member.path), member.ordinal)))
        });
        let normalised = self.normalise(path);
        let plain_member = self.get(&normalised).filter(|_| is_plain(&normalised));
        match (index.get(&normalised), plain_member) {
            (None, ordinal) => ordinal,
            (Some(ordinal), None) => *ordinal,
            (Some(_), Some(_)) => None,
        }
    }

    fn get_by_stem(&self, stem: &MemberPath) -> Option<usize> {
        let index = self.by_stem.get_or_init(|| {
            let members = self.by_path.values().map(|&ordinal| &self.members[ordinal]);
            unambiguous(
                members.filter_map(|member| Some((path_without_extension(&member.path)?, member.ordinal))),
            )
        });
        index.get(stem.bytes()).copied().flatten()
    }

    /// The path in UTF-8 and NFC, as far as that is possible, and with slashes for backslashes.
    fn normalise(&self, path: &MemberPath) -> MemberPath {
        let converted = self.encoding.and_then(|encoding| encoding.convert(path));
        let bytes = converted.as_ref().unwrap_or(path).bytes();
        let with_slashes = match bytes.to_str() {
            Ok(text) if !text.is_ascii() => text.nfc().collect::<String>().as_bytes().replace("\\", "/"),
            _ => bytes.replace("\\", "/"),
        };
        MemberPath::new(with_slashes)
    }
}

/// Whether normalising leaves a path as it is, whatever the encoding.
fn is_plain(path: &MemberPath) -> bool {
    path.bytes().is_ascii() && !path.bytes().contains(&b'\\')
}

/// The path of `name` from the top of the container. Gives `None` if the name climbs out of the container.
fn full_path(base: &MemberPath, name: &[u8]) -> Option<MemberPath> {
    let path = base.join(name);
    let may_climb = memchr::memmem::find(name, b"..").is_some();
    if may_climb { path.resolved() } else { Some(path) }
}

/// Gives `None` for a file without an extension. It does so for a record too, since `scan.md5` must not be
/// taken for the file that it describes.
fn path_without_extension(path: &MemberPath) -> Option<&[u8]> {
    let name = path.name();
    let dot = name.rfind_byte(b'.')?;
    if role_of(name).is_some() {
        return None;
    }
    path.bytes().strip_suffix(&name[dot..])
}

/// Says why two paths that are equal when normalised are not equal as they stand.
fn tolerance_between(claimed: &[u8], actual: &[u8]) -> Tolerance {
    if !claimed.is_utf8() || !actual.is_utf8() {
        Tolerance::NameEncoding
    } else if claimed.contains(&b'\\') || actual.contains(&b'\\') {
        Tolerance::Backslash
    } else {
        Tolerance::UnicodeNormalisation
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        model::{Algorithm, Digest},
        standard::Place,
    };

    fn files<P: AsRef<[u8]>>(paths: &[P]) -> Vec<Member> {
        let file = |(ordinal, path)| Member { ordinal, path: MemberPath::new(path), ..Member::default() };
        paths.iter().enumerate().map(file).collect()
    }

    #[test]
    fn the_strictest_reading_of_a_name_wins() {
        use Spelling::{
            BagPercent, BagPercentOtherwise, BareReturn, Decorated, UrlPercent, UrlPlus, WithoutExtension,
        };
        const OLD_BAG: Spelling = BagPercentOtherwise { decode: true };
        let exactly = |ordinal| Some(NameMatch { ordinal, tolerance: None });
        let by = |tolerance, ordinal| Some(NameMatch { ordinal, tolerance: Some(tolerance) });

        // Each row gives the members, the claim's name, the spellings of its record, and the match.
        type Row<'a> = (&'a [&'a str], &'a str, &'a [Spelling], Option<NameMatch>);
        let rows: [Row; _] = [
            (&["a", "b"], "b", &[], exactly(1)),
            (&["a", "a"], "a", &[], exactly(1)),
            (&["a"], "A", &[], None),
            (&["a"], "./x/../a", &[], exactly(0)),
            (&["a"], "../a", &[], None),
            (&["a%25", "a%"], "a%25", &[BagPercent], exactly(1)),
            (&["a\n", "a%0A"], "a%250A", &[BagPercent], exactly(1)),
            (&["a%25", "a%"], "a%25", &[OLD_BAG], exactly(0)),
            (&["a%"], "a%25", &[OLD_BAG], by(Tolerance::OtherBagItVersion, 0)),
            (&["a b"], "a%20b", &[], None),
            (&["a b"], "a%20b", &[UrlPercent], by(Tolerance::PercentEncoding, 0)),
            (&["a b"], "a+b", &[UrlPlus], by(Tolerance::PlusForSpace, 0)),
            (&["Icon\r"], "Icon", &[BareReturn], by(Tolerance::BareReturn, 0)),
            (&["a"], " \"a\"", &[Decorated], by(Tolerance::Decoration, 0)),
            (&["a/b"], "a\\b", &[], by(Tolerance::Backslash, 0)),
            (&["e\u{301}"], "\u{e9}", &[], by(Tolerance::UnicodeNormalisation, 0)),
            (&["a/e\u{301}", "a/\u{e9}"], "a\\\u{e9}", &[], None),
            (&["scan.md5", "scan.tif"], "scan", &[WithoutExtension], by(Tolerance::AddedExtension, 1)),
            (&["scan.jpg", "scan.tif"], "scan", &[WithoutExtension], None),
        ];
        for (paths, name, spellings, expected) in rows {
            let members = files(paths);
            let found =
                NameIndex::new(&members, None).find(&MemberPath::default(), name.as_bytes(), spellings);
            assert_eq!(found, expected, "{name:?} among {paths:?}");
        }
    }

    #[test]
    fn a_legacy_name_matches_only_if_its_encoding_is_stated() {
        let members = files(&[b"caf\xe9"]);
        let find = |encoding| {
            NameIndex::new(&members, encoding).find(&MemberPath::default(), "café".as_bytes(), &[])
        };
        assert_eq!(find(None), None);
        let expected = NameMatch { ordinal: 0, tolerance: Some(Tolerance::NameEncoding) };
        assert_eq!(find("latin1".parse().ok()), Some(expected));
    }

    #[test]
    fn two_claims_share_a_member_only_if_a_file_system_would_merge_their_names() {
        let members = files(&["a b", "c d", "\u{e9}"]);
        // Each row gives the names of two claims, their matches, and the number of warnings.
        let rows = [
            (["a+b", "c+d"], [Some(0), Some(1)], 1),
            (["a+b", "e\u{301}"], [Some(0), Some(2)], 2),
            (["a+b", "a b"], [None, Some(0)], 0),
            (["e\u{301}", "\u{e9}"], [Some(2), Some(2)], 1),
        ];
        for (names, expected, warnings) in rows {
            let claim = |name| Claim::new(name, Some(Digest::new(Algorithm::Md5, &[0; 16])), Place::Unknown);
            let manifest = Manifest {
                claims: names.map(claim).into(),
                spellings: vec![Spelling::UrlPlus],
                ..Manifest::default()
            };
            let mut findings = Vec::new();
            let matches = NameIndex::new(&members, None).match_manifest(&manifest, &mut findings);
            assert_eq!(matches, expected, "{names:?}");
            assert_eq!(findings.len(), warnings, "{names:?}");
        }
    }
}
