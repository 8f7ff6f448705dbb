"""The secrets that a source's file holds or names."""

import re
from collections.abc import Mapping

from browser_crawler.redaction import named_values, secrets_of, secrets_of_environment
from browser_crawler.sources.format import RequestSpec, Source
from browser_crawler.sources.placeholders import fill_text, names_in, secrets_in
from browser_crawler.sources.steps import Step

_SECRET_BOX = re.compile("passw|pwd|(?<![a-z])pin(?![a-z])", re.IGNORECASE)


def page_steps(source: Source) -> list[Step]:
    """Returns the steps of all routes and detail pages."""
    return [step for route in source.routes for spec in (route, *source.details_of(route)) for step in spec.steps]


def all_steps(source: Source) -> list[Step]:
    return [*page_steps(source), *source.login.steps]


def secrets_of_source(source: Source, env: Mapping[str, str], *, doubtful: bool = False) -> list[str]:
    """Returns the environment's secrets, and those in the source's requests.

    A variable with a harmless name is still a secret where it is sent as one, as in `?token=${MINE}`.
    """
    named = secrets_in(source.model_dump())
    variables = secrets_of(((name, env[name]) for name in named if name in env), doubtful=doubtful)
    pairs = [(name, str(value)) for name, value in source.vars.items()]
    pairs += [(name, value) for name, values in source.var_lists.items() for value in values]
    variants, known_env = source.variants(), dict.fromkeys(named, "") | dict(env)
    calls: list[RequestSpec | None] = [call for route in source.routes for call in (route, route.token, route.detail)]
    for call in filter(None, calls):
        sent = {"url": call.url, "headers": dict(call.headers), "form": dict(call.form or {}), "json": call.json_}
        sent |= {"password": call.basic_auth[1]} if call.basic_auth else {}
        for name, text in named_values(sent):
            for variant in variants:
                values = dict.fromkeys(names_in(text), "") | variant.vars
                pairs.append((name, fill_text(text, values, known_env, url=name == "url")))
    for step in all_steps(source):
        typed = [(name, env[name]) for name in secrets_in([step.value, step.totp, step.goto]) if name in env]
        # Records keep only what is short or plainly public, such as a user's name, since hiding that would damage them.
        variables += [value for _, value in typed] if doubtful else secrets_of(typed, doubtful=True)
        for text in step.value or ():  # The selector says what the box is for, as a parameter's name does.
            name = "password" if _SECRET_BOX.search(" ".join((*step.selectors, *secrets_in(text)))) else "query"
            pairs.append((name, fill_text(text, source.vars, dict.fromkeys(named, "") | dict(env))))
    return [*secrets_of_environment(env, doubtful=doubtful), *variables, *secrets_of(pairs)]
