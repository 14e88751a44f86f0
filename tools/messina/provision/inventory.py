"""Mistakes in an inventory that can be found without asking any host."""

from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase

from messina.core.errors import MessinaError
from messina.provision.secrets.variables import OTHERS, PASSWORDS


def refuse_unknown_variables(
    variables: Mapping[str, Collection[str]],
    roles: Mapping[str, Collection[str]],
    documented: Collection[str],
    others: Collection[str],
) -> None:
    """Ansible ignores a misspelt variable, and its default then applies in silence.

    `variables` has each host's names, and `roles` the hosts on which each role claims its prefix.
    """
    known = {*documented, *PASSWORDS, *OTHERS}
    unknown: dict[str, str] = {}
    for host, names in variables.items():
        prefixes = tuple(f"{role}_" for role, hosts in roles.items() if host in hosts)
        for name in names:
            is_anothers = any(fnmatchcase(name, pattern) for pattern in others)
            if name.startswith(prefixes) and name not in known and not is_anothers:
                unknown.setdefault(name, host)
    if unknown:
        mistakes = [_describe(name, host, known) for name, host in sorted(unknown.items())]
        raise MessinaError(
            f"Messina has no variable {'; nor '.join(mistakes)}",
            "Correct the name. If it belongs to something else, list it in"
            " messina_other_variables.",
        )


def _describe(name: str, host: str, known: Collection[str]) -> str:
    guesses = get_close_matches(name, sorted(known), n=1, cutoff=0.8)
    return f"{name}, which {host} has" + "".join(f" (did you mean {g}?)" for g in guesses)


def refuse_too_few_brokers(factors: Mapping[str, object], brokers: Sequence[str]) -> None:
    """`factors` has each replication factor, by where the inventory sets it."""
    for origin, factor in factors.items():
        if brokers and str(factor).isdecimal() and int(str(factor)) > len(brokers):
            raise MessinaError(
                f"{origin} asks for {factor} replicas, and the group kafka has"
                f" {len(brokers)} broker(s)",
                "Add brokers, or lower the replication factor.",
            )
