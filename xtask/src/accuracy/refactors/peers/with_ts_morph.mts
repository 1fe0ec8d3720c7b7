// Makes one call with ts-morph in the current folder. The one argument is the call, as JSON.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Node, Project, type SourceFile, type Statement, ts } from "ts-morph";

interface Call {
  action: "move" | "rename";
  file: string;
  names: string[];
  offset: number;
  new_name: string;
}

const MOVE = "Move to file";

function open(): Project {
  if (existsSync("tsconfig.json")) {
    return new Project({ tsConfigFilePath: "tsconfig.json" });
  }
  const project = new Project({ compilerOptions: { allowJs: true, module: ts.ModuleKind.Node16 } });
  project.addSourceFilesAtPaths(["**/*.js", "!node_modules/**"]);
  return project;
}

function declares(statement: Statement, name: string): boolean {
  if (Node.isVariableStatement(statement)) {
    return statement.getDeclarations().some((it) => it.getName() === name);
  }
  return Node.hasName(statement) && statement.getName() === name;
}

function move(project: Project, source: SourceFile, name: string, targetFile: string): void {
  const statements = source.getStatements().filter((it) => declares(it, name));
  const overloads = statements
    .filter(Node.isFunctionDeclaration)
    .flatMap((it) => it.getOverloads());
  const all = [...overloads, ...statements];
  const range = {
    pos: Math.min(...all.map((it) => it.getStart())),
    end: Math.max(...all.map((it) => it.getEnd())),
  };
  const result = project
    .getLanguageService()
    .compilerObject.getEditsForRefactor(
      source.getFilePath(),
      ts.getDefaultFormatCodeSettings("\n"),
      range,
      MOVE,
      MOVE,
      { allowTextChangesInNewFiles: true },
      { targetFile },
    );
  if (!result?.edits.length) {
    throw new Error(result?.notApplicableReason ?? "it offers no edits");
  }
  for (const { fileName, textChanges } of result.edits) {
    const file = project.getSourceFile(fileName) ?? project.createSourceFile(fileName);
    // The changes are in order, and each counts from the old text.
    const text = textChanges.reduceRight(
      (old, { span, newText }) =>
        old.slice(0, span.start) + newText + old.slice(span.start + span.length),
      file.getFullText(),
    );
    project.createSourceFile(fileName, text, { overwrite: true });
  }
}

const call: Call = JSON.parse(process.argv[2]);
const project = open();
const source = project.getSourceFileOrThrow(resolve(call.file));
try {
  if (call.action === "move") {
    for (const name of call.names) {
      move(project, source, name, resolve(call.new_name));
    }
  } else {
    const name = source.getDescendantAtPos(call.offset);
    if (!Node.isRenameable(name)) {
      throw new Error("there is no name to rename");
    }
    name.rename(call.new_name, { usePrefixAndSuffixText: true });
  }
  project.saveSync();
} catch (error) {
  console.error(`Refused: ${error}`);
  process.exitCode = 1;
}
