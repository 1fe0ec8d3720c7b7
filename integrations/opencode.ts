// For opencode: lsp-warden's verdict after each tool, and its check at the end of a turn.
//
// opencode has no hook that can hold a turn. So the turn is judged once its session is idle, and
// the model is sent back with a prompt of ours. `opencode run` exits before that.

import type { Plugin } from "@opencode-ai/plugin";
import { type HookEvent, hook } from "./warden.ts";

interface Turn {
  /** Who answered the prompt. A prompt of ours would otherwise go to the default agent. */
  answerer: {
    agent: string;
    model: { providerID: string; modelID: string };
    variant: string | undefined;
  };
  /** Whether the model stopped by itself, and was not interrupted or refused a permission. */
  isFinished?: boolean;
  /** The text with which it was last sent back. */
  reminder?: string;
  ending?: Promise<unknown>;
}

export const LspWarden: Plugin = async ({ client, directory: cwd }) => {
  /** For each session, the one that the user started. They differ for a subagent. */
  const roots = new Map<string, string>();
  const turns = new Map<string, Turn>();
  const exit = new AbortController();

  async function rootOf(id: string): Promise<string> {
    const known = roots.get(id);
    if (known) return known;
    const session = await client.session.get({ path: { id } }).catch(() => undefined);
    const root = session?.data?.parentID ? await rootOf(session.data.parentID) : id;
    roots.set(id, root);
    return root;
  }

  async function fire(hook_event_name: string, id: string, more: Partial<HookEvent> = {}) {
    const session_id = await rootOf(id);
    const subagent = session_id === id ? {} : { agent_id: id };
    const event = { hook_event_name, session_id, ...subagent, cwd, ...more };
    return hook("opencode", event, hook_event_name === "Stop" ? exit.signal : undefined);
  }

  async function endTurn(id: string, turn: Turn) {
    const reply = await fire("Stop", id, { stop_hook_active: Boolean(turn.reminder) });
    if (exit.signal.aborted) return;
    if (reply.reason) {
      turn.reminder = reply.reason;
      const parts = [{ type: "text" as const, text: reply.reason }];
      await client.session.promptAsync({ path: { id }, body: { ...turn.answerer, parts } });
    }
    if (reply.systemMessage) {
      await client.tui.showToast({ body: { message: reply.systemMessage, variant: "warning" } });
    }
  }

  return {
    "chat.message": async ({ sessionID, variant }, { message: { agent, model }, parts }) => {
      // A subagent's parent goes on as soon as it is idle, and answers for its errors.
      if ((await rootOf(sessionID)) !== sessionID) return;
      const last = turns.get(sessionID);
      // Our own prompt continues the turn.
      if (parts.some((part) => part.type === "text" && part.text === last?.reminder)) return;
      await (last ? last.ending : fire("SessionStart", sessionID));
      turns.set(sessionID, { answerer: { agent, model, variant } });
      const reply = await fire("UserPromptSubmit", sessionID);
      const [text, before] = [reply.hookSpecificOutput?.additionalContext, parts.at(-1)];
      if (!text || !before) return;
      // Parts are ordered by their ids.
      const place = { id: `${before.id}w`, messageID: before.messageID, sessionID };
      parts.push({ ...place, type: "text", text, synthetic: true });
    },
    "tool.execute.before": async ({ tool: tool_name, sessionID }, { args: tool_input }) => {
      const reply = await fire("PreToolUse", sessionID, { tool_name, tool_input });
      // A call of our own tools gains the session and its folder.
      Object.assign(tool_input ?? {}, reply.hookSpecificOutput?.updatedInput);
    },
    "tool.execute.after": async ({ tool: tool_name, sessionID, args: tool_input }, result) => {
      // The result of an MCP tool has no such text. Its changes come with the next verdict.
      if (typeof result?.output !== "string") return;
      const reply = await fire("PostToolUse", sessionID, { tool_name, tool_input });
      const verdict = reply.hookSpecificOutput?.additionalContext;
      if (verdict) result.output += `\n\n${verdict}`;
    },
    event: async ({ event }) => {
      if (event.type === "message.updated" && event.properties.info.role === "assistant") {
        const { sessionID, finish, error } = event.properties.info;
        const turn = turns.get(sessionID);
        if (turn) turn.isFinished = Boolean(finish) && finish !== "tool-calls" && !error;
      } else if (event.type === "session.idle") {
        const turn = turns.get(event.properties.sessionID);
        if (!turn?.isFinished) return;
        turn.isFinished = false;
        turn.ending = endTurn(event.properties.sessionID, turn).catch(() => {});
      }
    },
    dispose: async () => {
      exit.abort();
      await Promise.all([...roots.keys()].map((session) => fire("SessionEnd", session)));
    },
  };
};
