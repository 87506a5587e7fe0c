import pytest

from obbydsl import LevelError, Scene
from obbydsl.diagnostics import SourceFile
from obbydsl.lookup import BUNDLED, read_source
from obbydsl.syntax.formatter import format_source
from source_mutations import examine, examine_formatting, mutated_sources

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


def test_mutated_sources_give_a_scene_or_an_error_and_survive_formatting_and_json():
    scenes = 0
    for source in mutated_sources(1000):
        scene = examine(source)
        examine_formatting(source, scene)
        if scene:
            scenes += 1
            assert Scene.model_validate_json(scene.model_dump_json()) == scene
    assert 50 < scenes < 950
