import { execFile } from "node:child_process";

const PROGRAM = "lsp-warden";
/** A hook ends within 27 s by itself. */
const HOOK_TIMEOUT_MS = 30_000;

export interface Run {
  cwd: string;
  input?: string;
  timeout: number;
  signal?: AbortSignal | undefined;
}

export interface HookEvent {
  hook_event_name: string;
  session_id: string;
  cwd: string;
  tool_name?: string;
  tool_input?: unknown;
  stop_hook_active?: boolean;
}

export interface HookReply {
  reason?: string;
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

/** Never fails. Where the program cannot be run, the reply says so, as silence would mean clean. */
export async function hook(host: string, event: HookEvent): Promise<HookReply> {
  try {
    const options = { cwd: event.cwd, input: JSON.stringify(event), timeout: HOOK_TIMEOUT_MS };
    return JSON.parse((await run(["hook", host], options)) || "{}");
  } catch (error) {
    const additionalContext = `Incomplete: lsp-warden could not check this change: ${error}`;
    return { hookSpecificOutput: { additionalContext } };
  }
}
