"""Words for what an entry is for. They key its random draws, so they must outlast other edits."""

from obbydsl.syntax import tree


def topic_word(entry: tree.Entry) -> str:
    """An `if` or a `for` is known by what it makes, so one that is added before it changes none."""
    if isinstance(entry, tree.Block):
        return entry.kind.text
    if isinstance(entry, tree.Let | tree.Param):
        return f"let {entry.name.text}"
    if isinstance(entry, tree.For | tree.If):
        keyword = "for" if isinstance(entry, tree.For) else "if"
        return f"{keyword} {_subject(next(tree.bodies(entry)))}"
    return type(entry).__name__


def _subject(body: tree.Body) -> str:
    """The first name in a body, or else its first kind or property, or else one further in."""
    for entry in body:
        if isinstance(entry, tree.Block) and entry.label:
            return entry.label.text
    for entry in body:
        if isinstance(entry, tree.Block):
            return entry.kind.text
        if isinstance(entry, tree.Property):
            return entry.name.text
    further_in = (_subject(inner) for entry in body for inner in tree.bodies(entry))
    return next(filter(None, further_in), "")
