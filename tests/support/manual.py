"""Runs the manual's commands as someone would who copies them, and holds them to its output."""

import re
import subprocess
import textwrap

from tests.support.lab import REPOSITORY

_CONSOLE = re.compile(r"^( *)```console\n(.*?)^\1```", re.M | re.S)
_PROMPT = re.compile(r"^(\$|messina=>) (.*)\n", re.M)
_SHELL_OR_TEXT = re.compile(r"^( *)```(sh|text)\n(.*?)^\1```", re.M | re.S)
# What differs from run to run: ids, numbers with their units, and the width of a rule.
_VARYING = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=Z-)[0-9a-f]{8}|─+|[-+]{9,}"
    r"|\d+(?:[,.]\d+)*(?: (?:s|min|h|[kMG]?B)\b)?"
)


def transcripts(page):
    """Each command of the page's `console` blocks, as its prompt, its text and its output."""
    found = []
    for _, block in _CONSOLE.findall((REPOSITORY / page).read_text()):
        parts = _PROMPT.split(textwrap.dedent(block))[1:]
        found += zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    return found


def assert_shown(expected, output):
    """Each line, in order. An ellipsis stands for anything, and a number for any other."""

    def plain(text):
        return _VARYING.sub("#", " ".join(text.split()))

    rest = plain(output)
    for line in expected.splitlines():
        parts = [re.escape(plain(part)) for part in re.split(r"…|\.\.\.", line)]
        found = re.search(".*?".join(parts), rest)
        assert found, f"The manual shows\n{line}\nand the command printed\n{output}"
        rest = rest[found.end() :]


def _run(lab, script, env, exits=0):
    env = {"ANSIBLE_STDOUT_CALLBACK": "messina.stack.brief"} | env
    done = lab.run("bash", "-euc", script, env=env, stderr=subprocess.STDOUT, check=False)
    assert done.returncode == exits, f"`{script}` exited {done.returncode}:\n{done.stdout[-8000:]}"
    return done.stdout


class Page:
    """A page's transcripts, with the manual's names changed to the lab's."""

    def __init__(self, lab, page, keyspace="bank"):
        self._lab, self.left = lab, transcripts(page)
        self.names = {
            r"\b(trading|bank|shop)(?=\.\w)": keyspace,
            r"\bledger\b": lab.info["cluster_name"],
        }

    def follow(self, beginning, *, exits=0, typed=None, env=None):
        """Run the next command. `typed` maps a part of it to what the reader would put there."""
        prompt, command, expected = self.left.pop(0)
        assert command.startswith(beginning), command
        for shown, own in (typed or {}).items():
            assert shown in command
            command = command.replace(shown, str(own))
        for pattern, name in self.names.items():
            command, expected = (re.sub(pattern, name, text) for text in (command, expected))
        env = env or {}
        if prompt != "$":
            env = {"DSN": self._lab.info["postgres"]["dsn"], "QUERY": command}
            command = 'psql -X "$DSN" -c "$QUERY"'
        output = _run(self._lab, command, env, exits)
        assert_shown(expected, output)
        return output


def runbook_blocks(heading):
    """A section's commands and outputs, each as its language and its text."""
    text = (REPOSITORY / "docs/runbook.md").read_text()
    section = re.search(rf"^## {re.escape(heading)}\n(.*?)(?=^## |\Z)", text, re.M | re.S)[1]
    return [(kind, textwrap.dedent(block)) for _, kind, block in _SHELL_OR_TEXT.findall(section)]


def follow_runbook(lab, heading, program="ansible-playbook", step=0, *, env=None, **values):
    """Run one of a section's commands. A playbook prints what the command before it does."""
    blocks = runbook_blocks(heading)
    place = [n for n, (_, block) in enumerate(blocks) if block.startswith(f"{program} ")][step]
    nearby = blocks[place + 1 : place + 2] + blocks[:place][::-1]
    expected = next(block for kind, block in nearby if kind == "text")
    values = {"INVENTORY": lab.info["inventory"], "CLUSTER": lab.info["cluster_name"]} | values
    output = _run(lab, blocks[place][1], values | (env or {}))
    assert_shown(expected, output)
    return " ".join(output.split())
