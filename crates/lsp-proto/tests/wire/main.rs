//! The wire crate through its public interface.
#![cfg(test)]

#[cfg(feature = "connection")]
mod connection;
mod framing;
mod fuzz;
mod positions;
mod results;
mod uris;
mod workspace_edit;

fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(2);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
