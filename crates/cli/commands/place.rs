//! A place in the code, as people write it.

use std::path::Path;

use serde_json::{Value, json};

#[derive(clap::Args)]
pub(crate) struct Place {
    /// FILE:LINE:COLUMN, FILE:LINE, FILE, or a declaration's name such as Cart.total
    #[arg(required_unless_present = "symbol")]
    place: Option<String>,
    /// A name on that line (name#2 for the second), or without a line a declaration's name
    #[arg(long, short)]
    symbol: Option<String>,
}

impl Place {
    pub(super) fn arguments(&self) -> Value {
        arguments(self.place.as_deref(), self.symbol.as_deref())
    }
}

/// The `file`, `line`, `column` and `symbol` that a place stands for.
pub(super) fn arguments(place: Option<&str>, symbol: Option<&str>) -> Value {
    let Some(place) = place else { return json!({ "symbol": symbol }) };
    let is_file = Path::new(place).is_file();
    // Compilers and grep end a place with a colon.
    let numbered = split_number(place.trim_end_matches(':')).filter(|_| !is_file);
    if let Some((rest, last)) = numbered {
        return match split_number(rest) {
            Some((file, line)) => {
                json!({ "file": file, "line": line, "column": last, "symbol": symbol })
            }
            None => json!({ "file": rest, "line": last, "symbol": symbol }),
        };
    }
    if is_file || symbol.is_some() || place.contains(['/', '\\']) {
        json!({ "file": place, "symbol": symbol })
    } else {
        json!({ "symbol": place })
    }
}

fn split_number(text: &str) -> Option<(&str, u64)> {
    let (rest, number) = text.rsplit_once(':')?;
    Some((rest, number.parse().ok()?))
}
