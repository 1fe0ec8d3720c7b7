//! The catalog, through its public interface, on projects made in temporary folders.
#![allow(clippy::unwrap_used, reason = "a failed step of a test's setup should fail the test")]

mod components;
mod config;
mod data;
mod environments;
mod install;
mod local;
mod roots;
mod sandbox;
mod selection;
mod sharing;
mod trust;
