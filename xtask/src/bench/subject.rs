//! The servers, the project that each is timed on, and the edits made there.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use regex::Regex;

use crate::projects::{Files, Project};

/// Named by their ids in the catalog.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
pub(super) enum Server {
    Pyright,
    Ty,
    #[value(name = "typescript_language_server")]
    Typescript5,
    #[value(name = "typescript7")]
    Typescript7,
    Gopls,
    Clangd,
    RustAnalyzer,
}

/// Lines of files, counted from 1.
pub(super) type Lines = BTreeSet<(String, u64)>;

/// A function with a handful of callers: the file that declares it, and its name.
pub(super) type Function = (&'static str, &'static str);

const LAST_TERM: &str = "count + 1";

pub(super) struct Subject {
    pub(super) project: Project,
    pub(super) functions: &'static [Function],
    /// What comes before a function's name where it is declared.
    keyword: &'static str,
    /// A parameter, and a declaration with a type error. `NAME` stands for a new name.
    parameter: &'static str,
    fault: &'static str,
    /// A function whose types are all declared, and whose body ends in [`LAST_TERM`].
    typed_function: &'static str,
    /// What begins a comment.
    comment: &'static str,
    /// An edit to a type that much of the project depends on: its file, the old text and the new.
    far_reaching: Option<[&'static str; 3]>,
}

impl Server {
    pub(super) fn id(self) -> String {
        self.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default()
    }

    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Pyright => "pyright",
            Self::Ty => "ty",
            Self::Typescript5 => "TypeScript 5",
            Self::Typescript7 => "TypeScript 7",
            Self::Gopls => "gopls",
            Self::Clangd => "clangd",
            Self::RustAnalyzer => "rust-analyzer",
        }
    }

    /// Names it as a Python project's checker. The other languages leave no choice.
    pub(super) fn name_in(self, files: &mut Files) {
        if let (Self::Pyright | Self::Ty, Some(settings)) = (self, files.get_mut("pyproject.toml"))
        {
            *settings += &format!("[tool.{}]\n", self.id());
        }
    }

    pub(super) fn subject(self) -> &'static Subject {
        match self {
            Self::Pyright | Self::Ty => &RICH,
            Self::Typescript5 | Self::Typescript7 => &RXJS,
            Self::Gopls => &PPROF,
            Self::Clangd => &LUA,
            Self::RustAnalyzer => &REGEX_SYNTAX,
        }
    }
}

impl Subject {
    /// The offsets of a function's name and of its first parameter.
    fn declaration(&self, text: &str, name: &str) -> Result<(usize, usize)> {
        let pattern = Regex::new(&format!(r"(?m){}({name})\b[^(]*\(", self.keyword))?;
        let found = pattern.captures(text).and_then(|it| Some((it.get(1)?, it.get(0)?)));
        let (name, all) = found.with_context(|| format!("{name} is not declared"))?;
        Ok((name.start(), all.end()))
    }

    /// The line and column of a function's name, counted from 1.
    pub(super) fn position(&self, files: &Files, (file, name): Function) -> Result<[usize; 2]> {
        let before = &files[file][..self.declaration(&files[file], name)?.0];
        Ok([
            before.split('\n').count(),
            before.len() - before.rfind('\n').map_or(0, |at| at + 1) + 1,
        ])
    }

    /// The project once a function wants one more argument. No cache has seen the text.
    pub(super) fn with_parameter(&self, files: &Files, (file, name): Function) -> Result<Files> {
        let (mut files, parameter) = (files.clone(), with_new_name(self.parameter));
        let definition = file.strip_suffix(".h").map(|stem| format!("{stem}.c"));
        for file in [file].into_iter().chain(definition.as_deref()) {
            let text = files.get_mut(file).with_context(|| format!("there is no {file}"))?;
            text.insert_str(self.declaration(text, name)?.1, &parameter);
        }
        Ok(files)
    }

    /// The project with one more statement at the head of a Python function's body.
    pub(super) fn with_statement(&self, files: &Files, (file, name): Function) -> Result<Files> {
        let mut files = files.clone();
        let text = files.get_mut(file).with_context(|| format!("there is no {file}"))?;
        let (_, list) = self.declaration(text, name)?;
        let head = text[list..].find(":\n").with_context(|| format!("{name} has no body"))?;
        text.insert_str(list + head + 2, &with_new_name("    print(\"NAME\")\n"));
        Ok(files)
    }

    /// The project after each of its edits, with the edit's name.
    pub(super) fn edits(&self, files: &Files) -> Result<Vec<(&'static str, Files)>> {
        let mut edits = Vec::new();
        for &function in self.functions {
            edits.push((function.1, self.with_parameter(files, function)?));
        }
        if let Some([file, old, new]) = self.far_reaching {
            ensure!(files[file].contains(old), "{file} lacks {old:?}");
            let mut edited = files.clone();
            edited.insert(file.into(), files[file].replacen(old, new, 1));
            edits.push((file, edited));
        }
        Ok(edits)
    }

    /// The project with a new, fully typed function at the end of a file.
    pub(super) fn with_function(&self, files: &Files, file: &str) -> Files {
        with_ending(files, file, &with_new_name(self.typed_function))
    }

    /// The project with a comment at the end of a file.
    pub(super) fn with_comment(&self, files: &Files, file: &str) -> Files {
        with_ending(files, file, &with_new_name(&format!("{} A note on NAME.\n", self.comment)))
    }

    /// The project with another body in the function that [`Self::with_function`] added last.
    pub(super) fn with_other_body(&self, files: &Files, file: &str) -> Files {
        let mut files = files.clone();
        let text = files.entry(file.to_owned()).or_default();
        if let Some(at) = text.rfind(LAST_TERM) {
            text.insert_str(at, "2 * ");
        }
        files
    }

    /// The project with a type error `gap` lines below the end of a file, and that error's line.
    pub(super) fn with_fault(&self, files: &Files, file: &str, gap: usize) -> (Files, u64) {
        let files = with_ending(files, file, &("\n".repeat(gap) + &with_new_name(self.fault)));
        let line = files[file].lines().count() as u64;
        (files, line)
    }
}

fn with_ending(files: &Files, file: &str, ending: &str) -> Files {
    let mut files = files.clone();
    files.entry(file.to_owned()).or_default().push_str(ending);
    files
}

fn with_new_name(template: &str) -> String {
    template.replace("NAME", &format!("added{}", fastrand::u32(..)))
}

pub(super) const RICH: Subject = Subject {
    project: Project::Rich,
    functions: &[
        ("rich/protocol.py", "is_renderable"),
        ("rich/cells.py", "set_cell_size"),
        ("rich/_loop.py", "loop_first"),
        ("rich/color.py", "blend_rgb"),
        ("rich/measure.py", "measure_renderables"),
        ("rich/_emoji_replace.py", "_emoji_replace"),
        ("rich/scope.py", "render_scope"),
        ("rich/protocol.py", "rich_cast"),
    ],
    keyword: "^def ",
    parameter: "NAME: int, ",
    fault: "NAME: int = \"\"\n",
    typed_function: "\n\ndef NAME(count: int) -> int:\n    return count + 1\n",
    comment: "#",
    far_reaching: None,
};

const RXJS: Subject = Subject {
    project: Project::Rxjs,
    functions: &[
        ("src/internal/util/args.ts", "popNumber"),
        ("src/internal/util/isScheduler.ts", "isScheduler"),
        ("src/internal/util/isPromise.ts", "isPromise"),
        ("src/internal/scheduled/scheduleIterable.ts", "scheduleIterable"),
        ("src/internal/util/createObject.ts", "createObject"),
        ("src/internal/NotificationFactories.ts", "nextNotification"),
        ("src/internal/operators/mergeInternals.ts", "mergeInternals"),
        ("src/internal/Notification.ts", "observeNotification"),
    ],
    keyword: "^export function ",
    parameter: "NAME: number, ",
    fault: "export const NAME: number = '';\n",
    typed_function: "export function NAME(count: number): number {\n  return count + 1;\n}\n",
    comment: "//",
    far_reaching: None,
};

const PPROF: Subject = Subject {
    project: Project::Pprof,
    functions: &[
        ("internal/graph/graph.go", "SortTags"),
        ("internal/measurement/measurement.go", "Percentage"),
        ("internal/report/report.go", "ProfileLabels"),
        ("internal/graph/graph.go", "ShortenFunctionName"),
        ("internal/measurement/measurement.go", "ScaledLabel"),
        ("internal/graph/dotgraph.go", "ComposeDot"),
        ("internal/report/source.go", "MakeWebList"),
        ("internal/report/report.go", "Generate"),
    ],
    keyword: "^func ",
    parameter: "NAME int, ",
    fault: "var NAME int = \"\"\n",
    typed_function: "func NAME(count int) int { return count + 1 }\n",
    comment: "//",
    far_reaching: None,
};

const LUA: Subject = Subject {
    project: Project::Lua,
    functions: &[
        ("lcode.h", "luaK_int"),
        ("ltable.h", "luaH_getn"),
        ("lstring.h", "luaS_resize"),
        ("ldebug.h", "luaG_findlocal"),
        ("ldo.h", "luaD_closeprotected"),
        ("lfunc.h", "luaF_unlinkupval"),
        ("llex.h", "luaX_newstring"),
        ("lobject.h", "luaO_str2num"),
    ],
    keyword: r"^\w[\w ]* \*?",
    parameter: "int NAME, ",
    fault: "extern int NAME[-1];\n",
    typed_function: "static inline int NAME(int count) { return count + 1; }\n",
    comment: "//",
    far_reaching: None,
};

const REGEX_SYNTAX: Subject = Subject {
    project: Project::RegexSyntax,
    functions: &[
        ("src/lib.rs", "is_escapeable_character"),
        ("src/lib.rs", "is_meta_character"),
        ("src/unicode.rs", "perl_word"),
        ("src/ast/mod.rs", "class_perl"),
        ("src/unicode.rs", "perl_digit"),
        ("src/ast/mod.rs", "assertion"),
        ("src/ast/mod.rs", "class_bracketed"),
        ("src/ast/mod.rs", "class_unicode"),
    ],
    keyword: "pub fn ",
    parameter: "NAME: u8, ",
    fault: "pub fn NAME() -> u8 { \"\" }\n",
    typed_function: "fn NAME(count: u8) -> u8 { count + 1 }\n",
    comment: "//",
    far_reaching: None,
};

pub(super) const DJANGO: Subject = Subject {
    project: Project::Django,
    functions: &[
        ("django/utils/crypto.py", "get_random_string"),
        ("django/utils/crypto.py", "constant_time_compare"),
        ("django/utils/dateparse.py", "parse_datetime"),
    ],
    parameter: "NAME, ",
    far_reaching: Some([
        "django/utils/module_loading.py",
        "return cached_import(module_path, class_name)",
        "return 1j",
    ]),
    ..RICH
};

pub(super) const TANSTACK_QUERY: Subject = Subject {
    project: Project::TanstackQuery,
    functions: &[
        ("packages/query-core/src/queryClient.ts", "mount"),
        ("packages/query-core/src/utils.ts", "hashKey"),
        ("packages/query-core/src/hydration.ts", "hydrate"),
    ],
    keyword: "^(?:export function |  )",
    far_reaching: Some([
        "packages/query-core/src/types.ts",
        "FetchStatus = 'fetching' | 'paused' | 'idle'",
        "FetchStatus = 'fetching' | 'paused' | 'resting'",
    ]),
    ..RXJS
};

/// The function that [`crate::bench::generated::dependents`] call, edited three times.
pub(super) const CALLED_BY_ALL: Subject =
    Subject { functions: &[("rich/protocol.py", "is_renderable"); 3], ..RICH };
