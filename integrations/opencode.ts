// For opencode: adds lsp-warden's verdict to the output of each tool that may have changed a file.

import type { Plugin } from "@opencode-ai/plugin";
import { hook } from "./warden.ts";

export const LspWarden: Plugin = async ({ directory: cwd }) => {
  const fire = (hook_event_name: string, session_id: string, tool_name = "", tool_input = {}) =>
    hook("opencode", { hook_event_name, session_id, cwd, tool_name, tool_input });
  const sessions = new Set<string>();
  return {
    "chat.message": async ({ sessionID }) => {
      sessions.add(sessionID);
      await fire("SessionStart", sessionID);
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const reply = await fire("PreToolUse", sessionID, tool, args);
      // A call of our own tools gains the session and its folder.
      Object.assign(args ?? {}, reply.hookSpecificOutput?.updatedInput);
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      // The result of an MCP tool has no such text. Its changes come with the next verdict.
      if (typeof result?.output !== "string") return;
      const reply = await fire("PostToolUse", sessionID, tool, args);
      const verdict = reply.hookSpecificOutput?.additionalContext;
      if (verdict) result.output += `\n\n${verdict}`;
    },
    dispose: async () => {
      await Promise.all([...sessions].map((session) => fire("SessionEnd", session)));
    },
  };
};
