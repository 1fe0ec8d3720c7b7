//! The project's chores: `cargo xtask CHORE`. Each is one module with an `Args` and a `run`.

mod accuracy;
mod bench;
mod by_name;
mod cargo;
mod conformance;
mod cross;
mod demo;
mod dist;
mod example;
mod hosts;
#[cfg(test)]
mod layout;
mod plugins;
mod projects;
mod servers_page;
mod soak;
mod test;
mod toolchain;
mod tools;
mod wine;

use clap::Parser;

/// The project's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    Accuracy(accuracy::Args),
    Bench(bench::Args),
    ByName(by_name::Args),
    Cross(cross::Args),
    Demo(demo::Args),
    Dist(dist::Args),
    Conformance(conformance::Args),
    ServersPage(servers_page::Args),
    Example(example::Args),
    Hosts(hosts::Args),
    Plugins(plugins::Args),
    Soak(soak::Args),
    Test(test::Args),
    Wine(wine::Args),
}

fn main() -> anyhow::Result<()> {
    match Chore::parse() {
        Chore::Accuracy(args) => accuracy::run(args),
        Chore::Bench(args) => bench::run(args),
        Chore::ByName(args) => by_name::run(args),
        Chore::Cross(args) => cross::run(args),
        Chore::Demo(args) => demo::run(args),
        Chore::Dist(args) => dist::run(args),
        Chore::Conformance(args) => conformance::run(args),
        Chore::ServersPage(args) => servers_page::run(args),
        Chore::Example(args) => example::run(args),
        Chore::Hosts(args) => hosts::run(args),
        Chore::Plugins(args) => plugins::run(args),
        Chore::Soak(args) => soak::run(args),
        Chore::Test(args) => test::run(args),
        Chore::Wine(args) => wine::run(args),
    }
}
