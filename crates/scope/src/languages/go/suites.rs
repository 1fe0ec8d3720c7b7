//! How Go's code comes to run, and what `go test` takes for tests.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::packages::go_mod;
use super::{Go, is_test};
use crate::impact::language::{
    Declared, Dependency, Mark, Role, Source, Standing, Suites, field, function,
};
use crate::impact::layout::Layout;
use crate::relocate::file::{File, Met};
use crate::text::folder;
use crate::word::is_among;

/// The packages that call no methods of what they get, but for [`PROTOCOLS`].
const KNOWN: &str = "bufio bytes cmp errors fmt io log maps math os path path/filepath regexp slices strconv strings \
    sync sync/atomic testing time unicode unicode/utf8 unsafe";
const PROTOCOLS: &str = "As Close Error Format GoString Is Lock Read ReadAt ReadByte ReadFrom ReadRune Scan Seek String \
    Timeout Unlock Unwrap Write WriteAt WriteByte WriteString WriteTo";

impl Suites for Go {
    fn mark<'t>(&self, met: Met<'_>, text: &'t str) -> Mark<'t> {
        let node = met.node;
        match node.kind() {
            "comment"
                if text[node.start_byte()..].starts_with("//go:")
                    || text.contains("\nimport \"C\"") =>
            {
                Mark::Text
            }
            "comment" | "package_clause" => Mark::Remark,
            "function_declaration" | "method_declaration" | "func_literal" => {
                function(met, field(node, "name", text), node.byte_range())
            }
            "call_expression" => Mark::Call,
            "interpreted_string_literal_content" | "raw_string_literal_content" => Mark::Text,
            _ => Mark::None,
        }
    }

    fn role(&self, Declared { file, name, head, is_member }: Declared) -> Role {
        match name {
            _ if is_member && is_among(PROTOCOLS, name) => Role::Implicit,
            _ if is_member && !name.starts_with(char::is_uppercase) => Role::Private,
            _ if is_member => Role::Plain,
            _ if head.contains(&format!("type {name} =")) => Role::Alias,
            "init" | "TestMain" => Role::Loaded,
            _ if is_test(&file.path) && is_run(name) => Role::Test,
            _ => Role::Plain,
        }
    }

    fn standing(&self, file: &File) -> Standing {
        let has_tests = is_test(&file.path) && file.items.iter().any(|it| is_run(&it.name));
        Standing { has_tests, ..Standing::default() }
    }

    fn module_path(&self, path: &Path) -> PathBuf {
        folder(path).to_owned()
    }

    fn source(&self, layout: &Layout, _: &Path, source: &str) -> Source {
        let all = || {
            let packages = layout.modules.iter().zip(0..).filter_map(|(module, at)| {
                let (root, name) = go_mod(&layout.files[*module.files.first()?].path)?;
                let below =
                    module.path.strip_prefix(root).ok()?.iter().map(|it| it.to_string_lossy());
                Some((Vec::from_iter(std::iter::once(name.into()).chain(below)).join("/"), at))
            });
            let mut all = FxHashMap::<_, Vec<_>>::default();
            packages.for_each(|(path, at)| all.entry(path).or_default().push(at));
            all
        };
        let mut known = layout.notes::<Option<FxHashMap<String, Vec<u32>>>>();
        match known.get_or_insert_with(all).get(source) {
            Some(modules) => Source::own(modules.clone()),
            None if source == "os/exec" || source.ends_with("/testscript") => {
                Source::outside(Dependency::Starter)
            }
            None if is_among(KNOWN, source) => Source::outside(Dependency::Known),
            None => Source::outside(Dependency::Unknown),
        }
    }

    fn is_loaded_apart(&self, path: &Path) -> bool {
        is_test(path)
    }

    fn loaded_with(&self, layout: &Layout, path: &Path) -> Vec<u32> {
        Vec::from_iter(layout.module(folder(path)))
    }
}

fn is_run(name: &str) -> bool {
    name != "TestMain" && ["Test", "Example", "Fuzz"].iter().any(|it| name.starts_with(it))
}
