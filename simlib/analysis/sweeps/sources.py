"""What a command may be given to sweep."""

from pathlib import Path

from msgspec.structs import replace

from simlib.analysis.workloads import PRESETS, workload
from simlib.formats.catalogs import read_prices
from simlib.formats.files import Pathish
from simlib.formats.logs.files import is_log
from simlib.formats.scenarios import load
from simlib.model.scenario import Scenario


def scenario_from(
    source: str, config: Pathish | None, profile: str | None, prices: Pathish | None
) -> Scenario:
    """A scenario file, a log, or the name of a workload. The config bears on a log only."""
    if source in PRESETS and not Path(source).exists():
        scenario = workload(source)
    elif is_log(source):
        from simlib.analysis.logs.replay import import_log

        scenario = import_log(source, config, profile)
    else:
        scenario = load(source)
    return with_prices(scenario, prices)


def with_prices(scenario: Scenario, table: Pathish | None) -> Scenario:
    return (
        scenario
        if table is None
        else replace(scenario, prices=scenario.prices | read_prices(table))
    )
