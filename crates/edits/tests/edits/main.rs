//! The crate as its users see it, on real files.
#![cfg(test)]

mod checkpoints;
mod metadata;
mod model;
mod operations;
mod preview;
mod processes;
mod rewind;
mod scene;
mod text;
mod trials;
