//! The stages of a check. None of them changes the baseline's errors or texts.

pub(crate) mod attribution;
mod authorship;
pub(crate) mod changes;
pub(crate) mod embedded;
mod faults;
pub(crate) mod hearing;
mod matching;
pub(crate) mod pace;
pub(crate) mod plan;
pub(crate) mod reach;
mod settings;
pub(crate) mod verdict;
mod wandering;
mod wording;

pub(crate) use settings::Installs;
