"""What a reader of another format gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from obbydsl.formats.obby_text import to_obby
from obbydsl.scene import Scene


@dataclass(frozen=True)
class Imported:
    scene: Scene
    notes: tuple[str, ...]
    """What was recognised, chosen, approximated or not understood, a sentence or two each."""
    left_out: Mapping[str, int] = field(default_factory=dict)
    """How many of the file's parts the scene lacks, by reason."""
    remarks: Mapping[str, str] = field(default_factory=dict)
    """Comments for the level's text, by the name of the part that each goes above."""

    def text(self, origin: str) -> str:
        """The level, with the notes as its opening comment."""
        lines = [f"Imported from {origin}.", *(f"- {note}" for note in self.notes)]
        comment = "\n".join(" ".join(line.split()) for line in lines)
        return to_obby(self.scene, comment, self.remarks)
