//! Small projects for real servers, one story in five languages.
//!
//! Each is one file in `samples/`, so that no build tool mistakes it for part of this project. A
//! line `--- PATH` starts a file, and `«name»` marks the position after it.

use std::path::Path;

/// A project that compiles cleanly. Every sample has these marks, for [`Sample::spot`]:
///
/// | Mark | Is at |
/// | --- | --- |
/// | `function` | the declaration of `postage` (`Postage` in Go) |
/// | `call`, `call_after_emoji` | its only two calls, each in another file |
/// | `interface`, `implementation` | `Carrier`, and `Courier` which implements it (not in C) |
/// | `type`, `field` | `Parcel`, and its field `zone` |
/// | `value` | a variable of that type |
/// | `transitive` | a use of `zone`, in a file that neither names `Parcel` nor imports its file |
///
/// In C `function` is the prototype, and `body` is the definition.
#[derive(Debug)]
#[non_exhaustive]
pub struct Sample {
    /// The language, in lower case.
    pub name: &'static str,
    /// The program of its usual server, for [`require!`](crate::require).
    pub server: &'static str,
    /// The batch compiler's command, which names the files that it finds errors in.
    pub compiler: &'static [&'static str],
    /// Gives `postage` another parameter, which breaks its callers.
    pub signature: Edit,
    /// Renames `zone` where it is declared, which breaks the file that reaches it indirectly.
    pub transitive: Edit,
    /// Makes a type error inside a function.
    pub local: Edit,
    /// Changes a body and moves the lines below it, which breaks nothing.
    pub harmless: Edit,
    archive: &'static str,
}

/// A replacement in one file of a sample.
#[derive(Clone, Copy, Debug)]
pub struct Edit {
    /// The file to change.
    pub file: &'static str,
    /// Text that occurs once in it.
    pub old: &'static str,
    /// What to put there.
    pub new: &'static str,
    /// The files that have errors afterwards, sorted.
    pub breaks: &'static [&'static str],
}

/// A marked name in a sample.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spot {
    /// Its file, relative to the root.
    pub file: &'static str,
    /// From 1.
    pub line: u32,
    /// From 1, in code points.
    pub column: u32,
    /// The identifier that starts there.
    pub name: &'static str,
}

impl std::fmt::Display for Spot {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

const fn edit(
    file: &'static str,
    old: &'static str,
    new: &'static str,
    breaks: &'static [&'static str],
) -> Edit {
    Edit { file, old, new, breaks }
}

#[rustfmt::skip]
impl Sample {
    /// All five.
    pub const ALL: [&Self; 5] = [&Self::PYTHON, &Self::TYPESCRIPT, &Self::RUST, &Self::GO, &Self::C];

    /// A Python package.
    pub const PYTHON: Self = Self {
        name: "python",
        server: "pyright-langserver",
        compiler: &["pyright"],
        signature: edit("post/rates.py", "(grams: int)", "(grams: int, express: bool)", &["post/carriers.py", "post/labels.py"]),
        transitive: edit("post/parcel.py", "zone: int", "region: int", &["post/report.py"]),
        local: edit("post/rates.py", "return 80 + grams // 10", "return \"free\"", &["post/rates.py"]),
        harmless: edit("post/rates.py", "return 80 +", "base = 90\n    return base +", &[]),
        archive: include_str!("../samples/python.txt"),
    };

    /// A TypeScript project.
    pub const TYPESCRIPT: Self = Self {
        name: "typescript",
        server: "typescript-language-server",
        compiler: &["tsc", "--noEmit"],
        signature: edit("src/rates.ts", "(grams: number)", "(grams: number, express: boolean)", &["src/carriers.ts", "src/labels.ts"]),
        transitive: edit("src/parcel.ts", "zone?: number", "region?: number", &["src/report.ts"]),
        local: edit("src/rates.ts", "return 80 + grams / 10", "return \"free\"", &["src/rates.ts"]),
        harmless: edit("src/rates.ts", "return 80 +", "const base = 90;\n  return base +", &[]),
        archive: include_str!("../samples/typescript.txt"),
    };

    /// A Rust library.
    pub const RUST: Self = Self {
        name: "rust",
        server: "rust-analyzer",
        compiler: &["cargo", "check", "--offline", "--quiet", "--message-format=short"],
        signature: edit("src/rates.rs", "(grams: u32)", "(grams: u32, _express: bool)", &["src/carriers.rs", "src/labels.rs"]),
        transitive: edit("src/parcel.rs", "zone: u32", "region: u32", &["src/report.rs"]),
        local: edit("src/rates.rs", "80 + grams / 10", "grams > 10", &["src/rates.rs"]),
        harmless: edit("src/rates.rs", "80 +", "let base = 90;\n    base +", &[]),
        archive: include_str!("../samples/rust.txt"),
    };

    /// A Go module.
    pub const GO: Self = Self {
        name: "go",
        server: "gopls",
        compiler: &["go", "build", "./..."],
        signature: edit("rates/rates.go", "(grams int)", "(grams int, express bool)", &["carriers/carriers.go", "labels/labels.go"]),
        transitive: edit("parcel/parcel.go", "Zone  int", "Area  int", &["report/report.go"]),
        local: edit("rates/rates.go", "return 80 + grams/10", "return \"free\"", &["rates/rates.go"]),
        harmless: edit("rates/rates.go", "return 80 +", "base := 90\n\treturn base +", &[]),
        archive: include_str!("../samples/go.txt"),
    };

    /// A C program with a compilation database.
    pub const C: Self = Self {
        name: "c",
        server: "clangd",
        compiler: &["cc", "-fsyntax-only", "carriers.c", "depot.c", "labels.c", "rates.c", "report.c"],
        signature: edit("rates.h", "(int grams)", "(int grams, int express)", &["carriers.c", "labels.c", "rates.c"]),
        transitive: edit("parcel.h", "int zone", "int region", &["report.c"]),
        local: edit("rates.c", "return 80 + grams / 10", "return grams.cents", &["rates.c"]),
        harmless: edit("rates.c", "return 80 +", "int base = 90;\n  return base +", &[]),
        archive: include_str!("../samples/c.txt"),
    };
}

impl Sample {
    /// All four edits.
    pub fn edits(&self) -> [Edit; 4] {
        [self.signature, self.transitive, self.local, self.harmless]
    }

    /// The paths of its files.
    pub fn files(&self) -> Vec<&'static str> {
        self.marked_files().map(|(file, _)| file).collect()
    }

    /// Writes the project into `root`, which must be absolute.
    pub fn write_to(&self, root: &Path) {
        let quoted_root = serde_json::json!(root).to_string();
        for (file, text) in self.marked_files() {
            let path = root.join(file);
            std::fs::create_dir_all(path.parent().expect("a folder")).expect("new folders");
            let text = unmarked(text).replace("$ROOT", &quoted_root) + "\n";
            std::fs::write(path, text).expect("a written file");
        }
    }

    /// Where a mark is, before any edit.
    #[track_caller]
    pub fn spot(&self, mark: &str) -> Spot {
        let marker = format!("«{mark}»");
        let (file, (before, after)) = self
            .marked_files()
            .find_map(|(file, text)| Some((file, text.split_once(&marker)?)))
            .unwrap_or_else(|| panic!("the {} sample has no mark {mark}", self.name));
        let before = unmarked(before);
        Spot {
            file,
            line: before.matches('\n').count() as u32 + 1,
            column: before.chars().rev().take_while(|c| *c != '\n').count() as u32 + 1,
            name: after.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or(after),
        }
    }

    fn marked_files(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let archive = self.archive.trim_start_matches("--- ").trim_end();
        archive.split("\n--- ").filter_map(|file| file.split_once('\n'))
    }
}

fn unmarked(text: &str) -> String {
    text.split(['«', '»']).step_by(2).collect()
}
