//! Who is using a server, which tells the pool whether it may be stopped.

use std::sync::Mutex;

use tokio::time::Instant;

use crate::lock;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Users {
    /// How many callers hold it.
    pub(crate) holders: usize,
    /// How many waits for it are under way.
    pub(crate) waits: usize,
    /// When a caller last had to do with it.
    pub(crate) last: Instant,
}

#[derive(Debug)]
pub(crate) struct Usage(Mutex<Users>);

/// Counts a wait for as long as it is kept.
pub(crate) struct Wait<'a>(&'a Usage);

impl Usage {
    pub(crate) fn new() -> Self {
        Self(Mutex::new(Users { holders: 0, waits: 0, last: Instant::now() }))
    }

    pub(crate) fn get(&self) -> Users {
        *lock(&self.0)
    }

    pub(crate) fn hold(&self) {
        self.change(|it| it.holders += 1);
    }

    /// Says whether that was the last holder.
    pub(crate) fn let_go(&self) -> bool {
        self.change(|it| it.holders -= 1).holders == 0
    }

    pub(crate) fn wait(&self) -> Wait<'_> {
        self.change(|it| it.waits += 1);
        Wait(self)
    }

    fn change(&self, change: impl FnOnce(&mut Users)) -> Users {
        let mut users = lock(&self.0);
        let was_held = users.holders > 0;
        change(&mut users);
        if was_held || users.holders > 0 {
            users.last = Instant::now();
        }
        *users
    }
}

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        self.0.change(|it| it.waits -= 1);
    }
}
