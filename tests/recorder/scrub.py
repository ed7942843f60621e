"""Making a rollout fit to publish: the same sizes, without Codex's prompts or this machine's paths.

Any text with a space in it is taken for a prompt unless it is known not to be, so a prompt that a
new release adds is scrubbed too.
"""

import re

from .items import SUMMARY_OPENING, dense, filler

# Our own filler, with what Codex puts in or around it, and the blank arguments of our calls.
OURS = re.compile(
    r"(Message Type: \w+\n)?\S*(…\d+ tokens truncated…\S*)*"
    r"|<hook_prompt \S+"
    r"|\{ *\}"
)
# Readers of a log recognise a message by its opening and closing tags, and a summary by its start.
FRAMED = re.compile(rf"({SUMMARY_OPENING} |\s*<\w+>\n?|)(.*?)(\nsummary:\S*|\n?</\w+>\s*|)", re.S)
NOT_PROMPTS = {"error"}  # Keys whose text is for the user.


def scrub_text(text):
    if OURS.fullmatch(text):
        return text
    opening, prompt, closing = FRAMED.fullmatch(text).groups()
    return opening + filler(len(prompt.encode())) + closing


def scrub_schema_text(text):
    """Codex measures tool schemas as JSON, where a quote or a newline takes two bytes."""
    return text if OURS.fullmatch(text) else filler(len(dense(text).encode()) - len('""'))


def scrub(value, replace=scrub_text):
    match value:
        case str():
            return replace(value)
        case list():
            return [scrub(each, replace) for each in value]
        case dict():
            return {
                key: each
                if key in NOT_PROMPTS
                else scrub(each, scrub_schema_text if key == "tools" else replace)
                for key, each in value.items()
            }
    return value


def scrubbed_log(rollout, home):
    text = "".join(dense(scrub(line)) + "\n" for line in rollout)
    # A hook prompt quotes the path, so its stand-in is as long.
    return text.replace(home, filler(len(home.encode()), "/example/"))
