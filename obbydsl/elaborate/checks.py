"""Checks of meaning on a level's finished parts."""

from collections.abc import Sequence

from obbydsl.diagnostics import Fault, Note, SourceFile, Span
from obbydsl.elaborate.placed import Draft
from obbydsl.elaborate.report import Report, users_span
from obbydsl.scene import Character, Part
from obbydsl.scene.base import MAX_BUTTONS, MAX_CRATES, MAX_FADING_PARTS
from obbydsl.scene.overlap import SLACK, overlaps

_NEEDED = {"spawn": "`spawn { size: (8, 1, 8) }`", "goal": "`goal { ahead: 4 }`"}
_COUNTED = (
    ("button", "buttons", MAX_BUTTONS),
    ("pushable", "crates", MAX_CRATES),
    ("fade", "fading parts", MAX_FADING_PARTS),
)


def check_roles(drafts: Sequence[Draft], file: SourceFile, report: Report) -> None:
    """There is one spawn and a goal, and not too many of anything."""
    spawns = [draft for draft in drafts if draft.fields.get("spawn")]
    missing = [role for role in _NEEDED if not any(draft.fields.get(role) for draft in drafts)]
    if missing and not report.errors:
        last = file.position(len(file.text.rstrip()))[0]
        line = 1 if "spawn" in missing else last
        start = file.offset(line, 1)
        span = Span(file, start, start + len(file.line_text(line)))
        help = f"add {' and '.join(_NEEDED[role] for role in missing)}"
        report.add(Fault(f"this level has no {' and no '.join(missing)}", span, help))
    if len(spawns) > 1:
        first = Note("the first is", spawns[0].head)
        help = "for a place to come back to, use `checkpoint { respawn: true }`"
        fault = Fault("a level can have only one spawn", spawns[1].head, help, first)
        report.add(fault, spawns[1].calls)
    for field, plural, limit in _COUNTED:
        having = [draft for draft in drafts if draft.fields.get(field)]
        if len(having) > limit:
            message = f"this level has {len(having):,} {plural}, over the limit of {limit:,}"
            report.add(Fault(message, having[limit].head), having[limit].calls)


def check_start(
    drafts: Sequence[Draft], parts: Sequence[Part], character: Character, report: Report
) -> None:
    """The character starts clear of walls and lava."""
    spawn, home = next(pair for pair in zip(parts, drafts, strict=True) if pair[0].spawn)
    x, _, z = spawn.position
    feet = max(corner[1] for corner in spawn.corners)
    centre = (x, feet + character.size[1] / 2, z)
    for part, draft in zip(parts, drafts, strict=True):
        fault = None
        if part.kill and (part is spawn or overlaps(part, centre, character.size, SLACK)):
            fault = f"the character spawns touching `{part.name}`, which kills"
        elif part.solid and overlaps(part, centre, character.size, -SLACK):
            fault = f"the character spawns inside `{part.name}`"
        if fault:
            help = f"it stands on the spawn's centre, and is {character.size[1]:g} studs tall"
            other = Note(f"`{part.name}` is made", users_span(draft.head, draft.calls))
            report.add(Fault(fault, home.head, help, other), home.calls)
            return
