//! Fills `${name}` in catalog data.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use serde_json::Value;

/// What separates the entries of a variable like `PATH`.
const SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

/// Names, each with the paths that it stands for.
pub(crate) type Values = Vec<(&'static str, Vec<PathBuf>)>;

/// Gives a name's value, with any others that were found on the way.
type Lookup<'a> = Box<dyn Fn(&str) -> Values + 'a>;

/// Text that uses a name which stands for no path is dropped whole.
#[derive(Default)]
pub(crate) struct Placeholders<'a> {
    known: RefCell<Values>,
    lookup: Option<Lookup<'a>>,
}

impl<'a> Placeholders<'a> {
    /// With names that take a look at the disk, which is made only once a text uses them.
    pub(crate) fn looking_up(lookup: impl Fn(&str) -> Values + 'a) -> Self {
        Self { known: RefCell::default(), lookup: Some(Box::new(lookup)) }
    }

    pub(crate) fn with(
        mut self,
        name: &'static str,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Self {
        self.known.get_mut().push((name, paths.into_iter().map(|it| it.as_ref().into()).collect()));
        self
    }

    fn get(&self, name: &str) -> Option<Vec<String>> {
        let mut known = self.known.borrow_mut();
        if known.iter().all(|it| it.0 != name) {
            known.extend(self.lookup.as_ref()?(name));
        }
        let (_, paths) = known.iter().find(|it| it.0 == name)?;
        Some(paths.iter().map(|path| path.to_string_lossy().into_owned()).collect())
    }

    /// One pass, so that a path which itself holds `${…}` stays as it is. So does an unknown name.
    pub(crate) fn fill(&self, text: &str) -> Option<String> {
        let mut parts = text.split("${");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match part.split_once('}').and_then(|(name, rest)| Some((self.get(name)?, rest))) {
                Some((paths, _)) if paths.is_empty() => return None,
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
            Some(paths) => paths.into_iter().map(Value::from).collect(),
            None => self.fill_value(item).into_iter().collect(),
        }
    }
}
