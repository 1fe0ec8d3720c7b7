//! Tests through the public interface, on real folders.

mod inventory;
mod merge;
mod tree_copy;

use std::time::Duration;

use tokio::time::Instant;
use warden_catalog::Environment;
use warden_files::Watches;
use warden_testkit::Sandbox;
use warden_workspace::Inventory;

async fn inventory(files: &Sandbox) -> Inventory {
    let watch = Watches::new(files.home().join("run")).get(files.root()).expect("a watch");
    let inventory = Inventory::new(watch, Environment::from_process());
    inventory.refresh(Instant::now() + Duration::from_secs(60)).await.expect("a refresh");
    inventory
}

fn with(all: &[(&str, &str)]) -> Sandbox {
    let files = Sandbox::new();
    files.write_all(all);
    files
}
