// A reporter for `node --test`, which writes each result as soon as it is known.
import { resolve } from "node:path";

export default async function* (events) {
  const [names, errors, unfinished] = [[], new Map(), new Set()];
  let hasSummaries = false;
  const line = (fields) => `${JSON.stringify(fields)}\n`;
  for await (const { type, data = {} } of events) {
    const file = data.entryFile ?? data.file;
    if (type === "test:start") names.splice(data.nesting, Infinity, data.name);
    if (type === "test:stderr") errors.set(resolve(file), `${errors.get(resolve(file)) ?? ""}${data.message}`.slice(0, 4000));
    const isFile = data.nesting === 0 && resolve(data.name ?? "") === file;
    if (type === "test:enqueue" && isFile) unfinished.add(file);
    hasSummaries ||= type === "test:summary";
    const isResult = type === "test:pass" || type === "test:fail";
    if (type === "test:summary" || (isResult && isFile)) unfinished.delete(file);
    if (!isResult) continue;
    const { error, type: kind } = data.details;
    const isSkipped = Boolean(data.skip || data.todo);
    // A file, a suite or a parent is a test of its own only where it fails by itself.
    if (error?.failureType === "subtestsFailed" || (!error && !isSkipped && (isFile || kind === "suite"))) continue;
    const printed = isFile ? errors.get(file) : undefined;
    yield line({
      event: isSkipped ? "skipped" : error ? "failed" : "passed",
      file,
      name: isFile ? "" : [...names.slice(0, data.nesting), data.name].join(" > "),
      message: printed?.match(/^\w*Error\b.*/m)?.[0] ?? printed ?? String(error?.message ?? "").slice(0, 2000),
    });
  }
  // Node does not report a process that exits with 0, or after a failure, before all its tests have run.
  for (const file of hasSummaries ? unfinished : []) {
    yield line({ event: "failed", file, name: "", message: `It ended before its tests did. ${errors.get(file) ?? ""}` });
  }
  yield line({ event: "ended" });
}
