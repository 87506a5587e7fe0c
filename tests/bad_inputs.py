"""Every command line that differs from a sound one by one bad input, read off the Typer app."""

import io
import json
import os
import re
import shutil
import traceback
import typing
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import cache
from pathlib import Path

import typer.main

from obbycli.main import app
from obbydsl.sim.device import resolve_device
from small_runs import ROLLOUT, SMALL, STROLL

NASTY_NAME = "[/red] <b>&amp; \"q\" 'r' $x^{ %s \\ ../é"
UNREADABLE = ["missing.obby", "binary.obby", "binary.json", "binary.rbxl", "hollow", "x" * 300]
WRONG_KIND = ["empty.obby", "empty.json", "empty.toml", "other.json", "notes.txt", "loop.obby"]
LATIN_1_NAME = "caf\udce9.obby"
ABSURD = ["-1", "1" + "0" * 30, "nan", "[/red]=\udce9"]

SOUND = {
    "LEVEL": "a.obby",
    "PATH": "a.obby",
    "RECORDING": "route.json",
    "DIR": "run",
    "RUN": "explored",
    "FILE": "a.rbxlx",
    "NAME": "fresh",
}
"""An argument that works, by the first word of its metavar."""

QUICK = {"--steps": ROLLOUT, "--updates": 1, "--budget": 1, "--episodes": 2, "--size": "32x32"}
QUICK_FLAGS = ("--json", "--dry-run", "--map", "--quick")
OUTPUTS = ("out", "trajectories", "cuda")
ENDINGS = {"preview": ".png", "replay": ".png"}
UNTRIED = ("ray", "title")
"""An address would be looked up on the network, and no title is bad."""


@cache
def root():
    return typer.main.get_command(app)


def commands(group=None, words=()):
    """Each command that takes more than flags, by its words."""
    for name, command in (group or root()).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*words, name))
        elif not all(getattr(param, "is_flag", False) for param in command.params):
            yield (*words, name), command


def run(*words):
    """The exit status (or the traceback), the output and the errors."""
    output, errors = io.StringIO(), io.StringIO()
    with redirect_stdout(output), redirect_stderr(errors):
        try:
            root().main(list(map(str, words)), "obby")
        except SystemExit as end:
            status = end.code
        except Exception:
            status = traceback.format_exc(limit=-4)
    return status, output.getvalue(), errors.getvalue()


def furnish():
    """Fill the current folder with sound inputs and bad ones. The level is named in markup."""
    settings = ", ".join(f"{name}: {value}" for name, value in SMALL.items())
    level = STROLL.replace('"Stroll"', json.dumps(NASTY_NAME)).lstrip()
    Path("a.obby").write_text(f"{level}train {{ {settings} }}\n", encoding="utf-8")
    with suppress(OSError):  # Some file systems take only Unicode.
        shutil.copy("a.obby", LATIN_1_NAME)
    for name in ("binary.obby", "binary.json", "binary.rbxl"):
        Path(name).write_bytes(b"\x89PNG\r\n\0\xff" * 9)
    for name in ("empty.obby", "empty.json", "empty.toml"):
        Path(name).touch()
    Path("other.json").write_text("[1, 2]")
    Path("notes.txt").write_text("Some notes: keep (them)\n")
    Path("loop.obby").symlink_to("loop.obby")
    Path("hollow").mkdir()
    Path("locked").mkdir(0o555)
    for words in (
        ("export", "a.obby"),
        ("solve", "a.obby", "-o", "route.json"),
        ("train", "a.obby", "--steps", 10 * ROLLOUT, "--out", "run"),
        ("explore", "a.obby", "--steps", ROLLOUT, "--updates", 1, "--out", "explored"),
    ):
        assert run(*words)[0] == 0, words


class Line:
    """A command's sound arguments and options, any of which can be swapped for a bad one."""

    def __init__(self, words, command):
        self.words = words
        self._hints = typing.get_type_hints(command.callback)
        self._params = [each for each in command.params if each.name not in UNTRIED]

    def sound(self, out="out"):
        return self.swapped(None, None, out)

    def swapped(self, param, value, out="out"):
        words = list(self.words)
        arguments = [each for each in self._params if not _is_option(each)]
        for each in self._params:
            given = value if each is param else self._sound_value(each, arguments, out)
            if given is not None:
                words.append(f"{max(each.opts, key=len)}={given}" if _is_option(each) else given)
            elif each.opts[0] in QUICK_FLAGS:
                words.append(each.opts[0])
        return words

    def bad_lines(self):
        """Each with whether it has to be refused."""
        for param in self._params:
            if not getattr(param, "is_flag", False):
                for value, is_refused in self._bad_values(param):
                    yield self.swapped(param, value), is_refused

    def _bad_values(self, param):
        if param.name in OUTPUTS or (param.metavar == "NAME" and not _is_option(param)):
            ending = self._ending(param)
            places = [f"notes.txt/out{ending}", "x" * 300 + ending]
            if param.name in OUTPUTS:
                places.append("notes.txt")
            if not os.access("locked", os.W_OK):  # Root may write anywhere.
                places.append(f"locked/out{ending}")
            return [(place, False) for place in places]
        if "Path" in str(self._hints[param.name]) or re.search("LEVEL|PATH", param.metavar or ""):
            odd = [*WRONG_KIND, LATIN_1_NAME]
            return [(name, True) for name in UNREADABLE] + [(name, False) for name in odd]
        if param.name == "device":
            return [(name, False) for name in ("cuda:99", ABSURD[-1], *_absent_devices())]
        return [(value, False) for value in ABSURD]

    def _sound_value(self, param, arguments, out):
        if param in arguments:
            kind = re.match("[A-Z]*", param.metavar or "")[0]
            return SOUND.get(kind) if param is arguments[0] else None
        return out + self._ending(param) if param.name == "out" else QUICK.get(param.opts[0])

    def _ending(self, param):
        return Path(param.metavar).suffix if param.metavar else ENDINGS[self.words[0]]


def _absent_devices():
    return [] if resolve_device("auto").is_cuda else ["cuda"]


def _is_option(param):
    return param.opts[0].startswith("-")


def _stamps(folder="."):
    """Each path under a folder, after those inside it. A file's stamp changes with any write."""
    stamps = {}
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            stamps |= {**_stamps(entry.path), entry.path: "folder"}
        else:
            status = entry.stat(follow_symlinks=False)
            stamps[entry.path] = status.st_ino, status.st_size, status.st_mtime_ns
    return stamps


def fault_of(words, is_refused):
    """Run a command line, say what is wrong with the way that it ends, and tidy up after it."""
    before = _stamps()
    status, output, errors = run(*words)
    after = _stamps()
    for path in (Path(each) for each in after if each not in before):
        path.rmdir() if path.is_dir() else path.unlink()
    if status not in (0, 1, 2):
        return status
    if lost := [path for path in before if after.get(path) != before[path]]:
        return f"changed {lost}"
    if partial := [path for path in after if ".partial" in path]:
        return f"left {partial}"
    if is_refused and not status:
        return "was accepted"
    if status and not (errors or output):
        return "failed in silence"
    if "--json" in words:
        try:
            json.loads(output, parse_constant=int)
        except ValueError:
            return f"printed no JSON, but {output[:200]!r}"
    return None
