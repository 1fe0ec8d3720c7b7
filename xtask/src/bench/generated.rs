//! Python modules by the thousand, to add to rich.

use crate::projects::Files;

/// Modules that import nothing of the project.
pub(super) fn unrelated(count: usize) -> Files {
    modules("unrelated", count, |n| {
        format!(
            "from typing import Optional\n\n\nclass Record{n}:\n    \
             def value_{n}(self, text: str) -> Optional[int]:\n        return len(text) or None\n"
        )
    })
}

/// Modules that each call one and the same function of rich.
pub(super) fn dependents(count: usize) -> Files {
    modules("dependents", count, |n| {
        format!(
            "from rich.protocol import is_renderable\n\n\n\
             def shows_{n}(value: object) -> bool:\n    return is_renderable(value)\n"
        )
    })
}

fn modules(folder: &str, count: usize, text: fn(usize) -> String) -> Files {
    (0..count).map(|n| (format!("{folder}/part{}/module{n}.py", n / 100), text(n))).collect()
}
