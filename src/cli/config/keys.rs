//! The keys of the configuration file are read here. Each is named after an option, and takes that option's
//! values. To add one, give it a field in [`Defaults`], a name in [`COLLECTION_KEYS`] and an arm in [`read_key`].

use std::path::PathBuf;

use toml::de::{DeTable, DeValue};

use super::{
    defaults::Defaults,
    document::{Document, Value, items, suggestion},
};
use crate::{
    cli::values::{Profile, parse_jobs, parse_rate_or_off, parse_time_or_off},
    collection::Exclusions,
    engine::Error,
    model::text,
    store::Location,
};

/// The keys above the first table. A key that narrows an audit is not among them, so that it never holds
/// without `--collection`.
const GENERAL_KEYS: [&str; 3] = ["ledger", "jobs", "collections"];
const COLLECTION_KEYS: [&str; 10] = [
    "copies",
    "min-copies",
    "due",
    "for",
    "bandwidth",
    "exclude",
    "profile",
    "name-encoding",
    "ledger",
    "jobs",
];

pub struct ConfigKeys {
    pub general: Defaults,
    /// Each collection has the general values, unless it has its own.
    pub collections: Vec<Defaults>,
}

pub fn read(document: &Document) -> Result<ConfigKeys, Error> {
    let top = document.parse()?;
    check_keys(document, &top, &GENERAL_KEYS)?;
    let mut general = Defaults::default();
    for (key, value) in &top {
        read_key(document, key.get_ref(), value, &mut general)?;
    }
    let mut collections = Vec::new();
    if let Some(all) = top.get("collections") {
        for (name, value) in table(document, all)? {
            let inherited = Defaults { name: name.get_ref().to_string(), ..general.clone() };
            collections.push(read_collection(document, value, inherited)?);
        }
    }
    Ok(ConfigKeys { general, collections })
}

fn table<'v, 'i>(document: &Document, value: &'v Value<'i>) -> Result<&'v DeTable<'i>, Error> {
    match value.get_ref() {
        DeValue::Table(table) => Ok(table),
        _ => Err(document.error(value.span().start, "a collection must begin with [collections.NAME]")),
    }
}

fn check_keys(document: &Document, table: &DeTable, valid: &[&str]) -> Result<(), Error> {
    let unknown = table.keys().filter(|key| !valid.contains(&key.get_ref().as_ref()));
    let Some(first) = unknown.min_by_key(|key| key.span().start) else { return Ok(()) };
    let key: &str = first.get_ref();
    let cause = if COLLECTION_KEYS.contains(&key) {
        format!("{key} belongs below a line [collections.NAME]")
    } else {
        format!("unknown key \"{}\"; {}", text::excerpt(key), suggestion(key, valid))
    };
    Err(document.error(first.span().start, cause))
}

fn read_collection(document: &Document, value: &Value, mut collection: Defaults) -> Result<Defaults, Error> {
    let keys = table(document, value)?;
    check_keys(document, keys, &COLLECTION_KEYS)?;
    // The patterns of `exclude` are held against the copies, so those come first.
    if let Some(copies) = keys.get("copies") {
        collection.copies = read_copies(document, copies)?;
    }
    if collection.copies.is_empty() {
        let cause = format!("the collection {} needs its folders, as copies = [\"PATH\"]", collection.name);
        return Err(document.error(value.span().start, cause));
    }
    for (key, value) in keys {
        read_key(document, key.get_ref(), value, &mut collection)?;
    }
    Ok(collection)
}

fn read_key(document: &Document, key: &str, value: &Value, defaults: &mut Defaults) -> Result<(), Error> {
    match key {
        "ledger" => defaults.ledger = Some(read_ledger(document, value)?),
        "jobs" => defaults.jobs = Some(document.option(key, value, parse_jobs)?),
        "min-copies" => {
            let parse = |text: &str| text.parse().map_err(|_| "expected a whole number, such as 2");
            defaults.min_copies = Some(document.option(key, value, parse)?);
        }
        "due" => defaults.due = Some(document.option(key, value, parse_time_or_off)?),
        "for" => defaults.time_limit = Some(document.option(key, value, parse_time_or_off)?),
        "bandwidth" => defaults.bandwidth = Some(document.option(key, value, parse_rate_or_off)?),
        "name-encoding" => defaults.name_encoding = Some(document.option(key, value, str::parse)?),
        "profile" => defaults.profile = Some(read_profile(document, value)?),
        "exclude" => {
            for item in items(value) {
                let pattern = document.option(key, item, |text| check_pattern(text, &defaults.copies))?;
                defaults.exclude.push(pattern);
            }
        }
        // The callers read `collections` and `copies`, and have refused every other key.
        _ => {}
    }
    Ok(())
}

fn read_copies(document: &Document, value: &Value) -> Result<Vec<PathBuf>, Error> {
    let mut copies = Vec::new();
    for item in items(value) {
        let copy = document.path("copies", item)?;
        if copies.contains(&copy) {
            let cause = format!("the copy {} is named twice", text::from_path(&copy));
            return Err(document.error(item.span().start, cause));
        }
        copies.push(copy);
    }
    Ok(copies)
}

fn read_ledger(document: &Document, value: &Value) -> Result<PathBuf, Error> {
    let ledger = document.path("ledger", value)?;
    if Location::of(&ledger).is_remote() {
        return Err(document.bad_value("ledger", value, "a ledger must be a local file"));
    }
    Ok(ledger)
}

/// The profile's file is read only by a command that applies it.
fn read_profile(document: &Document, value: &Value) -> Result<Profile, Error> {
    if let Some(profile) = value.get_ref().as_str().and_then(Profile::of_word) {
        return Ok(profile);
    }
    let named_at = Some(document.place(value.span().start));
    Ok(Profile::File { path: document.path("profile", value)?, named_at })
}

fn check_pattern(pattern: &str, copies: &[PathBuf]) -> Result<String, String> {
    if let Err(error) = Exclusions::new(&[pattern.into()]) {
        return Err(format!("{error}; to match these very characters, write '{}'", globset::escape(pattern)));
    }
    // A pattern with the copy's own path in it would match nothing.
    for copy in copies {
        if let Ok(rest) = PathBuf::from(pattern).strip_prefix(copy) {
            let rest = text::from_path(rest);
            return Err(format!("a pattern starts at the top of each copy; did you mean \"/{rest}\"?"));
        }
    }
    Ok(pattern.into())
}
