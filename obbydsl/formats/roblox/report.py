"""Gathers what an import recognised, chose, approximated and did not understand."""

from collections import Counter

from pydantic import ValidationError

from obbydsl.formats.roblox.instances import Instance
from obbydsl.words import printable

_EXAMPLES = 3


class Report:
    def __init__(self) -> None:
        self.left_out: Counter[str] = Counter()
        self._sentences: list[str] = []
        self._cases: dict[str, list[Instance]] = {}

    def say(self, sentence: str) -> None:
        self._sentences.append(sentence)

    def count(self, heading: str, instance: Instance) -> None:
        """Objects with the same heading share a note."""
        self._cases.setdefault(heading, []).append(instance)

    def leave_out(self, reason: str, instance: Instance) -> None:
        self.left_out[reason] += 1
        self.count(f"Left out, as {reason}", instance)

    @property
    def notes(self) -> list[str]:
        cases = (_with_examples(heading, each) for heading, each in sorted(self._cases.items()))
        return [*self._sentences, *cases]


def _with_examples(heading: str, instances: list[Instance]) -> str:
    by_place = {(each.parent and each.parent.name, each.name): each for each in instances}
    paths = [short_path(each) for each in list(by_place.values())[:_EXAMPLES]]
    more = ", ..." if len(by_place) > _EXAMPLES else ""
    return f"{heading}: {len(instances):,} ({', '.join(paths)}{more})."


def short_path(instance: Instance) -> str:
    return printable(instance.path.removeprefix("Workspace."))


def in_words(error: ValidationError) -> str:
    problem = error.errors()[0]
    fields = [step for step in problem["loc"] if isinstance(step, str)]
    subject = f"`{fields[-1]}`" if fields else "it"
    return problem["msg"].removeprefix("Value error, ").replace("Input should", f"{subject} should")
