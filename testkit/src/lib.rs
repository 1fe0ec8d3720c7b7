//! What the tests of several crates share. Everything blocks, and panics where a test should fail.
//!
//! | Need | Use |
//! | --- | --- |
//! | A server that misbehaves on cue | [`Script`], then [`ScriptedServer`] |
//! | A project for a real server | [`Sample`] |
//! | A scratch workspace, and the binary in it | [`Sandbox`], [`Mcp`] |
//! | A real server or tool, or a named skip | [`require!`] |
//!
//! ```no_run
//! use warden_testkit::{Sandbox, Script, Step};
//!
//! let server = Script::new().once("textDocument/hover", [Step::crash("out of memory")]).build();
//! let sandbox = Sandbox::new().with_binary("target/debug/lsp-warden").with_server(&server);
//! sandbox.write("a.fake", "def total\n");
//! let hover = serde_json::json!({"action": "hover", "file": "a.fake", "line": 1});
//! let mut mcp = sandbox.mcp();
//! assert_eq!(mcp.lsp(hover.clone())["success"], false);
//! assert_eq!(mcp.lsp(hover)["success"], true);
//! server.assert_no_violations();
//! ```

mod files;
mod fuzz;
mod mcp;
mod process;
mod sample;
mod sandbox;
mod script;
mod scripted;
mod snapshot;
mod tool;
mod wait;

pub use files::{age, symlink, write_program};
pub use fuzz::{damage, fuzz_seeds};
pub use mcp::Mcp;
pub use process::{assert_gone, cargo, is_alive};
pub use sample::{Edit, Sample, Spot};
pub use sandbox::{Ran, Sandbox};
pub use script::{Child, Decoy, Encoding, Pull, Push, Rule, Script, Step};
pub use scripted::{Event, ScriptedServer};
pub use snapshot::{Entry, Snapshot};
pub use tool::tool;
pub use wait::{PATIENCE, wait_for, wait_until};

/// Compiles the manual's snippets. It is here because a published crate has no `docs` folder.
#[cfg(doctest)]
#[doc = include_str!("../../docs/embedding.md")]
struct Embedding;
