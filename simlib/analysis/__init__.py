"""Questions asked of settings, traces and logs: why, what survived, what if."""
