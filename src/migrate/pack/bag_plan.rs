//! What the user asks of a new bag, and what its profile requires, are settled here into a [`BagPlan`].
//! That needs no look at the folder, so a wrong option stops the command before anything is read.

use std::collections::BTreeMap;

use crate::{
    model::{Algorithm, Algorithms, FileTotals, MemberPath, TOOL, text},
    profile::{BAG_INFO, BagProfile, IDENTIFIER_LABEL, ManifestRule},
    standard::bagit::{DECLARATION, Tag},
};

/// Other tools know these algorithms by the names that we give their manifests. The best comes first, as RFC
/// 8493 asks of the default (section 2.4).
const WRITABLE: [Algorithm; 6] = [
    Algorithm::Sha512,
    Algorithm::Sha256,
    Algorithm::Sha384,
    Algorithm::Sha224,
    Algorithm::Sha1,
    Algorithm::Md5,
];

const DECLARED: [(&str, &str); 2] = [("BagIt-Version", "1.0"), ("Tag-File-Character-Encoding", "UTF-8")];
const ID_LABEL: &str = "External-Identifier";
const OXUM_LABEL: &str = "Payload-Oxum";
const SIZE_LABEL: &str = "Bag-Size";

/// What the user says about a new bag.
#[derive(Clone, Debug, Default)]
pub struct BagOptions {
    /// The bag's `External-Identifier`, which also names the zip. A bag without one gets a new UUID.
    pub id: Option<String>,
    /// The bag's `Title`.
    pub title: Option<String>,
    /// The bag's `External-Description`.
    pub description: Option<String>,
    /// The algorithms of the manifests, beside those that the profile requires. With none at all, it is
    /// SHA-512.
    pub algorithms: Vec<String>,
    /// Further tags, each as its label and its value.
    pub tags: Vec<(String, String)>,
}

/// All that is known of a new bag before its payload is.
pub struct BagPlan<'a> {
    pub profile: Option<&'a BagProfile>,
    pub id: String,
    pub manifests: Algorithms,
    pub tag_manifests: Algorithms,
    tags: Vec<(String, String)>,
}

impl<'a> BagPlan<'a> {
    /// Fails with the cause if an option cannot be met.
    pub fn new(options: &BagOptions, profile: Option<&'a BagProfile>) -> Result<Self, String> {
        let mut chosen = Algorithms::NONE;
        for name in &options.algorithms {
            chosen.insert(writable(name).ok_or_else(|| unwritable(name))?);
        }
        for (label, _) in &options.tags {
            check_label(label)?;
        }
        let no_rule = ManifestRule::default();
        let manifests = algorithms_for(profile.map_or(&no_rule, |profile| &profile.manifests), chosen);
        let tag_rule = profile.map_or(&no_rule, |profile| &profile.tag_manifests);
        let also_for_tags = manifests.iter().filter(|algorithm| tag_rule.allows(algorithm.name())).collect();

        let given_id = options.id.as_deref().or_else(|| value_of(&options.tags, ID_LABEL));
        let id = given_id.map_or_else(|| uuid::Uuid::new_v4().to_string(), String::from);
        Ok(Self {
            profile,
            tags: all_tags(options, &id, profile),
            id,
            manifests,
            tag_manifests: algorithms_for(tag_rule, also_for_tags),
        })
    }

    /// The tags of each tag file, for a payload of these totals. A tag goes where the profile expects it,
    /// and otherwise into `bag-info.txt`.
    pub fn tag_files(&self, payload: FileTotals) -> BTreeMap<MemberPath, TagFile> {
        let mut tags = self.tags.clone();
        tags.push((OXUM_LABEL.into(), format!("{}.{}", payload.bytes, payload.files)));
        if self.profile.is_some_and(|profile| profile.requires_tag(SIZE_LABEL)) {
            add_default(&mut tags, SIZE_LABEL, text::size(payload.bytes));
        }

        let mut files: BTreeMap<MemberPath, TagFile> = BTreeMap::new();
        let declaration = MemberPath::new(DECLARATION);
        let bag_info = MemberPath::new(BAG_INFO);
        for (label, value) in DECLARED {
            files.entry(declaration.clone()).or_default().add(label, value);
        }
        for (label, value) in &tags {
            let mut places = self.profile.map(|profile| profile.files_for_tag(label)).unwrap_or_default();
            // The declaration must have exactly two lines (section 2.1.1).
            places.remove(&declaration);
            if places.is_empty() {
                places.insert(&bag_info);
            }
            for place in places {
                files.entry(place.clone()).or_default().add(label, value);
            }
        }
        files
    }
}

/// A tag file that is being written, as its text and as the tags that a reader will find in it.
#[derive(Default)]
pub struct TagFile {
    pub text: String,
    pub tags: Vec<Tag>,
    lines: u32,
}

impl TagFile {
    /// A value of several lines is continued on indented lines (section 2.2.2). A line of only spaces would
    /// end it for some readers, and is left out.
    fn add(&mut self, label: &str, value: &str) {
        let lines: Vec<&str> =
            value.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).collect();
        self.text += &format!("{label}: {}\n", lines.join("\n  "));
        self.tags.push(Tag { line: self.lines + 1, label: label.into(), value: lines.join(" ") });
        self.lines += lines.len().max(1) as u32;
    }
}

fn writable(name: &str) -> Option<Algorithm> {
    Algorithm::named(name).filter(|algorithm| WRITABLE.contains(algorithm))
}

fn unwritable(name: &str) -> String {
    format!("\"{name}\" is no algorithm for a bag; take {}", WRITABLE.map(Algorithm::name).join(", "))
}

/// The chosen algorithms and the required ones, or else the best that is allowed. A required algorithm that
/// we cannot write is left for the profile's check to report.
fn algorithms_for(rule: &ManifestRule, chosen: Algorithms) -> Algorithms {
    let required: Algorithms = rule.required.iter().filter_map(|name| writable(name)).collect();
    let algorithms = chosen | required;
    if !algorithms.is_empty() {
        return algorithms;
    }
    WRITABLE.into_iter().filter(|algorithm| rule.allows(algorithm.name())).take(1).collect()
}

/// Section 2.2.2 gives the form of a label.
fn check_label(label: &str) -> Result<(), String> {
    if label.is_empty() || label.trim() != label || label.contains([':', '\r', '\n']) {
        return Err(format!("\"{label}\" is no label: it must have no colon, and no space at either end"));
    }
    let mut ours = DECLARED.iter().map(|(label, _)| *label).chain([OXUM_LABEL]);
    if ours.any(|own| own.eq_ignore_ascii_case(label)) {
        return Err(format!("fonds writes {label} itself"));
    }
    Ok(())
}

fn all_tags(options: &BagOptions, id: &str, profile: Option<&BagProfile>) -> Vec<(String, String)> {
    let named = [
        (ID_LABEL, Some(id)),
        ("Title", options.title.as_deref()),
        ("External-Description", options.description.as_deref()),
        (IDENTIFIER_LABEL, profile.and_then(BagProfile::identifier)),
    ];
    let mut tags = Vec::new();
    for (label, value) in named {
        if let Some(value) = value {
            tags.push((label.to_string(), value.to_string()));
        }
    }
    let is_new = |(label, value): &&(String, String)| value_of(&tags, label) != Some(value);
    let further: Vec<_> = options.tags.iter().filter(is_new).cloned().collect();
    tags.extend(further);
    let today = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system()).date();
    add_default(&mut tags, "Bagging-Date", today.to_string());
    add_default(&mut tags, "Bag-Software-Agent", TOOL.into());
    tags
}

fn add_default(tags: &mut Vec<(String, String)>, label: &str, value: String) {
    if value_of(tags, label).is_none() {
        tags.push((label.into(), value));
    }
}

fn value_of<'t>(tags: &'t [(String, String)], wanted: &str) -> Option<&'t str> {
    let (_, value) = tags.iter().find(|(label, _)| label.eq_ignore_ascii_case(wanted))?;
    Some(value)
}
