"""report_tests.py REPORT RUNNER TESTS...: runs tests, and writes each result to REPORT as soon as it is known."""

import fnmatch
import glob
import importlib.util
import itertools
import json
import os
import pathlib
import runpy
import sys
import traceback
import unittest


def say(event, file=None, name="", message=""):
    first, _, rest = message.partition("\n")
    # unittest follows `a != b` with a diff, which cannot be read on one line.
    if " != " in first and any(line.startswith(("- ", "+ ")) for line in rest.splitlines()):
        message = first
    # A test may fork, and its child come back here.
    if os.getpid() == PROCESS:
        REPORT.write(json.dumps({"event": event, "file": file and str(file), "name": name, "message": message[:2000]}) + "\n")
        REPORT.flush()


class PytestPlugin:
    is_cut = is_idle = False

    def __init__(self, tests):
        self.tests = tests

    def pytest_load_initial_conftests(self, early_config):
        named = early_config.known_args_namespace.file_or_dir
        named[:] = [it for it in named if not any(is_excluded(early_config, step) for step in way_to(early_config, it))]

    def pytest_configure(self, config):
        self.root = str(config.rootdir)

    def pytest_sessionstart(self, session):
        """Drops the files that the project excludes, since pytest runs whatever is named."""
        config = session.config

        def is_ignored(step):
            hook = session.gethookproxy(step.dirpath()).pytest_ignore_collect
            return is_excluded(config, step) or hook(collection_path=pathlib.Path(step), path=step, config=config)

        ignored = {test for test in self.tests if any(map(is_ignored, way_to(config, test)))}
        config.args[:] = [arg for arg in config.args if arg not in ignored]
        # The workers of xdist start from these.
        given = config.invocation_params
        object.__setattr__(given, "args", tuple(arg for arg in given.args if arg not in ignored))
        self.is_idle = ignored.issuperset(self.tests)
        if self.is_idle:
            sys.modules["pytest"].exit("no tests", 5)

    def place(self, node):
        file, _, name = node.partition("::")
        return os.path.normpath(os.path.join(self.root, file)), name

    def note(self, report):
        lines = str(report.longrepr or "").splitlines()
        errors = [line[1:].strip() for line in lines if line.startswith("E ")]
        say(report.outcome, *self.place(report.nodeid), "\n".join(errors or lines[-3:]))

    def pytest_collectreport(self, report):
        if not report.passed:
            self.note(report)

    def pytest_deselected(self, items):
        for item in items:
            say("skipped", *self.place(item.nodeid))

    def pytest_runtest_logstart(self, nodeid):
        say("began", *self.place(nodeid))

    def pytest_runtest_logreport(self, report):
        if report.outcome in ("failed", "skipped") or (report.passed and report.when == "call"):
            self.note(report)

    def pytest_keyboard_interrupt(self):
        self.is_cut = not self.is_idle

    def pytest_sessionfinish(self, session):
        self.is_cut = self.is_cut or session.shouldstop or session.shouldfail


def way_to(config, test):
    """The folders that a plain `pytest` passes on its way down to a file, and the file, as its older kind of path."""
    root = config.rootdir
    starts = {os.getcwd(), str(root)}
    for pattern in config.getini("testpaths"):
        starts.update(map(os.path.normpath, glob.glob(os.path.join(glob.escape(str(root)), pattern), recursive=True)))
    return list(itertools.takewhile(lambda it: str(it) not in starts, type(root)(test).parts(reverse=True)))[::-1]


def is_excluded(config, step):
    """Whether the settings exclude a path, which is known before any `conftest.py` is loaded."""
    options = config.known_args_namespace
    return (str(step) in map(os.path.abspath, options.ignore or [])
            or any(fnmatch.fnmatch(str(step), os.path.abspath(it)) for it in options.ignore_glob or [])
            or step.isdir() and any(map(step.fnmatch, config.getini("norecursedirs"))))


def run_pytest(tests):
    if not importlib.util.find_spec("pytest"):
        return say("missing")
    import pytest

    cache = os.path.join(os.path.dirname(REPORT.name), "cache")
    options = ["--maxfail=0", "--continue-on-collection-errors", "--color=no", "-o", "cache_dir=" + cache]
    # A few of the tests never reach the coverage that a project demands of all.
    options += ["--no-cov"] if importlib.util.find_spec("pytest_cov") else []
    plugin = PytestPlugin(tests)
    status = pytest.main(options + tests, plugins=[plugin])
    if status in (0, 1, 5) and not plugin.is_cut:
        say("ended")
    # 5 says that there was no test, which the report shows.
    return 0 if status == 5 else status


def run_unittest(runner, tests):
    modules = [test for test in tests if test != "--"]

    def place(test):
        test = getattr(test, "test_case", test)
        name = test.id()
        for module in modules:
            file = os.path.abspath(module.replace(".", os.sep) + ".py")
            if name.startswith(module + "."):
                return file, name[len(module) + 1:]
            if "(" + module + "." in name or "(" + module + ")" in name:
                return file, name
            if type(test).__name__ == "_FailedTest" and ("." + module).endswith("." + test._testMethodName):
                return file, ""
        return getattr(sys.modules.get(type(test).__module__), "__file__", None), name

    def report(method, event):
        original = getattr(unittest.TextTestResult, method)

        def reporting(self, test, *details):
            error = details[-1] if details and isinstance(details[-1], tuple) else None
            message = "".join(traceback.format_exception_only(*error[:2])) if error else ""
            if method != "addSubTest":
                say(event, *place(test), message)
            elif error:
                file, name = place(test)
                say(event, file, name + details[0].id()[len(test.id()):], message)
            return original(self, test, *details)

        setattr(unittest.TextTestResult, method, reporting)

    events = {"began": "startTest", "passed": "addSuccess addExpectedFailure", "skipped": "addSkip",
              "failed": "addError addFailure addSubTest addUnexpectedSuccess"}
    for event, methods in events.items():
        for method in methods.split():
            report(method, event)
    run, ended = unittest.TextTestRunner.run, []

    def run_to_end(self, test):
        result = run(self, test)
        ended.append(not result.shouldStop)
        return result

    unittest.TextTestRunner.run = run_to_end
    try:
        if runner == "django":
            sys.argv = ["manage.py", "test", "--noinput"] + tests
            runpy.run_path("manage.py", run_name="__main__")
        else:
            unittest.main(module=None, argv=["unittest"] + tests)
    except SystemExit as end:
        return 0 if end.code == 5 else end.code
    finally:
        if ended and ended[-1]:
            say("ended")


if __name__ == "__main__":
    REPORT, PROCESS, runner, tests = open(sys.argv[1], "w"), os.getpid(), sys.argv[2], sys.argv[3:]
    sys.path[0] = os.getcwd()
    status = run_pytest(tests) if runner == "pytest" else run_unittest(runner, tests)
    for module in list(sys.modules.values()):
        # Asking a lazy module for an attribute would load it.
        file = object.__getattribute__(module, "__dict__").get("__file__") if issubclass(type(module), type(sys)) else None
        if isinstance(file, str):
            say("loaded", os.path.realpath(file))
    sys.exit(status)
