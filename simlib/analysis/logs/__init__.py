"""Real sessions: a log's records into a trace, an explanation or a scenario.

`turns` groups the records, `ledger` redoes Codex's count, `circumstances` and `reasons` work out
the settings and the causes, and `session` puts these together for the other modules.
"""
