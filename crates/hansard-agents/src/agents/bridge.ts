// Written by `hansard setup`, which replaces it on an upgrade. `hansard uninstall` removes it.
import { execFileSync } from "node:child_process";

const hansard: { program: string; env: Record<string, string> } = { program: "hansard", env: {} };

/** Calls `hansard hook` and returns the context to inject, if any. It never throws: a broken memory must not stop the agent. */
export function hook(agent: string, event: string, payload: Record<string, unknown>): string {
  try {
    const reply = execFileSync(hansard.program, ["hook", agent], {
      input: JSON.stringify({ hook_event_name: event, ...payload }),
      // The agent's own variables go along, HANSARD_OFF among them.
      env: { ...process.env, ...hansard.env },
      encoding: "utf8",
      stdio: ["pipe", "pipe", "ignore"],
      timeout: 3000,
      windowsHide: true,
    });
    return (JSON.parse(reply) as { context?: string }).context ?? "";
  } catch {
    return "";
  }
}
