#!/bin/sh
# Usage: e2e/clients/run.sh [AGENT AGENT...]
# Installs the real clients below target/clients, builds Hansard, and runs check.py.
set -eu
cd "$(dirname "$0")/../.."
[ $# -gt 0 ] || set -- claude-code codex
e2e/clients/install.sh target/clients "$@"
cargo build --quiet --package hansard
PATH=$PWD/target/clients/bin:$PATH exec python3 -B e2e/clients/check.py target/debug/hansard "$@"
