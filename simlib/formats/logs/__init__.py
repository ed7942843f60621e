"""Codex's session logs (rollouts): finding them, and streaming their records as sizes."""
