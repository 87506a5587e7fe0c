"""Writes docs/reference.md from the catalog: `python -m obbydsl.reference > docs/reference.md`."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence

from obbydsl.elaborate import catalog
from obbydsl.elaborate.forms import Form, Property
from obbydsl.elaborate.functions import FUNCTIONS
from obbydsl.elaborate.values import show
from obbydsl.imports import StandardLibrary
from obbydsl.scene import base
from obbydsl.syntax import limits, tree

_INTRODUCTION = """\
# Reference

Every kind, property and function of the `.obby` language. [The language](language.md) explains how
they fit together. This page is generated: `python -m obbydsl.reference > docs/reference.md`."""

_LIMITS = {
    "Parts": base.MAX_PARTS,
    "Buttons": base.MAX_BUTTONS,
    "Crates": base.MAX_CRATES,
    "Fading parts": base.MAX_FADING_PARTS,
    "Motions of one part, with its groups'": base.MAX_MOTIONS_PER_PART,
    "Speed of any point of a part, in studs/s": base.MAX_PART_SPEED,
    "Distance from the origin along an axis": base.MAX_COORDINATE,
    "Bytes in a file": limits.MAX_FILE_BYTES,
    "Imported files": limits.MAX_FILES,
    "Nesting of brackets, of lists, and of blocks and calls": limits.MAX_NESTING,
    "Depth of an expression": limits.MAX_EXPRESSION_DEPTH,
    "Items in a list": limits.MAX_LIST_ITEMS,
    "Characters in a name, with its prefixes": limits.MAX_NAME_LENGTH,
    "Characters in a text": limits.MAX_TEXT_LENGTH,
    "Steps of work in a build, plus one for each character": limits.MAX_STEPS,
}


def reference_page() -> str:
    return "\n\n".join(_sections()) + "\n"


def _sections() -> Iterator[str]:
    yield _INTRODUCTION
    yield from _parts()
    yield "## Behaviours"
    yield "Write these inside a part, a group or a call. They combine freely."
    for form in catalog.BEHAVIOURS.values():
        yield from _form(form)
    yield "## Settings"
    yield from _form(catalog.LEVEL)
    yield from _form(catalog.TRAIN)
    for form in catalog.OBJECTIVES.values():
        yield from _form(form, "objective ")
    yield "## Expectations"
    yield _table(("Statement", "Claim"), _meanings(catalog.EXPECTATIONS.values()))
    yield _properties(catalog.EXPECTATIONS["routes"].properties.values())
    yield "Only `expect routes` has `count`."
    yield from _expressions()
    yield from _standard_library()
    yield "## Limits"
    yield _table(("Of", "Limit"), ((what, f"{limit:,.0f}") for what, limit in _LIMITS.items()))


def _parts() -> Iterator[str]:
    yield "## Parts"
    kinds = catalog.KINDS.items()
    rows = ((f"`{name}`", f"`{show(kind.fields['size'])}`", kind.form.doc) for name, kind in kinds)
    yield _table(("Kind", "Default size", "What it is"), rows)
    yield "A `checkpoint`, `button` or `door` also takes the properties of that behaviour."
    yield "### Placement"
    yield "Parts, groups and calls all take these."
    yield _properties(catalog.PLACEMENT.values())
    yield "### Other properties"
    yield "The defaults are a `block`'s. Groups and calls pass on all but `size` and `shape`."
    block = catalog.KINDS["block"].form.properties
    yield _properties(each for name, each in block.items() if name not in catalog.PLACEMENT)


def _expressions() -> Iterator[str]:
    yield "## Expressions"
    yield "### Functions"
    yield _words("Function", {each.signature: each.doc for each in FUNCTIONS.values()})
    yield "### Built-in names"
    yield _words("Name", catalog.NAMES)
    yield "### Reading a part"
    yield "A group or a call reads as the part where the course leaves it."
    members = catalog.PART_MEMBERS | catalog.GROUP_MEMBERS
    yield _words("Member", {f".{name}": doc for name, doc in members.items()})


def _standard_library() -> Iterator[str]:
    yield "## Standard library"
    yield "Every level can call these with no `import`."
    library = StandardLibrary()
    for name in library.names():
        if obstacle := library.obstacle(name):
            yield f"### `{name}`"
            yield f"`{obstacle.signature}`"
            yield tree.comment_above(obstacle.span)


def _form(form: Form, prefix: str = "") -> Iterator[str]:
    yield f"### `{prefix}{form.name}`"
    yield form.doc
    if form.properties:
        yield _properties(form.properties.values())
    for inner in form.blocks.values():
        yield from _form(inner, f"{prefix}{form.name} > ")


def _properties(properties: Iterable[Property]) -> str:
    rows = (
        (
            f"`{each.name}`",
            ", ".join(filter(None, (each.type.words, each.bounds))),
            "required" if each.required else each.default and f"`{each.default}`",
            each.doc,
        )
        for each in properties
    )
    return _table(("Property", "Value", "Default", "Meaning"), rows)


def _meanings(forms: Iterable[Form]) -> Iterator[tuple[str, str]]:
    return ((f"`{form.name}`", form.doc) for form in forms)


def _words(heading: str, docs: Mapping[str, str]) -> str:
    return _table((heading, "Meaning"), ((f"`{word}`", doc) for word, doc in docs.items()))


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines
    )


if __name__ == "__main__":
    sys.stdout.buffer.write(reference_page().encode())
