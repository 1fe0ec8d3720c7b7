//! Jupyter notebooks: the Python in their code cells, and where in the JSON it is written.

use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::outline::Outline;

#[derive(Deserialize)]
struct File<'a> {
    #[serde(borrow)]
    cells: Vec<Cell<'a>>,
}

#[derive(Deserialize)]
struct Cell<'a> {
    cell_type: String,
    /// A string, or a list of them.
    #[serde(borrow)]
    source: &'a RawValue,
}

#[derive(Default)]
pub(crate) struct Notebook {
    /// The code cells as one text, with IPython's `%` and `!` lines made comments.
    pub code: String,
    /// Pairs of offsets, in the code and in the file, from which the two run in step.
    steps: Vec<(u32, u32)>,
    cells: Vec<Range<u32>>,
}

impl Notebook {
    /// `None` if the text is no notebook.
    pub(crate) fn read(text: &str) -> Option<Self> {
        let file: File = serde_json::from_str(text).ok()?;
        let offset = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
        let mut notebook = Self::default();
        for cell in file.cells.iter().filter(|it| it.cell_type == "code") {
            let source = cell.source.get();
            notebook.cells.push(offset(source) as u32..(offset(source) + source.len()) as u32);
            for string in serde_json::from_str(source).unwrap_or_else(|_| vec![cell.source]) {
                let decoded: String = serde_json::from_str(string.get()).ok()?;
                notebook.append(&decoded, string.get(), offset(string.get()));
            }
            notebook.code.push('\n');
        }
        let lines = notebook.code.split_inclusive('\n');
        let comment = |line: &str| match line.trim_start().starts_with(['%', '!']) {
            true => line.replacen(['%', '!'], "#", 1),
            false => line.to_owned(),
        };
        notebook.code = lines.map(comment).collect();
        Some(notebook)
    }

    /// Adds the value of a JSON string that is `written`, with its quotes, at `start`.
    fn append(&mut self, decoded: &str, written: &str, start: usize) {
        let mut at = 1;
        self.steps.push((self.code.len() as u32, (start + at) as u32));
        for character in decoded.chars() {
            self.code.push(character);
            match written.as_bytes().get(at..at + 2) {
                Some(b"\\u") => at += 6 * character.len_utf16(),
                Some([b'\\', _]) => at += 2,
                _ => {
                    at += character.len_utf8();
                    continue;
                }
            }
            self.steps.push((self.code.len() as u32, (start + at) as u32));
        }
    }

    /// Turns the outline of the code into that of the file.
    pub(super) fn place(&self, mut outline: Outline) -> Outline {
        let place = |offset: &mut u32| {
            let passed = &self.steps[..self.steps.partition_point(|it| it.0 <= *offset)];
            *offset = passed.last().map_or(0, |(code, file)| file + (*offset - code));
        };
        let spans = outline.items.iter_mut().map(|it| &mut it.span).chain(&mut outline.conditional);
        spans.flat_map(|it| [&mut it.start, &mut it.end]).for_each(place);
        outline.names.iter_mut().for_each(|it| place(&mut it.start));
        outline.uses.iter_mut().for_each(|it| place(&mut it.start));
        outline.imports.iter_mut().for_each(|it| place(&mut it.start));
        Outline { cells: Some(self.cells.clone()), ..outline }
    }
}
