//! Reading and auditing: containers, standards, diagnoses, corruption and limits.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../support/mod.rs"]
mod support;

mod check;
mod craft;

mod bag_profiles;
mod bagit;
mod checksums;
mod codecs;
mod corpus;
mod corruption;
mod datapackage;
mod diagnoses;
mod discovery;
mod docs;
mod format_surveys;
mod incidental;
mod limits;
mod listing;
mod lz4;
mod lzip;
mod lzma;
mod mets;
mod mets_names;
mod mets_producers;
mod mhl;
mod ocfl;
#[cfg(feature = "json-schema")]
mod official_profiles;
mod old_zip_methods;
mod opex;
mod peers;
mod producers_of_zips;
mod profile;
mod properties;
mod rocrate;
mod sevenz;
mod tars;
mod threads;
mod wacz;
mod wrapped_zips;
mod zips;
