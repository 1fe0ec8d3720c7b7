//! Changing a function's parameters in one text, where every `f` means that function.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use warden_scope::signature::{Rewrite, Site, Source};

/// The text with the new parameters, or else the first objection. The first `f` is the one asked about.
fn changed(file: &str, text: &str, list: &str, values: &[(&str, &str)]) -> Result<String, String> {
    let deadline = Instant::now() + Duration::from_secs(60);
    let source = Arc::new(Source::parse(Path::new(file), text.into(), deadline).expect("a source"));
    let is_letter = |it: char| it.is_alphanumeric() || it == '_';
    let is_word =
        |at: &usize| !text[..*at].ends_with(is_letter) && !text[at + 1..].starts_with(is_letter);
    let starts = text.match_indices('f').map(|it| it.0).filter(is_word);
    let sites = Vec::from_iter(starts.map(|at| source.site(at)));
    let mut heads =
        sites.iter().filter_map(|it| if let Site::Head(head) = it { Some(head) } else { None });
    let values = BTreeMap::from_iter(values.iter().map(|it| (it.0.to_owned(), it.1.to_owned())));
    let mut rewrite = Rewrite::new(&source, heads.next().expect("a declaration"), list, &values)?;
    heads.for_each(|head| rewrite.declare(&source, head));
    for site in &sites {
        match site {
            Site::Call(call) => drop(rewrite.call(&source, call, false)),
            Site::Head(_) | Site::Harmless | Site::Alias(_) | Site::Module => {}
            other => return Err(format!("{other:?}")),
        }
    }
    let (done, mut text) = (rewrite.finish(), text.to_owned());
    for (span, new) in done.files.iter().flat_map(|it| &it.edits).rev() {
        text.replace_range(span.clone(), new);
    }
    done.obstacles.first().map_or(Ok(text), |it| Err(it.reason.clone()))
}

/// A file with `§` for the function's parameters and `¤` for the code of a case.
struct Cases<'a> {
    file: &'a str,
    frame: &'a str,
    old: &'a str,
    new: &'a str,
    values: &'a [(&'a str, &'a str)],
}

impl Cases<'_> {
    fn text(&self, list: &str, code: &str) -> String {
        self.frame.replace('§', list).replace('¤', code)
    }

    /// Each piece of code becomes the second, or is refused with the words after a `!`.
    #[track_caller]
    fn check(&self, cases: &[(&str, &str)]) {
        for (before, after) in cases {
            let result = changed(self.file, &self.text(self.old, before), self.new, self.values);
            match after.strip_prefix('!') {
                Some(words) => assert!(
                    result.as_ref().is_err_and(|it| it.contains(words)),
                    "{before}: {result:?}"
                ),
                None => assert_eq!(result, Ok(self.text(self.new, after))),
            }
        }
    }
}

const PYTHON: Cases<'_> =
    Cases { file: "a.py", frame: "def f§: ...\n¤\n", old: "(a, b)", new: "(b, a)", values: &[] };
const METHOD: Cases<'_> = Cases {
    frame: "class A:\n    def f§: ...\n¤\n",
    old: "(self, a, b)",
    new: "(self, b, a)",
    ..PYTHON
};
const SCRIPT: Cases<'_> = Cases { file: "a.ts", frame: "function f§ {}\n¤\n", ..PYTHON };
const RUST: Cases<'_> = Cases {
    file: "a.rs",
    frame: "fn f§ {}\nfn main() { ¤; }\n",
    old: "(a: A, b: B)",
    new: "(b: B, a: A)",
    values: &[],
};
const GO: Cases<'_> = Cases {
    file: "a.go",
    frame: "package a\nfunc f§ {}\nfunc main() { ¤ }\n",
    old: "(a, b int)",
    new: "(b, a int)",
    values: &[],
};
const ZERO: &[(&str, &str)] = &[("c", "0")];

#[test]
fn comments_and_layout_are_kept() {
    PYTHON.check(&[
        ("f(f(1, 2), 'é')", "f('é', f(2, 1))"),
        ("f( 1,2 )", "f( 2,1 )"),
        ("f(\n    1,  # one\n    # two\n    2,\n)", "f(\n    # two\n    2,\n    1,  # one\n)"),
        ("f(1,  # one\n  2)", "f(2,\n  1,  # one\n)"),
        ("f(  # both\r\n  1, 2\r\n)", "f(  # both\r\n  2, 1\r\n)"),
    ]);
    Cases { new: "(a, b, c)", values: ZERO, ..PYTHON }.check(&[
        ("f(\n    1,\n    2  # two\n)", "f(\n    1,\n    2,  # two\n    0\n)"),
        ("f(\n    1, 2,\n)", "f(\n    1, 2, 0,\n)"),
    ]);
    Cases { new: "(a)", ..PYTHON }.check(&[
        ("f(\n    1,\n    2,  # two\n)", "f(\n    1,\n)"),
        ("f(\n    1, 2  # noqa\n)", "f(\n    1  # noqa\n)"),
    ]);
    SCRIPT.check(&[("f(/* a */ 1, 2 /* b */)", "f(2 /* b */, /* a */ 1)")]);
    GO.check(&[("f(1, // one\n2)", "f(2,\n1, // one\n)")]);
    let declaration = "def f(\n    a,  # first\n    b,\n): ...\n";
    let expected = "def f(\n    b,\n    *,\n    a,  # first\n): ...\n";
    assert_eq!(changed("a.py", declaration, "b, *, a", &[]).as_deref(), Ok(expected));
}

#[test]
fn python_arguments_keep_their_parameters() {
    Cases { new: "(b, a, c)", values: ZERO, ..PYTHON }.check(&[
        ("f(1, b=2)", "f(a=1, b=2, c=0)"),
        ("f(b=g(), a=h())", "f(b=g(), a=h(), c=0)"),
        ("f(1, **more)", "f(a=1, c=0, **more)"),
        ("f(x := 1, b=2)", "f(a=(x := 1), b=2, c=0)"),
        ("f(*both)", "!spreads"),
        ("f(1)", "!do not match"),
        (
            "'''\n>>> f(1,\n...   2)\n3\nf(1, 2)'''",
            "'''\n>>> f(2,\n...   1,\n...   0)\n3\nf(1, 2)'''",
        ),
        ("map(f, x)", "!Value"),
        ("@f\ndef g(): ...", "!Value"),
        ("getattr(m, 'f')", "!Lookup"),
    ]);
    Cases { new: "(c, a, b)", values: ZERO, ..PYTHON }.check(&[("f(1, *rest)", "f(0, 1, *rest)")]);
    Cases { new: "(b, a, /)", ..PYTHON }
        .check(&[("f(a=1, b=2)", "f(2, 1)"), ("f(1, **more)", "!spreads")]);
    Cases { new: "(a, *, b)", ..PYTHON }
        .check(&[("f(1, 2)", "f(1, b=2)"), ("f(*both)", "!spreads")]);
    Cases { old: "(a, b=1)", new: "(a, c=0, b=1)", ..PYTHON }.check(&[
        ("f(1, 2)", "f(1, b=2)"),
        ("f(1)", "f(1)"),
        ("f(x for x in y)", "f(x for x in y)"),
    ]);
    Cases { old: "(a, b=1)", ..PYTHON }.check(&[("f(x for x in y)", "f(1, (x for x in y))")]);
    Cases { old: "(a, b=1)", new: "(a, b=2)", ..PYTHON }
        .check(&[("f(0), f(0, 3)", "f(0, 1), f(0, 3)")]);
    Cases { old: "(a, b=LIMIT)", ..PYTHON }.check(&[("f(1)", "!relies on the default")]);
    Cases { old: "(a, *rest, **more)", new: "(a, c=5, *rest, **more)", ..PYTHON }
        .check(&[("f(1, 2, *x, k=3)", "f(1, 5, 2, *x, k=3)"), ("f(1, c=3)", "!already")]);
    METHOD.check(&[
        ("x.f(1, 2), A.f(x, 1, 2), super().f(1, 2)", "x.f(2, 1), A.f(x, 2, 1), super().f(2, 1)"),
        (
            "class B(A):\n    @staticmethod\n    def f(x, y): ...",
            "class B(A):\n    @staticmethod\n    def f(y, x): ...",
        ),
        ("class B(A):\n    @app.task\n    def f(self, a, b): ...", "!`@task`"),
        ("class B(A):\n    def f(self, *args): ...", "!in bulk"),
    ]);
}

#[test]
fn kin_keep_their_own_names_and_further_parameters() {
    Cases { old: "(self, a: int)", new: "(self, a: float, c=0)", ..METHOD }.check(&[(
        "class B(A):\n    def f(self, i: int, more=1): ...\nb.f(1, 2)",
        "class B(A):\n    def f(self, i: float, c=0, more=1): ...\nb.f(1, more=2)",
    )]);
    Cases { old: "(self, a, b=1)", new: "(self, a, c=0, b=1)", ..METHOD }.check(&[(
        "class B(A):\n    def f(self, x, y=1): ...\nb.f(1, 2)",
        "class B(A):\n    def f(self, x, c=0, y=1): ...\nb.f(1, 0, 2)",
    )]);
    Cases { old: "(a: A, b: B)", new: "(a: A, b: B, c = 0)", ..SCRIPT }.check(&[
        ("interface I { f(x: A, y: B): void }", "interface I { f(x: A, y: B, c?: number): void }"),
        (
            "type I = { f: (a: A, b: B) => void }",
            "type I = { f: (a: A, b: B, c?: number) => void }",
        ),
        ("const o = { f: a => a }", "const o = { f: a => a }"),
    ]);
    SCRIPT.check(&[("class A { f = a => a }", "class A { f = (b, a) => a }")]);
    Cases { new: "(b: B, a: A, mut c: C)", ..RUST }
        .check(&[("trait T { fn f(_: A, y: B); }", "trait T { fn f(y: B, _: A, c: C); }")]);
    Cases { old: "(a int, b bool)", new: "(b bool, a, c int)", ..GO }
        .check(&[("type I interface { f(int, bool) }", "type I interface { f(bool, int, int) }")]);
}

#[test]
fn script_calls_in_every_form() {
    SCRIPT.check(&[
        ("f(1); f(); f?.(1, 2); x['f'](1, 2)", "f(undefined, 1); f(); f?.(2, 1); x['f'](2, 1)"),
        (
            "f.call(this, 1, 2); new f(1, 2); await f<T>(1, 2)",
            "f.call(this, 2, 1); new f(2, 1); await f<T>(2, 1)",
        ),
        ("if (x.f && typeof f) x.f = x.f.bind(this)", "if (x.f && typeof f) x.f = x.f.bind(this)"),
        ("f(1, 2, 3)", "f(2, 1, 3)"),
        (
            "interface I { f(a: A, b?: () => B): void }",
            "interface I { f(b: (() => B) | undefined, a: A): void }",
        ),
        ("f(...both)", "!spreads"),
        ("f.apply(null, both)", "!Value"),
        ("f.bind(null, 1)", "!Value"),
        ("f`a${b}`", "!Value"),
        ("const o = { f }", "!Value"),
        ("all.map(f)", "!gets_more: true"),
        ("x.f = function (a, b) { return arguments[0] }", "!`arguments`"),
    ]);
    Cases { new: "(a, b, c = 0)", ..SCRIPT }.check(&[("f(1, 2, 3)", "f(1, 2, undefined, 3)")]);
    Cases { old: "()", new: "(c)", values: ZERO, ..SCRIPT }.check(&[("new f", "new f(0)")]);
    Cases { old: "({ x, y }, b?)", new: "(c, { x, y, z }, b?)", values: ZERO, ..SCRIPT }
        .check(&[("f({ x: 1 })", "f(0, { x: 1 })")]);
    Cases { file: "a.tsx", ..SCRIPT }.check(&[("<x.f a={1} />", "!Value")]);
}

#[test]
fn rust_calls_in_macros_and_doctests() {
    RUST.check(&[
        ("m::f::<A, B>(1, 2)", "m::f::<A, B>(2, 1)"),
        ("assert!(f(|x, y| x, g::<A, B>) == m![f::<A>(1, 2)])", "assert!(f(g::<A, B>, |x, y| x) == m![f::<A>(2, 1)])"),
        ("m!(fn f(a: A, b: B) {})", "m!(fn f(b: B, a: A) {})"),
        ("macro_rules! m { ($x:expr) => { f($x, 1) } }", "macro_rules! m { ($x:expr) => { f(1, $x) } }"),
        ("macro_rules! m { ($($x:expr),*) => { f($($x),*) } }", "!Unread"),
        ("m!(x.map(f))", "!Value"),
("\n/**\n * ~~~\n * f(1, 2);\n * ~~~\n */ fn g() {}", "\n/**\n * ~~~\n * f(2, 1);\n * ~~~\n */ fn g() {}"),
("\n///\n///     f(1, 2);\nfn g() {}", "\n///\n///     f(2, 1);\nfn g() {}"),
("#[serde(default = \"m::f\")] struct A", "!Lookup"),
        (
            "\n/// f(1, 2)\n/// ```\n/// # f(1,\n/// #   2);\n/// assert_eq!(f(1, 2), 3);\n/// ```\nfn g() {}",
            "\n/// f(1, 2)\n/// ```\n/// # f(2,\n/// #   1);\n/// assert_eq!(f(2, 1), 3);\n/// ```\nfn g() {}",
        ),
    ]);
    Cases { old: "(&'a self, a: A, b: B)", new: "(&'a self, b: B, a: A)", ..RUST }.check(&[(
        "x.f(1, 2); T::f(&x, 1, 2); m!(x.f(1, 2), T::f(x, 1, 2))",
        "x.f(2, 1); T::f(&x, 2, 1); m!(x.f(2, 1), T::f(x, 2, 1))",
    )]);
}

#[test]
fn go_calls_and_what_they_leave_unused() {
    GO.check(&[
        ("defer p.f[int](1, 2)", "defer p.f[int](2, 1)"),
        ("f(both())", "!do not match"),
        ("g := f", "!Value"),
    ]);
    Cases { old: "(a int, rest ...int)", new: "(c, a int, rest ...int)", values: ZERO, ..GO }
        .check(&[("f(1, all...); f[int](x)", "f(0, 1, all...); f[int](0, x)")]);
    Cases { frame: "package a\nfunc (t *T) f§ {}\nfunc main() { ¤ }\n", ..GO }
        .check(&[("(*T).f(t, 1, 2)", "(*T).f(t, 2, 1)")]);
    Cases { new: "(a int)", ..GO }
        .check(&[("x := 1; f(x, x)", "x := 1; f(x)"), ("x := 1; x = 2; f(1, x)", "!unused")]);
    let text =
        "package a\n\nimport (\n\t\"io\"\n\t\"os\"\n)\n\nfunc f(w io.Writer) { os.Exit(1) }\n";
    let expected = "package a\n\nimport (\n\t\"os\"\n)\n\nfunc f() { os.Exit(1) }\n";
    assert_eq!(changed("a.go", text, "()", &[]).as_deref(), Ok(expected));
}

#[test]
fn go_arguments_that_may_be_many_and_templates() {
    Cases { old: "(a int, rest ...int)", new: "(c, a int, rest ...int)", values: ZERO, ..GO }
        .check(&[
            ("f(two())", "!several arguments"),
            ("f(len(x)); f(one(), 1)", "f(0, len(x)); f(0, one(), 1)"),
            ("f(one()) }\nfunc one() int {", "f(0, one()) }\nfunc one() int {"),
        ]);
    Cases { old: "(a int)", new: "(c, a int)", values: ZERO, ..GO }
        .check(&[("f(g())", "f(0, g())")]);
}

#[test]
fn go_imports_what_the_new_code_names() {
    for (before, after) in [
        (" // a\n", " // a\n\nimport \"io\"\n"),
        ("\r\nimport \"os\"\r\n", "\r\nimport \"os\"\r\nimport \"io\"\r\n"),
        (
            "\nimport (\n\t\"fmt\" // a\n\n\t\"a.b/c\"\n)\n",
            "\nimport (\n\t\"fmt\" // a\n\t\"io\"\n\n\t\"a.b/c\"\n)\n",
        ),
        ("\nimport (\n\t\"fmt\"\n)\n", "\nimport (\n\t\"fmt\"\n\t\"io\"\n)\n"),
        ("\nimport \"a.b/io\"\n", "\nimport \"a.b/io\"\n"),
        ("\nvar io T\n", "\nvar io T\n"),
    ] {
        let code = "g(io.Discard, \"\\\" os.Args\", x.time.Now)";
        let text = format!("package a{before}func f() {{ f() }}");
        let expected = format!("package a{after}func f(c any) {{ f({code}) }}");
        assert_eq!(changed("a.go", &text, "(c any)", &[("c", code)]), Ok(expected));
    }
    let text = "package a\nimport (\n\t\"os\"\n)\nfunc f(a *os.File) {}";
    let expected =
        "package a\nimport (\n\t\"io\"\n)\nfunc f(a ...io.Reader) {}".replace("a ...", "b ...");
    assert_eq!(changed("a.go", text, "(b ...io.Reader)", &[]), Ok(expected));
}

#[test]
fn new_code_fits_the_string_around_it() {
    let cases = |values| Cases { old: "()", new: "(c)", values, ..PYTHON };
    cases(&[("c", "\"x\"")]).check(&[
        (
            "F\"{f()}\", F'{f()}', F\"\"\"{f()}\"\"\"",
            "F\"{f('x')}\", F'{f(\"x\")}', F\"\"\"{f(\"x\")}\"\"\"",
        ),
        ("F\"{F'{f()}'}\"", "!cannot stand"),
    ]);
    cases(&[("c", "\"it's\"")]).check(&[("F\"{f()}\"", "!cannot stand")]);
    cases(&[("c", "'\\n'")])
        .check(&[("f()", "f('\\n')"), ("\"\"\"\n>>> f()\n\"\"\"", "!cannot stand")]);
}

#[test]
fn side_effects_are_neither_swapped_nor_dropped() {
    let swapped = "!would evaluate";
    PYTHON.check(&[
        (
            "f(x.y, z[0]), f(g(), 1), f(x, g()), f(len(x), x.y)",
            "f(z[0], x.y), f(1, g()), f(g(), x), f(x.y, len(x))",
        ),
        ("f(lambda: g(), h())", "f(h(), lambda: g())"),
        ("f(g(), h())", swapped),
        ("f(x.y, g())", swapped),
        ("f((x := 1), x)", swapped),
        ("def g():\n    global x\nf(x, g())", swapped),
    ]);
    SCRIPT.check(&[
        ("f(i, i++)", swapped),
        ("let n; const g = () => n++; f(n, g())", swapped),
        ("f(await x, new Y())", swapped),
    ]);
    RUST.check(&[
        (
            "f(x.y, g(z)); f(&x, x.len()); f(Some(g()), vec![1])",
            "f(g(z), x.y); f(x.len(), &x); f(vec![1], Some(g()))",
        ),
        ("f(x.len(), x)", swapped),
        ("f(x.len(), Some(x))", swapped),
        ("f(n, g(&mut n))", swapped),
        ("f(x.next(), x.peeked)", swapped),
        ("f(x?, g())", swapped),
    ]);
    GO.check(&[("f(http.StatusOK, g(x))", "f(g(x), http.StatusOK)"), ("f(<-c, <-c)", swapped)]);
    Cases { new: "(a)", ..PYTHON }.check(&[
        ("f(g(), x.y)", "f(g())"),
        ("f(1, b=g())", "!side effects"),
        ("f(1, **more)", "!spreads"),
    ]);
}

#[test]
fn a_body_must_mean_what_it_did() {
    let (used, taken) = ("!still uses `b`", "!this `c`");
    Cases { frame: "def f§:\n    ¤\n", new: "(a, c=0)", ..PYTHON }.check(&[
        ("f(a, b), a.b, g(b=1, c=2)", "f(a), a.b, g(b=1, c=2)"),
        ("F'{b}'", used),
        ("c(a)", taken),
        ("g(**locals())", "!`locals`"),
    ]);
    Cases { frame: "function f§ { ¤ }", new: "(a, c?)", ..SCRIPT }
        .check(&[("return { b }", used), ("c()", taken)]);
    Cases { frame: "fn f§ { ¤ }", new: "(a: A)", ..RUST }
        .check(&[("m!(\"{b:?}\")", used), ("m!(a.b)", "m!(a.b)")]);
    Cases { frame: "package a\nfunc f§ { ¤ }", new: "(a, c int)", ..GO }
        .check(&[("g(T{b: 1})", "g(T{b: 1})"), ("c.Do()", taken)]);
}

#[test]
fn a_wrong_list_or_value_is_explained() {
    for (list, words) in [
        ("(a, b", "no list"),
        (" ", "no list"),
        ("(a): pass\ndef g()", "no list"),
        ("(a, a)", "twice"),
        ("(a=1, b)", "cannot follow"),
        ("(a, *b)", "taking many"),
    ] {
        Cases { new: list, ..PYTHON }.check(&[("", &format!("!{words}"))]);
    }
    Cases { new: "(a, b)", ..METHOD }.check(&[("", "!begin with `self`")]);
    Cases { values: ZERO, ..PYTHON }.check(&[("", "!no parameter")]);
    for code in ["1, 2", "", "1 # one", "c=1", ")("] {
        Cases { new: "(a, b, c)", values: &[("c", code)], ..PYTHON }
            .check(&[("", "!one argument")]);
    }
}

#[test]
fn any_order_and_back_restores_the_text() {
    let mut random = fastrand::Rng::with_seed(23);
    for _ in 0..200 {
        let gaps = ["", " ", "\n  ", "\r\n\t"];
        let values = ["1", "'é,)'", "[x, y]", "(a, b) => a", "/* c */ x.y"];
        let arguments =
            (0..4).map(|_| [gaps[random.usize(..4)], values[random.usize(..5)]].concat());
        let text =
            format!("function f(a, b, c, d) {{}}\nf({})", Vec::from_iter(arguments).join(","));
        let mut names = ["a", "b", "c", "d"];
        random.shuffle(&mut names);
        let there = changed("a.js", &text, &names.join(", "), &[]).expect("a change");
        assert_eq!(changed("a.js", &there, "a, b, c, d", &[]), Ok(text));
    }
}
