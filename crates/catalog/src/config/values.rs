//! Merging and nesting of the free-form values that are passed on to servers.

use serde_json::{Map, Value};

/// Tables merge; anything else but `null` replaces.
pub(crate) fn merge(base: &mut Value, later: Value) {
    match (base, later) {
        (Value::Object(base), Value::Object(later)) => {
            for (key, value) in later {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (_, Value::Null) => {}
        (base, later) => *base = later,
    }
}

/// Turns `"a.b": 1` into `a: {b: 1}`, for sections and the keys directly in them. Deeper keys are
/// often data, such as the URLs and file names in `yaml.schemas`, and stay whole.
pub(crate) fn nested(settings: Map<String, Value>) -> Value {
    nest(settings, true)
}

fn nest(table: Map<String, Value>, sections: bool) -> Value {
    let mut all = Value::Object(Map::new());
    for (key, value) in table {
        let value = match value {
            Value::Object(section) if sections && !key.contains('.') => nest(section, false),
            other => other,
        };
        let wrap = |value, name: &str| Value::Object(Map::from_iter([(name.to_owned(), value)]));
        // The bound keeps a hostile key from nesting deeper than the stack allows.
        let names: Vec<&str> = key.splitn(16, '.').collect();
        merge(&mut all, names.into_iter().rev().fold(value, wrap));
    }
    all
}
