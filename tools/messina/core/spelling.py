"""Guessing what a misspelt word was meant to be."""

from collections.abc import Iterable
from difflib import get_close_matches


def nearest(word: object, valid: Iterable[object], *, likeness: float = 0.6) -> str | None:
    by_folded = {str(one).lower(): str(one) for one in valid}
    guesses = get_close_matches(str(word).lower()[:200], sorted(by_folded), n=1, cutoff=likeness)
    return by_folded[guesses[0]] if guesses else None


def did_you_mean(word: object, valid: Iterable[object], *, likeness: float = 0.6) -> str:
    """To follow the word in a message. Empty if nothing is like it."""
    guess = nearest(word, valid, likeness=likeness)
    return f" (did you mean {guess}?)" if guess else ""
