//! Fills `${name}` in catalog data.

use std::path::Path;

use serde_json::Value;

/// What separates the entries of a variable like `PATH`.
const SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

/// Names and the paths that each stands for. Text that uses a name without any is dropped whole.
#[derive(Default)]
pub(crate) struct Placeholders(Vec<(&'static str, Vec<String>)>);

impl Placeholders {
    pub(crate) fn with(
        mut self,
        name: &'static str,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Self {
        let texts = paths.into_iter().map(|path| path.as_ref().to_string_lossy().into_owned());
        self.0.push((name, texts.collect()));
        self
    }

    fn get(&self, name: &str) -> Option<&[String]> {
        self.0.iter().find(|(known, _)| *known == name).map(|(_, paths)| paths.as_slice())
    }

    /// One pass, so that a path which itself holds `${…}` stays as it is. So does an unknown name.
    pub(crate) fn fill(&self, text: &str) -> Option<String> {
        let mut parts = text.split("${");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match part.split_once('}').and_then(|(name, rest)| Some((self.get(name)?, rest))) {
                Some(([], _)) => return None,
                Some((paths, rest)) => filled.extend([&paths.join(SEPARATOR), rest]),
                None => filled.extend(["${", part]),
            }
        }
        Some(filled)
    }

    pub(crate) fn fill_value(&self, value: &Value) -> Option<Value> {
        Some(match value {
            Value::String(text) => self.fill(text)?.into(),
            Value::Array(items) => items.iter().flat_map(|item| self.fill_item(item)).collect(),
            Value::Object(table) => {
                table.iter().filter_map(|(key, item)| Some((key, self.fill_value(item)?))).collect()
            }
            other => other.clone(),
        })
    }

    /// A list's item that is nothing but a placeholder becomes one item for each of its paths.
    fn fill_item(&self, item: &Value) -> Vec<Value> {
        let name = item.as_str().and_then(|text| text.strip_prefix("${")?.strip_suffix('}'));
        match name.and_then(|name| self.get(name)) {
            Some(paths) => paths.iter().map(|path| path.as_str().into()).collect(),
            None => self.fill_value(item).into_iter().collect(),
        }
    }
}
