"""A mistake in a step is refused when its file is read."""

import pytest

from browser_crawler.errors import UsageError
from browser_crawler.sources.step_selectors import check_keys, check_step_selector
from browser_crawler.suggest.inference.selector_repair import SelectorRepair
from browser_crawler.suggest.writing import repaired_text
from tests.crawling import route, write_source

URL = "https://shop.example/"


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ('{ clik = "a" }', "Did you mean 'click'"),
        ('{ click = "a", fill = "b" }', "does one thing"),
        ("{ optional = true }", "needs one of click"),
        ('{ fill = "a" }', "value: missing"),
        ('{ click = "a", value = "x" }', "takes none"),
        ('{ click = "" }', "not a selector"),
        ("{ click = [] }", "at least 1"),
        ('{ click = "a[href" }', "bracket"),
        ('{ click = "a:hovr" }', "not a selector"),
        ('{ click = "txt=Go" }', "Did you mean 'text'"),
        ('{ click = "text=${KEY}" }', "can't be part of a selector"),
        ('{ press = "Entr" }', "Did you mean 'Enter'"),
        ('{ fill = "a", value = "{qery}" }', "{qery} is not set"),
        ('{ goto = "javascript:1" }', "must start with"),
        ("{ pause = -1 }", "greater than"),
        ('{ fill = "a", totp = "${T}" }', "belongs in the steps of"),
        ('"click a"', "table"),
    ],
)
def test_a_mistake_is_named(workspace, step, said):
    with pytest.raises(UsageError) as refused:
        write_source(workspace, route(URL, f'steps = [{{ press = "Tab" }}, {step}]'))
    assert said in str(refused.value) and "steps" in str(refused.value)


def test_steps_need_a_tab_and_an_async_function(workspace):
    with pytest.raises(UsageError, match="need a tab"):
        write_source(workspace, route(URL, 'steps = [{ click = "a" }]', via="request"))
    (workspace.sources / "news.py").write_text("def steps(page): ...")
    with pytest.raises(UsageError, match="async def steps"):
        write_source(workspace, route(URL))


@pytest.mark.parametrize(
    "selector",
    [
        *("text=Don't go (yet", '"Log in"', "text=/^a[/i", "//a[@x='1']", "(//a)[2]", "role=button[name='a >> b']"),
        *('li:has-text("a") > b:visible', "a >> nth=-1", ":nth-match(:text('x'), 2)", "input[name=a.b]", "#\\:r1\\:"),
        *("input:right-of(:text('Name'))", "label=搜索", "text={city}", "input[name='q[]']", "data-testid=go"),
    ],
)
def test_playwrights_selectors_are_taken(selector):
    assert check_step_selector(selector) == selector


def test_keys_are_taken_in_any_case():
    assert [check_keys(k) for k in ("ctrl + a", "ESC", "+", "Shift++", " ")] == [
        *("Control+a", "Escape", "+", "Shift++", "Space")
    ]


def test_a_repair_changes_the_step_that_waits_for_the_rows():
    text = route(URL, 'steps = [{ click = ".item" }, { wait_for = ".item" }]')
    assert '{ click = ".item" }, { wait_for = ".row" }' in repaired_text(text, {1: SelectorRepair(items=".row")})
