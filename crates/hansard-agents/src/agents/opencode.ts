import { hook } from "./bridge.ts";

/** The parts of OpenCode's plugin API that are used here. */
interface Part {
  id: string;
  sessionID: string;
  messageID: string;
  type: string;
  text?: string;
  synthetic?: boolean;
}
interface Handlers {
  event(input: { event: { type: string; properties: { sessionID?: string } } }): Promise<void>;
  "chat.message"(input: { sessionID: string }, output: { parts: Part[] }): Promise<void>;
  "tool.execute.after"(
    input: { tool: string; sessionID: string },
    output: { output: string; metadata?: { exit?: number } },
  ): Promise<void>;
  dispose(): Promise<void>;
}

export const Hansard = async ({ directory }: { directory: string }): Promise<Handlers> => {
  const call = (event: string, session: string, extra: object = {}): string =>
    hook("opencode", event, { session_id: session, cwd: directory, ...extra });
  // Only a prompt can carry context, so what a compaction brings waits here for the session's next one.
  const openings = new Map<string, string>();
  return {
    async event({ event: { type, properties } }) {
      const session = properties.sessionID ?? "";
      if (type === "session.idle") call("Stop", session);
      if (type === "session.compacted") openings.set(session, call("SessionStart", session, { source: "compact" }));
    },
    async "chat.message"({ sessionID: session }, { parts }) {
      const opening = openings.get(session) ?? call("SessionStart", session);
      openings.set(session, "");
      const prompt = parts.map((part) => (part.synthetic ? "" : (part.text ?? ""))).join("\n");
      const text = `${opening}\n${call("UserPromptSubmit", session, { prompt })}`.trim();
      const last = parts.at(-1);
      if (text && last) {
        parts.push({
          id: `${last.id}h`,
          sessionID: session,
          messageID: last.messageID,
          type: "text",
          synthetic: true,
          text,
        });
      }
    },
    async "tool.execute.after"({ tool, sessionID: session }, result) {
      if (tool !== "bash" || !result.metadata?.exit) return;
      const text = call("PostToolUseFailure", session, { tool_name: "Bash", error: result.output });
      if (text) result.output += `\n${text}`;
    },
    async dispose() {
      for (const session of openings.keys()) call("SessionEnd", session);
    },
  };
};
