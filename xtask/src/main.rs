//! The project's chores: `cargo xtask CHORE`. Each is one module with an `Args` and a `run`.

mod accuracy;
mod cargo;
mod demo;
mod projects;
mod test;
mod tools;

use clap::Parser;

/// The project's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    Accuracy(accuracy::Args),
    Demo(demo::Args),
    Test(test::Args),
}

fn main() -> anyhow::Result<()> {
    match Chore::parse() {
        Chore::Accuracy(args) => accuracy::run(args),
        Chore::Demo(args) => demo::run(args),
        Chore::Test(args) => test::run(args),
    }
}
