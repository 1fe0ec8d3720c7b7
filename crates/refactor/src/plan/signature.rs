//! The edits that give a function other parameters.
