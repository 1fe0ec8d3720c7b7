//! What an edit to C or C++ reaches.

use warden_scope::Language::C;

use crate::fixture::{Repository, check, check_each};

#[test]
fn surfaces() {
    let reach = [
        "API int (f) (State *L«→, int n»);",
        "API Number (f) («void→int»);",
        "API Number f («void→int»);",
        "API const Number *(f) (State *L«→, int n»);",
        "#define API «extern→static»\nAPI Number f(void);",
        "typedef «int→long» Number;\nAPI const Number *f(void);",
        "typedef int (*f)(«void→int»);",
        "extern «int→long» a, f[3];",
        "extern «int→long» f UNUSED;",
        "enum { a«→, b», f };",
        "struct s { «int→long» x; };\ntypedef struct s t;\nt *f(void);",
        "#define A «1→2»\n#if A\n#else\nint f(void);\n#endif",
        "#define f«→ »(x) \\\n  x",
        "int get_«a→b»(void);\n#define f(x) get_##x()",
        "«#include <stdio.h>→»",
        "DECLARE(«a→b»);",
        "namespace n { int «a→f»; }",
        "int g(void)«;→»",
        "#if A\n«#else\nint f(void);→int f(void);\n#else»\n#endif",
        "int f(void)«;→ { return 1; }»",
        "int g(void) {\n#if A\nif (a) {\n#else\nif (b) {\n#endif\n}}\nint f(«void→int»);",
    ];
    let stay = [
        "int f(void); /* «a→b» */",
        "static inline int f(void) { return «1→2»; }",
        "API Number g («void→int»);\nAPI Number f(void);",
        "API unsigned int «g→h» (void);\nAPI unsigned int f(void);",
        "API const Number *g(«void→int»);\nAPI const Number *f(void);",
        "static l_inline Number g(«void→int») { return 1; }\nNumber f(void);",
        "#ifndef H\n#define H\nextern \"C\" {\nAPI T (g) (T *a«→, int b»);\nT f(T);\n}\n#endif",
        "int «a→b»(void);\n#define f(x) get_##x()",
    ];
    let user = "#include <lib/my-lib.h>\nint x = f(1);";
    check_each(C, "my-lib.h", user, &reach, &stay);
}

#[test]
fn includes() {
    check(
        C,
        "//- a.h\ntypedef «int→long» T;\n//- b.h\n#include \"a.h\"\n//- leans_on_a.h\nT get(void);
//- hit.c\n#include \"b.h\"\n#include \"leans_on_a.h\"\nint x = get();
//- spared.c\n#include \"b.h\"\n//- own.c\ntypedef int T;",
    );
    check(C, "//- a.c\nint f(«→int a») {}\n//- b.c\nint x = f();");
    check(C, "//- -a.h\n//- hit.h\n#include \"a.h\"\n//- hit.c\n#include \"hit.h\"");
}

#[test]
fn cpp_surfaces() {
    let reach = [
        "namespace n { class F { void m(«→int»); }; }",
        "namespace «n→m» { class F {}; }",
        "namespace n { class F { «public→private»: int a; }; }",
        "namespace n { class F { public: «void m(); private:→private: void m();» int a; }; }",
        "namespace n { «class F;→» }",
        "namespace n { template <class T> T F(T a) { return «a→a.b»; } }",
        "namespace n { auto F() { return «1→1.0»; } }",
        "namespace n { struct F {}; bool operator«==→<»(F, F); }",
    ];
    let stay = [
        "namespace n { class F { int m() { return «1→2»; } }; }",
        "namespace n { int «a→b»; class F {}; }",
    ];
    check_each(C, "m.hpp", "#include \"m.hpp\"\nvoid g() { n::F(); }", &reach, &stay);
}

#[test]
fn cpp_finds_some_functions_unnamed() {
    let reach = [
        "namespace n { «inline →»namespace v1 { int f(); } }",
        "namespace n { «→inline »namespace v1 { int f(); } }",
        "namespace n { struct A {}; int *begin(A &);« int *end(A &);→» }",
        "namespace n { struct A {}; inline «It→void» begin(A &) { return {}; } }",
    ];
    let stay = [
        "namespace n { inline namespace v1 { int f(); int «p→q»(); } }",
        "namespace n { struct A {}; inline It begin(A &) { return «1→2»; } }",
        "namespace n { struct A {}; int *begin(A &); int «p→q»(); }",
        "namespace n { struct B { It begin(«→int»); }; }",
    ];
    let user = "#include \"m.hpp\"\nvoid g(n::A a) { for (int x : a) n::f(); }";
    check_each(C, "m.hpp", user, &reach, &stay);
}

#[test]
fn a_header_is_read_as_cpp_by_what_it_holds() {
    let reach = ["constexpr int f() { return «1→2»; }", "inline auto f() { return «1→\"\"»; }"];
    let stay = ["/* auto ::\n * auto */\nstatic int f() { return «1→2»; }"];
    check_each(C, "m.h", "#include \"m.h\"\nint g() { return f(); }", &reach, &stay);
}

#[test]
fn a_changed_field_matters_under_a_condition_only_where_it_is_named() {
    let conditional = |fields: &str, code: &str| {
        let fixture = format!(
            "//- m.h\nstruct State {{ {fields} }};
//- a.c\n#include \"m.h\"\n#ifdef DEBUG\nvoid dump(struct State *s) {{ {code} }}\n#endif"
        );
        let reach = Repository::new(C, &fixture).reach();
        Vec::from_iter(reach.files.iter().map(|it| it.conditional))
    };
    for fields in ["«int→long» depth;", "int «depth→level»;", "«int→struct { int n; }» depth;"]
    {
        assert_eq!(conditional(fields, "show(s);"), [false], "{fields}");
        assert_eq!(conditional(fields, "show(s->depth);"), [true], "{fields}");
    }
}
