//! A supervised pool of language servers that knows when each has finished.
