//! A host written against release 0.1.0, which must keep building and running.
//!
//! `items` names every public item of that release, and `session` checks the fields of its results.
//! When either fails, mend the library: a line here is changed or removed only for a release that
//! is declared incompatible. After a release, add what it made public.

mod items;
mod session;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), warden_agent_tool::Error> {
    session::run().await?;
    println!("A host of release 0.1.0 builds and runs.");
    Ok(())
}
