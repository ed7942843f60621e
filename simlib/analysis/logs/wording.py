"""An account in words. Each row ends by saying how it is known."""

from collections.abc import Mapping

from simlib.analysis.logs.accounts import Account
from simlib.analysis.sentences import WHEN, WHY, comparison_text, counted, sum_text
from simlib.model.records import Compaction, Entry

Row = tuple[str, str]
LEGEND = (
    "[read] stands in the log; [inferred] follows from it by Codex's rules; [assumed] rests on "
    "something that the log lacks."
)
ROUTES = {
    "remote": "the server folded history into an encrypted item",
    "local": "the model wrote a summary",
    "token_budget": "history was thrown away, with no summary",
}
KIND_WORDS = {
    "output": "tool output",
    "call": "tool calls",
    "user": "your messages",
    "assistant": "answers",
    "agent": "agents' messages",
    "tools": "tool schemas",
    "opaque": "the last encrypted summary",
    "summary": "the last summary",
    "hook": "hook prompts",
    "notice": "notices",
    "developer": "developer messages",
}
SHOWN_KINDS = 5


def title(compaction: Compaction) -> str:
    where = "in the parent's log" if compaction.line is None else f"line {compaction.line:,}"
    copy = ", inherited" if compaction.inherited else ""
    return f"Compaction {compaction.window:,} ({where}{copy})"


def account_rows(account: Account, imputed: bool, texts: Mapping[int, str]) -> list[Row]:
    compaction = account.compaction
    sized = "[inferred; reasoning assumed]" if imputed else "[inferred]"
    rows = [
        ("Route", f"{compaction.route}: {ROUTES[compaction.route]} [read]"),
        ("When", f"{WHEN[compaction.phase]}, after request {compaction.request:,} [inferred]"),
        ("Why", f"{compaction.reason}: {cause_text(account)} {sized}"),
        ("Meter", meter_text(compaction)),
        ("Filled by", account.filled and f"{shares_text(account.filled)} {sized}"),
        *(("Largest" * (n == 0), item_text(each, texts)) for n, each in enumerate(account.largest)),
        ("Survived", survivors_text(account)),
        ("Cache", cache_text(account)),
        ("Repeated", repeats_text(account)),
        ("In doubt", account.doubt),
    ]
    return [(label, text) for label, text in rows if isinstance(text, str) and text]


def cause_text(account: Account) -> str:
    compaction = account.compaction
    active, limit = compaction.active_tokens or 0, compaction.limit or 0
    if compaction.reason in WHY:
        return WHY[compaction.reason].format(active=active)
    if account.requested:
        return f"the model called new_context, at {sum_text(compaction)}"
    if compaction.route == "token_budget" and active >= (compaction.usable or 0) > 0:
        compaction = compaction._replace(limit=None)  # The cap came before the end of the buffer.
    if crossed := comparison_text(compaction):
        return crossed
    if compaction.phase == "post_turn":
        return f"{sum_text(compaction)}, past the post-turn threshold"
    gap = limit + (compaction.baseline or 0) - active
    short = f"{sum_text(compaction)}, which is {gap:,} short of the limit of {limit:,}"
    if compaction.reason == "unexplained":
        return (
            f"{short}. No one limit fits this log: settings may have changed on the way, or "
            "background (async) compaction was on"
        )
    return f"{short}; the log does not give every size exactly"


def meter_text(compaction: Compaction) -> str:
    if compaction.meter is None:
        return ""
    reported = compaction.reported_tokens or 0
    hidden = (compaction.active_tokens or 0) - reported
    blind = f"; it leaves out the other {hidden:,}" if hidden else ""
    return f"{compaction.meter}% left, from the {reported:,} last reported{blind} [read]"


def shares_text(tokens: dict[str, int]) -> str:
    whole = sum(tokens.values())
    shown = list(tokens.items())[:SHOWN_KINDS]
    return ", ".join(f"{KIND_WORDS.get(k, k)} {n:,} ({n / whole:.0%})" for k, n in shown)


def item_text(entry: Entry, texts: Mapping[int, str]) -> str:
    what = f"{entry.kind} of {entry.name}" if entry.name else f"{entry.kind} item"
    images = f" with {counted(entry.images, 'image')}" if entry.images else ""
    where = "" if entry.line is None else f", line {entry.line:,}"
    opening = f": “{text}…”" if (text := texts.get(entry.line or 0)) else ""
    return f"{entry.estimate:,} tokens, {what}{images}{where}{opening}"


def survivors_text(account: Account) -> str:
    kept = ", ".join(f"{KIND_WORDS.get(k, k)} {n:,}" for k, n in account.survived.items())
    verbatim = f"word for word, {kept}" if kept else "nothing word for word"
    recount = account.compaction.recount
    return (
        verbatim + ("" if recount is None else f"; the new window began at {recount:,}") + " [read]"
    )


def cache_text(account: Account) -> str:
    if account.first_after is None or account.cached_before is None:
        return ""
    return (
        f"{account.cached_before:,} tokens were cached before and "
        f"{account.first_after.cached_input_tokens:,} after; the next request paid in full for "
        f"{account.uncached_tokens:,} [read]"
    )


def repeats_text(account: Account) -> str:
    if not account.repeated_calls:
        return (account.first_after and "no call of the window before was made again [read]") or ""
    tools = ", ".join(f"{name} ×{count:,}" for name, count in account.repeated_calls.items())
    return (
        f"{counted(sum(account.repeated_calls.values()), 'call')} of the window before came again "
        f"({tools}) and fetched {account.refetched_tokens:,} tokens [read; forgetting as the "
        "cause is assumed]"
    )
