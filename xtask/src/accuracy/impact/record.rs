//! What the suite and the peers say of a seed's faults. It takes minutes to learn, and does not depend
//! on our binary, so it is kept in `target/projects`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Args;
use super::faults::{Fault, draw};
use super::imports::Imports;
use super::runs::Runs;
use crate::projects::{Files, Language, Tested, cache_folder};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// All the test files.
    pub tests: Vec<String>,
    pub noticed: Vec<Noticed>,
    /// For a source file, what `vitest related` picks.
    pub related: BTreeMap<String, Vec<String>>,
    /// How many of the seed's faults have been tried.
    tried: usize,
}

/// A fault that fails a test.
#[derive(Serialize, Deserialize)]
pub(super) struct Noticed {
    pub fault: Fault,
    pub failing: Vec<String>,
    /// The test files whose imports lead to the fault's file.
    pub closure: Vec<String>,
}

impl Record {
    /// Reads what is kept, and adds what `args` asks for beyond that.
    pub(super) fn of(project: Tested, files: &Files, args: &Args) -> Result<Self> {
        let name = format!("{}-faults-{}.json", project.label().replace(' ', "-"), args.seed);
        let kept = cache_folder("projects")?.join(name);
        let mut record: Self =
            fs::read(&kept).map_or(Ok(Self::default()), |it| serde_json::from_slice(&it))?;
        let mut untried = draw(project, files, args.seed)?.into_iter().skip(record.tried);
        let wants_peer = project.language() == Language::TypeScript && !args.no_peers;
        let lacks_faults = record.noticed.len() < args.faults && untried.len() > 0;
        if lacks_faults || (wants_peer && record.without_peer().is_some()) {
            let runs = Runs::start(project, files)?;
            record.tests = runs.test_files();
            let imports = Imports::new(project.language(), runs.root(), files, &record.tests)?;
            loop {
                if let Some(path) = record.without_peer().filter(|_| wants_peer) {
                    record.related.insert(path.clone(), runs.related(&path)?);
                } else if record.noticed.len() < args.faults
                    && let Some(fault) = untried.next()
                {
                    record.try_fault(fault, files, &runs, &imports)?;
                } else {
                    break;
                }
                record.keep(&kept)?;
            }
        }
        record.noticed.truncate(args.faults);
        Ok(record)
    }

    fn try_fault(
        &mut self,
        fault: Fault,
        files: &Files,
        runs: &Runs,
        imports: &Imports,
    ) -> Result<()> {
        let failing = runs.failing(&fault.made_in(files))?;
        match &failing {
            Some(failing) => eprintln!("{fault}: {} test files fail", failing.len()),
            None => eprintln!("{fault}: passed over, since the suite does not run to its end"),
        }
        self.tried += 1;
        if let Some(failing) = failing.filter(|it| !it.is_empty()) {
            let closure = self.tests.iter().filter(|test| imports.reaches(test, &fault.path));
            self.noticed.push(Noticed { closure: closure.cloned().collect(), fault, failing });
        }
        Ok(())
    }

    /// A file with a fault, about which the peer has not been asked.
    fn without_peer(&self) -> Option<String> {
        let mut paths = self.noticed.iter().map(|it| &it.fault.path);
        paths.find(|path| !self.related.contains_key(*path)).cloned()
    }

    /// By a rename, so that a run that is interrupted leaves a whole record to go on from.
    fn keep(&self, path: &Path) -> Result<()> {
        let draft = tempfile::NamedTempFile::new_in(cache_folder("projects")?)?;
        fs::write(&draft, serde_json::to_vec_pretty(self)?)?;
        Ok(draft.persist(path).map(drop)?)
    }
}
