//! A function and its callers, which one session at a time edits, so that each answer can be judged.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use warden_agent_tool::{Action, Answer, Arguments, Certainty, Place, Severity};
use warden_testkit::Sample;

use crate::compiler::Compiler;

pub(crate) const NEW_NAME: &str = "Renamed";

pub(crate) struct Subject {
    pub(crate) root: PathBuf,
    /// The file that is edited.
    pub(crate) file: String,
    pub(crate) broken: bool,
    /// No other subject is in its workspace.
    pub(crate) is_alone: bool,
    pub(crate) compiler: Option<Compiler>,
    /// Blank lines at the top of `file`, which give away an answer for older text.
    padding: usize,
    name: String,
    /// The replacement in `file` that makes an error.
    fault: (&'static str, &'static str),
    /// The clean text of each file that mentions the function.
    texts: BTreeMap<String, String>,
    /// Whether a hover repeats the text that the server holds.
    echoes: bool,
}

impl Subject {
    pub(crate) fn scripted(root: &Path, number: usize, is_alone: bool) -> Self {
        let (name, file) = (format!("item{number}x"), format!("{number}.fake"));
        let texts = BTreeMap::from([
            (file.clone(), format!("def {name}\nfine\n")),
            (format!("{number}-user.fake"), format!("📦 use {name}\n")),
        ]);
        Self { is_alone, ..Self::new(root, file, name, ("fine", "BAD"), texts, true) }
    }

    pub(crate) fn real(root: &Path, sample: &Sample) -> Self {
        let (name, edit) = (sample.spot("function").name, sample.local);
        let texts = sample.files().into_iter().map(|file| (file.to_owned(), read(root, file)));
        let texts = texts.filter(|(_, text)| text.contains(name)).collect();
        let subject =
            Self::new(root, edit.file.into(), name.into(), (edit.old, edit.new), texts, false);
        Self { compiler: Some(Compiler::new(sample.compiler)), ..subject }
    }

    fn new(
        root: &Path,
        file: String,
        name: String,
        fault: (&'static str, &'static str),
        texts: BTreeMap<String, String>,
        echoes: bool,
    ) -> Self {
        let root = root.to_owned();
        let (broken, padding, compiler) = Default::default();
        let subject = Self {
            root,
            file,
            broken,
            is_alone: true,
            compiler,
            padding,
            name,
            fault,
            texts,
            echoes,
        };
        subject.write();
        subject
    }

    pub(crate) fn edit(&mut self, broken: bool) {
        (self.broken, self.padding) = (broken, (self.padding + 1) % 17);
        self.write();
    }

    /// Makes the disk agree with this. Like an editor, it never shows a half-written file.
    pub(crate) fn write(&self) {
        for file in self.texts.keys().filter(|file| !self.holds(file)) {
            let draft = self.root.with_file_name(format!("{}.draft", self.name));
            fs::write(&draft, self.text(file)).expect("a draft");
            fs::rename(draft, self.root.join(file)).expect("a saved file");
        }
    }

    /// Whether the function is renamed on disk. Anything between all and nothing is a fault.
    pub(crate) fn is_renamed(&self) -> Result<bool, String> {
        let is_new = |file: &String| read(&self.root, file).contains(NEW_NAME);
        match self.texts.keys() {
            files if files.clone().all(|file| self.holds(file)) => Ok(false),
            files if files.clone().all(is_new) => Ok(true),
            files => {
                let renamed: Vec<_> = files.filter(|file| is_new(file)).collect();
                Err(format!("a partial write, of {renamed:?}"))
            }
        }
    }

    /// A call about the function where it is defined.
    pub(crate) fn ask(&self, action: Action) -> Arguments {
        let text = self.text(&self.file);
        let line = text.lines().position(|line| line.contains(&format!("{}(", self.name)));
        let line = line.unwrap_or(self.padding) as u32 + 1;
        Arguments::new(action).file(&self.file).line(line).symbol(&self.name)
    }

    /// Whether an answer to a read says that it is sure; an error if it is wrong.
    pub(crate) fn judge(&self, action: Action, answer: &Answer) -> Result<bool, String> {
        let (sure, right) = match answer {
            // The deadline came before the server answered, and the answer says so.
            Answer::Hover(hover) if !hover.complete && hover.contents.is_empty() => (false, true),
            Answer::Hover(hover) if self.echoes => {
                let text = self.text(&self.file);
                let echo = hover.contents.split_once('\n').map(|(_, echo)| echo.trim_end());
                let place = format!("{}:4 word={} ", self.padding, self.name);
                (
                    hover.complete,
                    hover.contents.starts_with(&place) && echo == Some(text.trim_end()),
                )
            }
            Answer::Hover(hover) => {
                (hover.complete, !hover.complete || hover.contents.contains(&self.name))
            }
            Answer::Locations(found) => {
                let least = if action == Action::References { self.texts.len().min(3) } else { 1 };
                let placed = found.locations.iter().all(|place| self.is_at(place));
                (found.complete, !found.complete || (placed && found.total >= least))
            }
            Answer::Diagnostics(found) => {
                let mut errors =
                    found.diagnostics.iter().filter(|it| it.severity == Severity::Error);
                let sure = found.certainty > Certainty::Incomplete;
                let line = self.line_of_fault();
                let right = match self.broken {
                    true => errors.any(|error| error.line == line),
                    false => errors.next().is_none(),
                };
                (sure, !sure || right)
            }
            _ => (true, true),
        };
        let truth = format!("broken: {}, padding: {}", self.broken, self.padding);
        if right { Ok(sure) } else { Err(format!("a wrong answer ({truth}): {answer:?}")) }
    }

    fn line_of_fault(&self) -> u32 {
        let text = self.text(&self.file);
        text.lines().position(|line| line.contains(self.fault.1)).unwrap_or(0) as u32 + 1
    }

    fn is_at(&self, place: &Place) -> bool {
        let text = read(&self.root, &place.path);
        let line = text.lines().nth(place.line as usize - 1).unwrap_or_default();
        line.chars().skip(place.column as usize - 1).collect::<String>().starts_with(&self.name)
    }

    fn holds(&self, file: &str) -> bool {
        read(&self.root, file) == self.text(file)
    }

    fn text(&self, file: &str) -> String {
        let (clean, (old, new)) = (&self.texts[file], self.fault);
        if file != self.file {
            return clean.clone();
        }
        "\n".repeat(self.padding) + &clean.replacen(old, new, self.broken.into())
    }
}

fn read(root: &Path, file: &str) -> String {
    fs::read_to_string(root.join(file)).unwrap_or_default()
}
