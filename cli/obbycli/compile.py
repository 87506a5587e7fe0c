"""`obby compile`: write a level's scene, and tell what the compiler makes of it."""

import json
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer

from obbycli.destinations import check_destination
from obbycli.options import JsonOption, LevelArgument, SetOption, VariantOption, parse_params
from obbydsl.files import check_writable, replacing, write_text
from obbydsl.words import printable

if TYPE_CHECKING:
    from obbydsl.compile import CompiledLevels

OutOption = Annotated[
    Path | None, typer.Option("--out", "-o", metavar="OUT.json", help="Where to write the scene.")
]
CudaOption = Annotated[
    Path | None,
    typer.Option("--cuda", metavar="DIR", help="Write the kernel's CUDA source and binary here."),
]
ArchOption = Annotated[
    int, typer.Option("--arch", metavar="N", help="The GPU's architecture: 90 is sm_90, an H100.")
]


def compile_(
    level: LevelArgument,
    out: OutOption = None,
    cuda: CudaOption = None,
    arch: ArchOption = 90,
    assignments: SetOption = None,
    variant: VariantOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Compile a level to its scene and tables. No GPU is needed, even for --cuda."""
    from obbydsl import load_level

    if out:
        check_destination(out, [".json"])
    scene = load_level(level, params=parse_params(assignments), variant=variant)

    from obbydsl.compile import compile_levels

    compiled = compile_levels([scene])
    written = _write_cuda(compiled.features, cuda, arch) if cuda else []
    if out:
        write_text(out, scene.model_dump_json(indent=2) + "\n")
        written.append(out)
    summary = _summary(compiled) | {"written": [str(path) for path in written]}
    typer.echo(json.dumps(summary) if as_json else _describe(summary))


def _write_cuda(features: int, folder: Path, arch: int) -> list[Path]:
    from obbydsl.sim.kernels.build import build_cuda_binary
    from obbydsl.sim.kernels.step import step_kernel

    targets = [folder / "step.cu", folder / f"step.sm{arch}.cubin"]
    check_writable(targets[0])
    with TemporaryDirectory() as scratch:
        built = build_cuda_binary(step_kernel(features), Path(scratch), arch)
        for source, target in zip(built, targets, strict=True):
            with replacing(target) as partial:
                partial.write_bytes(source.read_bytes())
    return targets


def _summary(compiled: CompiledLevels) -> dict[str, Any]:
    from obbydsl.compile import feature_names

    scene = compiled.scenes[0]
    tables = compiled.tables.by_name().items()
    return {
        "name": scene.name,
        "shapes": dict(Counter(part.shape for part in scene.parts).most_common()),
        "features": feature_names(compiled.features),
        "observation_size": compiled.observation.size,
        "memory_slots": compiled.memory_size,
        "tables": {name: {"rows": len(table), "bytes": table.bytes} for name, table in tables},
    }


def _describe(summary: dict[str, Any]) -> str:
    shapes = ", ".join(f"{count:,} {shape}" for shape, count in summary["shapes"].items())
    lines = [
        printable(summary["name"]),
        f"  parts        {sum(summary['shapes'].values()):,} ({shapes})",
        f"  features     {', '.join(summary['features'])}",
        f"  observation  {summary['observation_size']:,} numbers",
        f"  memory       {summary['memory_slots']:,} numbers a world, besides the character",
        "  tables",
    ]
    for name, table in summary["tables"].items():
        if table["rows"]:
            lines.append(f"    {name:<11}{table['rows']:>11,} rows {table['bytes']:>13,} bytes")
    return "\n".join(lines + [f"Wrote {path}" for path in summary["written"]])
