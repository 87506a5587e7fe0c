"""The editors' word lists are the language's. editors/vscode/grammar.test.js tests the patterns."""

import json
import re
from importlib.resources import files
from pathlib import Path

import pytest

from obbydsl.elaborate import catalog
from obbydsl.syntax.parser import keywords

VIM_SYNTAX = Path(__file__).parents[2] / "editors/neovim/syntax/obby.vim"
TRUTHS = {"true", "false"}


def blocks_within(forms):
    for name, form in forms.items():
        yield name
        yield from blocks_within(form.blocks)


WORDS = {
    "keywords": set(keywords()) - TRUTHS,
    "truths": TRUTHS,
    "kinds": {*catalog.KINDS, catalog.GROUP.name},
    "behaviours": set(catalog.BEHAVIOURS) - set(catalog.KINDS),
    "settings": set(blocks_within(catalog.SETTINGS)),
    "names": set(catalog.NAMES),
}


@pytest.mark.parametrize("rule", WORDS)
def test_the_textmate_grammar_lists_the_languages_words(rule):
    grammar = json.loads(files("obbydsl.grammar").joinpath("obby.tmLanguage.json").read_bytes())
    listed = re.search(r"\(([a-z_|]+)\)", grammar["repository"][rule]["match"])[1]
    assert set(listed.split("|")) == WORDS[rule], "update grammar/obby.tmLanguage.json"


def test_the_vim_syntax_lists_the_languages_keywords():
    lists = re.findall(r"^syntax keyword \w+ (.*)", VIM_SYNTAX.read_text("utf-8"), re.MULTILINE)
    assert sorted(" ".join(lists).split()) == keywords()
