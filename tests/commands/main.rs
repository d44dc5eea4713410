//! The commands that write and remember, on the real program. Ignored tests need MinIO, peers or the corpus.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../explorer/pty.rs"]
mod pty;
#[path = "../s3/server.rs"]
#[allow(dead_code, reason = "this program takes a part")]
mod server;
#[path = "../support/mod.rs"]
mod support;

mod accept;
mod advice;
mod baselines;
mod between_stores;
mod catalogue;
mod common;
mod compare;
mod configuration;
mod copy;
mod dispose;
mod dispose_faults;
mod failures;
mod faults;
mod file_systems;
mod find;
mod formats;
mod history;
mod injection;
mod ledger_file;
mod loose;
mod losses;
mod machines;
mod mounts;
mod mutual_repair;
mod outside;
mod pack;
mod pack_bag;
mod peers;
mod place;
mod premis;
mod problems;
mod programme;
mod receipts;
mod relocations;
mod repack;
mod repair;
mod repair_faults;
mod repair_records;
mod reports;
mod resume;
mod schedule;
mod screens;
mod status;
mod stores;
mod table;
mod unpack;
