"""How to point each real client at the scripted model, and to run one prompt through it."""

import json
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Client:
    # Followed by the prompt.
    command: list[str]
    # The user's own settings, below the home folder, before `hansard setup` runs.
    files: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)


def clients(url: str, project: Path) -> dict[str, Client]:
    """By the name that `hansard setup --agent` takes."""
    codex = f"""model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"

[projects.{json.dumps(str(project))}]
trust_level = "trusted"
"""
    gemini = {
        "model": {"name": "gemini-2.5-pro"},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
    }
    pi = {"baseUrl": url, "api": "anthropic-messages", "apiKey": "none", "models": [{"id": "scripted"}]}
    opencode = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "none"},
        "models": {"scripted": {}},
    }
    hermes = f"""model:
  provider: custom
  default: scripted
  base_url: {url}/v1
  api_key: none
  context_length: 128000
"""
    return {
        "claude-code": Client(
            ["claude", "--allowedTools", "mcp__hansard", "-p"],
            variables={
                "ANTHROPIC_BASE_URL": url,
                "ANTHROPIC_API_KEY": "none",
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            },
        ),
        "codex": Client(["codex", "exec"], {".codex/config.toml": codex}),
        "gemini": Client(
            ["gemini", "--yolo", "-p"],
            {
                ".gemini/settings.json": json.dumps(gemini),
                ".gemini/trustedFolders.json": json.dumps({str(project): "TRUST_FOLDER"}),
            },
            {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "none"},
        ),
        "pi": Client(
            ["pi", "--provider", "scripted", "--model", "scripted", "-p"],
            {".pi/agent/models.json": json.dumps({"providers": {"scripted": pi}})},
            {"PI_OFFLINE": "1"},
        ),
        "opencode": Client(
            ["opencode", "run", "--model", "scripted/scripted"],
            {".config/opencode/opencode.json": json.dumps({"provider": {"scripted": opencode}})},
            {
                "OPENCODE_DISABLE_MODELS_FETCH": "1",
                "OPENCODE_DISABLE_AUTOUPDATE": "1",
                "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
                "npm_config_offline": "true",
            },
        ),
        "hermes": Client(["hermes", "chat", "--accept-hooks", "-Q", "-q"], {".hermes/config.yaml": hermes}),
    }
