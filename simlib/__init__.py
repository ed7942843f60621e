"""An exact, deterministic simulator of how the Codex CLI compacts its context.

Each name is imported on first use, so that a command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simlib import figures as figures
    from simlib import rules as rules
    from simlib import testing as testing
    from simlib import widgets as widgets
    from simlib.analysis.advice.advise import advise as advise
    from simlib.analysis.beliefs import beliefs as beliefs
    from simlib.analysis.facts import standings as standings
    from simlib.analysis.limits import limits as limits
    from simlib.analysis.logs.explanation import explain as explain
    from simlib.analysis.logs.replay import import_log as import_log
    from simlib.analysis.logs.scan import scan as scan
    from simlib.analysis.logs.tracing import read_log as read_log
    from simlib.analysis.record import record as record
    from simlib.analysis.sweeps.run import sweep as sweep
    from simlib.analysis.workloads import workload as workload
    from simlib.engine.simulate import simulate as simulate
    from simlib.figures.page import export as export
    from simlib.formats.changes import change as change
    from simlib.formats.logs.files import find_logs as find_logs
    from simlib.formats.messages import from_messages as from_messages
    from simlib.formats.scenarios import dumps as dumps
    from simlib.formats.scenarios import example as example
    from simlib.formats.scenarios import load as load
    from simlib.formats.scenarios import scenario as scenario
    from simlib.formats.text import measure as measure
    from simlib.model.errors import InputError as InputError
    from simlib.model.scenario import Scenario as Scenario
    from simlib.model.trace import Trace as Trace
    from simlib.model.vocabulary import Kind as Kind
    from simlib.widgets.explorer import explore as explore

HOMES = {
    "InputError": "model.errors",
    "Kind": "model.vocabulary",
    "Scenario": "model.scenario",
    "Trace": "model.trace",
    "advise": "analysis.advice.advise",
    "beliefs": "analysis.beliefs",
    "change": "formats.changes",
    "dumps": "formats.scenarios",
    "example": "formats.scenarios",
    "explain": "analysis.logs.explanation",
    "explore": "widgets.explorer",
    "export": "figures.page",
    "find_logs": "formats.logs.files",
    "from_messages": "formats.messages",
    "import_log": "analysis.logs.replay",
    "limits": "analysis.limits",
    "load": "formats.scenarios",
    "measure": "formats.text",
    "read_log": "analysis.logs.tracing",
    "record": "analysis.record",
    "scan": "analysis.logs.scan",
    "scenario": "formats.scenarios",
    "simulate": "engine.simulate",
    "standings": "analysis.facts",
    "sweep": "analysis.sweeps.run",
    "workload": "analysis.workloads",
}
PACKAGES = ("figures", "rules", "testing", "widgets")
__all__ = [*HOMES]


def __getattr__(name: str) -> Any:
    if name in PACKAGES:
        return import_module(f"simlib.{name}")
    if name in HOMES:
        return getattr(import_module(f"simlib.{HOMES[name]}"), name)
    raise AttributeError(f"module 'simlib' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*HOMES, *PACKAGES]
