"""Defines the [pool] section of a profile, with one table for each kind of pool."""

import re
from collections.abc import Iterator, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import AfterValidator, Field

from browser_crawler.config.env import expand
from browser_crawler.errors import UsageError, suggest
from browser_crawler.files import MEGABYTE, read_text
from browser_crawler.network.guard import endpoint
from browser_crawler.network.proxy import Proxy
from browser_crawler.tomlfile import AnyCase, Duration, Table, check

_SHORTEST_TOKEN = 8


def _web_address(url: str) -> str:
    endpoint(url)
    return url


WebAddress = Annotated[str, AfterValidator(_web_address), Field(repr=False)]
Pages = Annotated[int, Field(ge=1, le=10**9)]


class _Pool(Table):
    # These three apply to a proxy whose address doesn't give its own.
    scheme: Annotated[Literal["http", "socks5"], AnyCase] = "http"
    username: str | None = Field(default=None, repr=False)
    password: str | None = Field(default=None, repr=False)
    ban_rest: Duration = timedelta(hours=1)

    def proxy_at(self, address: str) -> Proxy:
        proxy = Proxy.parse(address, self.scheme)
        if proxy.has_login or not self.username:
            return proxy
        return Proxy(proxy.scheme, proxy.host, proxy.port, self.username, self.password or "")


class ListSpec(_Pool):
    proxies: tuple[Proxy, ...] = ()
    file: str | None = None
    pages: Pages | None = None
    dead_rest: Duration = timedelta(minutes=5)


class ServiceSpec(_Pool):
    get_url: WebAddress
    report_url: WebAddress
    env: str = "prod"
    limited_type_spent: str = "0"
    limited_type_banned: str = "1"
    limited_type_dead: str = "2"


class ProxyPoolSpec(_Pool):
    """A server that runs jhao104/proxy_pool."""

    url: WebAddress
    https: bool = True
    pages: Pages | None = None
    dead_rest: Duration = timedelta(minutes=5)


PoolSpec = ListSpec | ServiceSpec | ProxyPoolSpec
_KINDS: dict[str, type[PoolSpec]] = {"list": ListSpec, "service": ServiceSpec, "proxy_pool": ProxyPoolSpec}


def read_pool(section: Mapping[str, str], path: Path, env: Mapping[str, str]) -> PoolSpec:
    table: dict[str, Any] = {key: value for key, value in section.items() if value}
    kind = table.pop("type", "service" if "get_url" in table else "proxy_pool" if "url" in table else "list").lower()
    if kind not in _KINDS:
        raise UsageError(f"{path}: [pool]: type: unknown kind of pool. {suggest(kind, _KINDS)}")
    # A proxy at the margin is read as a key and a value, split at its first colon.
    strays = [f"{key}:{table[key]}" for key in table.keys() - ListSpec.model_fields.keys()]
    if "proxies" in section and any(re.search(r"://|@|\..*:\d", stray) for stray in strays):
        raise UsageError(f"{path}: [pool]: indent each proxy under `proxies =`.")
    written = table.pop("proxies", "") if kind == "list" else ""
    spec = check(_KINDS[kind], table, f"{path}: [pool]")
    if not isinstance(spec, ListSpec):
        return spec
    proxies = list(_listed(spec, written.strip(), f"{path}: [pool]: proxies, entry", env))
    if spec.file:
        file = path.parent / Path(spec.file).expanduser()
        proxies += _listed(spec, read_text(file, MEGABYTE), f"{file}, line", env)
    if not proxies:
        raise UsageError(f"{path}: [pool]: the list is empty. Add `proxies`, one to a line, or a `file` of them.")
    return spec.model_copy(update={"proxies": tuple(dict.fromkeys(proxies))})


def pool_secrets(spec: PoolSpec) -> tuple[str, ...]:
    found = [spec.password or ""]
    if isinstance(spec, ListSpec):
        found += [secret for proxy in spec.proxies for secret in proxy.secrets]
    else:
        for url in map(urlsplit, (spec.get_url, spec.report_url) if isinstance(spec, ServiceSpec) else (spec.url,)):
            # Redacting a short value, such as the 1 of num=1, would spoil every message.
            found += [value for _, value in parse_qsl(url.query) if len(value) >= _SHORTEST_TOKEN]
            found.append(unquote(url.password or ""))
    return tuple(dict.fromkeys(filter(None, found)))


def _listed(spec: ListSpec, text: str, origin: str, env: Mapping[str, str]) -> Iterator[Proxy]:
    # Inside a URL, a password from the environment is meant as it is, not as percent-encoded.
    escaped = {name: value.replace("%", "%25") for name, value in env.items()}
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith(("#", ";")):
            continue
        try:
            if re.search(r"\s|:\d+/?[,;].*[@:]", line):  # Else all up to the last @ would pass for a password.
                raise ValueError("put one proxy on each line, and nothing else; write a space in a password as %20")
            yield spec.proxy_at(expand(line, escaped if "@" in line else env))
        except ValueError as error:
            raise UsageError(f"{origin} {number}: {error}") from None
