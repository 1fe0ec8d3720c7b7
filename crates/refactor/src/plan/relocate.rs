//! The edits that move declarations to another file, held against the uses that servers know.

use std::path::{Path, PathBuf};

use futures_util::future::join_all;
use similar::{DiffTag, TextDiff};
use warden_catalog::resolved;
use warden_files::read_source;
use warden_lsp_proto::{
    Encoding, IfExists, LineIndex, Operation, Range, TextEdit, WorkspaceEdit, uri_to_path,
};
use warden_scope::relocate::{self, Plan, Site};
use warden_scope::{Index, Language};

use crate::checkout::Checkout;
use crate::examine::{Examination, Use, Uses};
use crate::phrase::{capped, some_of};
use crate::printable::report;
use crate::target::{Declared, Target};
use crate::{Error, wrong};

/// How many imports a server is asked about, to tell which are traits.
const MAX_QUESTIONS: usize = 100;
/// How many obstacles a refusal names.
const SHOWN: usize = 8;

/// One move of declarations.
pub struct Relocation {
    /// The new texts, and what there is to say of them.
    pub plan: Plan,
    /// The places that stand in the way, each as `path:line: reason`.
    pub obstacles: Vec<String>,
    /// The files that could not be read, and the mentions that stay in doubt.
    pub examined: Examination,
}

impl Relocation {
    /// Plans the move of some declarations of one file.
    pub async fn draft(
        checkout: &Checkout,
        declared: &[Declared],
        to: &Path,
    ) -> Result<Self, Error> {
        let Some(from) = declared.first().map(|it| it.path.clone()) else {
            return Err(wrong("`move` needs `symbol`."));
        };
        let (names, file, to) = (
            Vec::from_iter(declared.iter().map(|it| it.extent.name.clone())),
            from.clone(),
            to.to_owned(),
        );
        let planned =
            plan(checkout, &from, move |site| relocate::declarations(site, &file, &names, &to));
        let asked = join_all(
            declared
                .iter()
                .map(|it| Box::pin(Uses::at(checkout, &it.path, it.extent.name_start()))),
        );
        let (plan, all) = tokio::join!(planned, asked);
        let plan = plan?;
        let mut obstacles = places(checkout, &plan);
        let mut examined = Examination::default();
        for uses in all.into_iter().filter(|_| plan.followed.is_some()) {
            let Uses { all, examined: found, gap } = uses?;
            if let Some(gap) = gap.filter(|_| found.uncovered.is_empty() && !found.cut_short) {
                obstacles.push(format!("some uses could be missed: {gap}"));
            }
            let lost = all.iter().filter_map(|it| unfollowed(&plan, it));
            obstacles.extend(lost.map(|(path, line)| {
                format!(
                    "{}:{line}: this use is not by an import that can be rewritten",
                    checkout.show(&path)
                )
            }));
            examined.uncovered.extend(found.uncovered);
            examined.cut_short |= found.cut_short;
            examined
                .unresolved
                .extend(found.unresolved.into_iter().filter(|it| unfollowed(&plan, it).is_some()));
        }
        obstacles.dedup();
        Ok(Self { plan, obstacles, examined })
    }
}

pub(super) fn places(checkout: &Checkout, plan: &Plan) -> Vec<String> {
    plan.obstacles
        .iter()
        .map(|it| format!("{}:{}: {}", checkout.show(&it.path), it.line, it.why))
        .collect()
}

/// Refuses a move that has obstacles, with some `advice`. With `force` it lists them in the answer.
pub fn require_clear(
    checkout: &Checkout,
    obstacles: &[String],
    advice: &str,
    force: bool,
) -> Result<(), Error> {
    if obstacles.is_empty() {
        return Ok(());
    }
    if force {
        checkout.note(format!("Mend these by hand: {}.", some_of(obstacles, SHOWN)));
        return Ok(());
    }
    let places = report(capped(obstacles, SHOWN));
    Err(Error::Refused(format!(
        "Refused, since the program would not mean the same:\n{places}\n{advice}`force: true` moves it all the same."
    )))
}

/// The file and line of a use that the plan has not accounted for.
fn unfollowed(plan: &Plan, found: &Use) -> Option<(PathBuf, usize)> {
    let (path, line) = (resolved(&uri_to_path(&found.uri)?), found.range.start.line as usize + 1);
    let lines = plan.followed.as_ref()?.get(&path);
    // A name that stands alone is bound by one of the file's imports.
    let is_bare = || {
        read_source(&path).is_ok_and(|text| {
            let at = LineIndex::new(text.as_bytes()).offset(found.range.start, found.encoding);
            !text
                .get(..at)
                .is_some_and(|it| it.ends_with('.') && !it.ends_with("..") || it.ends_with("::"))
        })
    };
    (!lines.is_some_and(|it| it.contains(&line) || is_bare())).then_some((path, line))
}

/// The edits from a file's old text to a new one that has lost the imports which only the old one
/// used. Their columns count code points. `None` where that takes out no import.
pub async fn without_unused(
    checkout: &Checkout,
    path: &Path,
    old: &str,
    new: String,
) -> Result<Option<Vec<TextEdit>>, Error> {
    if movable(path).is_none() || !checkout.files.is_workspace() {
        return Ok(None);
    }
    let (file, text) = (path.to_owned(), new.clone());
    let plan =
        plan(checkout, path, move |site| relocate::without_unused(site, &file, text.clone()))
            .await?;
    let tidy =
        plan.texts.get(path).filter(|(was, tidy)| was.as_deref() == Some(old) && **tidy != *new);
    tidy.map(|(_, tidy)| line_edits(checkout, path, old, tidy, Encoding::Utf32)).transpose()
}

/// The plan for a file or folder that is a module, where it gets another parent and the paths
/// through it must change. `sample` is one of its sources.
pub(super) async fn module(
    checkout: &Checkout,
    sample: &Path,
    from: &Path,
    to: &Path,
) -> Result<Option<Plan>, Error> {
    if movable(sample).is_none() || !checkout.files.is_workspace() {
        return Ok(None);
    }
    let (file, from, to) = (sample.to_owned(), from.to_owned(), to.to_owned());
    let plan =
        plan(checkout, sample, move |site| relocate::module(site, &file, &from, &to)).await?;
    Ok((!plan.renames.is_empty()).then_some(plan))
}

fn movable(path: &Path) -> Option<Language> {
    Language::of_name(path).filter(|it| Site::is_for(*it))
}

/// Makes a plan, and makes it again if a server has answered its questions.
async fn plan(
    checkout: &Checkout,
    path: &Path,
    work: impl Fn(Site) -> Result<Plan, String> + Clone + Send + 'static,
) -> Result<Plan, Error> {
    let repository = checkout.repository().await?;

    let refusal = || {
        Error::Refused(format!(
            "Declarations of {} cannot be moved yet. Use `read`, `insert` and `delete`.",
            checkout.show(path)
        ))
    };
    let language = movable(path).ok_or_else(refusal)?;
    let with = async |answers: Vec<(String, PathBuf, usize)>| {
        let (work, root, deadline) =
            (work.clone(), checkout.files.root.clone(), checkout.search_limit());
        let search = move |index: &mut Index| {
            let mut site =
                Site::new(language, index, &root, deadline).ok_or("its language is not known")?;
            site.answers = &answers;
            work(site)
        };
        repository
            .search(&language.into(), search)
            .await?
            .map_err(|why| Error::Refused(format!("Refused, since {why}.")))
    };
    let first = with(Vec::new()).await?;
    let mut answers = Vec::new();
    for (name, path, at) in first.questions.iter().take(MAX_QUESTIONS) {
        let found = async { Target::at(checkout, path, *at).await?.definitions(checkout).await };
        answers.extend(
            found.await.unwrap_or_default().into_iter().map(|(path, at)| (name.clone(), path, at)),
        );
    }
    if answers.is_empty() { Ok(first) } else { with(answers).await }
}

/// The edit that carries a plan out.
pub fn edit_of(
    checkout: &Checkout,
    plan: &Plan,
    encoding: Encoding,
) -> Result<WorkspaceEdit, Error> {
    let mut operations = Vec::new();
    for (path, (old, new)) in &plan.texts {
        if old.is_none() {
            operations.push(Operation::Create { path: path.clone(), if_exists: IfExists::Refuse });
        }
        let edits = line_edits(checkout, path, old.as_deref().unwrap_or_default(), new, encoding)?;
        operations.extend((!edits.is_empty()).then(|| Operation::Edit {
            path: path.clone(),
            version: None,
            edits,
        }));
    }
    let rename = |(from, to): (PathBuf, PathBuf)| Operation::Rename {
        from,
        to,
        if_exists: IfExists::Refuse,
    };
    operations.extend(plan.renames.iter().cloned().map(rename));
    Ok(WorkspaceEdit { operations })
}

/// Only the lines that differ are written, so the others keep even the bytes that are not UTF-8.
fn line_edits(
    checkout: &Checkout,
    path: &Path,
    old: &str,
    new: &str,
    encoding: Encoding,
) -> Result<Vec<TextEdit>, Error> {
    let diff = TextDiff::configure().deadline(checkout.search_limit()).diff_lines(old, new);
    let (lines, mut starts) = (LineIndex::new(old.as_bytes()), vec![0]);
    diff.iter_old_slices().for_each(|it| starts.push(starts[starts.len() - 1] + it.len()));
    let mut edits = Vec::new();
    for step in diff.ops().iter().filter(|it| it.tag() != DiffTag::Equal) {
        let [start, end] = [step.old_range().start, step.old_range().end].map(|it| starts[it]);
        if old[start..end].contains(char::REPLACEMENT_CHARACTER)
            && std::fs::read_to_string(path).is_err()
        {
            return Err(Error::Refused(format!(
                "Refused, since lines of {} that would change are not UTF-8. Save it as UTF-8.",
                checkout.show(path)
            )));
        }
        let new_text = step.new_range().filter_map(|it| diff.new_slice(it)).collect();
        edits.push(TextEdit {
            range: Range::new(lines.position(start, encoding), lines.position(end, encoding)),
            new_text,
        });
    }
    Ok(edits)
}
