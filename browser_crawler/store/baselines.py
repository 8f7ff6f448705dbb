"""Stores what each part of a source usually looks like. Only healthy crawls, and what the user accepts, change that."""

from dataclasses import asdict
from statistics import median_high
from typing import Any

from browser_crawler.errors import Outcome
from browser_crawler.i18n import joined, parts_of
from browser_crawler.model.results import NextStep, Shape
from browser_crawler.store.database import writing
from browser_crawler.store.deliveries import Alerted
from browser_crawler.store.models import Baseline, Run, SourceState
from browser_crawler.store.phrases import with_phrases
from browser_crawler.store.runs import latest_runs

_COMPARED_CRAWLS = 9
_SOUND = {"odd": None, "reason": None, "step": None, "phrases": None}


def usual_shape(source: str, route: int, part: str = "") -> Shape | None:
    """Returns the median shape of the first and the latest healthy crawls."""
    row = Baseline.get_or_none(source=source, part=part, route=route)
    if row is None:
        return None
    shapes = [Shape(**shape) for shape in row.shapes]
    names = {name for shape in shapes for name in shape.filled}
    filled = {name: median_high(shape.filled.get(name, 0) for shape in shapes) for name in names}
    total = median_high([shape.total for shape in shapes if shape.total] or [0])
    return Shape(median_high(shape.rows for shape in shapes), filled, total)


def first_shape(source: str, route: int, part: str) -> Shape | None:
    """Returns the shape of the first healthy crawl, or the one that the user accepted since."""
    row = Baseline.get_or_none(source=source, part=part, route=route)
    return Shape(**row.shapes[0]) if row else None


def drifted(source: str) -> list[Baseline]:
    """Returns the parts that looked wrong when they were last seen."""
    return list(Baseline.select().where(Baseline.source == source, Baseline.odd.is_null(False)).order_by(Baseline.part))


def note_healthy(source: str, route: int, part: str, shape: Shape | None) -> None:
    """Records a healthy part and ends its warning, on any route. `shape` is None if it is not to be learnt from."""
    with writing():
        Baseline.update(**_SOUND).where(*_of(source, part), Baseline.odd.is_null(False)).execute()
        if shape:
            row = Baseline.get_or_none(source=source, part=part, route=route)
            shapes = [*(row.shapes if row else ()), asdict(shape)]
            del shapes[1 : 1 - _COMPARED_CRAWLS]  # The first stays, since a slow decline is measured against it.
            Baseline.insert(source=source, part=part, route=route, shapes=shapes).on_conflict(
                conflict_target=[Baseline.source, Baseline.part, Baseline.route], preserve=[Baseline.shapes]
            ).execute()


def note_drift(source: str, route: int, part: str, shape: Shape, reason: str, step: NextStep) -> None:
    odd = Baseline.update(odd=asdict(shape), step=step.value, **with_phrases(reason=reason))
    odd.where(*_of(source, part), Baseline.route == route).execute()


def accept(source: str) -> list[Baseline]:
    """Takes the changed shapes as the usual ones, and removes the latest crawl's warning.

    Returns the parts as they were.
    """
    with writing():
        parts = drifted(source)
        for row in parts:
            usual = Baseline.update(shapes=[row.odd], **_SOUND)
            usual.where(*_of(source, row.part), Baseline.route == row.route).execute()
        SourceState.update(drifts=0).where(SourceState.name == source).execute()
        for run in latest_runs(source, 1):
            if run.drift:
                _clear_drift(run)
    return parts


def _clear_drift(run: Any) -> None:
    def without(text: str) -> str:
        return joined(part for part in parts_of(text) if part != run.drift)

    warning, message, evidence = without(run.warning) or None, without(run.message), run.evidence
    if run.outcome == Outcome.OK:
        Alerted.delete().where(Alerted.source == run.source).execute()  # The user needs no note of recovery.
        if not (warning or run.failed_route):
            evidence = None
    Run.update(evidence=evidence, **with_phrases(message=message, warning=warning, drift=None)).where(
        Run.id == run.id
    ).execute()
    SourceState.update(evidence=evidence, **with_phrases(message=message)).where(
        SourceState.name == run.source
    ).execute()


def _of(source: str, part: str) -> tuple[Any, Any]:
    return Baseline.source == source, Baseline.part == part
