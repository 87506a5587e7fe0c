"""Searches for the language server, which so never waits for Warp, or shares a lock with it.

Each line of input is a number and a scene, or else is empty. Any line stops the search in hand.
Each line of output is a `Reply`.
"""

import os
import sys
from collections.abc import Callable, Iterator
from itertools import chain, islice
from queue import SimpleQueue
from threading import Thread

from obbydsl.budgets import DEFAULT_STEPS
from obbydsl.diagnostics import MAX_DIAGNOSTICS
from obbydsl.errors import ObbyError
from obbydsl.lsp.searcher import Failure, Reply
from obbydsl.lsp.stdio import private_output
from obbydsl.scene import Constraints, Expectation, Scene
from obbydsl.sim.device import usable_cores
from obbydsl.solve.expectations import Finding, each_finding

_NICENESS = 5


def main() -> None:
    output = private_output()
    if sys.platform != "win32":
        os.nice(_NICENESS)
    lines: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_listen, args=[lines], daemon=True).start()
    while True:
        number, _, scene = lines.get().partition(b" ")
        if scene and lines.empty():
            found = failures(Scene.model_validate_json(scene), lambda: not lines.empty())
            for failure in chain(islice(found, MAX_DIAGNOSTICS), [None]):
                reply = Reply(question=int(number), failure=failure)
                output.write(f"{reply.model_dump_json()}\n".encode())
                output.flush()


def failures(scene: Scene, cancelled: Callable[[], bool]) -> Iterator[Failure]:
    """The verdicts of `obby test`, after a plain search if no expectation covers the goal."""
    unsaid = [] if any(map(_covers_goal, scene.expectations)) else [Expectation(kind="route")]
    scene = scene.model_copy(update={"expectations": (*unsaid, *scene.expectations)})
    threads = max(usable_cores() - 1, 1)  # The last core is for the editor and the checks.
    findings = each_finding(scene, steps=DEFAULT_STEPS, threads=threads, cancelled=cancelled)
    try:
        for number, finding in enumerate(findings, -len(unsaid)):
            if not finding.passed:
                yield _failure(finding, number if number >= 0 else None)
    except ObbyError as error:
        yield Failure(expectation=None, message=f"this level cannot be searched: {error}")


def _covers_goal(claim: Expectation) -> bool:
    return claim.kind != "no_route" or claim.constraints == Constraints()


def _failure(finding: Finding, expectation: int | None) -> Failure:
    notes = []
    if (dead_end := finding.answer.dead_end) and not finding.answer.solved:
        notes = [("reached", dead_end.farthest.name), ("not reached", dead_end.missed.name)]
    lead = "" if expectation is None else "this expectation fails: "
    return Failure(expectation=expectation, message=lead + finding.message, notes=tuple(notes))


def _listen(lines: SimpleQueue[bytes]) -> None:
    for line in os.fdopen(os.dup(sys.stdin.fileno()), "rb"):
        lines.put(line)
    os._exit(0)  # The server is gone, and the main thread may be deep in a kernel.


if __name__ == "__main__":
    main()
