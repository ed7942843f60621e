"""Which limit would have served some sessions best.

`evidence` gathers the sessions and fits the assumptions, `curve` replays them over a range of
limits, and `report` words the result.
"""
