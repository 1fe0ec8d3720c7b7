//! What a source text declares and mentions, and which files a change can reach.
//!
//! An [`Index`] holds the words of one [`Family`] of files. It parses a file only when a question
//! leads to it, and starts no thread or process. Its answers are predictions, which order the
//! work of a check. Whatever is not understood counts as changed.
//!
//! | Part | Its job |
//! | --- | --- |
//! | `word_index`, `links` | Which files hold a word, and which seem to import a module, with no parsing |
//! | `syntax`, `queries/` | A text's outline, from a tree-sitter grammar and one query a language |
//! | `extent` | Where each declaration begins and ends, for reading and replacing it whole |
//! | `difference` | The names whose declarations differ between two outlines |
//! | `contained` | Whether an edit cannot show outside its file |
//! | `spread` | From those names to their users, and on through what the users offer |
//!
//! ```
//! use std::time::{Duration, Instant};
//! use warden_scope::{Change, Family, Index};
//!
//! # fn main() -> std::io::Result<()> {
//! let root = tempfile::tempdir()?;
//! let [prices, cart] = ["prices.py", "cart.py"].map(|name| root.path().join(name));
//! let (old, new) = ("def total(count): ...", "def total(count, tax): ...");
//! std::fs::write(&prices, new)?;
//! std::fs::write(&cart, "from prices import total\ntotal(1)")?;
//!
//! let mut index = Index::new(Family::Python);
//! index.update([prices.clone(), cart.clone()]);
//! let change = Change { path: prices, old: Some(old.into()), new: Some(new.into()) };
//! let reach = index.dependents(&[change], Instant::now() + Duration::from_secs(60));
//!
//! assert_eq!(reach.names, ["total"]);
//! assert_eq!((&reach.files[0].path, reach.files[0].ring), (&cart, 1));
//! # Ok(())
//! # }
//! ```

mod answer;
mod classes;
mod clues;
mod contained;
mod declarations;
mod difference;
mod extent;
mod family;
mod files;
mod imported;
mod index;
mod keys;
mod links;
mod mentions;
mod outline;
mod postings;
mod spread;
mod syntax;
mod text;
mod word;
mod word_index;

pub use answer::{
    Change, Declaration, Declarations, Dependent, FileMentions, Mention, Mentions, Reach, Role,
    Search,
};
pub use classes::{PythonClass, python_classes};
pub use contained::is_contained;
pub use extent::{Extent, extent_around, extents, lines_in_strings};
pub use family::Family;
pub use imported::needs_no_import;
pub use index::Index;
pub use keys::{Key, keys, takes_keys};
pub use links::python_move::{ImportEdit, python_import_edits};
pub use links::script_move::{StaleSpecifier, stale_specifiers};
