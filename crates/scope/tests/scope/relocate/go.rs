use super::{check, refused};

#[test]
fn within_a_package_only_imports_change() {
    check(
        "a.go",
        "Cart,limit",
        "b.go",
        r#"
//- go.mod
module shop.test
//- a.go
// A licence.

// Package shop sells.
package shop

import (
	"fmt"
«	"math"

	yaml "gopkg.in/other.v3"
→»)

const (
«	// limit is high.
	limit = 9
→»	floor = 0
)

«type Cart struct{ node yaml.Node }

→»func show(math int) { fmt.Println(math, limit) }
«
func (c *Cart) Total() float64 { return math.Pi }
→»//- +b.go
// A licence.

package shop

import (
	"math"

	yaml "gopkg.in/other.v3"
)

// limit is high.
const limit = 9

type Cart struct{ node yaml.Node }

func (c *Cart) Total() float64 { return math.Pi }
"#,
    );
}

#[test]
fn across_packages_names_are_qualified_and_exported() {
    check(
        "a/a.go",
        "round",
        "b/b.go",
        r#"
//- go.mod
module shop.test
//- a/a.go
package a

«// round rounds.
func round(n int) int { return n }→import b2 "shop.test/b"»

func Total(b int) int { return «round→b2.Round»(b) }
//- a/a_test.go
package a

import (
	"testing"
«→
	"shop.test/b"
»)

func TestRound(t *testing.T) { _ = map[int]int{«round→b.Round»(1): 1} }
//- +b/b.go
package b

// Round rounds.
func Round(n int) int { return n }
"#,
    );
}

#[test]
fn a_package_with_an_init_stays_loaded() {
    check(
        "a/a.go",
        "T",
        "b/b.go",
        r#"
//- go.mod
module shop.test
//- a/a.go
package a

«var T = map[int]int{}→import "shop.test/b"»

func init() { «→b.»T[1] = 2 }
//- +b/b.go
package b

var T = map[int]int{}
//- main.go
package main

import (
	«→_ »"shop.test/a"
«→	"shop.test/b"
»)

var x = «a→b».T
"#,
    );
}

#[test]
fn what_would_not_compile_is_named() {
    let cases = [
        ("b/b.go", "an import cycle", "const N = 1\nfunc F() int { return N }\nvar X = F()\n"),
        (
            "b/b.go",
            "a.go:2: `T.n` is private",
            "type T struct{ n int }\nfunc F(t T) int { return t.n }\n",
        ),
        ("b/b.go", "`T.n` is private", "type T struct{ n int }\nvar F = T{1}\n"),
        ("b/b.go", "`N` means something else", "const n, N = 1, 2\nconst F = n\n"),
        (
            "a/b.go",
            "use `n` as they load",
            "var n int\nfunc id() int { n++; return n }\nvar G = id()\nvar F = id()\n",
        ),
        ("a/b_linux.go", "different conditions", "func F() {}\n"),
        ("b/b.go", "is a program", "func F() {}\nvar X = F\n//- b/main.go\npackage main\n"),
        ("b/internal/c/c.go", "is internal", "func F() {}\nvar X = F\n"),
        ("b/b.go", "where `odd` comes from", "import \"x.test/strange\"\nvar F = odd.X\n"),
    ];
    for (to, reason, fixture) in cases {
        refused(
            "a/a.go",
            "F",
            to,
            reason,
            &format!("//- go.mod\nmodule shop.test\n//- a/a.go\npackage a\n{fixture}"),
        );
    }
}
