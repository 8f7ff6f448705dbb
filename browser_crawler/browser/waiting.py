"""What a tab waits for, and the scripts that wait for it in the page and read the page."""

import json
from dataclasses import dataclass
from pathlib import Path

QUIET = 0.5  # Seconds for which a list must not grow.
_SETTLE, _FLATTEN, _SNAPSHOT, _SET_DRAWN = (
    Path(__file__).with_name(f"{name}.js").read_text(encoding="utf-8")
    for name in ("settle", "shadows", "snapshot", "drawing")
)
DRAW_SCRIPT = f"({_SET_DRAWN})(true)"


@dataclass(frozen=True)
class Wait:
    """What tells that a page is ready. With nothing set, it is given a moment to settle."""

    rows: str | None = None  # CSS of what the page must show.
    filled: str | None = None  # CSS, within a row, of a part that has text once the row is real.
    signs: tuple[str, ...] = ()  # CSS that ends the wait without rows: a block page, or "no results".
    enough: int = 0  # A full page's rows, when known: with that many there is nothing more to wait for.
    leaves_at_once: bool = False  # The tab goes on as soon as it has read `enough`, so those rows need not be drawn.
    insist: bool = False  # Wait for the rows until the deadline.
    xhr: str | None = None  # A pattern of the page's own calls to read instead of the document.
    more: int = 0  # Times to scroll, or to click.
    click: str | None = None
    wanted: int | None = None  # Rows at which to stop scrolling.
    pause: tuple[float, float] = (0, 0)  # Seconds before each scroll or click, which asks the site for more.
    parts: tuple[str, ...] = ()  # Other CSS that is read, and so may call for the page's shadow roots.
    frame: tuple[str, ...] = ()  # The path to the frame that is read.

    @property
    def extra_seconds(self) -> float:
        """What scrolling adds to the deadline."""
        return self.more * (self.pause[1] + 2 * QUIET)


def settle_script(wait: Wait, patience: float, action: object, *, stops_drawing: bool) -> str:
    """Returns a script that does the `action`, waits for the list, and reads the document.

    With `stops_drawing`, a page that has enough rows is left undrawn until `DRAW_SCRIPT` runs.
    """
    arguments = {
        "rows": wait.rows,
        "filled": wait.filled,
        "signs": wait.signs,
        "enough": 0 if action else wait.enough,
        "quiet": min(QUIET, patience) * 1000,
        "patience": patience * 1000,
        "action": action,
    }
    script = f"({_SETTLE})({json.dumps(arguments)}, {_FLATTEN})"
    script += f".then((list) => ({{...list, ...{snapshot_script(wait)}}}))"
    if stops_drawing:
        script += f".then((seen) => (seen.rows >= {wait.enough} && ({_SET_DRAWN})(false), seen))"
    return script


def snapshot_script(wait: Wait) -> str:
    return f"({_SNAPSHOT})({_FLATTEN}, {json.dumps(wait.rows)}, {json.dumps([*wait.parts, *wait.signs])})"
