"""When each rule applies. There is no I/O, clock or randomness here.

`turns.play` drives one `state.Session`. Interpreted, with a tracer, it gives a trace; compiled by
`native`, the same source gives the totals of a sweep.
"""
