#!/bin/sh
# Usage: install.sh FOLDER AGENT...
# Installs pinned versions of the real clients, and links them in FOLDER/bin. No package's own scripts are run.
set -eu
mkdir -p "$1/bin" && cd "$1" && shift
platform=$(node --print 'process.platform + "-" + process.arch')

from_npm() {
    npm install --prefix . --save-exact --ignore-scripts --no-audit --no-fund --silent "$1"
    ln -sf "../node_modules/$2" bin/
}

for agent; do
    case $agent in
        claude-code) from_npm @anthropic-ai/claude-code@2.1.358 "@anthropic-ai/claude-code-$platform/claude" ;;
        codex) from_npm @openai/codex@0.177.4 .bin/codex ;;
        gemini) from_npm @google/gemini-cli@0.72.0 .bin/gemini ;;
        pi) from_npm @earendil-works/pi-coding-agent@1.11.0 .bin/pi ;;
        opencode) from_npm opencode-ai@1.19.5 "opencode-$platform/bin/opencode" ;;
        hermes)
            python3 -m venv hermes
            hermes/bin/pip install --quiet --only-binary=:all: 'hermes-agent[mcp]==0.19.0'
            ln -sf ../hermes/bin/hermes bin/
            ;;
        *) echo "unknown agent: $agent" >&2 && exit 2 ;;
    esac
done
