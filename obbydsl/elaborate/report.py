"""Gathers the diagnostics of one build, and holds it to its limit of work."""

from dataclasses import replace

from obbydsl.diagnostics import MAX_DIAGNOSTICS, Diagnostic, Fault, Note, Span

_MAX_CALLS_SHOWN = 5
_MAX_FAULTS_WITH_REPEATS = 4 * MAX_DIAGNOSTICS


class AlreadyReported(Exception):
    """The work depends on something that had an error, so a second message would be noise."""


class OverLimit(Fault):
    """A fault after which the build stops."""


class Stopped(Exception):
    """The build is over, and the report says why."""


class Report:
    def __init__(self, steps: int) -> None:
        self.errors = 0
        """How many errors there were, with repeats."""
        self._faults = 0
        self._found: dict[Span, Diagnostic] = {}
        self._limit = self._steps_left = steps

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        found = self._found.values()
        return tuple(sorted(found, key=lambda each: (each.span.file.name, each.span.start)))

    def spend(self, steps: int, span: Span) -> None:
        """Count work. A step is about the work of one addition."""
        self._steps_left -= steps
        if self._steps_left < 0:
            message = f"building this level takes more than the limit of {self._limit:,} steps"
            raise OverLimit(message, span, "look for a loop or a recursion that runs too long")

    def add(self, fault: Fault | AlreadyReported, calls: tuple[Note, ...] = ()) -> None:
        self.errors += 1
        if isinstance(fault, Fault):
            self._faults += 1
            self._keep(fault.diagnostic, calls)
        is_full = len(self._found) >= MAX_DIAGNOSTICS or self._faults >= _MAX_FAULTS_WITH_REPEATS
        if isinstance(fault, OverLimit) or is_full:
            raise Stopped

    def warn(self, fault: Fault, calls: tuple[Note, ...] = ()) -> None:
        if len(self._found) < MAX_DIAGNOSTICS // 2:
            self._keep(replace(fault.diagnostic, severity="warning"), calls)

    def _keep(self, found: Diagnostic, calls: tuple[Note, ...]) -> None:
        chain = list(dict.fromkeys(reversed(calls)))
        span = users_span(found.span, calls)
        if span is not found.span:
            inside = Note("in the standard library", found.span)
            chain = [inside, *(call for call in chain if call.span != span)]
        if len(chain) > _MAX_CALLS_SHOWN:
            del chain[_MAX_CALLS_SHOWN - 1 : -1]
        kept = self._found.get(span)
        if kept is None or (kept.severity, found.severity) == ("warning", "error"):
            self._found[span] = replace(found, span=span, notes=(*found.notes, *chain))


def users_span(span: Span, calls: tuple[Note, ...]) -> Span:
    """The span itself, or for one in the standard library, the user's call that led there."""
    if not span.file.standard:
        return span
    return next((call.span for call in reversed(calls) if not call.span.file.standard), span)
