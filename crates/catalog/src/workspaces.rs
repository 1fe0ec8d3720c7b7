//! Reads the manifests that gather packages into a workspace, so that they can share one server.

use std::path::Path;

use globset::GlobBuilder;
use serde::Deserialize;
use serde_json::Value;

use crate::config::read_text;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Workspaces {
    None,
    Cargo,
    Go,
    Maven,
    Npm,
    Uv,
}

impl Workspaces {
    /// The folder of the workspace that a package is in. Except in Maven, the nearest one decides.
    pub(crate) fn declaring<'a>(
        self,
        package: &Path,
        mut above: impl Iterator<Item = &'a Path>,
    ) -> Option<&'a Path> {
        if self == Self::Maven {
            return maven(package, above);
        }
        let verdict = above.find_map(|folder| {
            let member = package.strip_prefix(folder).ok()?;
            let declared = match self {
                Self::None | Self::Maven => false,
                Self::Cargo => cargo(folder, member)?,
                Self::Go => go(folder, member)?,
                Self::Npm => npm(folder, member)?,
                Self::Uv => uv(folder, member)?,
            };
            Some(declared.then_some(folder))
        });
        verdict.flatten()
    }
}

/// Path dependencies are members without being listed, so only `exclude` keeps a package out.
fn cargo(folder: &Path, member: &Path) -> Option<bool> {
    let text = read_text(&folder.join("Cargo.toml")).filter(|text| text.contains("[workspace"))?;
    let manifest: Value = toml::from_str(&text).ok()?;
    let workspace = manifest.get("workspace")?;
    let lists = |key: &str| strings(&workspace[key]).any(|path| member.starts_with(plain(path)));
    Some(!lists("exclude") || lists("members"))
}

fn go(folder: &Path, member: &Path) -> Option<bool> {
    let text = read_text(&folder.join("go.work"))?;
    let mut paths = text.lines().map(|line| {
        let line = line.split("//").next().unwrap_or_default().trim();
        line.strip_prefix("use").unwrap_or(line).trim_matches([' ', '\t', '(', ')', '"'])
    });
    Some(paths.any(|path| !path.is_empty() && Path::new(plain(path)) == member))
}

/// Aggregators nest, so the build is the outermost one that a chain of `<module>` entries reaches.
fn maven<'a>(package: &Path, above: impl Iterator<Item = &'a Path>) -> Option<&'a Path> {
    above.fold(None, |build: Option<&Path>, folder| {
        let member = build.unwrap_or(package).strip_prefix(folder).ok();
        let pom = read_text(&folder.join("pom.xml")).unwrap_or_default();
        let mut modules = pom.split("<module>").skip(1).filter_map(|rest| rest.split('<').next());
        let is_listed = modules.any(|it| Some(Path::new(plain(it.trim()))) == member);
        if is_listed { Some(folder) } else { build }
    })
}

fn npm(folder: &Path, member: &Path) -> Option<bool> {
    if let Some(yaml) = read_text(&folder.join("pnpm-workspace.yaml")) {
        return Some(matches(&pnpm_packages(&yaml), member));
    }
    let manifest: Value = serde_json::from_str(&read_text(&folder.join("package.json"))?).ok()?;
    let workspaces = manifest.get("workspaces")?;
    let patterns: Vec<_> = strings(workspaces.get("packages").unwrap_or(workspaces)).collect();
    Some(matches(&patterns, member))
}

fn uv(folder: &Path, member: &Path) -> Option<bool> {
    let text =
        read_text(&folder.join("pyproject.toml")).filter(|text| text.contains("workspace"))?;
    let manifest: Value = toml::from_str(&text).ok()?;
    let workspace = manifest["tool"]["uv"].get("workspace")?;
    let lists = |key: &str| matches(&strings(&workspace[key]).collect::<Vec<_>>(), member);
    Some(lists("members") && !lists("exclude"))
}

/// The `packages` list, in either of YAML's spellings.
fn pnpm_packages(yaml: &str) -> Vec<&str> {
    let mut lines = yaml.lines().skip_while(|line| !line.starts_with("packages:"));
    let first = lines.next().and_then(|line| line.strip_prefix("packages:"));
    let rest = lines.take_while(|line| !line.starts_with(char::is_alphabetic));
    let lines = first.into_iter().chain(rest).filter_map(|line| line.split('#').next());
    let items = lines.flat_map(|line| line.trim_start_matches([' ', '-']).split(','));
    items
        .map(|item| item.trim_matches([' ', '[', ']', '"', '\'']))
        .filter(|i| !i.is_empty())
        .collect()
}

fn matches(patterns: &[&str], member: &Path) -> bool {
    let hits = |pattern: &str| {
        let glob = GlobBuilder::new(plain(pattern)).literal_separator(true).build();
        glob.map(|glob| glob.compile_matcher())
            .is_ok_and(|glob| member.ancestors().any(|folder| glob.is_match(folder)))
    };
    !member.as_os_str().is_empty()
        && patterns.iter().any(|pattern| hits(pattern))
        && !patterns.iter().filter_map(|pattern| pattern.strip_prefix('!')).any(hits)
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn plain(path: &str) -> &str {
    path.trim_start_matches("./").trim_end_matches('/')
}
