//! How to edit each language. These are plain text substitutions that share nothing with the
//! product's own reading of source files, so that the two cannot have the same blind spot.

use crate::projects::Project;

/// A pattern whose group `name` is the edited symbol, and its replacement.
pub(super) type Substitution = (&'static str, &'static str);

pub(super) struct Recipes {
    /// Of the files that declarations are edited in. New code goes in the first kind.
    pub extensions: &'static [&'static str],
    /// Files under this are left alone.
    pub spared: &'static str,
    pub comment: &'static str,
    pub add_parameter: Substitution,
    pub return_type: Substitution,
    pub rename: Substitution,
    pub remove: Substitution,
    pub rename_member: Substitution,
    pub field_type: Substitution,
    /// Breaks a re-export, an alias or an include.
    pub pass_on: Substitution,
    pub body: Substitution,
    /// Code that can be appended to any file, any number of times.
    pub error: &'static str,
    /// Code that can be appended to any file once.
    pub declaration: &'static str,
    /// A new file's path and first lines.
    pub new_file: (&'static str, &'static str),
    /// The file and line that make it part of the build, if any.
    pub registration: Option<(&'static str, &'static str)>,
}

pub(super) fn of(project: Project) -> &'static Recipes {
    match project {
        Project::Click | Project::Rich => &PYTHON,
        Project::Rxjs => &TYPESCRIPT,
        Project::Semver | Project::RegexSyntax => &RUST,
        Project::Lua => &C,
        Project::Jpype => &JAVA,
        Project::Pprof => &GO,
        Project::Django => &DJANGO,
        Project::TanstackQuery => &TANSTACK_QUERY,
        Project::Pallets => &PALLETS,
        Project::Opentelemetry => &OPENTELEMETRY,
    }
}

const PYTHON: Recipes = Recipes {
    extensions: &["py"],
    spared: "click/_winconsole.py",
    comment: "# A note.\n",
    add_parameter: (
        r"^(?<a> *def (?<name>\w+)\((?:\s*self,)?)(?<b>\s*\w+:)",
        "${a}seeded: bytes, $b",
    ),
    return_type: (r"^(?<a> *def (?<name>\w+)\([^()]*\) -> )[^N:\n][^:\n]*:", "${a}complex:"),
    rename: (r"^(?<a>(?:def|class) (?<name>\w+))", "${a}_seeded"),
    remove: (r"^(?:@.*\n)*(?:def|class) (?<name>\w+).*\n(?:[ )].*\n|\n)*", ""),
    rename_member: (r"^(?<a>    def (?<name>[a-z]\w+))", "${a}_seeded"),
    field_type: (r"^(?<a>        self\.(?<name>\w+))(?:: [^=\n]+)? = \w+$", "$a = 1j"),
    pass_on: (r"^from \.\w* import (?<name>\w+)(?: as \w+)?\n", ""),
    body: (r"^(?<a>    return (?<name>\w+))", "    _seeded = 1\n$a"),
    error: "print(seeded_missing)\n",
    declaration: "def seeded_function() -> int:\n    return 1\n",
    new_file: ("click/seeded.py", ""),
    registration: None,
};

const PALLETS: Recipes = Recipes {
    spared: "packages/click/src/click/_winconsole.py",
    new_file: ("packages/flask/src/flask/seeded.py", ""),
    ..PYTHON
};

/// There are no annotations to edit, so a type changes by what is inferred. A one-word name has too
/// many namesakes here to tell whether another file calls it.
const DJANGO: Recipes = Recipes {
    spared: "django/contrib/gis/",
    add_parameter: (
        r"^(?<a>(?:def |    def )(?<name>[a-z]+_\w+)\((?:self, )?)(?<b>[^s*)\n])",
        "${a}seeded, $b",
    ),
    return_type: (r"^(?<a>def (?<name>[a-z]\w+)\([^()]*\):\n)", "$a    return 1j\n"),
    new_file: ("django/seeded.py", ""),
    ..PYTHON
};

const TYPESCRIPT: Recipes = Recipes {
    extensions: &["ts"],
    spared: "src/internal/umd.ts",
    comment: "// A note.\n",
    add_parameter: (
        r"^(?<a>(?:export function |  )(?<name>\w+)(?:<[^(\n]*>)?\()(?<b>.*\): .* \{)$",
        "${a}seeded: symbol, $b",
    ),
    return_type: (
        r"^(?<a>(?:export function |  )(?<name>\w+)[<(].*\): )[A-Zbns][^(){}\n]* \{$",
        "${a}symbol {",
    ),
    rename: (r"^(?<a>export (?:function|class|const|interface|type) (?<name>\w+))", "${a}Seeded"),
    remove: (r"^export (?<a>(?:function|class|const|interface|type) (?<name>\w+))", "$a"),
    rename_member: (
        r"^(?<a>  (?:public |protected )?(?<name>[a-z]\w+))(?<b>\??: .*;|\(.*\): .*[;{])$",
        "${a}Seeded$b",
    ),
    field_type: (r"^(?<a>  (?:public |protected |readonly )*(?<name>\w+)\??: ).*;$", "${a}symbol;"),
    pass_on: (
        r"^(?<a>export (?:type|const) (?<name>\w+)(?:<[^=\n]*>)? = ).*;$|^export \* from .*$",
        "${a}null;",
    ),
    body: (r"^(?<a>export function (?<name>\w+).*\): .* \{)$", "$a\n  void 0;"),
    error: "seededMissing();\n",
    declaration: "export function seededFunction(): number {\n  return 1;\n}\n",
    new_file: ("src/seeded.ts", "export {};\n"),
    registration: None,
};

/// Its statements have no semicolons, and its long signatures have a line for each parameter.
const TANSTACK_QUERY: Recipes = Recipes {
    spared: "packages/svelte-query/",
    add_parameter: (
        r"^(?<a>(?:export function |  )(?<name>\w+)(?:<[^(]*>)?\()(?<b>[^()]*\): .* \{)$",
        "${a}seeded: symbol, $b",
    ),
    rename_member: (
        r"^(?<a>  (?<name>[a-z]\w+))(?<b>\??: .*[\w>\]]|\(.*\): .* \{)$",
        "${a}Seeded$b",
    ),
    field_type: (r"^(?<a>  (?<name>\w+)\??: ).*[\w>\]]$", "${a}symbol"),
    pass_on: (r"^export (?:type )?\{ (?<name>\w+) \} from .*\n", ""),
    new_file: ("packages/query-core/src/seeded.ts", "export {};\n"),
    ..TYPESCRIPT
};

const RUST: Recipes = Recipes {
    extensions: &["rs"],
    spared: "tests/test_",
    comment: "// A note.\n",
    add_parameter: (
        r"^(?<a> *pub\S* (?:const )?fn (?<name>\w+)\((?:&self, )?)(?<b>\w+:)",
        "${a}_seeded: char, $b",
    ),
    return_type: (
        r"^(?<a> *pub\S* (?:const )?fn (?<name>\w+)\(.*\) -> ).* \{$",
        "${a}char { 'a' }\n#[cfg(any())]\nfn seeded() {",
    ),
    rename: (r"^(?<a>pub\S* (?:fn|struct|enum) (?<name>\w+))", "${a}Seeded"),
    remove: (r"^(?<a> *)pub\S* (?<b>(?:const )?(?:fn|struct|enum) (?<name>\w+))", "$a$b"),
    rename_member: (r"^(?<a>    pub\S* (?:fn )?(?<name>\w+))(?<b>[:(])", "${a}_seeded$b"),
    field_type: (r"^(?<a>    pub\S* (?<name>\w+): ).*,$", "${a}char,"),
    pass_on: (r"^(?:pub use .*::|(?:pub )?mod )(?<name>\w+);\n", ""),
    body: (r"^(?<a> *(?:pub\S* )?fn (?<name>\w+).* \{)$", "$a\n    let _seeded = 1;"),
    error: "const _: u8 = \"\";\n",
    declaration: "pub fn seeded_function() {}\n",
    new_file: ("src/seeded.rs", ""),
    registration: Some(("src/lib.rs", "mod seeded;\n")),
};

const C: Recipes = Recipes {
    extensions: &["c", "h"],
    spared: "ljumptab.h",
    comment: "/* A note. */\n",
    add_parameter: (
        r"^(?<a>LUA\w+ [\w *]+?\(?(?<name>lua\w+)\)? +\()(?<b>[^v][^{;]*;)",
        "${a}int seeded, $b",
    ),
    return_type: (
        r"^(?<a>LUA\w+ )(?:int|const char|[A-Z]\w+) +\*?(?<b>\(?(?<name>lua\w+)[^{;]*;)",
        "${a}void $b",
    ),
    rename: (r"^(?<a>#define (?<name>\w+))(?<b>[(\t ])", "${a}_seeded$b"),
    remove: (r"^LUA\w+ [\w *]+?\(?(?<name>lua\w+)\)? +\([^{;]*;", ""),
    rename_member: (r"^(?<a>  (?:struct )?\w+ \*?(?<name>\w+))(?<b>;  /\*)", "${a}_seeded$b"),
    field_type: (
        r"^  (?:struct )?\w+ \*?(?<name>\w+);  /\*",
        "  struct { int seeded; } $name;  /*",
    ),
    pass_on: (r#"^#include "(?<name>\w+)\.h"\n"#, ""),
    body: (r"^(?<a>\w.* (?<name>\w+) \(.*\) \{)$", "$a\n  (void)0;"),
    error: "extern int seeded_array[-1];\n",
    declaration: "int seeded_function(void);\n",
    new_file: ("seeded.c", "#include \"lua.h\"\n"),
    registration: None,
};

const JAVA: Recipes = Recipes {
    extensions: &["java"],
    spared: "src/org/jpype/javadoc/",
    comment: "// A note.\n",
    add_parameter: (
        r"^(?<a>  public (?:static )?[\w\[\]]+ (?<name>\w+)\()(?<b>\w)",
        "${a}Thread seeded, $b",
    ),
    return_type: (r"^(?<a>  public (?:static )?)[A-Z]\w+ (?<b>(?<name>\w+)\()", "${a}Thread $b"),
    rename: (r"^(?<a>  public static [\w\[\]]+ (?<name>\w+))\(", "${a}Seeded("),
    remove: (r"^  public (?:static )?[\w\[\]]+ (?<name>\w+)\(.*\n  \{\n(?s:.*?)^  \}\n", ""),
    rename_member: (r"^(?<a>  public [\w\[\]]+ (?<name>\w+))(?<b>[(;])", "${a}Seeded$b"),
    field_type: (r"^  public [\w\[\]]+ (?<name>\w+);", "  public Thread $name;"),
    pass_on: (r"^(?<a>public interface (?<name>\w+).*\n\{\n)", "$a  void seeded();\n"),
    body: (r"^(?<a>  public [\w\[\]]+ (?<name>\w+)\(.*\n  \{\n)", "$a    int seeded = 1;\n"),
    error: "class SeededError { int seeded = \"\"; }\n",
    declaration: "class SeededClass {}\n",
    new_file: ("src/org/jpype/Seeded.java", "package org.jpype;\n"),
    registration: None,
};

const GO: Recipes = Recipes {
    extensions: &["go"],
    spared: "demangle/",
    comment: "// A note.\n\n",
    add_parameter: (r"^(?<a>func (?:\(.*?\) )?(?<name>[A-Z]\w+)\()", "${a}seeded complex64, "),
    return_type: (
        r"^(?<a>func (?:\(.*?\) )?(?<name>[A-Z]\w+)\([^()\n]*\) )[\w*\[\].]+ \{\n(?s:.*?)^\}",
        "${a}complex64 {\n\treturn 0\n}",
    ),
    rename: (r"^(?<a>(?:func|type) (?<name>[A-Z]\w+))", "${a}Seeded"),
    remove: (r"^func (?<name>\w+)\(.*\{\n(?s:.*?)^\}\n", ""),
    rename_member: (r"^(?<a>\t(?<name>[A-Z]\w+))(?<b> +[\w*\[\].]+(?: +//.*)?)$", "${a}Seeded$b"),
    field_type: (r"^(?<a>\t(?<name>[A-Z]\w+) +)[\w*\[\].]+(?: +//.*)?$", "${a}complex64"),
    pass_on: (r"^(?<a>type (?<name>[A-Z]\w+) interface \{)$", "$a\n\tSeeded()"),
    body: (r"^(?<a>func (?<name>\w+).* \{)$", "$a\n\t_ = 1"),
    error: "var _ int = \"\"\n",
    declaration: "func SeededFunction() {}\n",
    new_file: ("profile/seeded.go", "package profile\n"),
    registration: None,
};

const OPENTELEMETRY: Recipes =
    Recipes { spared: "semconv/v1.5", new_file: ("trace/seeded.go", "package trace\n"), ..GO };
