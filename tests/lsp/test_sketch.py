import random

import pytest
from pygls.workspace import Workspace

from obbydsl.diagnostics import SourceFile
from obbydsl.lookup import BUNDLED
from obbydsl.lsp import navigation
from obbydsl.lsp.completion import complete
from obbydsl.lsp.documents import Documents
from obbydsl.lsp.place import Place
from obbydsl.lsp.sketch import Sketch, body_of
from obbydsl.syntax import tree
from obbydsl.syntax.parser import parse
from source_mutations import RUNAWAYS, documented_levels, mutated_sources

DOCUMENTS = Documents(Workspace(None))


def real_files():
    paths = sorted(BUNDLED.glob("*/*.obby"))
    texts = documented_levels() | {str(path): path.read_text(encoding="utf-8") for path in paths}
    return [SourceFile(name, text) for name, text in texts.items()]


def shape(body):
    for entry in body:
        if isinstance(entry, tree.If | tree.Assert):
            yield from shape(body_of(entry))
        else:
            signature = entry.signature if isinstance(entry, tree.Obstacle) else None
            yield type(entry), entry.span.start, signature, list(shape(body_of(entry)))


def test_a_sketch_of_a_valid_file_has_the_parsers_entries():
    for file in real_files():
        assert list(shape(Sketch(file).body)) == list(shape(parse(file).body)), file.name


def test_every_word_of_the_manuals_levels_has_a_meaning():
    unknown = []
    for file in real_files():
        if file.name.startswith("language.md"):
            sketch = Sketch(file)
            words = [token for token in sketch.tokens if token.type == "NAME"]
            unknown += [w.span for w in words if not Place(sketch, w, DOCUMENTS.read).meaning()]
    assert [f"{span} {span.text}" for span in unknown] == []


def ask_everything(text, offset):
    file = SourceFile("level.obby", text)
    offset = min(offset, len(file.text))
    cursor = DOCUMENTS.range(tree.Span(file, offset, offset)).start
    for item in complete(DOCUMENTS, file, offset):
        assert item.text_edit.range.start <= cursor <= item.text_edit.range.end
    navigation.hover(DOCUMENTS, file, offset)
    navigation.definition(DOCUMENTS, file, offset)
    for symbol in navigation.symbols(DOCUMENTS, file):
        assert symbol.name.strip()
        assert symbol.range.start <= symbol.selection_range.start
        assert symbol.selection_range.end <= symbol.range.end


def test_damaged_and_unfinished_files_get_well_formed_answers():
    rng = random.Random(0)
    for text in mutated_sources(300, seed=5):
        offset = rng.randrange(len(text) + 1)
        ask_everything(text, offset)
        ask_everything(text[:offset], offset)


@pytest.mark.parametrize("name", ["deep brackets", "deep blocks"])
def test_deep_nesting_does_not_overflow(name):
    ask_everything(RUNAWAYS[name][:20_000], 300)
