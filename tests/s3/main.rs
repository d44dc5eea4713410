//! The real program on object stores, which each test starts on loopback with made-up keys.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../commands/common.rs"]
#[allow(dead_code, unused_imports, reason = "this program takes a part")]
mod common;
#[path = "../support/mod.rs"]
mod support;

mod relay;
mod retries;
mod server;
mod traffic;
