"""HTML becomes Markdown: a selected element, or a page's main text."""

import random

import pytest

from browser_crawler.sources.html_tree import parse_tree
from browser_crawler.sources.main_text import main_text
from browser_crawler.sources.markdown import to_markdown

BASE = "https://docs.example/guide/start.html"
PROSE = "The crawler reads each page once, and keeps what it finds in a database for later."
MENU = '<ul><li><a href="/a">Pricing</a></li><li><a href="/b">Careers</a></li></ul>'


def written(html):
    return to_markdown(parse_tree(html), BASE)


def main(body):
    return main_text(parse_tree(f"<html><head><title>Docs</title></head><body>{body}</body></html>"), BASE)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (
            "<pre>def f():\n\tif x:\n\n\n        return 1  \n</pre>",
            "```\ndef f():\n\tif x:\n\n\n        return 1  \n```",
        ),
        ('<pre><code class="language-md">```sh\nls\n```</code></pre>', "````md\n```sh\nls\n```\n````"),
        ("<pre><div>a</div><div></div><div>  b<br></div><div>c</div>\n</pre>", "```\na\n\n  b\nc\n```"),
        ('<pre><span class="linenos">1</span>a\n<span class="linenos">2</span>  b</pre>', "```\na\n  b\n```"),
        (
            '<table><tr><td class="linenos"><pre>1\n2</pre></td><td><pre>a\n  b</pre></td></tr></table>',
            "```\na\n  b\n```",
        ),
        ("<p>运行<code>bc crawl</code>命令，\n  然后等待。</p>", "运行`bc crawl`命令，然后等待。"),
        ("<p>Use <code>a`b</code>, <b>not </b>this.</p>", "Use `` a`b ``, **not** this."),
        ("<h1>A</h1><h3>B<a href='#b'>¶</a></h3><h1><a href='#c'>C</a></h1>", "# A\n\n### B\n\n# C"),
        (
            "<table><tr><th>Name<th>Notes<th>N<tr><td rowspan=2>a|b<td><ul><li>x<li>y</ul><td>1<tr><td colspan=2>z"
            "<tr><td>短</table>",
            "| Name | Notes | N |\n| --- | --- | --- |\n| a\\|b | • x<br>• y | 1 |\n| a\\|b | z |  |\n| 短 |  |  |",
        ),
        (
            "<ol start=9><li>a<ul><li>b</ul><li><p>c</p><pre>x\n\n y</pre></ol>",
            "9. a\n   - b\n10. c\n\n    ```\n    x\n\n     y\n    ```",
        ),
        ("<blockquote><p>a</p><p>b<br>c</p></blockquote>", "> a\n>\n> b  \n> c"),
        (
            '<a href="../a (1).html">A</a> <a href="javascript:go()">B</a> <img src="data:image/png;base64,AA">'
            '<img alt="c" src="c.png">',
            "[A](https://docs.example/a%20%281%29.html) B ![c](https://docs.example/guide/c.png)",
        ),
        ("<p>a<span hidden>b</span><script>c</script><i style='display: none'>d</i>e</p>", "ae"),
        ("<p># a * b snake_case &lt;script&gt; [x](y) *z*</p>", r"\# a * b snake_case \<script> [x\](y) \*z\*"),
        ("<p>1. One</p><my-box><p>a</p><p>b&#1;</p></my-box></body><p>c", "1\\. One\n\na\n\nb\n\nc"),
    ],
)
def test_an_element_is_written_as_markdown(html, expected):
    assert written(html) == expected


@pytest.mark.parametrize("wrapper", ["main", "article", "div class=content", "div", "my-page"])
def test_the_main_text_is_whole_and_has_no_furniture(wrapper):
    text = main(
        f'<div id="cookie-banner"><p>{"We use cookies to improve your visit. " * 30}</p><button>Accept</button></div>'
        f'<header><a href="/">Acme</a></header><nav>{MENU}</nav><div class="sidebar">{MENU}</div>'
        f"<{wrapper}><h1>Install</h1><p>{PROSE}</p><pre>a\n\n  b</pre>"
        '<section id="navigation"><h2>Navigation</h2><p>Press a key.</p></section>'
        '<div class="message">先安装依赖。</div><div class="share">Share this page</div><h2>Last</h2>'
        f"</{wrapper.split()[0]}><footer>Copyright Acme</footer>"
    )
    assert (
        text
        == f"# Install\n\n{PROSE}\n\n```\na\n\n  b\n```\n\n## Navigation\n\nPress a key.\n\n先安装依赖。\n\n## Last"
    )


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<h1>Hi</h1><p>Short.</p>", "# Hi\n\nShort."),
        ("Bare words", "Bare words"),
        (f"<nav>{MENU}</nav>", ""),
        (f"<article><p>{PROSE}</p><article><p>Inner.</p></article></article>", f"{PROSE}\n\nInner."),
        (f"<main><article><p>{PROSE}</p><p>A</p></article><article><p>B</p></article></main>", f"{PROSE}\n\nA\n\nB"),
        ('<main><h1>Index</h1><ul><li><a href="a">A</a></ul></main>', "# Index\n\n- [A](https://docs.example/guide/a)"),
        ('<section id="cookie-consent"><h2>Cookie consent</h2><p>Ask.</p></section>', "## Cookie consent\n\nAsk."),
    ],
)
def test_short_and_nested_pages_give_the_same_text_each_time(body, expected):
    assert [main(body) for _ in range(4)] == [expected] * 4


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        (f"<h1>Contents</h1><p>{PROSE * 3}</p><div>LIST</div>", 5),
        ("<main><h1>Contents</h1><nav>LIST</nav></main>", 5),
        ('<main><h1>Contents</h1><p>Welcome.</p><div class="toc">LIST</div></main>', 5),
        (f"<main><h1>Install</h1><p>{PROSE * 3}</p><nav>LIST</nav></main>", 0),
        ("<main><nav>LIST</nav><h1>Install</h1><p>Short.</p></main>", 0),
    ],
)
def test_a_page_of_contents_keeps_its_links(body, kept):
    chapters = "".join(f'<li><a href="{n}">Chapter {n}</a></li>' for n in range(5))
    assert main(body.replace("LIST", f"<ul>{chapters}</ul>")).count("Chapter") == kept


def test_a_page_needs_no_body_tag():
    page = parse_tree(f"<title>Docs</title><nav>{MENU}</nav><article><h1>Hi</h1>Short.</article>")
    assert main_text(page, BASE) == "# Hi\n\nShort."


def test_a_very_deep_page_keeps_its_text():
    assert main("<div><span>" * 900 + PROSE) == PROSE


def test_no_word_is_lost_or_repeated_in_tangled_markup():
    rng = random.Random(1)
    tags = "p div ul ol li b i a pre code h2 blockquote span br x-y section dl dd".split()  # noqa: SIM905
    for _ in range(300):
        words = [f"w{n}x" for n in range(20)]
        html = "".join(f"<{rng.choice(['', '', '/'])}{rng.choice(tags)}>{word}" for word in words)
        for text in (written(html), main(f"<main>{html}</main>")):
            assert [text.count(word) for word in words] == [1] * 20, html
