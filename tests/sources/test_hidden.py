import pytest

from browser_crawler.sources.html_text import parse_html, text_of
from browser_crawler.sources.tables import without_hidden


@pytest.mark.parametrize(
    ("style", "text"),
    [("color:red;display: none", "a"), ("VISIBILITY:hidden", "a"), ("-webkit-backface-visibility:hidden", "ab")],
)
def test_only_a_style_that_hides_removes_text(style, text):
    assert text_of(without_hidden(parse_html(f'<p>a<span style="{style}">b</span></p>').p)) == text
