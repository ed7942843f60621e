"""A scenario in, a trace out."""

from dataclasses import asdict
from math import isnan

from simlib.engine.lowering import CONTEXT_ROW, ScriptWriter, lower_summaries, sized_item
from simlib.engine.policies import checked
from simlib.engine.script import FIRST_SCRIPTED_REPLY, Assumptions, Script
from simlib.engine.setup import lower_models, lower_settings
from simlib.engine.state import Queue, Session, Tally
from simlib.engine.tracer import Tracer
from simlib.engine.turns import play
from simlib.model.collector import collector_paused
from simlib.model.display import Table
from simlib.model.records import Totals
from simlib.model.scenario import Scenario
from simlib.model.trace import Trace, with_fates
from simlib.model.vocabulary import Kind
from simlib.rules import retention
from simlib.rules.limits import limits_for
from simlib.rules.retention import Retain
from simlib.rules.triggers import Trigger, limit_reached


@collector_paused()
def simulate(
    scenario: Scenario, *, trigger: Trigger = limit_reached, retain: Retain = retention.retain
) -> Trace:
    """What Codex would do in `scenario`. Pass a `trigger` or `retain` to try rules of your own."""
    if not isinstance(scenario, Scenario) or not scenario.models:
        raise TypeError("simulate takes what simlib.load, simlib.scenario or simlib.workload gives")
    writer = ScriptWriter(scenario.steps, scenario.server, scenario.model_names)
    return traced(scenario, writer, trigger, retain)


@collector_paused()
def traced(scenario: Scenario, writer: ScriptWriter, trigger: Trigger, retain: Retain) -> Trace:
    """`simulate`, for a caller that keeps the lowered script from one run to the next."""
    s = new_session(scenario, writer.script, trigger, retain)
    s.tracer = tracer = Tracer(scenario.model_names, writer.origins, scenario.context.bytes)
    play(s)
    return Trace(
        requests=Table(tracer.requests),
        compactions=Table(tracer.compactions),
        failed_compactions=Table(tracer.failed_compactions),
        turns=Table(tracer.turns),
        items=with_fates(tracer.items, tracer.fates),
        fates=Table(tracer.fates),
        checkpoints=Table(tracer.checkpoints),
        history=Table(tracer.entries(s, s.history)),
        hooks=Table(tracer.hooks),
        mentions=Table(tracer.mentions),
        totals=totals_of(s.tally),
        settings=s.settings,
        scenario=scenario,
        notes=scenario.caveats,
    )


def new_session(scenario: Scenario, script: Script, trigger: Trigger, retain: Retain) -> Session:
    """A session that is ready to play, with no tracer."""
    server, settings, models = scenario.server, lower_settings(scenario), lower_models(scenario)
    summaries = lower_summaries(server)
    assumptions = Assumptions(
        bytes_per_token=server.bytes_per_token,
        cache_seconds=server.cache_seconds,
        overhead_tokens=server.overhead_tokens,
        image_tokens=server.image_tokens,
        tool_bytes=scenario.context.tool_bytes,
        tool_output_percent=scenario.assume.tool_output_percent,
        reread_tokens=scenario.assume.reread_tokens,
        reasoning_included=server.reasoning_included,
    )
    return Session(
        settings=settings,
        assumptions=assumptions,
        script=script,
        models=models,
        responses=Queue(script.replies),
        summaries=Queue(summaries, position=FIRST_SCRIPTED_REPLY, end=len(summaries)),
        trigger=trigger,
        retain=retain if retain is retention.retain else checked(retain),
        tracer=None,
        context=sized_item(Kind.CONTEXT, scenario.context.bytes, server)._replace(id=CONTEXT_ROW),
        model=models[0],
        limits=limits_for(models[0], settings),
    )


def totals_of(tally: Tally) -> Totals:
    counts = asdict(tally)
    written, verbatim = counts.pop("user_bytes"), counts.pop("verbatim_user_bytes")
    counts["cost"] = None if isnan(tally.cost) else tally.cost
    return Totals(**counts, verbatim_share=verbatim / written if written else 1.0)
