"""Reading what Codex did from the requests, its rollout and its trace log."""

import itertools
import re

from . import items
from .errors import Unrecordable

ACTIVE_TOKENS = re.compile(r"post sampling token usage.*?\btotal_usage_tokens=(\d+)")
AUTO_COMPACTION = re.compile(r"run_auto_compact\{reason=(\w+) phase=(\w+)\}: \S+ new$", re.M)
REBUILT_ORIGIN = re.compile(r"developer_instructions|token_budget\.|model_switch\.")
MANUAL = {"phase": "standalone_turn", "reason": "user_requested"}
KIND_BY_TYPE = {"additional_tools": "tools", "agent_message": "agent", "compaction": "opaque"}


def kind(item):
    """What the results call an item of a replacement history."""
    if item["type"] != "message":
        return KIND_BY_TYPE[item["type"]]
    metadata = item.get("internal_chat_message_metadata_passthrough", {})
    origins = " ".join(metadata.get("content_item_kinds", []))
    if item["role"] == "user":
        if items.payload(item).startswith(items.SUMMARY_OPENING):
            return "summary"
        return "user" if "user." in origins else "hook"
    if "base_instructions" in origins:
        return "instructions"
    return "context" if REBUILT_ORIGIN.search(origins) else "developer"


def requests(evidence):
    entries = [exchange.entry for exchange in evidence.exchanges]
    sampled = [entry for entry in entries if entry["accepted"] and entry["kind"] == "turn"]
    counts = ACTIVE_TOKENS.findall(evidence.trace_log)
    if len(counts) != len(sampled):
        raise Unrecordable(f"the trace log has {len(counts)} counts for {len(sampled)} responses")
    for entry, count in zip(sampled, counts, strict=True):
        entry["active_tokens"] = int(count)
    return entries


def summarized(exchanges, response_id):
    """The facts of a compaction that asked the model, from its attempts."""
    number = int(response_id.removeprefix("resp_"))
    final = exchanges[number]

    def is_failed_attempt(exchange):
        same = (exchange.entry["step"], exchange.trigger) == (final.entry["step"], final.trigger)
        return same and not exchange.entry["accepted"]

    *_, first = final, *itertools.takewhile(is_failed_attempt, reversed(exchanges[:number]))
    return {
        "route": "remote" if final.is_remote else "local",
        "phase": final.trigger["phase"],
        "reason": final.trigger["reason"],
        "model": final.entry["model"],
        "dropped": first.entry["items"] - final.entry["items"],
    }


def reset_triggers(scenario, evidence):
    """Phase and reason of each compaction in turn. A reset sends no request that would name them.

    The trace log also lists resets that a hook stopped. Then the two cannot be paired, and the
    automatic ones go without.
    """
    manual = ["compact" in scenario.steps[step] for step in evidence.compaction_steps]
    logged = [
        {"phase": snake_case(phase), "reason": snake_case(reason)}
        for reason, phase in AUTO_COMPACTION.findall(evidence.trace_log)
    ]
    automatic = iter(logged if len(logged) == manual.count(False) else [])
    return [MANUAL if by_hand else next(automatic, {}) for by_hand in manual]


def snake_case(name):
    return "_".join(re.findall("[A-Z][a-z]*", name)).lower()


def checkpoints(rollout):
    """Each `compacted` record, with the first token count after it."""
    waiting = []
    for line in rollout:
        if line["type"] == "compacted":
            waiting.append(line["payload"])
        elif line["type"] == "event_msg" and line["payload"]["type"] == "token_count":
            for record in waiting:
                yield record, line["payload"]["info"]["last_token_usage"]["total_tokens"]
            waiting = []


def compactions(scenario, evidence):
    found = list(checkpoints(evidence.rollout))
    if len(found) != len(evidence.compaction_steps):
        raise Unrecordable("Codex logged and announced different numbers of compactions")
    triggers = reset_triggers(scenario, evidence)
    for (record, recount), step, trigger in zip(
        found, evidence.compaction_steps, triggers, strict=True
    ):
        response_id = record.get("compaction_response_id")
        reset = {"route": "token_budget", **trigger}
        yield {
            "step": step,
            **(summarized(evidence.exchanges, response_id) if response_id else reset),
            "window": record["window_number"],
            "replacement": [[kind(x), items.size(x)] for x in record["replacement_history"]],
            "recount": recount,
        }


def result(scenario, evidence):
    return {
        "codex_version": evidence.rollout[0]["payload"]["cli_version"],
        "requests": requests(evidence),
        "compactions": list(compactions(scenario, evidence)),
        "turns": evidence.turns,
    }
