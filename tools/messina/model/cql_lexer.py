"""Cutting CQL into tokens.

The tokens of each applied statement are hashed into a stored record, so they must not change.
"""

import re
from collections.abc import Iterator

Token = re.Match[str]
"""Its `lastgroup` is its kind."""

TOKEN = re.compile(
    r"""
      (?P<ignored>  [\s\ufeff]+ | (?:--|//)[^\r\n]* | /\*.*?\*/ )
    | (?P<quoted>   (?:'[^']*')+ | (?:"[^"]*")+ | \$\$.*?\$\$ )
    | (?P<unclosed> ' | " | \$\$ | /\* )
    | (?P<foreign>  [\#`] | [^!-~\u00b5] )  # a duration may be in microseconds
    | (?P<plain>    [A-Za-z0-9_\u00b5]+ | . )
    """,
    re.VERBOSE | re.DOTALL,
)


def tokenise(text: str) -> Iterator[Token]:
    """Without spaces and comments."""
    return (token for token in TOKEN.finditer(text) if token.lastgroup != "ignored")
