// For Pi: lsp-warden's tools, its verdict after each tool, and its check at the end of a turn.

import type {
  ExtensionAPI,
  ExtensionContext,
  ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { type HookEvent, hook, isMissing, run } from "./warden.ts";

/** Longer than the longest `timeout` that a call can ask for. */
const CALL_TIMEOUT_MS = 330_000;

type Definition = Pick<ToolDefinition, "name" | "description" | "parameters">;

function fire(hook_event_name: string, context: ExtensionContext, more: Partial<HookEvent> = {}) {
  const session_id = context.sessionManager.getSessionId();
  return hook("pi", { hook_event_name, session_id, cwd: context.cwd, ...more });
}

function toolOf(definition: Definition): ToolDefinition {
  return {
    ...definition,
    label: definition.name,
    async execute(_id, parameters, signal, _onUpdate, { cwd, sessionManager }) {
      const call = ["call", "--tool", definition.name, JSON.stringify(parameters), "--json"];
      const args = [...call, `--session=${sessionManager.getSessionId()}`];
      const result = JSON.parse(await run(args, { cwd, signal, timeout: CALL_TIMEOUT_MS }));
      if (!result.success) throw new Error(result.text);
      return { content: [{ type: "text", text: result.text }], details: result.details };
    },
  };
}

function messageOf(content: string) {
  return { customType: "lsp-warden", content, display: true };
}

function tellUser(text: string, { hasUI, ui }: ExtensionContext) {
  if (hasUI) ui.notify(text, "warning");
  else console.error(text);
}

export default async function lspWarden(pi: ExtensionAPI): Promise<void> {
  const listed = await run(["tools"], { cwd: process.cwd(), timeout: 10_000 }).catch((error) =>
    isMissing(error, ".") ? "[]" : Promise.reject(error),
  );
  const definitions: Definition[] = JSON.parse(listed);
  for (const definition of definitions) pi.registerTool(toolOf(definition));
  const isOurs = (tool: string) => definitions.some(({ name }) => name === tool);
  let wasSentBack = false;

  pi.on("session_start", async (_, context) => void (await fire("SessionStart", context)));
  pi.on("session_shutdown", async (_, context) => void (await fire("SessionEnd", context)));
  pi.on("before_agent_start", async (_, context) => {
    wasSentBack = false;
    const reply = await fire("UserPromptSubmit", context);
    const text = reply.hookSpecificOutput?.additionalContext;
    return text ? { message: messageOf(text) } : undefined;
  });
  pi.on("tool_call", async ({ toolName: tool_name, input: tool_input }, context) => {
    if (!isOurs(tool_name)) await fire("PreToolUse", context, { tool_name, tool_input });
  });
  pi.on("tool_result", async ({ toolName: tool_name, input: tool_input, content }, context) => {
    if (isOurs(tool_name)) return undefined;
    const reply = await fire("PostToolUse", context, { tool_name, tool_input });
    const text = reply.hookSpecificOutput?.additionalContext;
    return text ? { content: [...content, { type: "text" as const, text }] } : undefined;
  });
  pi.on("agent_before_settle", async ({ entries, outcome }, context) => {
    // A model that was interrupted, or whose provider failed, is not to be sent back.
    if (outcome !== "completed") return undefined;
    const reply = await fire("Stop", context, { stop_hook_active: wasSentBack });
    if (reply.systemMessage) tellUser(reply.systemMessage, context);
    wasSentBack = Boolean(reply.reason);
    if (!reply.reason) return undefined;
    return {
      entries: [...entries, { type: "custom_message" as const, ...messageOf(reply.reason) }],
      continue: true,
    };
  });
}
