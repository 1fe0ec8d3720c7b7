//! Which ignored files the sources import.

use std::path::PathBuf;

use warden_scope::{Language, needs_no_import};

use crate::fixture::{Repository, ample};

/// Of the files below `out`, those whose names hold `hit` must be found.
#[track_caller]
fn check(language: Language, fixture: &str) {
    let mut repository = Repository::new(language, fixture);
    let names = fixture.split("//- ").filter_map(|it| it.lines().next());
    let mut names = Vec::from_iter(names.filter(|it| it.contains("out/")));
    let others: Vec<PathBuf> = names.iter().map(|it| repository.root.join(it)).collect();
    let importers = repository.index.seeming_importers(&others, ample());
    let mut found = repository.index.imported_among(&others, importers);
    found.extend(others.into_iter().filter(|it| needs_no_import(it)));
    let mut found = Vec::from_iter(found.iter().map(|it| repository.name(it)));
    names.retain(|it| it.contains("hit"));
    found.sort();
    names.sort();
    assert_eq!(found, names);
}

#[test]
fn a_script_must_import_the_very_file() {
    check(
        Language::TypeScript,
        "//- tsconfig.json\n{\"compilerOptions\": {\"paths\": {\"#api\": [\"./out/hit_alias.ts\"]}}}
//- a.ts\nimport './out/hit.js'; import '#api'; import './keys'; read('./out/account.json')
//- keys.ts\nexport {}
//- out/hit.ts\nexport { default } from './hit_data.json'
//- out/hit_data.json\n{}
//- out/hit_alias.ts\nexport {}
//- out/hit_types.d.ts\nexport {}
//- out/hit_global.ts\ndeclare const rate: 1
//- out/plain.ts
const key = 1
//- out/keys.ts\nexport { default } from './account.json'
//- out/account.json\n{}",
    );
}

#[test]
fn elsewhere_a_name_will_do() {
    check(
        Language::Python,
        "//- a.py\nfrom out import hit\nkeys = 1
//- out/hit.py\nfrom .hit_far import b
//- out/hit_far.py\nb = 1
//- out/keys.py\nimport token_of
//- out/token_of.py\n
//- b.py\nimport secrets, hit_top\nfrom conf import settings
//- out/hit_top.py\n
//- out/settings.py\n
//- out/secrets.py\n",
    );
    check(
        Language::Php,
        "//- a.php\nrequire 'a-hit.php'; // config\n//- out/a-hit.php\n\n//- out/a-config.php\n",
    );
    check(
        Language::Go,
        "//- a.go\nimport \"m/out/api\"\n//- out/api/hit.go\n\n//- out/keys/a.go\n",
    );
    check(Language::Rust, "//- a.rs\nmod hit;\n//- out/hit/mod.rs\n\n//- out/keys.rs\n");
    check(Language::C, "//- a.c\n#include \"hit.h\"\n//- out/hit.h\n\n//- out/keys.h\n");
}
