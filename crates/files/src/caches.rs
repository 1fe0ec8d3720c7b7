//! Folders that are derived from a checkout and can be made again, such as a copy or a compiler's output.

use std::fs;
use std::path::Path;
use std::time::Duration;

/// Its time is that of the folder's last use. It holds the checkout's path, where that is UTF-8.
const MARK: &str = "last-used";

/// The folders of one kind, which lie side by side in the state folder.
#[derive(Clone, Copy, Debug)]
pub struct Caches {
    /// The folder that holds them.
    pub name: &'static str,
    /// How long one is kept after its last use.
    pub max_idle: Duration,
}

impl Caches {
    /// Notes that one of them is in use for a checkout, and [sweeps](Self::sweep) those beside it.
    pub fn claim(self, folder: &Path, checkout: &Path) {
        let owner = checkout.to_str().unwrap_or_default();
        let _ = fs::create_dir_all(folder).and_then(|()| fs::write(folder.join(MARK), owner));
        folder.ancestors().nth(2).into_iter().for_each(|state| self.sweep(state));
    }

    /// Removes those whose checkout is gone, and those that have long not been used.
    pub fn sweep(self, state: &Path) {
        for folder in fs::read_dir(state.join(self.name)).into_iter().flatten().flatten() {
            let mark = folder.path().join(MARK);
            let used = fs::metadata(&mark).and_then(|it| it.modified());
            let is_idle = used.is_ok_and(|it| it.elapsed().is_ok_and(|idle| idle > self.max_idle));
            let is_gone = |it: &Path| it.is_absolute() && matches!(it.try_exists(), Ok(false));
            if is_idle || fs::read_to_string(&mark).is_ok_and(|it| is_gone(it.as_ref())) {
                remove(&folder.path());
            }
        }
    }
}

/// The mark goes last, so that a removal which is cut short is taken up again.
fn remove(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let _ = fs::remove_dir_all(entry.path());
    }
    let _ = fs::remove_dir_all(folder);
}
