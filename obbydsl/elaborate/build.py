"""One build of a program, from its syntax trees to its scene or its diagnostics."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath

from obbydsl.diagnostics import Diagnostic, Fault, SourceFile, did_you_mean
from obbydsl.elaborate.checks import check_roles, check_start
from obbydsl.elaborate.finish import Finisher
from obbydsl.elaborate.given import record
from obbydsl.elaborate.interpreter import Interpreter
from obbydsl.elaborate.program import Library, Program
from obbydsl.elaborate.report import Report, Stopped
from obbydsl.elaborate.runner import Runner
from obbydsl.elaborate.unrun import Proofreader
from obbydsl.errors import UsageError
from obbydsl.scene import Character, Scene
from obbydsl.syntax.collection import collector_paused
from obbydsl.syntax.limits import MAX_NUMBER, MAX_STEPS
from obbydsl.words import listed


@dataclass(frozen=True)
class Outcome:
    scene: Scene | None
    """None if there are errors, or if the file was checked as a library."""
    diagnostics: tuple[Diagnostic, ...]
    files: tuple[SourceFile, ...] = ()
    """Every file that ran, the standard library's too."""


@collector_paused()
def build(
    program: Program,
    library: Library,
    params: Mapping[str, object],
    variant: int,
    *,
    as_library: bool = False,
) -> Outcome:
    """Build one variant. A library is checked, but needs no spawn or goal."""
    if program.diagnostics:
        return Outcome(None, program.diagnostics)
    _check_request(program, params, variant)
    report = Report(MAX_STEPS + sum(len(module.file.text) for module in program.modules))
    interpreter = Interpreter(Runner(report, int(variant)), library, params)
    scene = None
    with suppress(Stopped):
        interpreter.run_file(program.main, program)
        for module in program.modules:
            if module in interpreter.files:
                Proofreader(interpreter, module).read()
        if not as_library:
            scene = _scene(interpreter, program.main.file)
    diagnostics = tuple(_in_variant(found, variant) for found in report.diagnostics)
    return Outcome(scene, diagnostics, tuple(module.file for module in interpreter.files))


def _scene(interpreter: Interpreter, file: SourceFile) -> Scene | None:
    report, drafts = interpreter.runner.report, interpreter.directory.drafts
    fields = {"name": PurePath(file.stored_name).stem, **interpreter.settings.fields}
    check_roles(drafts, file, report)
    finisher = Finisher(interpreter.directory)
    fields["parts"] = parts = finisher.parts()
    fields["expectations"] = finisher.expectations(interpreter.settings.expectations)
    if len(parts) == len(drafts) and any(part.spawn for part in parts):
        check_start(drafts, parts, fields.get("character") or Character(), report)
    if report.errors:
        return None
    try:
        return record(Scene, fields | {"variant": interpreter.runner.variant}, drafts[0].head, {})
    except Fault as fault:
        report.add(fault)
        return None


def _in_variant(found: Diagnostic, variant: int) -> Diagnostic:
    return replace(found, message=f"{found.message} (variant {variant})") if variant else found


def _check_request(program: Program, params: Mapping[str, object], variant: int) -> None:
    if not 0 <= variant <= MAX_NUMBER or variant != int(variant):
        raise UsageError(f"a variant is a whole number from 0 to {MAX_NUMBER:g}, not {variant}")
    known = program.parameters if params else {}
    for name in params:
        if name not in known:
            offered = f"it has {listed(known, 'and')}" if known else "it has none"
            help = did_you_mean(name, known) or offered
            raise UsageError(f"{program.main.file.name} has no param `{name}`; {help}")
