//! Spelling out the words that stand for two names, of which a rename means only one.

use warden_files::read_source;
use warden_lsp_proto::{Encoding, LineIndex, Operation, WorkspaceEdit};
use warden_scope::{Replaced, rules_for};

/// The servers replace such a word whole, which would change both of its names.
pub(super) fn spell_out(edit: &mut WorkspaceEdit, new: &str, unit: Encoding) {
    for operation in &mut edit.operations {
        let Operation::Edit { path, edits, .. } = operation else { continue };
        let Some(long_form) = rules_for(path).long_form(path) else { continue };
        let Ok(text) = read_source(path) else { continue };
        let lines = LineIndex::new(text.as_bytes());
        for edit in edits {
            let [start, end] = [edit.range.start, edit.range.end].map(|at| lines.offset(at, unit));
            let Some(old) = text.get(start..end) else { continue };
            let (before, after) = (&text[..start], &text[end..]);
            let word = Replaced { before, old, after, written: &edit.new_text, new };
            if let Some((long, further)) = long_form(&word) {
                edit.new_text = long;
                edit.range.end.character += further as u32;
            }
        }
    }
}
