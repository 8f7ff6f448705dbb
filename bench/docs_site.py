"""The benchmark's site of articles. Their text is in plain `div`s, among menus and comments."""

import random
from functools import cache

_TEXT = """the crawler reads each page once and keeps its records in a database so that a later run can tell what has
changed since then while every request waits for its turn because small sites are easily overloaded"""
_WORDS = _TEXT.split()
_LINKS_TO_NEW_PAGES = 5


@cache
def _title(number):
    return " ".join(random.Random(number).choices(_WORDS, k=3))


def page(number, pages):
    """About 16 kB, with 75 links. The text has four sections, with code, a list and a table."""
    rng = random.Random(number)

    def words(count):
        return " ".join(rng.choices(_WORDS, k=count))

    def link(to):
        return f'<a href="/docs/{pages}/{to % pages}">{_title(to % pages)}</a>'

    def links(numbers):
        return "<ul>" + "".join(f'<li class="entry">{link(n)}</li>' for n in numbers) + "</ul>"

    def paragraph():
        return (
            f"<p>{words(25).capitalize()}, <em>{words(2)}</em> {words(15)}. {words(12).capitalize()} "
            f"{link(rng.randrange(number + 1))} and <code>limit = {rng.randrange(99)}</code> {words(20)}.</p>"
        )

    code = '<pre><code class="language-python">def part():\n    return {}</code></pre>'
    rows = "".join(f"<tr><td>{words(1)}</td><td>{words(6)}</td></tr>" for _ in range(5))
    extras = [
        code.format(number),
        "<ol>" + "".join(f"<li>{words(12)}</li>" for _ in range(5)) + "</ol>",
        f"<table><tr><th>Name</th><th>Meaning</th></tr>{rows}</table>",
        f"<p>{words(30).capitalize()}, and that is the end of article {number}.</p>",
    ]
    text = "".join(f"<h2>Part {n}</h2>{paragraph()}{paragraph()}{paragraph()}{each}" for n, each in enumerate(extras))
    comments = "".join(f'<div class="comment"><b>reader{n}</b><p>{words(25)}</p></div>' for n in range(4))
    first = number * _LINKS_TO_NEW_PAGES + 1
    return f"""<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Article {number}</title>
<link rel="stylesheet" href="/site.css"><script>window.settings = {{theme: "light", page: {number}}}</script>
</head><body><header><a href="/docs/{pages}/0">Handbook</a><nav>{links(range(8))}</nav></header>
<div class="cookie-banner">This site uses cookies. <button>Accept</button></div>
<div class="layout"><div class="sidebar">{links(range(40))}</div>
<div class="column"><div class="post"><h1>Article {number}</h1>{text}</div>
<div class="related"><h3>Read next</h3>{links(range(first, first + _LINKS_TO_NEW_PAGES))}</div>
<div class="comments">{comments}</div></div></div>
<footer>{links(range(9))}<p>All rights reserved.</p></footer></body></html>"""


def is_main_text(markdown, url):
    """Tells whether the Markdown has the article from its start to its end, and not the site's footer."""
    wanted = ("## Part 0", "def part():", f"the end of article {url.rpartition('/')[2]}.")
    return all(part in markdown for part in wanted) and "All rights reserved" not in markdown
