//! Other tests believe the kit, so it is tested too.

mod samples;
mod scripted;
