import { execFile } from "node:child_process";
import { existsSync } from "node:fs";

const PROGRAM = "lsp-warden";
/** How long a hook waits for its verdict, unless it is told otherwise. */
const VERDICT_SECONDS = 20;
/** The end of a turn waits for the project's own build. */
const END_OF_TURN_SECONDS = 120;
/** A hook ends by itself within 7 s of its limit. */
const MARGIN_SECONDS = 10;

export interface Run {
  cwd: string;
  input?: string;
  timeout: number;
  signal?: AbortSignal | undefined;
}

export interface HookEvent {
  hook_event_name: string;
  session_id: string;
  /** A subagent of that session. */
  agent_id?: string;
  cwd: string;
  tool_name?: string;
  tool_input?: unknown;
  stop_hook_active?: boolean;
}

export interface HookReply {
  /** Why the model is to go on. */
  reason?: string;
  /** For the user, and not the model. */
  systemMessage?: string;
  hookSpecificOutput?: { additionalContext?: string; updatedInput?: object };
}

/** Gives what the program printed. Its exit status also tells of errors that it found. */
export function run(args: string[], { input, ...options }: Run): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(PROGRAM, args, { ...options, maxBuffer: 64 << 20 }, (error, output) =>
      error && !output ? reject(error) : resolve(output),
    );
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** Whether a run failed because the program is not there, as on a teammate's machine. */
export function isMissing(error: unknown, cwd: string): boolean {
  return (error as NodeJS.ErrnoException | undefined)?.code === "ENOENT" && existsSync(cwd);
}

let hasToldOfMissing = false;

/**
 * Never fails. Where the program fails, the reply says so, as silence would mean clean. That it is
 * not installed is said once, and to the user alone.
 */
export async function hook(
  host: string,
  event: HookEvent,
  signal?: AbortSignal,
): Promise<HookReply> {
  const isStop = event.hook_event_name === "Stop";
  const args = ["hook", host, ...(isStop ? ["--timeout", `${END_OF_TURN_SECONDS}`] : [])];
  const timeout = ((isStop ? END_OF_TURN_SECONDS : VERDICT_SECONDS) + MARGIN_SECONDS) * 1000;
  try {
    const options = { cwd: event.cwd, input: JSON.stringify(event), timeout, signal };
    return JSON.parse((await run(args, options)) || "{}");
  } catch (error) {
    if (isMissing(error, event.cwd)) {
      if (!isStop || hasToldOfMissing) return {};
      hasToldOfMissing = true;
      return { systemMessage: `${PROGRAM} is not installed, so edits go unchecked.` };
    }
    if (isStop) return { systemMessage: `lsp-warden could not check this turn: ${error}` };
    if (event.hook_event_name !== "PostToolUse") return {};
    const additionalContext = `Incomplete: lsp-warden could not check this change: ${error}`;
    return { hookSpecificOutput: { additionalContext } };
  }
}
