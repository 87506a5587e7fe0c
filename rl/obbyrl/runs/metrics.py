"""A policy's learning curves: `metrics.csv`, and the same figures for TensorBoard."""

import csv
import io
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from obbydsl.errors import ObbyError, cannot
from obbydsl.files import is_there, write_text

TABLE = "metrics.csv"
EVENTS = "events.out.tfevents.0"

Row = Mapping[str, str | float | None]
"""`steps`, `level`, and then figures. One that is not available is None."""


def read_metrics(folder: Path) -> list[Row]:
    """The rows of a policy's table, less a last line that a killed process left unfinished."""
    path = folder / TABLE
    try:
        text = path.read_text(encoding="utf-8-sig") if is_there(path) else ""
        rows = csv.DictReader(io.StringIO(text[: text.rfind("\n") + 1]))
        return [{name: _parse(name, cell) for name, cell in row.items()} for row in rows]
    except OSError as error:
        raise ObbyError(cannot("read", path, error)) from error
    except (ValueError, TypeError, csv.Error) as error:
        raise ObbyError(f"{path} is damaged ({error}); move it away to start it anew") from error


class MetricsLog:
    """Appends to both files, having dropped what lies past the step that training goes on from."""

    def __init__(self, folder: Path, steps: int, updates: int | None = None) -> None:
        self._folder = folder
        now = steps if updates is None else updates
        kept = [row for row in read_metrics(folder) if _moment(row) <= now]
        self._columns = list(kept[0]) if kept else []
        write_text(folder / TABLE, self._as_csv(kept, header=True) if kept else "")
        write_text(folder / EVENTS, "")
        self._append(EVENTS, _as_events(kept, header=True))

    def add(self, rows: Sequence[Row]) -> None:
        is_first = not self._columns
        self._columns = self._columns or list(rows[0])
        self._append(TABLE, self._as_csv(rows, header=is_first).encode())
        self._append(EVENTS, _as_events(rows, header=False))

    def _as_csv(self, rows: Sequence[Row], header: bool) -> str:
        text = io.StringIO()
        writer = csv.DictWriter(text, self._columns, extrasaction="ignore", lineterminator="\n")
        if header:
            writer.writeheader()
        writer.writerows({name: _format(value) for name, value in row.items()} for row in rows)
        return text.getvalue()

    def _append(self, name: str, data: bytes) -> None:
        path = self._folder / name
        try:
            with path.open("ab") as file:
                file.write(data)
        except OSError as error:
            raise ObbyError(cannot("write", path, error)) from error


def _moment(row: Row) -> int:
    """A world model's time is counted in updates, and any other's in steps."""
    return int(row.get("updates") or row.get("steps") or 0)


def _as_events(rows: Sequence[Row], header: bool) -> bytes:
    data = io.BytesIO()
    writer = RecordWriter(data)
    if header:
        writer.write(Event(wall_time=time.time(), file_version="brain.Event:2").SerializeToString())
    for row in rows:
        event = Event(wall_time=time.time(), step=_moment(row))
        for name, value in row.items():
            if isinstance(value, float):
                event.summary.value.add(tag=f"{name}/{row.get('level')}", simple_value=value)
        writer.write(event.SerializeToString())
    return data.getvalue()


def _format(value: str | float | None) -> str | float | None:
    return f"{value:.6g}" if isinstance(value, float) else value


def _parse(name: str, cell: str | None) -> str | float | None:
    if name == "level" or not cell:
        return cell or None
    return int(cell) if name in ("steps", "updates") else float(cell)
