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


def settle_references(pieces: list[Piece], report: Report) -> None:
    """Marks name parts as Roblox does. Whatever depends on a part that is gone is taken off."""
    names = {piece.instance.name: piece.part.name for piece in reversed(pieces)}
    names |= {piece.part.name: piece.part.name for piece in pieces}
    own_buttons = {piece.part.name for piece in pieces if piece.part.button}
    buttons = {label: name for label, name in names.items() if name in own_buttons}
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
