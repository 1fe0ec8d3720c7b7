//! The edits that move declarations to another file.
