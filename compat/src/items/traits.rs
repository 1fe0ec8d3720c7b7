//! The traits that a host can implement, with only the methods that it had to write.

use std::io;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;

use warden_agent_tool::{MutationGuard, MutationLock, ReadTracker, SpillFolder};
use warden_catalog::{
    ConfigFile, ConfigSource, Environment, Error, Folders, Project, TrustDecision,
};
use warden_edits::{ChangeKind, Checkpoint, CheckpointInfo, CheckpointStore, WritePolicy};

/// A host can implement the trait with these methods, and share the result between threads.
macro_rules! implementable {
    ($trait:ident; $(fn $name:ident($($input:ty),*) $(-> $output:ty)?;)+) => {
        const _: () = {
            struct Host;
            impl $trait for Host {
                $(fn $name(&self, $(_: $input),*) $(-> $output)? { super::any() })+
            }
        };
        implements! { Arc<dyn $trait>: Send, Sync }
    };
}

implementable! { ConfigSource;
    fn files(&Path, &Path, &Environment, &Folders) -> Result<Vec<ConfigFile>, Error>;
}
implementable! { TrustDecision; fn is_trusted(&Project, &Folders) -> bool; }
implementable! { CheckpointStore;
    fn save(&Checkpoint) -> io::Result<()>;
    fn load(&str) -> io::Result<Option<Checkpoint>>;
    fn list() -> io::Result<Vec<CheckpointInfo>>;
    fn remove(&str) -> io::Result<()>;
}
functions! { CheckpointStore; fn prune(it: &dyn CheckpointStore) -> io::Result<()>; }
implementable! { WritePolicy; fn check(&Path, ChangeKind) -> Result<(), String>; }
implementable! { ReadTracker; fn refresh(&[PathBuf]); }
implementable! { SpillFolder; fn spill(&str) -> io::Result<PathBuf>; }

struct Lock;

impl MutationLock for Lock {
    fn acquire(self: Arc<Self>) -> Pin<Box<dyn Future<Output = MutationGuard> + Send>> {
        super::any()
    }
}

implements! { bool: TrustDecision }
implements! { (): ReadTracker }
implements! { PathBuf: SpillFolder }
implements! { tokio::sync::Mutex<()>: MutationLock }
