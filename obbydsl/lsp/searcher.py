"""The server's end of the search, which runs in a process of its own (see `search_process`)."""

import asyncio
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncGenerator
from contextlib import suppress

from pydantic import BaseModel

# With -P, no Python file in the folder being edited can stand in for a module.
_COMMAND = (sys.executable, "-P", "-m", "obbydsl.lsp.search_process")
_LONGEST_LINE = 2**24


class Failure(BaseModel):
    """Something wrong that the search found. It holds no places, so it outlives a new layout."""

    expectation: int | None
    """Which of the scene's expectations failed, or None if it is the goal that was not reached."""
    message: str
    notes: tuple[tuple[str, str], ...] = ()
    """What to say of a part, and its name."""


class Reply(BaseModel):
    question: int
    failure: Failure | None
    """None ends the answer."""


class Searcher:
    """Starts the process when it is first needed, and asks it about one scene at a time."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self.process: Process | None = None
        self._keeper: asyncio.Task[None] | None = None
        self._asked = 0

    async def failures(self, scene_json: str) -> AsyncGenerator[Failure]:
        """Each failure as it is found. Leaving early stops the search."""
        async with self._turn:
            process = await self._running()
            assert process.stdin and process.stdout
            self._asked += 1
            process.stdin.write(f"{self._asked} {scene_json}\n".encode())
            try:
                async for line in process.stdout:
                    reply = Reply.model_validate_json(line)
                    if reply.question == self._asked:
                        if reply.failure is None:
                            return
                        yield reply.failure
                raise ChildProcessError(f"the search ended with status {await process.wait()}")
            finally:
                if process.returncode is None:
                    process.stdin.write(b"\n")

    async def _running(self) -> Process:
        if self.process is None or self.process.returncode is not None:
            self.process = await asyncio.create_subprocess_exec(
                *_COMMAND, stdin=PIPE, stdout=PIPE, limit=_LONGEST_LINE
            )
            self._keeper = asyncio.create_task(_keep(self.process))
        return self.process


async def _keep(process: Process) -> None:
    """End the process when the server's tasks are ended."""
    try:
        await process.wait()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
