//! `cargo xtask wine`.
//!
//! It needs Debian's `wine` and `gcc-mingw-w64-x86-64`, and micromamba, and is not part of CI. The
//! suites that it leaves out run by name, and do not pass as a whole:
//!
//! - Wine has no git, so the tests that commit fail.
//! - In `manager` a few tests fail, not always the same ones. Wine cannot remove a folder that
//!   holds an open file, and the others depend on timing.
//! - Wine makes no junctions, so `check` is `incomplete` where a copy of the checkout has to link a
//!   folder.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};

use crate::toolchain::{self, Toolchain, installed};

const TARGET: &str = "x86_64-pc-windows-gnu";
const C_COMPILER: &str = "x86_64-w64-mingw32-gcc";
const TY: &str = "1.5.0";

/// Each test program is ended after 20 minutes.
const RUNNER: &str = "timeout 1200 wine";

/// What is run by default, as arguments of `cargo test`.
const RUNS: [&str; 2] = ["--lib --test wire --test edits --test catalog", "--test e2e real_server"];

/// Wine 8 lacks `bcryptprimitives.dll`, from which every Rust program takes this function.
const STAND_IN: &str = "#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) {
    return RtlGenRandom(data, size);
}
";

/// Build the tests for Windows, and run some under Wine. Needs Wine and MinGW
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Passed on to `cargo test` in place of the usual selection, as in `--test e2e setup`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    cargo_args: Vec<String>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    for program in ["wine", "wineserver", C_COMPILER] {
        which::which(program).with_context(|| {
            format!("{program} is missing; Debian has it in wine or gcc-mingw-w64-x86-64")
        })?;
    }
    let rust = Toolchain::provide()?;
    build_startup_objects(&rust)?;
    let cargo = || {
        let mut command = rust.cargo("test", TARGET);
        command.arg("-Zbuild-std").env("RUSTC_BOOTSTRAP", "1");
        command
    };
    toolchain::run(cargo().arg("--no-run"))?;
    // A test cannot ask Cargo for this, since there is none under Wine.
    let server = rust.output.join(TARGET).join("debug/scripted-server.exe");

    let wine = Wine::provide()?;
    let runs = match args.cargo_args.is_empty() {
        true => Vec::from(RUNS.map(|run| Vec::from_iter(run.split(' ').map(String::from)))),
        false => vec![args.cargo_args],
    };
    let mut passed = true;
    for selection in runs {
        let mut test = cargo();
        test.arg("--no-fail-fast").args(selection);
        test.env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", RUNNER);
        test.env("WARDEN_TEST_SCRIPTED_SERVER", on_drive_z(&server));
        // Wine makes no symbolic links, and under `CI` a test that needs them would fail.
        passed &= wine.enter(test.env_remove("CI")).status()?.success();
    }
    ensure!(passed, "tests failed under Wine");
    Ok(())
}

/// The linker wants two objects that `-Zbuild-std` does not build.
fn build_startup_objects(rust: &Toolchain) -> anyhow::Result<()> {
    let libraries = rust.sysroot.join("lib/rustlib");
    let folder = libraries.join(TARGET).join("lib");
    std::fs::create_dir_all(&folder)?;
    for name in ["rsbegin", "rsend"] {
        let mut rustc = Command::new(rust.rustc());
        rustc.args(["--target", TARGET, "--emit=obj", "-o"]).arg(folder.join(format!("{name}.o")));
        rustc.arg(libraries.join(format!("src/rust/library/rtstartup/{name}.rs")));
        toolchain::run(rustc.env("RUSTC_BOOTSTRAP", "1"))?;
    }
    Ok(())
}

/// A Windows 10 of this chore's own, with ty on its `PATH`. Dropping it ends all that runs there.
struct Wine {
    prefix: PathBuf,
    ty: PathBuf,
}

impl Wine {
    fn provide() -> anyhow::Result<Self> {
        let ty = installed(&format!("ty-windows-{TY}"), |folder| {
            toolchain::pip(folder, &["--platform=win_amd64", &format!("ty=={TY}")])
        })?;
        let at = |prefix: &Path| Self { prefix: prefix.into(), ty: ty.clone() };
        let prefix = installed("wine", |prefix| {
            let wine = at(prefix);
            toolchain::run(wine.enter(Command::new("wine").args(["winecfg", "-v", "win10"])))?;
            let source = prefix.join("stand_in.c");
            std::fs::write(&source, STAND_IN)?;
            let library = prefix.join("drive_c/windows/system32/bcryptprimitives.dll");
            toolchain::run(
                Command::new(C_COMPILER).args(["-shared", "-o"]).arg(library).arg(source),
            )
        })?;
        Ok(at(&prefix))
    }

    fn enter<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("WINEPREFIX", &self.prefix).env("WINEPATH", on_drive_z(&self.ty.join("bin")));
        // Without these Wine would offer to download .NET and a browser, and add to the desktop's menu.
        command.env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe=");
        // The locale decides which letters a file's name may have.
        command.env("WINEDEBUG", "-all").env("LC_ALL", "C.UTF-8")
    }
}

impl Drop for Wine {
    fn drop(&mut self) {
        let _ = self.enter(Command::new("wineserver").arg("--kill")).status();
    }
}

/// Wine shows the whole disk as `Z:`.
fn on_drive_z(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', "\\")
}
