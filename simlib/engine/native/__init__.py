"""The accelerator: the engine's own source, compiled by numba. Nothing else imports numba."""
