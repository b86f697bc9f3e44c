"""Usage: check.py HANSARD AGENT AGENT...

Wires the real clients on the PATH with `hansard setup`, in a scratch home folder, and checks three things of each:
its turn becomes searchable, it is handed another agent's turn, and its model can search over MCP.
Claude Code and Codex are also tried as the provider of curation.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from clients import clients
from model import Exchange, Json, Model, search_tool

# It only ends a run that would hang. The delay of capture is printed, not judged.
PATIENCE_SECONDS = 120
TURNS = list(enumerate(["prompt", "answer"] * 2))


def wait_for(what: str, holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)


class Machine:
    """A user's machine. The spaces in its paths test the quoting, and its store is not in the default place."""

    def __init__(self, root: Path, binary: Path, agents: list[str]) -> None:
        self.root, self.model = root, Model()
        self.project, self.store, self.binary = root / "shop", root / "my store", root / "my tools/hansard"
        home = root / "home"
        for folder in (home, self.project, self.store, self.binary.parent):
            folder.mkdir()
        shutil.copy(binary, self.binary)
        (self.store / "config.toml").write_text("[semantic]\nenabled = false\n")
        self.clients = {name: clients(self.model.url, self.project)[name] for name in agents}
        self.variables = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "TERM": "xterm-256color"}
        self.variables |= {"HTTPS_PROXY": self.model.url, "NO_PROXY": "127.0.0.1"}
        self.variables |= {"PYTHONPYCACHEPREFIX": str(root / "bytecode")}
        for client in self.clients.values():
            self.variables |= client.variables
            for name, text in client.files.items():
                (home / name).parent.mkdir(parents=True, exist_ok=True)
                (home / name).write_text(text)
        self.run(["git", "init", "--quiet"])

    def run(self, command: list[str], **variables: str) -> str:
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.variables | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )
        assert done.returncode == 0, f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
        return done.stdout

    def hansard(self, *arguments: str, **variables: str) -> str:
        return self.run([str(self.binary), *arguments], HANSARD_HOME=str(self.store), **variables)

    def status(self) -> Json:
        status: Json = json.loads(self.hansard("status", "--json"))
        return status

    def finds(self, word: str, agent: str) -> bool:
        # With another home folder, a search cannot start a scan that would cover for a hook that did not fire.
        hits = json.loads(self.hansard("search", "--json", word, HOME=str(self.root)))["hits"]
        return any(hit["agent"] == agent and word in hit["snippet"] for hit in hits)

    def trust_codex_hooks(self) -> None:
        """Answers the dialog that Codex shows at start-up, as its user would."""
        tmux = ["tmux", "-S", str(self.root / "tmux")]
        self.run([*tmux, "new-session", "-d", "-x", "150", "-y", "45", "codex", "--no-daemon"])
        try:
            wait_for("Codex's dialog", lambda: "Trust all" in self.run([*tmux, "capture-pane", "-p"]))
            for key in ("Down", "Enter"):
                time.sleep(1)
                self.run([*tmux, "send-keys", key])
            wait_for("Codex's trust", lambda: "trusted_hash" in (self.root / "home/.codex/config.toml").read_text())
        finally:
            self.run([*tmux, "kill-server"])

    def prompt(self, agent: str, text: str, **variables: str) -> list[Exchange]:
        start = len(self.model.exchanges)
        self.run([*self.clients[agent].command, text], **variables)
        return self.model.exchanges[start:]


def check_capture(machine: Machine, agent: str, word: str) -> float:
    """Returns the seconds from the model's answer to the first search that finds it."""
    machine.model.answer, start = f"It stalls because of the {word}lock.", len(machine.model.exchanges)
    with ThreadPoolExecutor() as pool:
        turn = pool.submit(machine.prompt, agent, f"Why does the {word} importer stall?")
        wait_for(f"{agent}'s request", lambda: machine.model.exchanges[start:] or (turn.done() and turn.result()))
        wait_for(f"{agent}'s turn to be searchable", lambda: machine.finds(f"{word}lock", agent))
        found = time.monotonic()
        return found - max(each.time for each in turn.result() if each.time < found and "tools" in each.body)


def check_recall(machine: Machine, agent: str, word: str) -> None:
    exchanges = machine.prompt(agent, f"<LOOKUP {word}lock>")
    before = "".join(exchange.text for exchange in exchanges if not exchange.tool_results())
    assert f"the {word} importer" in before, f"{agent} was not handed the other agent's turn"
    results = json.dumps([exchange.tool_results() for exchange in exchanges])
    assert "It stalls because" in results, f"{agent}'s MCP search gave {results}"


def check_curation(machine: Machine, provider: str) -> None:
    """With its hooks installed, the client summarises one session in one call, and that call is not recorded."""
    url = machine.model.url + ("/v1" if provider == "codex" else "")
    settings = f'[curate]\nprovider = "{provider}"\nurl = "{url}"\nkey_variable = "KEY"\n'
    (machine.store / "config.toml").write_text(f"[semantic]\nenabled = false\n{settings}")
    said = {"session": f"for-{provider}", "time": "2026-01-01T00:00:00Z", "cwd": str(machine.project)}
    turns = [said | {"kind": kind, "text": f"{number} " + "the importer stalls " * 40} for number, kind in TURNS]
    (machine.root / "long.jsonl").write_text("".join(json.dumps(turn) + "\n" for turn in turns))
    machine.hansard("ingest", str(machine.root / "long.jsonl"))
    wait_for("the worker to leave", lambda: not machine.status()["worker_running"])
    before, start = machine.status(), len(machine.model.exchanges)

    machine.model.answer = json.dumps({"summary": f"Distilled by {provider}curator.", "notes": [], "facts": []})
    machine.hansard("curate", "--yes", said["session"], KEY="none")
    wait_for(f"{provider}'s summary", lambda: machine.finds(f"{provider}curator", "other"))
    wait_for("the worker to leave", lambda: not machine.status()["worker_running"])
    machine.hansard("ingest")
    after, exchanges = machine.status(), machine.model.exchanges[start:]
    assert len(exchanges) == 1, f"{provider} made {len(exchanges)} calls"
    assert "Recalled from" not in exchanges[0].text and not search_tool(exchanges[0].body, "")
    assert (after["sessions"], after["events"]) == (before["sessions"], before["events"] + 1), (before, after)


def main(binary: str, *agents: str) -> None:
    assert len(agents) >= 2, __doc__
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root:
        machine = Machine(Path(root).resolve(), Path(binary), list(agents))
        machine.hansard("setup", "--yes", *(f"--agent={agent}" for agent in agents))
        if "codex" in agents:
            machine.trust_codex_hooks()
        for number, (agent, other) in enumerate(zip(agents, [*agents[1:], agents[0]], strict=True)):
            delay = check_capture(machine, agent, f"quokka{number}x")
            check_recall(machine, other, f"quokka{number}x")
            print(f"{agent}: searchable after {delay:.2f} s; {other} was handed it and found it over MCP", flush=True)
        status = machine.status()
        assert status["unread_records"] == 0, status["unread"]
        assert all(row["wired"] and row["last_hook"] for row in status["agents"] if row["agent"] in agents), status
        assert not any(machine.finds("Recalled", agent) for agent in agents), "injected text was recorded"

        for provider in (agent.removesuffix("-code") for agent in agents if agent in ("claude-code", "codex")):
            check_curation(machine, provider)
            print(f"{provider}: curated a session in one call, which was not recorded", flush=True)

        machine.binary.unlink()
        for agent in agents:
            assert machine.prompt(agent, "Still there?"), f"{agent} is blocked without the binary"
        print("every client still answers once the binary is gone")


if __name__ == "__main__":
    main(*sys.argv[1:])
