"""Decides which destinations have something to be sent. Every tick asks, so this imports little."""

from datetime import datetime
from typing import Any

from browser_crawler.config.push import Destination
from browser_crawler.config.workspace import Workspace
from browser_crawler.notify.alerts import alert_changes
from browser_crawler.store.deliveries import destination_states


def due_names(workspace: Workspace, now: datetime) -> list[str]:
    destinations = workspace.settings.push
    if not destinations:
        return []
    states = destination_states()
    alerted = {change.destination for change in alert_changes(workspace, now)}
    return [
        name
        for name, destination in destinations.items()
        if name not in states or name in alerted or has_news(destination, states[name]) or _may_send(states[name], now)
    ]


def has_news(destination: Destination, state: Any) -> bool:
    """Returns whether there is a new edition, or new items to watch. `state` is from `destination_states`."""
    new_items = destination.watch and state.newest_item != state.watched_item
    return bool(new_items or (state.new_edition and {"editions", "weekly"} & set(destination.send)))


def _may_send(state: Any, now: datetime) -> bool:
    return bool(state.waiting and state.may_retry(now) and (state.limited_until or now) <= now)
