//! `impact` after an edit in a body, on Django with its own tests, beside the hook for that edit.

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::bench::figure::{Figure, Target, median, number};
use crate::bench::host::Host;
use crate::bench::processes::wait_for_quiet;
use crate::bench::stage::Bench;
use crate::bench::subject::{DJANGO, Server};
use crate::projects::django_tests;

const WHAT: &str = "Warm `impact` after an edit in a body, beside the hook for that edit";

pub(super) fn measure(bench: &Bench, server: Server) -> Result<Vec<Figure>> {
    let stage = bench.stage_with(server, &DJANGO, django_tests()?)?;
    stage.trust()?;
    let (files, host) = (&stage.files, Host::start(&stage.sandbox, DJANGO.functions[0].0)?);
    let mut pairs = Vec::new();
    for &function @ (file, name) in bench.warm_up_and_samples(&DJANGO.functions.repeat(2)) {
        let edited = DJANGO.with_statement(files, function)?;
        wait_for_quiet(&[host.daemon]);
        let told = host.edit(files, &edited)?;
        let began = Instant::now();
        let details = host.impact()?;
        pairs.push(bench.sample(name, [began.elapsed(), told.time]));

        let own_tests = file.replace("django/utils/", "tests/utils_tests/test_");
        let mut tests = details["tests"].as_array().into_iter().flatten();
        ensure!(details["changed"][0]["name"] == name, "{name}: {}", details["changed"]);
        ensure!(tests.any(|it| it["path"] == own_tests), "{name}: `impact` misses {own_tests}");
        host.edit(&edited, files)?;
    }
    // The first call reads every file.
    let note = format!("the first takes {} ms", number(median([pairs[0][0]])));
    let case = format!("{} with its tests, {}", DJANGO.project.label()?, server.label());
    Ok(vec![Figure { note, ..Figure::of(WHAT, &case, &pairs[1..], Target::Within(2.0, 1.0)) }])
}
