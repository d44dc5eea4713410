//! The real program on object stores, which each test starts on loopback with made-up keys.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../commands/common.rs"]
#[allow(dead_code, unused_imports, reason = "this program takes a part")]
mod common;
#[path = "../explorer/pty.rs"]
mod pty;
#[path = "../support/mod.rs"]
mod support;

mod cold_storage;
mod copy;
mod corpus;
mod dispose;
mod explorer;
mod extract;
mod interference;
mod looking;
mod odd_keys;
mod outages;
mod relay;
mod repair;
mod retries;
mod server;
mod settings;
mod stalls;
mod traffic;
mod uploads;
