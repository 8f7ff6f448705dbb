"""Loads proxy profiles from profiles/NAME.ini, which has Splash's format with pools added."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from browser_crawler.config.env import expand
from browser_crawler.errors import UsageError, suggest
from browser_crawler.i18n import Phrase
from browser_crawler.network.guard import authority, endpoint, normal_host
from browser_crawler.network.inifile import read_ini
from browser_crawler.network.pool_spec import ListSpec, PoolSpec, ServiceSpec, pool_secrets, read_pool
from browser_crawler.network.proxy import NoProxy, Proxy, Upstream
from browser_crawler.network.system_proxy import system_proxy
from browser_crawler.network.variables import ProxyVariables
from browser_crawler.tomlfile import AnyCase, Table, check

Patterns = tuple[re.Pattern[str], ...]


@dataclass(frozen=True)
class Profile:
    name: str
    label: str
    # With rules, this still gives the proxy for every host: only the caller sees whole URLs.
    upstream: Upstream = field(repr=False)
    # The proxies that are known without asking a service.
    proxies: tuple[Proxy, ...] = ()
    pool: PoolSpec | None = None
    allow: Patterns = ()
    deny: Patterns = ()

    @property
    def secrets(self) -> tuple[str, ...]:
        if self.pool:
            return pool_secrets(self.pool)
        return tuple(secret for proxy in self.proxies for secret in proxy.secrets)

    @property
    def needs_password(self) -> bool:
        """Whether this profile's Gateway should demand a password."""
        return self.pool is not None or any(proxy.has_login for proxy in self.proxies)

    @property
    def has_rules(self) -> bool:
        return bool(self.allow or self.deny)

    def uses_proxy(self, url: str) -> bool:
        scheme = url.partition(":")[0].lower()
        if scheme not in ("http", "https") or any(rule.match(url) for rule in self.deny):
            return False
        if self.allow and not any(rule.match(url) for rule in self.allow):
            return False
        try:
            return self.pool is not None or self.upstream(*endpoint(url), scheme == "http") is not None
        except ValueError:
            return bool(self.proxies)


DIRECT = Profile("none", "direct", lambda host, port, plain: None)


def _patterns(text: str) -> Patterns:
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if any(re.search(r"""\s[;#]|^["']""", line) for line in lines):  # It would match nothing, and so go direct.
        raise ValueError("write each rule without quotes, and a comment on its own line.")
    try:
        return tuple(map(re.compile, lines))
    except re.error as error:
        raise ValueError(f"{error.pattern!r} is not a regular expression: {error}.") from None


class _ProxySection(Table):
    host: Annotated[str, AfterValidator(normal_host)]
    port: int = Field(ge=1, le=65535)
    username: str | None = None
    password: str | None = None
    type: Annotated[Literal["http", "socks5"], AnyCase] = "http"


class _RulesSection(Table):
    allowlist: Annotated[Patterns, BeforeValidator(_patterns)] = ()
    denylist: Annotated[Patterns, BeforeValidator(_patterns)] = ()
    whitelist: Annotated[Patterns, BeforeValidator(_patterns)] = ()
    blacklist: Annotated[Patterns, BeforeValidator(_patterns)] = ()


def profile_names(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.ini"))


def load_profile(folder: Path, name: str | None, env: Mapping[str, str]) -> Profile:
    """Loads a profile by its name. `none` is always direct.

    With no name, it takes default.ini if there is one, else `ambient_profile`.
    """
    if name is None:
        # lexists: a default.ini that is a broken link must be an error, not a reason to go direct.
        return _read(folder / "default.ini", env) if os.path.lexists(folder / "default.ini") else ambient_profile(env)
    if name.strip().lower() == "none":
        return DIRECT
    if not re.fullmatch(r"\w[\w. +-]{0,100}", name):
        # Not quoted: people put a proxy's URL here, password and all.
        raise UsageError(f"A proxy profile is named after its file in {folder}: write `office` for office.ini.")
    path = folder / f"{name.removesuffix('.ini')}.ini"
    if not path.is_file():
        hint = suggest(name, [*profile_names(folder), "none"])
        raise UsageError(Phrase("file.no_profile", name=name, path=str(path), hint=hint))
    return _read(path, env)


def ambient_profile(env: Mapping[str, str]) -> Profile:
    """Returns the profile of the proxy variables, else that of the system's proxy, else a direct connection."""
    variables = ProxyVariables(env)
    if variables.proxies:
        label = f"{' and '.join(map(str, variables.proxies))} (from the environment)"
        return Profile("environment", label, variables, variables.proxies)
    if variables.exempts_all:
        return DIRECT
    system = system_proxy()
    if not system.proxies:
        return replace(DIRECT, label="direct (the system's PAC script is not used)") if system.has_script else DIRECT

    def upstream(host: str, port: int, plain: bool) -> Proxy | None:
        return None if variables.exempts(host, port) else system(host, port, plain)

    return Profile("system", f"{' and '.join(map(str, system.proxies))} (the system's proxy)", upstream, system.proxies)


def _read(path: Path, env: Mapping[str, str]) -> Profile:
    sections = read_ini(path)
    for title in sections.keys() - {"proxy", "pool", "rules"}:
        raise UsageError(f"{path}: unknown section [{title}]. {suggest(title, ('proxy', 'pool', 'rules'))}")
    if ("proxy" in sections) == ("pool" in sections):
        raise UsageError(f"{path}: a profile needs either a [proxy] section, with host and port, or a [pool] section.")
    rules = check(_RulesSection, sections.get("rules", {}), f"{path}: [rules]")
    allow, deny = rules.whitelist or rules.allowlist, rules.blacklist or rules.denylist
    ruled = ", with rules" if allow or deny else ""
    if "pool" in sections:
        pool = read_pool(_expanded(sections, "pool", path, env), path, env)
        listed = pool.proxies if isinstance(pool, ListSpec) else ()
        return Profile(path.stem, f"{path.stem} ({_describe(pool)}{ruled})", _unleased, listed, pool, allow, deny)
    proxy = _proxy(_expanded(sections, "proxy", path, env), path)
    return Profile(path.stem, f"{path.stem} ({proxy}{ruled})", lambda *_: proxy, (proxy,), None, allow, deny)


def _expanded(sections: dict[str, dict[str, str]], title: str, path: Path, env: Mapping[str, str]) -> dict[str, str]:
    table = {}
    for key, value in sections[title].items():
        try:
            table[key] = value if key == "proxies" else expand(value, env)  # A list is expanded line by line.
        except ValueError as error:
            raise UsageError(f"{path}: [{title}]: {key}: {error}") from None
        # A password may hold any of these, so it is taken as it stands.
        if key not in ("proxies", "password") and re.search(r"""\s[;#]|^(["']).*\1$""", value):
            raise UsageError(
                f"{path}: [{title}]: {key}: write the value without quotes, and a comment on its own line."
            )
        if "\n" in value.strip() and key != "proxies":
            raise UsageError(f"{path}: [{title}]: {key}: the line after it is indented. Start each key at the margin.")
    return table


def _proxy(table: Mapping[str, str], path: Path) -> Proxy:
    section = check(_ProxySection, table, f"{path}: [proxy]")
    together = section.username and section.password is not None
    try:
        return Proxy(
            section.type, section.host, section.port, *(section.username, section.password) if together else ()
        )
    except ValueError as error:
        raise UsageError(f"{path}: [proxy]: {error}.") from None


def _describe(pool: PoolSpec) -> str:
    if isinstance(pool, ListSpec):
        return f"a list of {len(pool.proxies)}"
    kind, url = ("proxy service", pool.get_url) if isinstance(pool, ServiceSpec) else ("proxy_pool", pool.url)
    return f"{kind} at {authority(*endpoint(url))}"


def _unleased(host: str, port: int, plain: bool) -> Proxy:
    """Refuses every connection. It is a pool's upstream until a proxy is leased."""
    raise NoProxy(Phrase("network.none_taken"))
