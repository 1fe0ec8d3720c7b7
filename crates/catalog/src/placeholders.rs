//! Fills `${name}` in catalog data.

use std::path::Path;

use serde_json::Value;

/// Names and their values. Text that uses a name without a value is dropped whole.
#[derive(Default)]
pub(crate) struct Placeholders(Vec<(&'static str, Option<String>)>);

impl Placeholders {
    pub(crate) fn with(mut self, name: &'static str, value: Option<impl AsRef<Path>>) -> Self {
        self.0.push((name, value.map(|value| value.as_ref().to_string_lossy().into_owned())));
        self
    }

    /// One pass, so that a path which itself holds `${…}` stays as it is. So does an unknown name.
    pub(crate) fn fill(&self, text: &str) -> Option<String> {
        let mut parts = text.split("${");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let known = part.split_once('}').and_then(|(name, rest)| {
                self.0.iter().find(|(known, _)| *known == name).map(|(_, value)| (value, rest))
            });
            match known {
                Some((value, rest)) => filled.extend([value.as_deref()?, rest]),
                None => filled.extend(["${", part]),
            }
        }
        Some(filled)
    }

    pub(crate) fn fill_value(&self, value: &Value) -> Option<Value> {
        Some(match value {
            Value::String(text) => self.fill(text)?.into(),
            Value::Array(items) => items.iter().filter_map(|item| self.fill_value(item)).collect(),
            Value::Object(table) => {
                table.iter().filter_map(|(key, item)| Some((key, self.fill_value(item)?))).collect()
            }
            other => other.clone(),
        })
    }
}
