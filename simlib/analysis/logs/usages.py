"""Which of a log's usage figures stand for a request. Most are written more than once."""

from simlib.formats.logs.schema import TokenCount, UsageRecord


class Usages:
    def __init__(self) -> None:
        self.last_record: UsageRecord | None = None
        self.last_request: TokenCount | None = None
        self.awaits_echo = False

    def is_new_record(self, record: UsageRecord) -> bool:
        if record == self.last_record:
            return False
        self.last_record, self.awaits_echo = record, True
        return True

    def is_echo(self, count: TokenCount) -> bool:
        """Newer versions follow a usage record with a token count, except for a remote summary."""
        record = self.last_record
        if not (self.awaits_echo and record and record.usage == count.last_token_usage):
            return False
        self.last_request, self.awaits_echo = count, False
        return True

    def is_new_request(self, count: TokenCount) -> bool:
        """A quarter of all token counts repeat the last one; one without input is an estimate."""
        last, usage = self.last_request, count.last_token_usage
        if usage.input_tokens <= 0:
            return False
        repeated = last is not None and usage == last.last_token_usage
        if last and repeated and cumulative(count) <= cumulative(last):
            return False
        self.last_request, self.awaits_echo = count, False
        return True


def cumulative(count: TokenCount) -> int:
    return count.total_token_usage.total_tokens


def marks_overflow(count: TokenCount) -> bool:
    """After a refusal Codex rewrites the thread's usage as one full window."""
    whole = count.total_token_usage
    return whole.input_tokens == 0 and whole.total_tokens == count.model_context_window
