#!/usr/bin/env node
// The npm package's command: runs the binary from the package for this platform.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";

const name = `lsp-warden-${process.platform}-${process.arch}`;

/** @type {(cause: string) => never} */
const fail = (cause) => {
  console.error(`lsp-warden: ${cause}`);
  process.exit(2);
};

/** @returns {string} */
function binary() {
  const file = process.platform === "win32" ? "lsp-warden.exe" : "lsp-warden";
  try {
    return createRequire(import.meta.url).resolve(`${name}/${file}`);
  } catch {
    fail(`${name} is missing. Install again with optional dependencies, or build from source.`);
  }
}

const [program, args] = [binary(), process.argv.slice(2)];
// From Node.js 22.15 the binary takes this process's place, so no signal or kill can miss it.
if (process.platform !== "win32") process.execve?.(program, [program, ...args], process.env);

const child = spawn(program, args, { stdio: "inherit" });
child.on("error", (error) => fail(`cannot run ${name}: ${error.message}`));
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
process.on("SIGTERM", () => child.kill("SIGTERM"));
process.on("SIGHUP", () => child.kill("SIGHUP"));
// Ctrl-C reaches the binary by itself, and a second one would stop its wait for a write.
process.on("SIGINT", () => {});
