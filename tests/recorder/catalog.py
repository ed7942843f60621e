"""The models inside a Codex binary, and making their tools the size that a scenario asks for."""

import functools
import json

from .errors import Unrecordable
from .home import filler_catalog
from .isolation import codex_output
from .scenario import Scenario, only
from .session import play

TOOL_LIST = "experimental_supported_tools"


@functools.cache
def models_in(binary):
    dump = json.loads(codex_output(binary, "debug", "models", "--bundled"))
    return {model["slug"]: model for model in dump["models"]}


def catalog_for(scenario, binary):
    """The catalog to give Codex, or None to leave it its own."""
    if not scenario.is_bundled:
        return filler_catalog(scenario)
    models = models_in(binary)
    if absent := scenario.models.keys() - models.keys():
        raise Unrecordable(f"this Codex does not have {', '.join(sorted(absent))}")
    # A scenario has one tool size, but generations of models differ: all get the first one's tools.
    tools = [models[slug][TOOL_LIST] for slug in scenario.lite_slugs]
    if all(each == tools[0] for each in tools):
        return None
    for slug, model in scenario.models.items():
        if "estimated_instructions_bytes" in model:  # Only Codex's own catalog gets them shortened.
            raise Unrecordable(f"{slug} cannot be recorded with two generations of tools")
    aligned = {slug: models[slug] | {TOOL_LIST: tools[0]} for slug in scenario.lite_slugs}
    return {"models": list((models | aligned).values())}


@functools.cache
def first_request(binary, probe_json):
    probe = Scenario(json.loads(probe_json) | {"steps": [{"user": 1}]})
    return play(probe, binary, catalog_for(probe, binary)).exchanges[0]


def tool_padding(scenario, binary):
    """The bytes to add to our tool so that schemas inside history measure `context.tool_bytes`."""
    if not scenario.lite_slugs:
        return 0
    # The probe holds only what decides the tools, so that many scenarios share one.
    slug = scenario.lite_slugs[0]
    probe = {"config": {"model": slug, "features": only({"token_budget"}, scenario.features)}}
    if not scenario.is_bundled:
        facts = only(
            {"use_responses_lite", "supports_image_detail_original"}, scenario.models[slug]
        )
        probe["models"] = [facts | {"slug": "probe", "context_window": 100_000}]
        probe["config"]["model"] = "probe"
    (unpadded,) = first_request(binary, json.dumps(probe, sort_keys=True)).tool_bytes
    if unpadded > scenario.context["tool_bytes"]:
        raise Unrecordable(f"context.tool_bytes must be at least {unpadded} for {slug}")
    return scenario.context["tool_bytes"] - unpadded


def play_exactly(scenario, binary):
    evidence = play(scenario, binary, catalog_for(scenario, binary), tool_padding(scenario, binary))
    sizes = set().union(*(exchange.tool_bytes for exchange in evidence.exchanges))
    if sizes - {scenario.context["tool_bytes"]}:
        raise Unrecordable(f"these models have tools of different sizes: {sorted(sizes)}")
    return evidence
