//! What a project's settings and lists of packages say to pytest.

use std::path::{Path, PathBuf};

use crate::Sources;
use crate::text::extension;
use crate::word::occurrences;

/// By a word in a plugin's name, its fixtures that projects override. The first are pytest's own.
const OF_PLUGINS: [(&str, &str); 10] = [
    ("", "cache capfd caplog capsys monkeypatch tmp_path tmpdir anyio_backend"),
    ("asyncio", "event_loop event_loop_policy"),
    (
        "django",
        "client async_client admin_client admin_user db transactional_db django_db_setup settings rf live_server",
    ),
    ("flask", "client config live_server"),
    ("mock", "mocker"),
    ("playwright", "base_url page browser context browser_context_args browser_type_launch_args"),
    ("recording", "vcr_config vcr_cassette_dir"),
    ("celery", "celery_config celery_app"),
    ("docker", "docker_compose_file"),
    ("faker", "faker faker_seed faker_locale"),
];

/// The files that may hold settings or list packages, from a file's folder up to the checkout's top.
pub(crate) fn around(file: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for folder in file.ancestors().skip(1) {
        let entries =
            [folder.read_dir(), folder.join("requirements").read_dir()].into_iter().flatten();
        let paths = entries.flatten().flatten().map(|it| it.path());
        found.extend(
            paths.filter(|it| {
                matches!(extension(it), "toml" | "ini" | "cfg" | "txt" | "in" | "lock")
            }),
        );
        if warden_catalog::is_checkout(folder) {
            break;
        }
    }
    found
}

/// Whether pytest, or a plugin that the project around a file lists, has a fixture of this name.
pub(super) fn is_of_plugin(sources: &Sources<'_>, file: &Path, name: &str) -> bool {
    let is_listed = |plugin: &str| {
        let names = [format!("pytest-{plugin}"), format!("pytest_{plugin}")];
        let lists_it = |text: String| {
            names.iter().any(|it| text.contains(it)) || (plugin == name && text.contains(name))
        };
        around(file).iter().any(|it| lists_it(sources.text(it).to_lowercase()))
    };
    let mut having = OF_PLUGINS.iter().filter(|it| it.1.split(' ').any(|it| it == name));
    having.any(|(plugin, _)| plugin.is_empty() || is_listed(plugin))
}

/// Whether a plugin may request a fixture of this name by itself. Its one-word fixtures are for tests.
pub(crate) fn is_requested_by_plugin(name: &str) -> bool {
    name.contains('_') && OF_PLUGINS.iter().any(|it| it.1.split(' ').any(|it| it == name))
}

/// Whether the settings around a module may load it as a plugin.
pub(super) fn may_load(sources: &Sources<'_>, module: &Path, name: &str) -> bool {
    around(module).iter().map(|it| sources.text(it)).any(|text| {
        (text.contains("pytest11") || text.contains("-p "))
            && occurrences(&text, name).next().is_some()
    })
}

/// Where the option `usefixtures` has this name, in the settings around a file.
pub(super) fn requests(sources: &Sources<'_>, file: &Path, name: &str) -> Vec<(PathBuf, usize)> {
    let mut found = Vec::new();
    for path in around(file) {
        let text = sources.text(&path);
        let is_in_option = |at: &usize| {
            let key = text[..*at].rsplit_once('=').and_then(|it| it.0.lines().next_back());
            key.is_some_and(|it| it.trim() == "usefixtures")
                && !text[*at..].lines().next().is_some_and(|it| it.contains('='))
        };
        found.extend(occurrences(&text, name).filter(is_in_option).map(|at| (path.clone(), at)));
    }
    found
}
