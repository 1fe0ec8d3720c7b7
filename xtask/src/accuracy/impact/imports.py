"""Prints as JSON, for each Python file among the arguments, those others that importing it runs."""

import ast
import json
import sys
from pathlib import PurePosixPath

files = sys.argv[1:]


def parts(path):
    return PurePosixPath(path.removeprefix("src/")).with_suffix("").parts


modules = {tuple(part for part in parts(path) if part != "__init__"): path for path in files}


def imported(path):
    package = parts(path)[:-1]
    yield package
    for end in range(len(package) + 1):
        yield (*package[:end], "conftest")
    for node in ast.walk(ast.parse(open(path, "rb").read())):
        if isinstance(node, ast.Import):
            yield from (tuple(name.name.split(".")) for name in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else ()
            start += tuple(node.module.split(".")) if node.module else ()
            yield from ((*start, name.name) for name in node.names)


def loaded(path):
    names = {name[:end] for name in imported(path) for end in range(1, len(name) + 1)}
    return [modules[name] for name in names if name in modules]


print(json.dumps({path: loaded(path) for path in files}))
