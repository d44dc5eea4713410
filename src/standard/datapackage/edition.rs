//! A descriptor says which version of the standard it follows, and whether it is that of a WACZ. The rules
//! that hold for it depend on both.

use serde_json::Value;

use super::properties::{property, text_of};

#[derive(Clone, Copy, PartialEq)]
pub enum StandardVersion {
    /// The descriptor declares 1.0, by `$schema` or by having a `profile`.
    One,
    /// The descriptor is 1.0 by default. What only 2.0 allows is advised against, and is no error.
    Undeclared,
    Two,
}

#[derive(Clone, Copy, PartialEq)]
pub enum WaczKind {
    /// A web archive, as the WACZ specification defines it.
    Single,
    /// Browsertrix gives out a collection as a zip of WACZ files, which has no WARC, index or pages of its own.
    Multi,
}

impl WaczKind {
    pub fn of_profile(profile: &str) -> Option<Self> {
        match profile {
            "wacz" => Some(Self::Single),
            "multi-wacz-package" => Some(Self::Multi),
            _ => None,
        }
    }

    /// From 1.2 on, the profile shows a WACZ. Before, `wacz_version` did.
    fn of(package: &Value) -> Option<Self> {
        let by_profile = text_of(package, "profile").and_then(Self::of_profile);
        by_profile.or(package.get("wacz_version").map(|_| Self::Single))
    }
}

/// Which rules hold for a descriptor.
#[derive(Clone, Copy)]
pub struct Edition {
    pub version: StandardVersion,
    pub wacz: Option<WaczKind>,
    /// Before 1.0, a resource's `schema` could be a key of the package's `schemas`, and is then no path.
    pub has_shared_schemas: bool,
}

impl Edition {
    pub fn of(package: &Value) -> Self {
        Self {
            version: declared_version(package),
            wacz: WaczKind::of(package),
            has_shared_schemas: package.get("schemas").is_some(),
        }
    }

    pub fn is_version_two(self) -> bool {
        self.version == StandardVersion::Two
    }

    /// Real WACZ files break some rules of a Data Package, so those give only warnings.
    pub fn is_wacz(self) -> bool {
        self.wacz.is_some()
    }
}

/// `$schema` names the version, and `profile` did so in 1.0 (Data Package, "$schema").
fn declared_version(package: &Value) -> StandardVersion {
    if let Some(schema) = text_of(package, "$schema") {
        // The profiles of 1.0 were first published at frictionlessdata.io.
        let is_one = schema.contains("/profiles/1.0/") || schema.contains("frictionlessdata.io/schemas/");
        return if is_one { StandardVersion::One } else { StandardVersion::Two };
    }
    if property(package, "profile").is_some() { StandardVersion::One } else { StandardVersion::Undeclared }
}
