"""The numbers that data/models.json holds, read from a binary."""

from .catalog import models_in
from .home import MODEL_FACTS
from .scenario import Scenario
from .session import play


def budget_sizes(texts):
    sizes = {}
    for key, value in texts.items():
        if isinstance(value, str):
            sizes[f"{key}_bytes"] = len(value.encode())
        elif key.endswith("_tokens"):
            sizes[key] = value
    return sizes


def facts_of(model, binary):
    facts = {key: model[key] for key in MODEL_FACTS if model.get(key) is not None}
    # Codex may shorten the catalog's instructions before it sends them, so measure a request.
    greeting = Scenario({"models": [facts], "steps": [{"user": 1}]})
    facts["instructions_bytes"] = play(greeting, binary, None).exchanges[0].instructions_bytes
    if (in_catalog := len(model["base_instructions"].encode())) != facts["instructions_bytes"]:
        facts["estimated_instructions_bytes"] = in_catalog
    if texts := (model.get("model_messages") or {}).get("token_budget"):
        facts["token_budget"] = budget_sizes(texts)
    return facts


def model_facts(binary):
    """The default model, which is the one of lowest `priority`, comes first."""
    models = list(models_in(binary).values())
    default = min(models, key=lambda model: model["priority"])
    return [facts_of(m, binary) for m in sorted(models, key=lambda model: model is not default)]
