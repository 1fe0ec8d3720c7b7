//! What a source text declares and mentions, and which files a change can reach.
//!
//! An [`Index`] holds the words of one [`Language`]'s files. It parses a file only when a question
//! leads to it, and starts no thread or process. Its answers are predictions, which order the
//! work of a check. Whatever is not understood counts as changed.
//!
//! | Part | Its job |
//! | --- | --- |
//! | `word_index`, `links` | Which files hold a word, and which seem to import a module, with no parsing |
//! | `syntax` | A text's outline, from a tree-sitter grammar and one query a language |
//! | `extent` | Where each declaration begins and ends, for reading and replacing it whole |
//! | `difference` | The names whose declarations differ between two outlines |
//! | `contained` | Whether an edit cannot show outside its file |
//! | `search` | From those names to their users, and on through what the users offer |
//! | `sources` | The texts of either tree, for the rules about frameworks |
//! | [`relocate`] | The edits that move declarations to another file |
//! | [`impact`] | The declarations that a change touches, and the tests that can run them |
//! | [`signature`] | The edits that give a function other parameters |
//! | `languages` | One home a language, behind the traits of those parts and [`Rules`] |
//!
//! ```
//! use std::time::{Duration, Instant};
//! use warden_scope::{Change, Index, Language};
//!
//! # fn main() -> std::io::Result<()> {
//! let root = tempfile::tempdir()?;
//! let [prices, cart] = ["prices.py", "cart.py"].map(|name| root.path().join(name));
//! let (old, new) = ("def total(count): ...", "def total(count, tax): ...");
//! std::fs::write(&prices, new)?;
//! std::fs::write(&cart, "from prices import total\ntotal(1)")?;
//!
//! let mut index = Index::new(Some(Language::Python));
//! index.update([prices.clone(), cart.clone()]);
//! let change = Change { path: prices, old: Some(old.into()), new: Some(new.into()) };
//! let reach = index.dependents(&[change], Instant::now() + Duration::from_secs(60));
//!
//! assert_eq!(reach.names, ["total"]);
//! assert_eq!((&reach.files[0].path, reach.files[0].ring), (&cart, 1));
//! # Ok(())
//! # }
//! ```

// A part that only some languages need is unused where their features are off.
#![cfg_attr(not(feature = "grammars"), allow(dead_code, unused_imports))]

mod answer;
mod clues;
mod contained;
mod difference;
mod extent;
pub mod impact;
mod languages;
mod links;
mod notes;
mod outline;
mod postings;
pub mod relocate;
mod rules;
mod search;
pub mod signature;
mod sources;
mod syntax;
mod text;
mod word;
mod word_index;

pub use answer::{
    Change, Declaration, Declarations, Dependent, Extent, FileMentions, Mention, Mentions, Reach,
    Role, Search,
};
pub use contained::is_contained;
pub use extent::{extent_around, extents, imported_names, lines_in_strings};
pub use languages::{needs_no_import, rules, rules_for};
pub use rules::{
    Bound, Class, Complaint, Implementations, ImportEdit, Key, LongForm, MoveEdits, Moves, Named,
    Probe, Quoted, Replaced, Rules, Shorthand, Subtyping, Typing, Unbound, Usage,
};
pub use search::{Index, Popular};
pub use sources::Sources;
pub use warden_catalog::Language;
pub use word::is_word_character;
