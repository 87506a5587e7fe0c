import random

import pytest

from obbydsl import LevelError, Scene
from obbydsl.diagnostics import SourceFile
from obbydsl.lookup import BUNDLED, read_source
from obbydsl.syntax.formatter import format_source
from obbydsl.syntax.parser import scan
from obbydsl.syntax.tokens import significant
from source_mutations import documented_levels, examine, examine_formatting, mutated_sources

UNTIDY = """

#Title
level "A  B"
{time_limit:30s,}



let pad=( 8,1,8 )# the pad
let longer = - pad [0]*2-  -1      # another
let rows = [
1,
      2]
obstacle stones (count,gap=4) # about it
{

\tfor i in range (count) { block {ahead : gap ,, size:(4,1,4),
 up: 1 +
 2}

}
if not (count>2) {}
else{ ball }
    # last
}
"""
TIDY = """\
#Title
level "A  B" { time_limit: 30s }

let pad = (8, 1, 8)            # the pad
let longer = -pad[0] * 2 - -1  # another
let rows = [
  1,
  2]
obstacle stones(count, gap = 4) {  # about it
  for i in range(count) {
    block {
      ahead: gap, size: (4, 1, 4)
      up: 1 +
        2
    }
  }
  if not (count > 2) {} else { ball }
  # last
}
"""


def test_layout_is_tidied_and_comments_are_kept():
    assert format_source(SourceFile("a", UNTIDY)) == TIDY
    assert format_source(SourceFile("a", TIDY)) == TIDY


def test_a_file_with_a_syntax_error_is_refused():
    with pytest.raises(LevelError, match="never closed"):
        format_source(SourceFile("a", "block {"))


@pytest.mark.parametrize("path", sorted(BUNDLED.glob("*/*.obby")), ids=lambda path: path.stem)
def test_bundled_files_are_tidy(path):
    source = read_source(path)
    assert format_source(source) == source.text


def scattered(text, rng):
    """The same program, with spaces, line ends and numbered comments wherever they may stand."""
    pieces, brackets, previous = [], [], "\n"
    for number, token in enumerate(significant(scan(SourceFile("a", text)), brackets)):
        in_brackets = bool(brackets) and brackets[-1].text != "{"
        may_break = in_brackets or token.text in ("{", "}", "else", "\n") or previous in ("{", "+")
        gaps = [" ", "\t  "] + [
            "\n",
            "\n\n\n",
            f'#{number} {{ " ,\n',
            f"\n # {number}\n",
        ] * may_break
        pieces += [rng.choice(gaps), token.text]
        previous = token.text
    return "".join(pieces) + "# The end, with no line end"


def comments(text):
    return [token.text for token in scan(SourceFile("a", text)) if token.type == "COMMENT"]


def test_any_layout_keeps_its_meaning_and_every_comment_in_order():
    rng = random.Random(0)
    texts = [text for place, text in documented_levels().items() if place.startswith("language")]
    for text in [*texts, f"{TIDY}spawn, stones {{ count: 2 }}, goal"] * 5:
        source = scattered(text, rng)
        scene = examine(source)
        assert scene.without_sources() == examine(text).without_sources()
        examine_formatting(source, scene)
        assert comments(format_source(SourceFile("a", source))) == comments(source)


def test_mutated_sources_give_a_scene_or_an_error_and_survive_formatting_and_json():
    scenes = 0
    for source in mutated_sources(1000):
        scene = examine(source)
        examine_formatting(source, scene)
        if scene:
            scenes += 1
            assert Scene.model_validate_json(scene.model_dump_json()) == scene
    assert 50 < scenes < 950
