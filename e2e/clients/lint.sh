#!/bin/sh
# Lints and type-checks the Python in this folder, and type-checks the plugins for pi and OpenCode, which
# e2e/viewer/run lints. The tools go below target/lint.
set -eu
cd "$(dirname "$0")/../.."
tools=target/lint plugins=crates/hansard-agents/src/agents
python3 -m venv $tools
$tools/bin/pip install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0
npm install --prefix $tools --save-exact --no-audit --no-fund --silent typescript@7.1.2 @types/node@22
PATH=$PWD/$tools/bin:$PWD/$tools/node_modules/.bin:$PATH

ruff check --no-cache --line-length 120 e2e/clients
ruff format --no-cache --line-length 120 --check e2e/clients
mypy --strict --cache-dir $tools/cache e2e/clients
tsc --noEmit --strict --target es2022 --module preserve --allowImportingTsExtensions \
    --typeRoots $tools/node_modules/@types --types node $plugins/*.ts
