import { hook } from "./bridge.ts";

/** The parts of pi's extension API that are used here. */
interface Context {
  cwd: string;
  sessionManager: { getSessionId(): string; getSessionFile(): string | undefined };
}
interface Events {
  session_start: unknown;
  session_compact: unknown;
  before_agent_start: { prompt: string };
  tool_result: { toolName: string; isError: boolean; content: { type: string; text?: string }[] };
  agent_settled: unknown;
  session_shutdown: unknown;
}
interface Pi {
  on<Name extends keyof Events>(name: Name, handler: (event: Events[Name], context: Context) => unknown): void;
}

export default function (pi: Pi): void {
  const call = (event: string, { cwd, sessionManager: session }: Context, extra: object = {}): string =>
    hook("pi", event, { session_id: session.getSessionId(), transcript_path: session.getSessionFile(), cwd, ...extra });
  // Only a prompt can carry context, so what a start or a compaction brings waits for the next one.
  let opening = "";
  pi.on("session_start", (_, context) => {
    opening = call("SessionStart", context);
  });
  pi.on("session_compact", (_, context) => {
    opening = call("SessionStart", context, { source: "compact" });
  });
  pi.on("before_agent_start", ({ prompt }, context) => {
    const content = `${opening}\n${call("UserPromptSubmit", context, { prompt })}`.trim();
    opening = "";
    return content ? { message: { customType: "hansard", content, display: false } } : undefined;
  });
  pi.on("tool_result", ({ toolName, isError, content }, context) => {
    if (toolName !== "bash" || !isError) return undefined;
    const error = content.map((part) => part.text ?? "").join("\n");
    const text = call("PostToolUseFailure", context, { tool_name: "Bash", error });
    return text ? { content: [...content, { type: "text", text }] } : undefined;
  });
  pi.on("agent_settled", (_, context) => void call("Stop", context));
  pi.on("session_shutdown", (_, context) => void call("SessionEnd", context));
}
