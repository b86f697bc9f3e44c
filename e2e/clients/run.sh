#!/bin/sh
# Usage: e2e/clients/run.sh [AGENT AGENT...]
# Installs pinned versions of the real clients below target/clients, then runs check.py with them.
set -eu
cd "$(dirname "$0")/../.."
[ $# -gt 0 ] || set -- claude-code codex
clients=$PWD/target/clients
mkdir -p "$clients"
for agent; do
    case $agent in
        claude-code) package=@anthropic-ai/claude-code@2.1.358 ;;
        codex) package=@openai/codex@0.177.4 ;;
        gemini) package=@google/gemini-cli@0.72.0 ;;
        pi) package=@earendil-works/pi-coding-agent@1.11.0 ;;
        opencode) package=opencode-ai@1.19.5 ;;
        hermes)
            python3 -m venv "$clients/hermes"
            "$clients/hermes/bin/pip" install --quiet 'hermes-agent[mcp]==0.19.0'
            continue
            ;;
        *) echo "unknown agent: $agent" >&2 && exit 2 ;;
    esac
    npm install --prefix "$clients" --save-exact --no-audit --no-fund --silent "$package"
done
cargo build --quiet --package hansard
PATH=$clients/node_modules/.bin:$clients/hermes/bin:$PATH exec python3 -B e2e/clients/check.py target/debug/hansard "$@"
