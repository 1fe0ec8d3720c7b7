//! What an edit reaches in Java, C#, PHP, Ruby, Dart and languages without a grammar.

use warden_scope::Language::{CSharp, Dart, Java, Php, Ruby};

use crate::fixture::{check, check_each};

#[test]
fn java() {
    let reach = [
        "class F { void m(«→int a») {} }",
        "class F «→extends B» {}",
        "class F { F(«→int a») {} }",
        "record F(int «a→b») {}",
        "enum F { A«→, B» }",
        "import «a→b».T;\nclass F { T m() { return null; } }",
        "import «a→b».*;\nclass F { T m() { return null; } }",
        "package «a→b»;\nclass F {}",
    ];
    let stay = ["class F { int m() { return «1→2»; } }", "«→import a.T;\n»class F {}"];
    check_each(Java, "F.java", "class U { F f; }", &reach, &stay);
}

#[test]
fn csharp() {
    let reach = [
        "class F { void M(«→int a») {} }",
        "class F { public int A { get; «set;→» } }",
        "class F { public int this[«int→string» a] => 1; }",
        "namespace «A→B»;\nclass F {}",
        "namespace «A→B» { class F {} }",
        "using «A→B»;\nclass F { T t; }",
        "static class E { public static void Go(this object o«→, int a») {} }",
    ];
    let stay = ["class F { int M() => «1→2»; }", "class F { int A { get { return «1→2»; } } }"];
    check_each(CSharp, "m.cs", "class U { void M(F f) { f.Go(); } }", &reach, &stay);
}

#[test]
fn php() {
    let reach = [
        "<?php function f(«→$a») {}",
        "<?php function f() { return «1→''»; }",
        "<?php\n/** @return «A→B» */\nfunction f(): object {}",
        "<?php class A { function go(«→$a») {} }",
        "<?php class A { public «int→string» $size; }",
    ];
    let stay = ["<?php function f(): int { return «1→2»; } // «a→b»"];
    check_each(Php, "m.php", "<?php f(); $x->go(); $x->size;", &reach, &stay);
}

#[test]
fn ruby() {
    let reach = [
        "def f(«→a») end",
        "class A\n  def valid?(«→a») end\nend",
        "class A\n  attr_reader :«size→length»\nend",
    ];
    let stay = ["def f\n  «1→2»\nend", "class A\n  def other(«→a») end\nend"];
    check_each(Ruby, "m.rb", "f\nx.valid?\nx.size", &reach, &stay);
}

#[test]
fn dart() {
    let reach = [
        "int f(«→int a») => 1;",
        "final f = () => «1→''»;",
        "class F { void go({int «a→b» = 0}) {} }",
        "class F { F.named(«→int a»); }",
        "class F { «int→String» get size => throw 1; }",
        "enum F { a«→, b» }",
        "typedef F = «int→String»;",
        "extension on Object { void go(«→int a») {} }",
        "import '«a→b».dart';\nT f() => T();",
        "«export 'a.dart';→»\nint other() => 1;",
    ];
    let stay = [
        "int f() => «1→2»;",
        "class F { int go() { return «1→2»; } }",
        "/// «a→b»\nclass F {}",
        "int f() => 1;\nint other(«→int a») => 1;",
    ];
    check_each(
        Dart,
        "m.dart",
        "import 'm.dart';\nvoid u(F x) { f(); x..go(); x.size; }",
        &reach,
        &stay,
    );
}

#[test]
fn a_language_without_a_grammar_follows_the_words_around_the_edit() {
    let fixture = "//- shapes.ex\ndef area(\n  «w→width»\n)\nend\ndef far() end
//- hit_a.ex\narea(1)\n//- hit_b.ex\nrequire 'shapes'\n//- spared.ex\nfar";
    check(None, fixture);
}
