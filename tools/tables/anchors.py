"""Chooses the functions by whose operands gocore finds a global; see locate.c."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from .facts import Facts

PER_GLOBAL = 3
PER_UNSTABLE_GLOBAL = 8  # no function that mentions it is the same in all builds
# Anchors of a large struct also check its layout, so more are taken from its far end.
LARGE = 64
PER_FAR_END = 4


class Anchor(NamedTuple):
    """FUNCTION mentions `total` addresses in the section. Number `rank` is global + `offset`."""

    function: str
    total: int
    rank: int
    offset: int


def _mentions(facts: Facts, function: str, name: str) -> list[tuple[str, int]]:
    return facts.mentions.get(function, {}).get(facts.sections.get(name, ""), [])


def _candidates(facts: Facts, name: str) -> list[Anchor]:
    found = []
    for function in facts.users.get(name, ()):
        mentions = _mentions(facts, function, name)
        rank = max(i for i, (symbol, _) in enumerate(mentions) if symbol == name)
        found.append(Anchor(function, len(mentions), rank, mentions[rank][1]))
    return found


def is_right(facts: Facts, name: str, anchor: Anchor) -> bool | None:
    """Whether the anchor is right about a build; None if its count of addresses differs."""
    mentions = _mentions(facts, anchor.function, name)
    if len(mentions) != anchor.total:
        return None
    return tuple(mentions[anchor.rank]) == (name, anchor.offset)


def _differing_builds(function: str, name: str, builds: Sequence[Facts]) -> int:
    """In how many builds the function is absent, or mentions other things than in the first."""
    usual = _mentions(builds[0], function, name)
    return sum(_mentions(build, function, name) != usual for build in builds[1:])


def _loads_word_pairs(mentions: list[tuple[str, int]]) -> bool:
    """On 386, position-independent code reaches the second word through the variable's start."""
    return any(a[0] == b[0] and b[1] - a[1] == 4 for a, b in pairwise(mentions))


def choose(name: str, cpu: str, probe: Facts, builds: Sequence[Facts]) -> list[Anchor]:
    """`builds` are of the probe's release on one CPU: the plain one, then its controls."""

    def misleads(function: str) -> bool:
        seen = [w for w in _candidates(builds[0], name) if w.function == function]
        return any(is_right(build, name, w) is False for w in seen for build in builds)

    def cost(anchor: Anchor) -> tuple[int, int, int, str]:
        function = anchor.function
        risky = cpu == "386" and _loads_word_pairs(_mentions(probe, function, name))
        return (
            _differing_builds(function, name, builds) + 2 * risky,
            anchor.total,
            len(function),
            function,
        )

    ranked = sorted(_candidates(probe, name), key=cost)
    count = PER_GLOBAL if ranked and cost(ranked[0])[0] == 0 else PER_UNSTABLE_GLOBAL
    chosen = [w for w in ranked[: count * 2] if not misleads(w.function)][:count]
    far = sorted((w for w in ranked if w.offset >= LARGE), key=lambda w: -w.offset)
    stable = [w for w in far if cost(w)[0] <= 1 and w not in chosen]
    chosen += [w for w in stable[: PER_FAR_END * 2] if not misleads(w.function)][:PER_FAR_END]

    # Some builds change every function that mentions the global, as by not inlining.
    for control in builds[1:]:
        if not any(is_right(control, name, w) for w in chosen):
            extra = [w for w in _candidates(control, name) if w.offset == 0]
            harmless = [
                w for w in extra if all(is_right(b, name, w) is not False for b in (probe, *builds))
            ]
            chosen += sorted(harmless, key=lambda w: (w.total, w.function))[:1]
    return chosen


def encode(section: str, anchors: Sequence[Anchor]) -> str:
    short = (w._replace(function=w.function.removeprefix("runtime")) for w in anchors)
    return "|".join([section, *(str(value) for anchor in short for value in anchor)])


def decode(entry: str) -> list[Anchor]:
    words = entry.split("|")[1:]
    return [
        Anchor("runtime" + words[i], *map(int, words[i + 1 : i + 4]))
        for i in range(0, len(words), 4)
    ]
