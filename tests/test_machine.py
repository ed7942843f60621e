"""A session that grows one action at a time keeps the catalogue, and never rewrites its past."""

from hypothesis import note, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import simlib
from simlib.testing import check, strategies
from tests.generated import seeded

ROUTES = ("remote", "local", "token_budget")
TURNS = strategies.user_steps(faults=True, route="remote")


class Session(RuleBasedStateMachine):
    @initialize(opening=st.one_of([strategies.openings(route, faults=True) for route in ROUTES]))
    def start(self, opening):
        self.opening, self.steps, self.requests = opening, [], ()

    @rule(step=TURNS)
    def turn(self, step):
        self.steps.append(step)

    @rule(places=strategies.SWITCHES)
    def switch_model(self, places):
        self.steps.append({"user": 400, "model": places})

    @rule(error=strategies.ERRORS)
    def failed_turn(self, error):
        self.steps.append({"user": 400, "responses": [{"error": error, "repeat": 6}]})

    @rule()
    def compact(self):
        self.steps.append({"compact": True})

    @rule(size=strategies.AGENT_BYTES, kind=strategies.MAIL_TYPES)
    def mail(self, size, kind):
        self.steps.append({"agent": size, "type": kind})

    @precondition(lambda self: self.requests)
    @rule()
    def resume(self):
        self.steps.append({"resume": True})

    @invariant()
    def keeps_the_catalogue_and_its_past(self):
        # An aim looks ahead to the next model, which would make earlier steps depend on later ones.
        self.steps = [without_lookahead(step) for step in self.steps]
        scenario = strategies.assembled(self.opening, self.steps)
        note(simlib.dumps(scenario))
        trace = simlib.simulate(scenario)
        check(trace)
        assert trace.requests[: len(self.requests)] == self.requests
        self.requests = trace.requests


def without_lookahead(step):
    for response in step.get("responses", ()):
        if isinstance(aim := response.get("usage"), strategies.Aim):
            response["usage"] = aim._replace(of_next_model=False)
    return step


TestSession = Session.TestCase
TestSession.settings = settings(seeded, max_examples=40, stateful_step_count=15)
