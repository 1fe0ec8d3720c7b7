"""Makes one call with rope in the current folder. The one argument is the call, as JSON."""

import json
import sys
from pathlib import Path
from typing import NotRequired, TypedDict

from rope.base.project import Project
from rope.refactor.change_signature import (
    ArgumentAdder,
    ArgumentReorderer,
    ChangeSignature,
)
from rope.refactor.importutils import ImportOrganizer
from rope.refactor.move import MoveGlobal
from rope.refactor.rename import Rename


class Call(TypedDict):
    action: str
    file: str
    names: list[str]
    offset: int
    new_name: NotRequired[str]
    parameters: NotRequired[list[str]]
    payload: NotRequired[dict[str, str]]


def move(project: Project, call: Call) -> None:
    source = project.get_file(call["file"])
    # rope moves only to a module that exists, and one name at a time.
    target = Path(call["new_name"])
    target.parent.mkdir(exist_ok=True)
    for path in (target, target.with_name("__init__.py")):
        path.touch()
    # rope would leave a relative import of the moved name behind, but it can make those absolute.
    for file in project.get_python_files():
        text = project.get_file(file.path).read()
        mentions = any(name in text for name in call["names"])
        if mentions and (changes := ImportOrganizer(project).relatives_to_absolutes(file)):
            project.do(changes)
    for name in call["names"]:
        module = project.get_pymodule(source)
        _, line = module[name].get_definition_location()
        start = module.lines.get_line_start(line)
        offset = module.source_code.index(name, start)
        mover = MoveGlobal(project, source, offset)
        project.do(mover.get_changes(project.get_file(call["new_name"])))


def change_signature(project: Project, call: Call) -> None:
    signature = ChangeSignature(project, project.get_file(call["file"]), call["offset"])
    # Variadic parameters are not among these.
    old = [name for name, _ in signature.get_args()]
    kept = [old.index(name) for name in call["parameters"] if name in old]
    changers: list[ArgumentReorderer | ArgumentAdder] = []
    if kept != sorted(kept):
        changers.append(ArgumentReorderer(kept))
    for name, value in call.get("payload", {}).items():
        changers.append(ArgumentAdder(call["parameters"].index(name), name, value=value))
    project.do(signature.get_changes(changers, in_hierarchy=signature.is_method()))


def rename(project: Project, call: Call) -> None:
    renamer = Rename(project, project.get_file(call["file"]), call["offset"])
    project.do(renamer.get_changes(call["new_name"], in_hierarchy=renamer.is_method()))


def main() -> None:
    call: Call = json.loads(sys.argv[1])
    project = Project(".", ropefolder=None, source_folders=["src"], ignored_resources=[".venv"])
    project.prefs.imports.preferred_import_style = "from-global"
    actions = {"move": move, "change_signature": change_signature, "rename": rename}
    try:
        actions[call["action"]](project, call)
    except Exception as error:  # noqa: BLE001 (a crash in rope counts as a refusal too)
        sys.exit(f"Refused: {error!r}")


if __name__ == "__main__":
    main()
