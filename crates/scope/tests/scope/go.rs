//! What an edit to Go reaches.

use warden_scope::Language::Go;

use crate::fixture::{check, check_each};

#[test]
fn surfaces() {
    let reach = [
        "package p\nfunc F(a int«→, b int») int { return 1 }",
        "package p\ntype F struct { «A→B» int }",
        "package p\ntype F struct { «A, B→B, A» int }",
        "package p\ntype F struct { «A→B» }",
        "package p\ntype F interface { M(«→int») }",
        "package p\ntype F int\nfunc (f *F) «M→N»() {}",
        "package p\nconst (\n  A = iota«→\n  B»\n  F\n)",
        "package p\nvar F = g()\nfunc g() «int→string» { panic(1) }",
        "package p\nimport x \"«a→b»\"\nfunc F() x.T { panic(1) }",
        "package p\nimport \"«a→b»/x\"\nfunc F() x.T { panic(1) }",
        "«→//go:build linux\n\n»package p\nfunc F() {}",
        "package «p→q»\nfunc F() {}",
    ];
    let stay = [
        "package p\n// «a→b»\nfunc F() int { return «1→2» }",
        "package p\nvar F = g()\nfunc g(«→a ...int») int { return 1 }",
        "package p\nimport (\n  \"a\"«→\n  \"b\"»\n)\nfunc F() a.T { panic(1) }",
        "package p\nfunc F() {}«→\nfunc G() {}»",
    ];
    check_each(Go, "m.go", "package p\nfunc use() { _ = F }", &reach, &stay);
}

#[test]
fn packages_across_modules() {
    check(
        Go,
        r#"//- core/go.mod
module shop.test/core
//- core/prices/hit_type.go
package prices
type Box struct{}
//- core/prices/grow.go
package prices
func (b Box) Grow(«→by int») {}
//- core/prices/hit_make.go
package prices
func Make() Box { return Box{} }
//- app/go.mod
module shop.test/app
//- app/hit.go
package app
import p "shop.test/core/prices"
var _ Grower = p.Make()
//- app/hit_dot.go
package app
import . "shop.test/core/prices"
var _ = Make()
//- app/namesake.go
package app
import "shop.test/app/prices"
var _ = prices.Make().Grow()"#,
    );
}
