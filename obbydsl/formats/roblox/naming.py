"""Gives each piece a name of its own, and keeps the references between pieces true."""

from collections import Counter
from collections.abc import Iterable, Mapping

from obbydsl.formats.roblox.piece import Piece
from obbydsl.formats.roblox.report import Report


def distinct(names: Iterable[str]) -> list[str]:
    """Names that are shared get numbers: `Part_1`, `Part_2`."""
    names = list(names)
    uses = Counter(names)
    numbers: Counter[str] = Counter()
    result = []
    for name in names:
        numbered = name
        while uses[name] > 1 and numbered in uses:
            numbers[name] += 1
            numbered = f"{name}_{numbers[name]}"
        uses.setdefault(numbered, 1)
        result.append(numbered)
    return result


def name_pieces(pieces: list[Piece]) -> None:
    for piece, name in zip(pieces, distinct(piece.part.name for piece in pieces), strict=True):
        if name != piece.part.name:
            piece.change(name=name)


def renumber(course: list[Piece], pieces: list[Piece], report: Report) -> None:
    """Pieces of the course that share a name in Roblox trade their numbers, to be in order."""
    by_label: dict[str, list[Piece]] = {}
    for piece in course:
        by_label.setdefault(piece.instance.name, []).append(piece)
    names = {piece.part.name: piece for piece in pieces}
    for group in by_label.values():
        held = sorted((piece.part.name for piece in group), key=lambda name: (len(name), name))
        for piece, name in zip(group, held, strict=True):
            piece.change(name=name)
    _follow(names, pieces, report)


def settle_references(pieces: list[Piece], report: Report) -> None:
    """Marks name parts as Roblox does, which may not be what they are called now."""
    labels = {piece.instance.name: piece for piece in reversed(pieces)}
    _follow(labels | {piece.part.name: piece for piece in pieces}, pieces, report)


def _follow(meanings: Mapping[str, Piece], pieces: list[Piece], report: Report) -> None:
    """Use the present names of the pieces meant. What needs a piece that is gone is taken off."""
    names = {word: piece.part.name for word, piece in meanings.items()}
    buttons = {word: piece.part.name for word, piece in meanings.items() if piece.part.button}
    for piece in pieces:
        if piece.part.teleport or piece.part.buttons_needed:
            _settle(piece, names, buttons, report)


def _settle(
    piece: Piece, names: Mapping[str, str], buttons: Mapping[str, str], report: Report
) -> None:
    part = piece.part
    if part.teleport:
        to = names.get(part.teleport.to)
        piece.change(teleport=part.teleport.model_copy(update={"to": to}) if to else None)
        if not to:
            report.count("Not given `teleport`, as its destination is missing", piece.instance)
    if not all(name in buttons for name in part.buttons_needed):
        report.count("Left still and shut, as their buttons are missing", piece.instance)
        piece.change(door=None, motions=tuple(each for each in part.motions if not each.when))
        return
    door, *motions = (
        each and each.model_copy(update={"when": tuple(buttons[name] for name in each.when)})
        for each in (part.door, *part.motions)
    )
    piece.change(door=door, motions=tuple(motions))
