"""Lists every member that scripts can use."""

from browser_crawler.render.lua.api import (
    cookies,
    element,
    exchanges,
    input,
    javascript,
    loading,
    network,
    pictures,
    result,
    switches,
    timers,
)
from browser_crawler.render.lua.binding import MEMBERS

# In the order of the manual.
MODULES = (loading, javascript, pictures, input, cookies, network, timers, result, switches, exchanges, element)


def roles() -> dict[str, dict[str, str]]:
    """Returns each member's role, by kind and name. That is all that a script's process needs to know of them."""
    return {kind: {name: member.role for name, member in members.items()} for kind, members in MEMBERS.items()}
