"""Advice on one model, in figures and in words."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from simlib.analysis.advice.curve import Curve, Outcome, Stretch, best_stretch, least_harmful
from simlib.analysis.advice.evidence import Fitted
from simlib.analysis.sentences import counted
from simlib.formats.changes import change
from simlib.formats.toml_lines import config_lines
from simlib.model.scenario import Scenario

WORTHWHILE_SAVING = 0.05
FEWEST_SESSIONS = 3


@dataclass(frozen=True)
class ModelAdvice:
    model: str
    sessions: int
    curve: Curve
    reread: Fitted
    scenario: Scenario  # One of the sessions, under the present settings.

    @cached_property
    def stretch(self) -> Stretch | None:
        return best_stretch(self.curve.outcomes)

    @property
    def saving(self) -> float | None:
        """Dollars. Unknown without a price, or where the present setting loses part of the work."""
        present, chosen = self.curve.present, self.stretch and self.stretch.chosen
        if chosen is None or chosen.cost is None or present.cost is None:
            return None
        return (
            None
            if present.unplayed_responses > chosen.unplayed_responses
            else present.cost - chosen.cost
        )

    @property
    def verdict(self) -> str:
        if self.stretch is None:
            return "no_safe_limit"
        present, chosen = self.curve.present, self.stretch.chosen
        if not present.safe:
            return "change"
        if (
            max(chosen.sessions_compacted, present.sessions_compacted, self.reached)
            < FEWEST_SESSIONS
        ):
            return "too_little_data"
        if self.saving is None:
            return (
                "change"
                if chosen.compactions < (1 - WORTHWHILE_SAVING) * present.compactions
                else "keep"
            )
        return "change" if self.saving > WORTHWHILE_SAVING * (present.cost or 0) else "keep"

    @property
    def reached(self) -> int:
        """Sessions long enough to compact under the lowest limit of the range."""
        low = self.stretch.low if self.stretch else 0
        return next(o.sessions_compacted for o in self.curve.outcomes if o.limit >= low)

    @property
    def config(self) -> str | None:
        """The lines to paste, if anything is worth changing."""
        if self.verdict != "change" or self.stretch is None:
            return None
        settings: dict[str, Any] = {"model": self.model, "limit": self.stretch.chosen.limit}
        if self.curve.tool_output_token_limit:
            settings["tool_output_token_limit"] = self.curve.tool_output_token_limit
        return config_lines(change(self.scenario, settings), limits_only=True)

    @property
    def profile(self) -> str:
        return re.sub(r"[^A-Za-z0-9]+", "-", self.model).strip("-")

    def to_dict(self) -> dict[str, Any]:
        stretch, doubled = self.stretch, best_stretch(self.curve.doubled)
        return {
            "model": self.model,
            "sessions": self.sessions,
            "verdict": self.verdict,
            "limit": stretch.chosen.limit if stretch and self.config else None,
            "range": stretch and [stretch.low, stretch.chosen.limit],
            "range_if_rereading_doubles": doubled and [doubled.low, doubled.chosen.limit],
            "saving": self.saving,
            "extra_compactions": stretch
            and stretch.chosen.compactions - self.curve.present.compactions,
            "present": self.curve.present._asdict(),
            "best": stretch and stretch.chosen._asdict(),
            "tool_output_token_limit": self.curve.tool_output_token_limit,
            "reread_tokens": self.reread.value,
            "config": self.config,
            "profile": self.profile,
        }

    def rows(self) -> list[tuple[str, str]]:
        rows = [("Advice", self.headline()), ("At present", outcome_text(self.curve.present))]
        if self.stretch is None:
            rows.append(("Least harm", outcome_text(least_harmful(self.curve.outcomes))))
        elif self.verdict != "too_little_data":
            doubled = best_stretch(self.curve.doubled)
            moved = range_text(doubled) if doubled else "no limit is safe"
            rows += [
                ("Best", outcome_text(self.stretch.chosen)),
                *self.trade_rows(self.stretch.chosen),
            ]
            rows.append(("If re-reading doubles", moved))
        reread = (
            f"{self.reread.value:,} tokens after each compaction, {self.reread.source} [assumed]"
        )
        return rows if self.verdict == "too_little_data" else [*rows, ("Re-reading", reread)]

    def headline(self) -> str:
        if self.stretch is None:
            return (
                "Every limit loops or overflows on these sessions, so none is recommended. Start "
                "new threads sooner, paste less, or use a larger window."
            )
        if self.verdict == "too_little_data":
            return (
                f"Too little data: fewer than {FEWEST_SESSIONS} sessions grew long enough for the "
                "limit to matter."
            )
        if self.verdict == "keep":
            return f"Nothing is worth changing. The best limit is {range_text(self.stretch)}."
        tighter = self.curve.tool_output_token_limit
        also = f", with tool_output_token_limit at {tighter:,}" if tighter else ""
        return f"A better limit is {range_text(self.stretch)}{also}."

    def trade_rows(self, chosen: Outcome) -> list[tuple[str, str]]:
        present = self.curve.present
        extra = chosen.compactions - present.compactions
        compactions = f"{counted(abs(extra), 'compaction')} {'fewer' if extra < 0 else 'more'}"
        if chosen.cost is None:
            return [("Change", f"{compactions}; with no price, failures and compactions decide")]
        if self.saving is None or not present.cost:
            return [
                (
                    "Change",
                    f"{compactions}; costs do not compare, as the present setting loses work",
                )
            ]
        word = "less" if self.saving >= 0 else "more"
        return [
            (
                "Change",
                f"${abs(self.saving):,.2f} {word} ({abs(self.saving) / present.cost:.0%}), "
                f"{compactions}",
            )
        ]


def range_text(stretch: Stretch) -> str:
    high = stretch.chosen.limit
    return f"{high:,}" if stretch.low == high else f"between {stretch.low:,} and {high:,}"


def outcome_text(outcome: Outcome) -> str:
    spent = (
        f"{outcome.input_tokens:,} input tokens"
        if outcome.cost is None
        else f"${outcome.cost:,.2f}"
    )
    troubles = {
        "failed turn": outcome.failed_turns,
        "overflow": outcome.overflows,
        "looping compaction": outcome.loops,
    }
    parts = [counted(count, name) for name, count in troubles.items() if count]
    return f"limit {outcome.limit:,}: " + ", ".join(
        [spent, counted(outcome.compactions, "compaction"), *parts]
    )
