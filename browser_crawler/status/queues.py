"""Reports the workers, and each queue's backlog."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from browser_crawler.clock import iso
from browser_crawler.store.workers import Task, Worker, open_tasks, recent_workers


@dataclass(frozen=True)
class Backlog:
    queue: str
    workers: int  # That are alive.
    running: int
    waiting: int
    oldest: datetime | None  # When the task that has waited longest was queued.


class Queues:
    """Reads the workers and their tasks. It is false where no queue is in use."""

    def __init__(self, now: datetime) -> None:
        self._now = now
        self.workers: list[Worker] = recent_workers(now)
        self.tasks: dict[str, Task] = {task.source: task for task in open_tasks()}
        self._takers = Counter(queue for worker in self.workers if worker.is_alive(now) for queue in worker.queues)

    def __bool__(self) -> bool:
        return bool(self.workers or self.tasks)

    @property
    def backlogs(self) -> list[Backlog]:
        return [self._backlog(queue) for queue in sorted({*self._takers, *(t.queue for t in self.tasks.values())})]

    def place_of(self, source: str) -> str | None:
        """Returns the state of a source's task: `running`, `queued` or `no worker`. None if it has no task."""
        task = self.tasks.get(source)
        return task and ("no worker" if not self._takers[task.queue] else "running" if task.running else "queued")

    def to_json(self) -> dict[str, Any]:
        workers = [
            {
                "name": each.name,
                "alive": each.is_alive(self._now),
                "seen": iso(each.seen),
                **{key: getattr(each, key) for key in ("queues", "slots", "crawling")},
            }
            for each in self.workers
        ]
        queues = [vars(each) | {"oldest": each.oldest and iso(each.oldest)} for each in self.backlogs]
        return {"workers": workers, "queues": queues}

    def _backlog(self, queue: str) -> Backlog:
        tasks = [task for task in self.tasks.values() if task.queue == queue]
        waiting = [task.queued for task in tasks if self.place_of(task.source) != "running"]
        return Backlog(queue, self._takers[queue], len(tasks) - len(waiting), len(waiting), min(waiting, default=None))
