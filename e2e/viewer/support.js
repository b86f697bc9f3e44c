// A server in a sealed home folder, and a browser.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const BINARY = fileURLToPath(new URL("../../target/debug/hansard", import.meta.url));

export function launch() {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

export class Sandbox {
  home = mkdtempSync(join(tmpdir(), "hansard-viewer-"));
  store = join(this.home, "store");
  // With nothing on the path, `demo --view` starts no browser of its own.
  options = { cwd: this.home, env: { HOME: this.home, TMPDIR: this.home, HANSARD_HOME: this.store, PATH: this.store } };
  /** @type {import("node:child_process").ChildProcess[]} */
  servers = [];

  constructor() {
    mkdirSync(this.store);
    writeFileSync(join(this.store, "config.toml"), "[semantic]\nenabled = false\n");
  }

  /** @param {string[]} words */
  run(...words) {
    return JSON.parse(execFileSync(BINARY, [...words, "--json"], { ...this.options, encoding: "utf8" }));
  }

  /**
   * Resolves to the address that the command prints.
   * @param {string[]} words
   * @returns {Promise<string>}
   */
  async serve(...words) {
    const server = spawn(BINARY, words, { ...this.options, stdio: ["ignore", "pipe", "ignore"] });
    this.servers.push(server);
    for await (const line of createInterface(server.stdout)) return line;
    throw new Error(`hansard ${words.join(" ")} printed no address`);
  }

  async close() {
    await Promise.all(this.servers.map((server) => server.kill() && once(server, "exit")));
    rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
  }
}
