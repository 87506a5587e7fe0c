"""How the archive stores a world: its character, and the slots of its memory that are not zero.

A level can have thousands of slots, but one way through it changes few of them.
"""

import warp as wp

from obbydsl.sim.kernels.state import States
from obbydsl.solve.kernels.archive import NOTES, Archive, Note


@wp.func(inline=True)
def store_world(states: States, index: int, archive: Archive, cell: int) -> None:
    """Replace a cell's state. There must be room for a note of every slot."""
    archive.characters[cell] = states.characters[index]
    free = archive.counts[NOTES]
    count = int(0)
    for slot in range(states.memory.shape[1]):
        if states.memory[index, slot] != 0.0:
            archive.notes[free + count] = Note(slot, states.memory[index, slot])
            count += 1
    if count <= archive.cells[cell].note_count:
        for note in range(count):
            archive.notes[archive.cells[cell].first_note + note] = archive.notes[free + note]
    else:
        archive.cells[cell].first_note = free
        archive.counts[NOTES] = free + count
    archive.cells[cell].note_count = count


@wp.func(inline=True)
def restore_world(archive: Archive, cell: int, states: States, index: int) -> None:
    states.characters[index] = archive.characters[cell]
    for slot in range(states.memory.shape[1]):
        states.memory[index, slot] = 0.0
    for offset in range(archive.cells[cell].note_count):
        note = archive.notes[archive.cells[cell].first_note + offset]
        states.memory[index, note.slot] = note.value
