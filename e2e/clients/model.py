"""A scripted model on loopback, in the four dialects that the clients speak.

A prompt that says `LOOKUP word` gets a call of Hansard's search tool, if the client offers it, and then `Done.`
Any other prompt gets the current answer.
"""

import contextlib
import json
import re
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass
class Exchange:
    """One request, and when it was answered."""

    body: Json
    time: float

    @property
    def text(self) -> str:
        return json.dumps(self.body, ensure_ascii=False)

    def tool_results(self) -> list[Json]:
        kinds = ("tool_result", "function_call_output", "custom_tool_call_output")
        return [
            node
            for node in nodes(self.body)
            if node.get("type") in kinds or node.get("role") == "tool" or "functionResponse" in node
        ]


@dataclass
class Search:
    tool: str
    query: str
    # Codex groups a server's tools under its name.
    namespace: str | None = None


def nodes(value: object) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for member in value:
            yield from nodes(member)


def search_tool(body: Json, query: str) -> Search | None:
    """Only a tool that the request declares counts: one behind a tool search is not found."""
    for node in nodes(body):
        name = str(node.get("name"))
        if re.search(r"hansard_+search$", name):
            return Search(name, query)
        if "hansard" in name and any(tool.get("name") == "search" for tool in node.get("tools", [])):
            return Search("search", query, name)
    return None


def fresh(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


def anthropic(reply: str | Search) -> list[Json]:
    block: Json
    if isinstance(reply, Search):
        block = {"type": "tool_use", "id": fresh("toolu"), "name": reply.tool, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps({"query": reply.query})}, "tool_use"
    else:
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    usage = {"input_tokens": 10, "output_tokens": 10}
    message = {"id": fresh("msg"), "type": "message", "role": "assistant", "model": "scripted", "content": []}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(reply: str | Search) -> list[Json]:
    item: Json
    if isinstance(reply, Search):
        item = {"type": "function_call", "call_id": fresh("call"), "name": reply.tool, "namespace": reply.namespace}
        item["arguments"] = json.dumps({"query": reply.query})
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    usage = {"input_tokens": 10, "output_tokens": 10, "total_tokens": 20}
    return [
        {"type": "response.output_item.done", "item": item | {"id": fresh("item")}},
        {"type": "response.completed", "response": {"id": fresh("resp"), "usage": usage}},
    ]


def chat(reply: str | Search) -> list[Json]:
    delta: Json = {"role": "assistant"}
    if isinstance(reply, Search):
        function = {"name": reply.tool, "arguments": json.dumps({"query": reply.query})}
        delta["tool_calls"] = [{"index": 0, "id": fresh("call"), "type": "function", "function": function}]
    else:
        delta["content"] = reply
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if "tool_calls" in delta else "stop"}
    return [{"id": fresh("chat"), "object": "chat.completion.chunk", "model": "scripted", "choices": [choice]}]


def gemini(reply: str | Search) -> list[Json]:
    part: Json = {"text": reply}
    if isinstance(reply, Search):
        part = {"functionCall": {"name": reply.tool, "args": {"query": reply.query}}}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


DIALECTS: dict[str, Callable[[str | Search], list[Json]]] = {
    "/messages": anthropic,
    "/responses": responses,
    "/chat/completions": chat,
    ":streamGenerateContent": gemini,
}


class Model(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answer = "Done."
        self.exchanges: list[Exchange] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reply(self, body: Json) -> str | Search:
        exchange = Exchange(body, time.monotonic())
        self.exchanges.append(exchange)
        # The marks tell a prompt from a recalled line that quotes one.
        wanted = re.search(r"<LOOKUP (\w+)>", exchange.text)
        if not wanted:
            return self.answer
        return "Done." if exchange.tool_results() else search_tool(body, wanted[1]) or "No such tool."


class Handler(BaseHTTPRequestHandler):
    """Answers streamed completions. All else is refused, and so is every request that takes it for a proxy."""

    server: Model

    def handle(self) -> None:
        # A client that exits hangs up on whatever it still had in flight.
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        dialect = next((write for end, write in DIALECTS.items() if self.path.split("?")[0].endswith(end)), None)
        if dialect is None or not (body.get("stream") or dialect is gemini):
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in dialect(self.server.reply(body)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
