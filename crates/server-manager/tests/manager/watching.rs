//! The watcher, and what servers hear of it.

use std::fs;

use serde_json::json;
use warden_files::{Changes, Events, Watch, Watches};
use warden_testkit::{Script, Step};

use crate::patiently;
use crate::rig::Rig;

const EVENTS: &str = "workspace/didChangeWatchedFiles";

struct Watcher(Watch, Changes);

impl Watcher {
    async fn new(rig: &Rig) -> Self {
        Self::on(rig.manager.watch(rig.files.root()).unwrap()).await
    }

    /// In a checkout that is too large to be rescanned for nothing.
    async fn of_large(rig: &Rig, events: Events) -> Self {
        fs::create_dir(rig.files.path(".git")).unwrap();
        (0..2_100).for_each(|number| drop(rig.files.write(&format!("many/{number}"), "")));
        let watches = Watches::new(rig.files.home()).with_events(events);
        Self::on(watches.get(rig.files.root()).unwrap()).await
    }

    async fn on(watch: Watch) -> Self {
        watch.barrier(patiently()).await.unwrap();
        let changes = watch.subscribe();
        Self(watch, changes)
    }

    fn name(&self, path: &std::path::Path) -> String {
        path.strip_prefix(self.0.root()).unwrap().to_str().unwrap().replace('\\', "/")
    }

    async fn changes(&self) -> Vec<String> {
        self.0.barrier(patiently()).await.unwrap();
        let sources = self.1.take().into_iter().filter(|change| !change.ignored);
        sources.map(|change| format!("{:?} {}", change.kind, self.name(&change.path))).collect()
    }

    async fn files(&self) -> Vec<String> {
        self.0.barrier(patiently()).await.unwrap();
        self.0.files(|_| true).iter().map(|(path, _)| self.name(path)).collect()
    }
}

#[tokio::test]
async fn the_barrier_misses_no_write_and_leaves_nothing_behind() {
    let rig = Rig::new(Script::new()).await;
    let (before, watcher) = (rig.files.snapshot(), Watcher::new(&rig).await);
    assert!(watcher.changes().await.is_empty());
    assert_eq!(rig.files.snapshot(), before);
    for round in 0..300 {
        rig.files.write("a.fake", format!("{round:03}"));
        assert_eq!(watcher.changes().await, ["Changed a.fake"]);
    }
}

#[tokio::test]
async fn a_stream_and_rescans_miss_no_change_and_leave_no_marker() {
    for events in [Events::Stream, Events::None] {
        let rig = Rig::new(Script::new()).await;
        let (files, watcher) = (&rig.files, Watcher::of_large(&rig, events).await);
        for round in 0..20 {
            files.write("a.fake", "x".repeat(round));
            assert_eq!(watcher.changes().await, ["Changed a.fake"], "{events:?}");
        }
        files.write("new/deep/b.fake", "");
        assert_eq!(watcher.changes().await, ["Created new/deep/b.fake"]);
        // Wine passes over a rename that changes only case.
        let steps: &[_] = if cfg!(windows) { &["new", "aside", "New"] } else { &["new", "New"] };
        steps.windows(2).for_each(|it| fs::rename(files.path(it[0]), files.path(it[1])).unwrap());
        assert_eq!(watcher.changes().await, ["Created New/deep/b.fake", "Deleted new/deep/b.fake"]);
        (0..300).for_each(|number| drop(files.write(&format!("many/{number}"), "burst")));
        assert_eq!(watcher.changes().await.len(), 300);

        drop(watcher);
        let names = fs::read_dir(files.path(".git")).unwrap().flatten().map(|it| it.file_name());
        assert!(!format!("{:?}", Vec::from_iter(names)).contains("warden"));
    }
}

#[tokio::test]
async fn a_stream_whose_marker_is_lost_is_rescanned() {
    let rig = Rig::new(Script::new()).await;
    let watcher = Watcher::of_large(&rig, Events::Stream).await;
    fs::remove_dir_all(rig.files.path(".git")).unwrap();
    for text in ["one", "three"] {
        rig.files.write("a.fake", text);
        assert_eq!(watcher.changes().await, ["Changed a.fake"]);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_stream_follows_a_linked_folder_that_was_made_anew() {
    let (rig, outside) = (Rig::new(Script::new()).await, warden_testkit::Sandbox::new());
    let file = outside.write("lib/b.fake", "");
    warden_testkit::symlink(outside.path("lib"), rig.files.path("lib"));
    let Watcher(watch, changes) = Watcher::of_large(&rig, Events::Stream).await;
    fs::remove_dir_all(outside.path("lib")).unwrap();
    outside.write("lib/b.fake", "anew");
    watch.doubt_events();
    // The second has the events that the rescan overtook.
    for _ in 0..2 {
        watch.barrier(patiently()).await.unwrap();
    }
    changes.take();
    outside.write("lib/b.fake", "changed");
    watch.barrier(patiently()).await.unwrap();
    assert!(changes.take().iter().any(|it| it.path == file));
}

#[tokio::test]
async fn folders_are_followed_as_they_come_move_and_go() {
    let rig = Rig::new(Script::new()).await;
    let (files, watcher) = (&rig.files, Watcher::new(&rig).await);
    for _ in 0..30 {
        files.write("x/y/b", "");
        assert_eq!(watcher.changes().await, ["Created x/y/b"]);
        fs::rename(files.path("x"), files.path("z")).unwrap();
        assert_eq!(watcher.changes().await, ["Deleted x/y/b", "Created z/y/b"]);
        files.write("z/y/b", "1");
        assert_eq!(watcher.changes().await, ["Changed z/y/b"]);
        fs::remove_dir_all(files.path("z")).unwrap();
        files.write("z/y/c", "");
        assert_eq!(watcher.changes().await, ["Deleted z/y/b", "Created z/y/c"]);
        files.write("z/y/c", "1");
        assert_eq!(watcher.changes().await, ["Changed z/y/c"]);
        fs::remove_dir_all(files.path("z")).unwrap();
        assert_eq!(watcher.changes().await, ["Deleted z/y/c"]);
    }
}

#[tokio::test]
async fn the_list_of_files_is_the_disks_after_any_operations() {
    let rig = Rig::new(Script::new()).await;
    let (files, watcher) = (&rig.files, Watcher::new(&rig).await);
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..400 {
        for _ in 0..random.usize(1..6) {
            let operation = random.u8(..6);
            let mut folder = || {
                let depth = random.usize(1..4);
                (0..depth).fold(files.root().to_owned(), |p, _| p.join(random.u8(..2).to_string()))
            };
            let (from, to) = (folder(), folder());
            let _ = match operation {
                0 => fs::remove_dir_all(from),
                1 | 2 => fs::rename(from, to),
                _ => fs::create_dir_all(&to)
                    .and_then(|()| fs::write(to.join(format!("f{round}")), "")),
            };
        }
        let all = ignore::WalkBuilder::new(files.root()).standard_filters(false).build().flatten();
        let mut on_disk: Vec<_> =
            all.filter(|it| it.path().is_file()).map(|it| watcher.name(it.path())).collect();
        on_disk.sort();
        assert_eq!(watcher.files().await, on_disk, "round {round}");
    }
}

#[tokio::test]
async fn the_root_can_be_replaced() {
    let rig = Rig::new(Script::new()).await;
    let watcher = Watcher::new(&rig).await;
    fs::remove_dir_all(rig.files.root()).unwrap();
    assert_eq!(watcher.changes().await, ["Deleted a.fake"]);
    rig.files.write("b", "");
    assert_eq!(watcher.changes().await, ["Created b"]);
    fs::rename(rig.files.root(), rig.files.home().join("away")).unwrap();
    rig.files.write("c", "");
    assert_eq!(watcher.changes().await, ["Deleted b", "Created c"]);
    rig.files.write("d", "");
    assert_eq!(watcher.changes().await, ["Created d"]);
}

#[tokio::test]
async fn ignored_files_caches_and_worktrees_are_left_out() {
    let rig = Rig::new(Script::new()).await;
    let (files, watcher) = (&rig.files, Watcher::new(&rig).await);
    files.write(".gitignore", "/out\n*.log\n");
    files.write("sub/.gitignore", "!kept.log\n");
    files.write("tree/a", "");
    assert!(watcher.files().await.contains(&"tree/a".to_owned()));
    files.write("tree/.git", "gitdir: /repo/.git/worktrees/tree\n");
    for file in "out/a a.log sub/kept.log node_modules/a env/a env/pyvenv.cfg tree/a".split(' ') {
        files.write(file, "");
    }
    let kept = [".gitignore", "a.fake", "sub/.gitignore", "sub/kept.log"];
    assert_eq!(watcher.files().await, kept);
    files.write(".gitignore", "*.log\n");
    assert!(watcher.files().await.contains(&"out/a".to_owned()));
}

#[tokio::test]
async fn a_server_gets_the_events_that_it_registered_for() {
    let watchers = json!({ "watchers": [
        { "globPattern": "**/*.{cfg,ini}" },
        { "globPattern": { "baseUri": "$ROOT/sub", "pattern": "*.new" }, "kind": 1 },
    ]});
    let script = Script::new().on("initialized", [Step::register("w", EVENTS, watchers)]);
    let rig = Rig::new(script).await;
    let (_lease, server) = rig.start().await;
    rig.until_answered("client/registerCapability", 1).await;
    let (files, mut seen) = (&rig.files, 0);
    let mut events = async || {
        server.sync(patiently()).await.unwrap();
        let batches = rig.received(&server, EVENTS).await;
        let fresh = batches[std::mem::replace(&mut seen, batches.len())..].iter();
        let name = |uri: &str| uri.rsplit('/').next().unwrap().to_owned();
        let events = fresh.flat_map(|batch| batch["changes"].as_array().unwrap());
        let mut events: Vec<_> = events
            .map(|it| format!("{} {}", it["type"], name(it["uri"].as_str().unwrap())))
            .collect();
        events.sort();
        events.dedup();
        events
    };
    for file in ["deep/er/a.cfg", "sub/b.new", "c.new", "d.txt"] {
        files.write(file, "");
    }
    assert_eq!(events().await, ["1 a.cfg", "1 b.new"]);
    files.write("deep/er/a.cfg", "1");
    files.write("sub/b.new", "1");
    assert_eq!(events().await, ["2 a.cfg"]);
    fs::remove_dir_all(files.path("deep")).unwrap();
    assert_eq!(events().await, ["3 a.cfg"]);
}

#[tokio::test]
async fn an_ignored_source_is_announced_before_the_server_has_registered() {
    let rig = Rig::new(Script::new()).await;
    rig.files.write(".gitignore", "*.gen.*\n");
    let (_lease, server) = rig.start().await;
    rig.files.write("api.gen.fake", "def total\n");
    rig.files.write("api.gen.txt", "");
    server.sync(patiently()).await.unwrap();
    let told = format!("{:?}", rig.received(&server, EVENTS).await);
    assert!(told.contains("api.gen.fake") && !told.contains("api.gen.txt"), "{told}");
}

#[tokio::test]
async fn a_server_that_registers_late_hears_of_every_file_before_it_has() {
    let mut rig = Rig::new(Script::new()).await;
    rig.launch.behaviour.habits = warden_catalog::Habits::Typescript;
    let (_lease, server) = rig.start().await;
    rig.files.write("rates.json", "{}");
    server.sync(patiently()).await.unwrap();
    let told = format!("{:?}", rig.received(&server, EVENTS).await);
    assert!(told.contains("rates.json"), "{told}");
}

#[tokio::test]
async fn a_server_that_hears_no_events_restarts_when_its_project_file_changes() {
    let mut rig = Rig::new(Script::new()).await;
    rig.launch.project_files = vec!["fake.json".into()];
    let lease = rig.start().await.0;
    rig.files.write("fake.json", "{}");
    rig.hover(&lease).await.unwrap();
    assert_eq!(rig.peer.starts().len(), 2);
}

#[tokio::test]
async fn an_install_restarts_the_server_and_a_cache_does_not() {
    let mut rig = Rig::new(Script::new()).await;
    rig.files.write("env/lib/v3/packages/old/a", "");
    rig.launch.package_folders = vec![rig.files.path("env/lib/*/packages")];
    let lease = rig.start().await.0;
    for (file, starts) in [(".cache/a", 1), ("__pycache__/a", 1), ("new/a", 2), ("new/b", 2)] {
        rig.files.write(&format!("env/lib/v3/packages/{file}"), "");
        rig.hover(&lease).await.unwrap();
        assert_eq!(rig.peer.starts().len(), starts, "{file}");
    }
}
