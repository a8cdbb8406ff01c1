"""Hand pictures to the workers a few at a time, and give back their results in order."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path

from edge.batch.files import write_files
from edge.batch.journal import Journal, open_journal, task_key
from edge.batch.work import Done, Request, Result, Task, unreadable, work
from edge.batch.workers import Workers
from edge.errors import ImageError
from edge.images import read_file

_Started = tuple[bytes | None, Future[Done]]
"""With the key to record the result under, if it is new."""


def results(pictures: list[Path], request: Request, workers: Workers) -> Iterator[Result]:
    """The first picture with colour classes numbers them for all, whoever does the work."""
    started: deque[_Started] = deque()
    palette = None
    with open_journal(request, pictures) as journal:
        for index, picture in enumerate(pictures):
            task = Task(picture, palette, index < request.thumbnails)
            started.append(_start(task, request, workers, journal))
            ahead = 2 * workers.slots() if palette else 0
            while len(started) > ahead:
                result = _finish(*started.popleft(), journal)
                palette = palette or result.palette
                yield result
        while started:
            yield _finish(*started.popleft(), journal)


def _start(task: Task, request: Request, workers: Workers, journal: Journal) -> _Started:
    try:
        content = read_file(task.picture)
    except ImageError as error:
        return _ready(unreadable(task.picture, error))
    key, outputs = task_key(task, content), request.outputs
    files = filter(None, (outputs.label_file(task.picture), outputs.overlay_file(task.picture)))
    if (result := journal.find(key)) and all(map(Path.exists, files)):
        return _ready((result, {}))
    return key, workers.executor.submit(work, request, task, content, workers.threads)


def _ready(done: Done) -> _Started:
    future: Future[Done] = Future()
    future.set_result(done)
    return None, future


def _finish(key: bytes | None, future: Future[Done], journal: Journal) -> Result:
    result, files = future.result()
    write_files(files)
    if key:
        journal.add(key, result)
    return result
