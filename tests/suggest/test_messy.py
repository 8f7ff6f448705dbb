"""Untidy pages of many kinds, each with a site's header, side bar and footer around its list."""

# ruff: noqa: E501
import pytest

from tests.suggest.crowded import about, about_zh, en, zh
from tests.suggest.test_html import read, route_for


def each(numbers, row):
    return "".join(map(row, range(numbers) if isinstance(numbers, int) else numbers))


def slug(i):
    return en(i).lower().replace(" ", "-")


MENU = each(
    9,
    lambda i: (
        f'<li><a href="/section/{"abcdefghi"[i]}">{["World", "Business", "Science", "Culture", "Opinion", "Video", "Podcasts", "About us", "Contact"][i]}</a></li>'
    ),
)
MENU_ZH = each(
    8,
    lambda i: (
        f'<li><a href="/col{i}/index.html">{["首页", "机构概况", "新闻动态", "政务公开", "办事服务", "互动交流", "专题专栏", "联系我们"][i]}</a></li>'
    ),
)


def page(body, menu=MENU):
    return f'<!doctype html><html><head><meta charset="utf-8"><title>Gazette</title></head><body><div id="top"><h1 class="site-title"><a href="/">The Gazette, news of the week</a></h1><ul>{menu}</ul></div>{body}<div class="bottom"><ul>{menu}</ul><p>© 2026</p></div></body></html>'


def card(i, tag="h3", name="card"):
    return f'<div class="{name}"><a href="/2026/03/{slug(i)}"><img src="/{i}.jpg" alt=""></a><a class="kicker" href="/section/c">Science</a><{tag}><a href="/2026/03/{slug(i)}">{en(i)}</a></{tag}><p>{about(i)}</p></div>'


def side(count, start=40, name="sidebar", title=en):
    return (
        f'<div class="{name}"><h3>Elsewhere</h3><ul>'
        + each(
            range(start, start + count),
            lambda i: (
                f'<li><h4><a href="/2025/01/{slug(i)}">{title(i)}</a></h4><span>Jan {i % 27 + 1}, 2025</span><p>{about(i)}</p></li>'
            ),
        )
        + "</ul></div>"
    )


# Each page with the titles that it lists, and what its other fields hold in row `i`.
PAGES = {
    "front_with_hero_and_two_seconds": (
        page(f'<div id="page"><section class="top"><div class="hero"><a href="/2026/03/{slug(0)}"><img src="/0.jpg"><h2>{en(0)}</h2><p>{about(0)}</p></a></div><div class="pair">{card(1, "h2", "second")}{card(2, "h2", "second")}</div></section><section><h2>Latest</h2><ul class="river">' + each(range(3, 14), lambda i: f'<li><time datetime="2026-03-{28 - i}">Mar {28 - i}</time><h3><a href="/2026/03/{slug(i)}">{en(i)}</a></h3><span class="by">Desk</span></li>') + f"</ul></section>{side(5)}</div>"),
        [*map(en, range(14))], {},
    ),
    "blog_with_a_full_first_post": (
        page(f'<div id="wrap"><div id="content"><article class="full"><header><h1><a href="/2026/03/{slug(0)}">{en(0)}</a></h1></header>' + each(6, lambda i: f'<p>{about(i)} See <a href="https://other.example/{slug(i + 20)}">{en(i + 20)}</a> for more.</p>') + '</article><h2>Earlier</h2><ul>' + each(range(1, 9), lambda i: f'<li>2026-02-{20 - i} <a href="/2026/02/{slug(i)}">{en(i)}</a></li>') + "</ul></div></div>"),
        [*map(en, range(9))], {},
    ),
    "articles_and_asides": (
        page('<main>' + each(12, lambda i: f'<section class="note"><p class="note-title"><a href="https://far{i}.example/{slug(i)}">{en(i)}</a></p><blockquote>{about(i)}</blockquote></section>' if i % 4 == 1 else f'<article><h2><a href="/notes/{slug(i)}">{en(i)}</a></h2><time>March {20 - i}, 2026</time><p>{about(i)}</p></article>') + "</main>"),
        [*map(en, range(12))], {},
    ),
    "river_with_a_newsletter_box": (
        page('<div class="stream">' + each(5, card) + '<section class="signup"><h3><a href="/newsletter">Get the best of the Gazette in your inbox</a></h3><p>Free, every Friday.</p></section>' + each(range(5, 10), card) + "</div>"),
        [*map(en, range(10))], {},
    ),
    "phpbb_with_subforums": (
        page('<div id="page-body"><div class="forabg"><ul class="topiclist forums">' + each(3, lambda i: f'<li class="row"><dl><dt><a class="forumtitle" href="./viewforum.php?f={i}">Help with installing version {i + 1}</a><br>{about(i)}</dt><dd class="topics">{i * 70 + 9}</dd></dl></li>') + '</ul></div><div class="forumbg"><ul class="topiclist topics">' + each(15, lambda i: f'<li class="row bg{i % 2}"><dl><dt><div class="list-inner"><a class="topictitle" href="./viewtopic.php?t={900 + i}">{en(i)}</a><div class="topic-poster">by <a class="username" href="./memberlist.php?u={i}">user{i}</a> » Mon Mar {i + 1:02}, 2025 6:13 pm</div></div></dt><dd class="posts">{i * 7 % 31} <dfn>Replies</dfn></dd><dd class="views">{i * 91 + 50} <dfn>Views</dfn></dd><dd class="lastpost"><span>by <a class="username" href="./memberlist.php?u=9{i}">other{i}</a><br>Tue Apr {i + 1:02}, 2025 9:00 am</span></dd></dl></li>') + "</ul></div></div>"),
        [*map(en, range(15))], {"published": lambda i: f"2025-03-{i + 1:02}T18:13", "author": lambda i: f"user{i}"},
    ),
    "forum_of_ages": (
        page('<table class="list"><tr><th>Topic</th><th>Latest</th><th>Began</th></tr>' + each(12, lambda i: f'<tr><td><a href="/t/{slug(i)}/{i}">{en(i)}</a></td><td><span>{i + 1} hours ago</span></td><td><span title="2025-06-{i + 1:02} 10:00">{i + 3} days ago</span></td></tr>') + "</table>"),
        [*map(en, range(12))], {"published": lambda i: f"2025-06-{i + 1:02}"},
    ),
    "mybb": (
        page('<table class="tborder"><tr><td class="thead" colspan="4"><strong>General talk</strong></td></tr><tr><td class="trow_sep" colspan="4">Important Threads</td></tr>' + each(12, lambda i: ('<tr><td class="trow_sep" colspan="4">Normal Threads</td></tr>' if i == 2 else "") + f'<tr class="inline_row"><td class="trow{i % 2 + 1}"><span class="thread_status"></span></td><td class="trow{i % 2 + 1}"><div><span><span class="subject_{"new" if i % 3 else "old"}" id="tid_{i}"><a href="showthread.php?tid={i}">{en(i)}</a></span>' + ('<span class="smalltext">(Pages: <a href="showthread.php?tid=1&page=1">1</a> <a href="showthread.php?tid=1&page=2">2</a>)</span>' if i % 5 == 0 else "") + f'</span><div class="author smalltext"><a href="member.php?uid={i}">user{i}</a>, 2024-05-{i + 1:02}, 07:45 PM</div></div></td><td><a href="javascript:who({i})">{i * 5 % 17}</a></td></tr>') + "</table>"),
        [*map(en, range(12))], {"published": lambda i: f"2024-05-{i + 1:02}T19:45"},
    ),
    "search_results": (
        page('<div id="results">' + each(10, lambda i: f'<div class="hit"><a href="/doc/{i}"><span>{en(i).split(" ", 1)[0]} </span><mark>{en(i).split(" ", 2)[1]}</mark><span> {en(i).split(" ", 2)[2]}</span></a><p>{about(i)}</p><small>PDF, {i * 3 + 4} pages</small></div>') + "</div>"),
        [*map(en, range(10))], {"score": lambda i: None},
    ),
    "animated_headlines": (
        page('<div class="grid">' + each(9, lambda i: f'<a class="tile" href="/work/{slug(i)}"><div class="tile-tag">Essay</div><h2>' + " ".join(f'<div class="w" style="display:inline-block">{word}</div>' for word in en(i).split()) + f"</h2><div>{i + 3} min read</div></a>") + "</div>"),
        [*map(en, range(9))], {"score": lambda i: None, "published": lambda i: None},
    ),
    "words_with_no_heading": (
        page('<div class="grid">' + each(9, lambda i: f'<div class="cell"><a href="/work/{slug(i)}"><div>' + " ".join(f'<span class="w{n}"><span>{word}</span></span>' for n, word in enumerate(en(i).split())) + f"</div><div>2026-03-{i + 1:02}</div></a></div>") + "</div>"),
        [*map(en, range(9))], {"published": lambda i: f"2026-03-{i + 1:02}"},
    ),
    "unnamed_column_with_a_slider": (
        page('<div class="row"><div class="col-md-8"><h2>Notices</h2><ul>' + each(8, lambda i: f'<li><a href="/notice/{i}">{en(i)}</a></li>') + '</ul></div><div class="col-md-4"><div class="owl-carousel">' + each(range(20, 36), lambda i: f'<div class="item"><h4><a href="/shop/{i}">{en(i)}</a></h4><p>{about(i)}</p></div>') + "</div></div></div>"),
        [*map(en, range(8))], {},
    ),
    "short_list_beside_a_rich_side_bar": (
        page('<div class="cols"><div class="left"><h1>Press releases</h1>' + each(6, lambda i: f'<p><a href="/press/{i}.html">{en(i)}</a> (2026-03-{i + 1:02})</p>') + f"</div>{side(20, name='sidebar-right')}</div>"),
        [*map(en, range(6))], {"published": lambda i: f"2026-03-{i + 1:02}"},
    ),
    "government_list": (
        page('<div class="w1200"><div class="left_box"><ul>' + MENU_ZH + '</ul></div><div class="right_box"><div class="dqwz">当前位置：<a href="/">首页</a> &gt; <a href="/col2/">新闻动态</a></div>' + each(3, lambda n: "<ul class='list'>" + each(range(5 * n, 5 * n + 5), lambda i: f'<li><span class="fr">2025 年 3 月 {i + 1} 日</span><a href="/art/2025/3/{i}/art_2_{i}.html" title="{zh(i)}">{zh(i)}</a></li>') + "</ul><div class='line'></div>") + "</div></div>", MENU_ZH),
        [*map(zh, range(15))], {"published": lambda i: f"2025-03-{i + 1:02}"},
    ),
    "portal_with_a_top_story": (
        page('<div class="wrap"><div class="focus"><ul>' + each(range(30, 35), lambda i: f'<li><a href="/pic/{i}.html"><img src="/{i}.jpg"><p>{zh(i)}</p></a></li>') + f'</ul></div><div class="toutiao"><h2><a href="/n/2026/0301/c0.html">{zh(0)}</a></h2><p>{about_zh(0)}<a href="/n/2026/0301/c0.html">[详细]</a></p></div><ul class="news">' + each(range(1, 16), lambda i: f'<li><a href="/col{i % 3}/">[要闻]</a><a href="/n/2026/0301/c{i}.html">{zh(i)}</a><i>03-{i:02}</i></li>') + '</ul><div class="phb"><h3>点击排行</h3><ol>' + each(range(40, 50), lambda i: f'<li><a href="/n/2026/0201/c{i}.html">{zh(i)}</a></li>') + "</ol></div></div>", MENU_ZH),
        [*map(zh, range(16))], {},
    ),
    "app_feed_with_three_card_kinds": (
        page('<div class="feed">' + each(15, lambda i: [f'<div class="item-text"><h3><a href="/a/{700 + i}">{zh(i)}</a></h3><p>{about_zh(i)}</p></div>', f'<div class="item-pic"><a href="/a/{700 + i}"><img src="/x.jpg"></a><div class="txt"><h4><a href="/a/{700 + i}">{zh(i)}</a></h4><span>{i * 9}评论</span></div></div>', f'<div class="item-video"><a class="tit" href="/v/{700 + i}">{zh(i)}</a><span class="len">03:{i + 10}</span></div>'][i % 3]) + "</div>", MENU_ZH),
        [*map(zh, range(15))], {"published": lambda i: None},
    ),
    "flashes_of_two_days": (
        page('<div class="live">' + each(2, lambda d: f'<div class="day"><h3>3月{9 - d}日</h3>' + each(range(6 * d, 6 * d + 6), lambda i: f'<div class="flash"><span class="time">{20 - 2 * (i % 6)}:{10 + i}</span><a class="title" href="/flash/{i}">{zh(i)}</a><p>{about_zh(i)}</p></div>') + "</div>") + "</div>", MENU_ZH),
        [*map(zh, range(12))], {"published": lambda i: None},
    ),
    "novel_shelf": (
        page('<ul class="books">' + each(10, lambda i: f'<li><h4><a href="/book/{i}">{zh(i)}</a></h4><p class="intro">{about_zh(i)}</p><span class="hot">{i * 13 % 70 + 20}万字</span></li>') + "</ul>", MENU_ZH),
        [*map(zh, range(10))], {"score": lambda i: None},
    ),
    "change_log_with_contents": (
        page('<div class="docs"><div class="toctree"><ul>' + each(8, lambda i: f'<li><a href="#v2-{9 - i}-0">2.{9 - i}.0</a></li>') + '</ul></div><div class="body"><h1>Changes</h1>' + each(8, lambda i: f'<section id="v2-{9 - i}-0"><h2>2.{9 - i}.0<a class="headerlink" href="#v2-{9 - i}-0">¶</a></h2><p>Released 2025-0{9 - i}-01</p><ul>' + each(4, lambda n: f'<li>{about(n + i)} <a href="https://code.example/pull/{i}{n}">#{i}{n}</a></li>') + "</ul></section>") + "</div></div>"),
        [f"2.{9 - i}.0" for i in range(8)], {},
    ),
    "product_updates": (
        page('<div class="updates">' + each(8, lambda i: f'<div class="update"><div class="when"><a href="/changelog/2026-03-{20 - i}">Friday, March {20 - i}, 2026 at 9:00 AM ET</a></div><div class="what"><h2>{en(i)}</h2><p>{about(i)} Thanks to <a href="https://code.example/users/p{i}">person{i}</a> for the report.</p></div></div>') + "</div>"),
        [*map(en, range(8))], {"author": lambda i: None, "published": lambda i: f"2026-03-{20 - i}"},
    ),
    "preprints": (
        page('<div id="dlpage"><h1>New submissions</h1><dl>' + each(10, lambda i: f'<dt>[{i + 1}] <a href="/abs/2603.0{100 + i}" title="Abstract">Paper:2603.0{100 + i}</a> [<a href="/pdf/2603.0{100 + i}">pdf</a>]</dt><dd><div class="meta"><div class="list-title"><span class="descriptor">Title:</span> {en(i)}</div><div class="list-authors"><a href="/a/p{i}">Writer {"ABCDEFGHIJ"[i]}</a></div><div class="list-comments"><span class="descriptor">Comments:</span> {i * 7 % 30 + 5} pages, {i % 4 + 2} figures</div></div></dd>') + "</dl></div>"),
        [*map(en, range(10))], {"score": lambda i: None, "comments": lambda i: None},
    ),
    "blog_by_day": (
        page('<div class="main-outer"><div class="blog-posts">' + each(5, lambda d: f'<div class="date-outer"><h2 class="date-header"><span>Monday, March {20 - d}, 2026</span></h2><div class="date-posts">' + each([[0], [1, 2], [3], [4], [5, 6]][d], lambda i: f'<div class="post-outer"><div class="post hentry"><h3 class="post-title"><a href="/2026/03/{slug(i)}.html">{en(i)}</a></h3><div class="post-body">{about(i)}<ul>' + each(3, lambda n: f'<li><a href="https://far.example/{i}/{n}">{en(20 + 3 * i + n)}</a></li>') + f'</ul></div><div class="post-footer">at <a class="timestamp-link" rel="bookmark" href="/2026/03/{slug(i)}.html">{i + 1}:15 PM</a></div></div></div>') + "</div></div>") + "</div></div>"),
        [*map(en, range(7))], {"published": lambda i: None},
    ),
    "pinned_box_above_the_topics": (
        page('<div class="board"><div class="pins">' + each(2, lambda i: f'<p><b>Pinned:</b> <a class="subject" href="/topic/{i}">{en(i)}</a></p>') + "</div><table>" + each(range(2, 14), lambda i: f'<tr><td><img src="/i.gif"></td><td><a href="/topic/{i}">{en(i)}</a></td><td><a href="/user/u{i}">user{i}</a></td><td>{i + 12}.03.2024 18:05</td></tr>') + "</table></div>"),
        [*map(en, range(14))], {},
    ),
    "magazine_with_more_below": (
        page("<div class='home'><div class='cards'>" + each(12, card) + "</div><div class='partners'><h2>From our partners</h2>" + each(range(30, 34), lambda i: f'<div class="partner"><h5><a href="https://ads.example/c/{i}">{en(i)}</a></h5></div>') + "</div></div>"),
        [*map(en, range(12))], {},
    ),
    "kicker_inside_the_headline": (
        page("<div class='teasers'>" + each(10, lambda i: f'<article><a href="/story/{slug(i)}"><h2><span class="kicker">{["Analysis", "Interview", "Long read", "Live"][i % 4]}</span> <span class="headline-text">{en(i)}</span></h2></a><p>{about(i)}</p></article>') + "</div>"),
        [*map(en, range(10))], {},
    ),
    "docs_blog_with_recent_posts": (
        page('<div class="container"><div class="row"><aside class="col col--3"><nav><div>Recent posts</div><ul>' + each(20, lambda i: f'<li><a href="/blog/{slug(i)}">{en(i)}</a></li>') + '</ul></nav></aside><main class="col col--7">' + each(3, lambda i: f'<article><header><h2 class="title_f1Hy"><a href="/blog/{slug(i)}">{en(i)}</a></h2><div><time datetime="2026-03-0{9 - i}">March {9 - i}, 2026</time> · 4 min read</div></header><div class="markdown"><p>{about(i)}</p>' + each(5, lambda n: f'<h3><a href="/docs/{slug(30 + 5 * i + n)}">{en(30 + 5 * i + n)}</a></h3><p>{about(n)}</p>') + "</div></article>") + "</main></div></div>"),
        [*map(en, range(3))], {},
    ),
    "joomla_leading_and_columns": (
        page('<div class="blog"><div class="items-leading"><div class="leading-0"><div class="page-header"><h2><a href="/news/0-' + slug(0) + f'">{en(0)}</a></h2></div><p>{about(0)}</p></div></div>' + each(3, lambda r: f'<div class="items-row cols-2 row-{r}">' + each([1 + 2 * r, 2 + 2 * r], lambda i: f'<div class="span6"><div class="item column-{i % 2}"><div class="page-header"><h2><a href="/news/{i}-{slug(i)}">{en(i)}</a></h2></div><p>{about(i)}</p><p class="readmore"><a href="/news/{i}-{slug(i)}">Read more</a></p></div></div>') + "</div>") + "</div>"),
        [*map(en, range(7))], {},
    ),
    "drupal_view": (
        page('<div class="layout-sidebar-first-wrapper one-sidebar"><div class="view-content">' + each(10, lambda i: f'<div class="views-row views-row-{i}"><div class="views-field views-field-created"><span class="field-content">Tue, 03/{i + 8:02}/2025 - 14:20</span></div><div class="views-field views-field-title"><span class="field-content"><a href="/news/{slug(i)}">{en(i)}</a></span></div><div class="views-field views-field-body">{about(i)}</div></div>') + "</div></div>"),
        [*map(en, range(10))], {"published": lambda i: f"2025-03-{i + 8:02}"},
    ),
    "xenforo": (
        page('<div class="p-body-main p-body-main--withSidebar"><div class="p-body-content"><div class="structItemContainer">' + each([0, 1], lambda g: f'<div class="structItemContainer-group {["structItemContainer-group--sticky", "js-threadList"][g]}">' + each([range(1), range(1, 12)][g], lambda i: f'<div class="structItem structItem--thread" data-author="user{i}"><div class="structItem-cell structItem-cell--main"><div class="structItem-title">' + ('<a class="labelLink" href="/forums/x/?prefix_id=1"><span class="label">Solved</span></a> ' if i % 3 == 0 else "") + f'<a href="/threads/{slug(i)}.{i}/" data-tp-primary="on">{en(i)}</a></div><ul class="structItem-parts"><li><a class="username" href="/members/u.{i}/">user{i}</a></li><li class="structItem-startDate"><a href="/threads/{slug(i)}.{i}/"><time datetime="2025-02-{i + 1:02}T10:00:00+0000">Feb {i + 1}, 2025</time></a></li></ul></div><div class="structItem-cell structItem-cell--latest"><a href="/threads/{slug(i)}.{i}/latest"><time class="structItem-latestDate" datetime="2025-04-01T10:00:00+0000">Apr 1, 2025</time></a></div></div>') + "</div>") + f"</div></div>{side(10, name='p-body-sidebar')}</div>"),
        [*map(en, range(12))], {"published": lambda i: f"2025-02-{i + 1:02}"},
    ),
    "mailing_list": (
        page("<h1>March 2026 Archives by date</h1><ul><li><b>Messages sorted by:</b> <a href='thread.html'>[ thread ]</a> <a href='author.html'>[ author ]</a></li></ul><ul>" + each(14, lambda i: f'<LI><A HREF="00{4100 + i}.html">{en(i)}\n</A><A NAME="{i}">&nbsp;</A><I>Writer {i}\n</I>') + "</ul>"),
        [*map(en, range(14))], {},
    ),
    "nested_layout_tables": (
        page('<table width="980"><tr><td width="200" valign="top"><table>' + each(12, lambda i: f'<tr><td><a href="/list.asp?id={i}">栏目{i}</a></td></tr>') + '</table></td><td valign="top">' + each(12, lambda i: f'<table width="100%"><tr><td width="10">·</td><td><a href="/show.asp?id={i}">' + (f'<font color="red"><b>{zh(i)}</b></font>' if i < 2 else zh(i)) + f'</a></td><td>[2024/5/{i + 1}]</td></tr></table>') + "</td></tr></table>", MENU_ZH),
        [*map(zh, range(12))], {"published": lambda i: f"2024-05-{i + 1:02}"},
    ),
    "pictures_then_plain_lines": (
        page('<div class="box"><div class="pics">' + each(2, lambda i: f'<dl><dt><a href="/info/1002/{i}.htm"><img src="/x.jpg"></a></dt><dd><h3><a href="/info/1002/{i}.htm">{zh(i)}</a></h3><p>{about_zh(i)}</p></dd></dl>') + "</div><ul>" + each(range(2, 14), lambda i: f'<li id="line_u9_{i}"><a href="/info/1002/{i}.htm">{zh(i)}</a><span>2025-04-{i:02}</span></li>') + "</ul></div>", MENU_ZH),
        [*map(zh, range(14))], {},
    ),
    "lead_card_of_utility_classes": (
        page(f'<main><h1>Blog</h1><a class="group grid gap-8" href="/blog/{slug(0)}"><img src="/x.png"><div><span class="text-xs">Featured</span><div class="text-3xl font-bold">{en(0)}</div><p class="text-gray-500">{about(0)}</p></div></a><div class="grid grid-cols-3">' + each(range(1, 10), lambda i: f'<a class="group flex" href="/blog/{slug(i)}"><img src="/x.png"><div class="text-lg font-semibold">{en(i)}</div><p class="text-sm">{about(i)}</p></a>') + "</div></main>"),
        [*map(en, range(10))], {},
    ),
    "lead_with_an_unlinked_heading": (
        page(f'<main><div class="spot"><h2>{en(0)}</h2><p>{about(0)}</p><a class="btn" href="/posts/{slug(0)}">Read more</a></div><div class="posts">' + each(range(1, 9), lambda i: f'<div class="post"><h3><a href="/posts/{slug(i)}">{en(i)}</a></h3><p>{about(i)}</p></div>') + "</div></main>"),
        [*map(en, range(9))], {},
    ),
    "banner_above_the_list": (
        page('<div class="main"><div class="notice"><h3><a href="/events/2026-annual-conference">Join us at the annual conference in May</a></h3></div><div class="posts">' + each(8, card) + '</div><div class="pager"><h4><a href="/2026/03/page-2">Older stories from the archive</a></h4></div></div>'),
        [*map(en, range(8))], {},
    ),
    "link_blog_with_starred_permalinks": (
        page('<div id="Main">' + each(4, lambda d: f'<h2 class="dateline">Monday, {20 - d} March 2026</h2><dl class="linkedlist">' + each([3 * d, 3 * d + 1], lambda i: f'<dt><a href="https://far{i}.example/{slug(i)}">{en(i)}</a>&nbsp;<a class="permalink" title="Permanent link" href="/linked/2026/03/{slug(i)}">★</a></dt><dd><p>{about(i)}</p></dd>') + f'</dl><div class="article"><h1><a href="/2026/03/{slug(3 * d + 2)}">{en(3 * d + 2)}</a></h1><h6 class="dateline">Monday, {20 - d} March 2026</h6>' + each(4, lambda n: f"<p>{about(n)}</p>") + "</div>") + "</div>"),
        [*map(en, range(12))], {},
    ),
    "job_table": (
        page('<table id="jobs"><thead><tr><th>Company</th><th>Role</th><th>Pay</th><th>Posted</th></tr></thead><tbody>' + each(12, lambda i: f'<tr><td><a href="/companies/c{i}">Northern Lights Trading Company {i}</a></td><td><a href="/jobs/{i}">{en(i)}</a></td><td>${90 + i * 7 % 30}k</td><td>{i + 10}/03/2025</td></tr>') + "</tbody></table>"),
        [*map(en, range(12))], {"score": lambda i: None, "published": lambda i: f"2025-03-{i + 10}"},
    ),
    "podcast_episodes": (
        page('<div class="episodes">' + each(10, lambda i: f'<div class="ep"><a class="play" href="/audio/{i}.mp3">Play episode {90 - i}</a><div><span class="no">#{90 - i}</span><h2><a href="/{90 - i}">{en(i)}</a></h2><span class="time">{30 + i * 7 % 25}:1{i}</span><p>{about(i)}</p></div></div>') + "</div>"),
        [*map(en, range(10))], {"published": lambda i: None, "score": lambda i: None},
    ),
    "list_in_a_wrapper_named_side": (
        page('<div class="wrap"><div class="left"><h3>栏目导航</h3><ul>' + MENU_ZH + '</ul></div><div class="right-side"><ul>' + each(15, lambda i: f'<li><a href="/c/{i}.html">{zh(i)}</a><span>2025-01-{i + 1:02}</span></li>') + "</ul></div></div>", MENU_ZH),
        [*map(zh, range(15))], {},
    ),
    "few_posts_and_many_comments": (
        page('<div id="container"><div id="primary">' + each(3, lambda i: f'<div class="post type-post"><h2 class="entry-title"><a rel="bookmark" href="/?p={i}">{en(i)}</a></h2><p>{about(i)}</p></div>') + '</div><div id="right"><h3>Latest from the forum</h3><ul>' + each(range(20, 32), lambda i: f'<li><a href="/forum/t/{i}">{en(i)}</a> {i} minutes ago</li>') + "</ul></div></div>"),
        [*map(en, range(3))], {},
    ),
    "two_digit_years": (
        page("<ul class='threads'>" + each(10, lambda i: f'<li><a class="title" href="/t/{i}">{en(i)}</a><div class="meta">Started by user{i}, 03-{i + 10}-14 06:13 PM</div></li>') + "</ul>"),
        [*map(en, range(10))], {"published": lambda i: None},
    ),
    "ghost_feed": (
        page('<main id="site-main"><div class="post-feed">' + each(10, lambda i: f'<article class="post-card post{" post-card-large" * (i == 0)}{" no-image" * (i % 4 == 3)}">' + f'<a class="post-card-image-link" href="/{slug(i)}/"><img alt="{en(i)}"></a>' * (i % 4 != 3) + f'<div class="post-card-content"><a class="post-card-content-link" href="/{slug(i)}/"><header class="post-card-header"><div class="post-card-tags"><span>News</span></div><h2 class="post-card-title">{en(i)}</h2></header><div class="post-card-excerpt">{about(i)}</div></a><footer><time datetime="2026-03-{20 - i}">Mar {20 - i}, 2026</time><span>{i + 2} min read</span></footer></div></article>') + "</div></main>"),
        [*map(en, range(10))], {"score": lambda i: None, "published": lambda i: f"2026-03-{20 - i}"},
    ),
    "archive_by_year": (
        page('<div id="content"><h1>Archive</h1>' + each(3, lambda y: f'<h2>{2026 - y}</h2><ul class="archive">' + each([range(1), range(1, 9), range(9, 14)][y], lambda i: f'<li><span class="d">{i + 1} Feb</span> &raquo; <a href="/{2026 - y}/02/{slug(i)}.html">{en(i)}</a> <a class="tag" href="/tags/notes/">notes</a></li>') + "</ul>") + "</div>"),
        [*map(en, range(14))], {},
    ),
    "front_of_sections": (
        page("<main>" + each(4, lambda s: f'<section class="block"><h2><a href="/section/{"abcd"[s]}">{["World", "Business", "Science", "Culture"][s]}</a></h2>{card(4 * s, name="block-lead")}<ul>' + each(range(4 * s + 1, 4 * s + 4), lambda i: f'<li><a href="/2026/03/{slug(i)}">{en(i)}</a></li>') + "</ul></section>") + "</main>"),
        [*map(en, range(16))], {},
    ),
    "tieba": (
        page('<div class="content"><ul id="thread_list"><li class="thread_top_list_folder"><ul id="thread_top_list">' + each(2, lambda i: f'<li class="j_thread_list thread_top"><div class="t_con"><span class="threadlist_rep_num">{900 + i}</span><div class="threadlist_title"><i class="icon-top"></i><a class="j_th_tit" href="/p/{800 + i}">{zh(i)}</a></div></div></li>') + "</ul></li>" + each(range(2, 14), lambda i: f'<li class="j_thread_list"><div class="t_con"><span class="threadlist_rep_num" title="回复">{i * 7 % 40}</span><div class="threadlist_title"><a class="j_th_tit" href="/p/{800 + i}">{zh(i)}</a></div><span class="tb_icon_author"><a href="/home/main?un={i}">用户{i}</a></span><div class="threadlist_abs">{about_zh(i)}</div></div></li>') + "</ul></div>", MENU_ZH),
        [*map(zh, range(14))], {},
    ),
    "cnblogs_days": (
        page('<div id="main"><div id="mainContent"><div class="forFlow">' + each(5, lambda d: f'<div class="day"><div class="dayTitle"><a href="/me/archive/2025/03/{20 - d}.html">2025年3月{20 - d}日</a></div>' + each([[0, 1], [2], [3], [4, 5, 6], [7]][d], lambda i: f'<div class="postTitle"><a class="postTitle2" href="/me/p/{1800 + i}"><span>{zh(i)}</span></a></div><div class="postCon">摘要： {about_zh(i)}<a href="/me/p/{1800 + i}">阅读全文</a></div><div class="clear"></div><div class="postDesc">posted @ 2025-03-{20 - d} 10:00 作者 阅读({i * 31}) 评论({i})</div>') + "</div>") + f'</div></div><div id="sideBar">{side(10, name="catList", title=zh)}</div></div>', MENU_ZH),
        [*map(zh, range(8))], {},
    ),
    "issue_tracker": (
        page('<div class="issues">' + each(12, lambda i: f'<div class="issue-row"><a class="issue-link" href="/o/r/issues/{300 - i}">{en(i)}</a>' + each(i % 3, lambda n: f'<a class="IssueLabel" href="/o/r/labels/l{n}">needs more information from reporter</a>') + f'<div class="opened-by">#{300 - i} opened <relative-time datetime="2026-02-{20 - i:02}T10:00:00Z">Feb {20 - i}</relative-time> by <a href="/o/r/issues?q=author:u{i}">user{i}</a></div></div>') + "</div>"),
        [*map(en, range(12))], {"score": lambda i: None, "published": lambda i: f"2026-02-{20 - i:02}"},
    ),
    "site_builder_blocks": (
        page('<div class="elementor-widget-wrap"><div class="elementor-widget elementor-widget-posts"><div class="elementor-widget-container"><div class="elementor-posts">' + each(6, lambda i: f'<article class="elementor-post"><div class="elementor-post__text"><h3 class="elementor-post__title"><a href="/{slug(i)}/">{en(i)}</a></h3><span class="elementor-post-date">March {20 - i}, 2026</span><span class="elementor-post-avatar">No Comments</span><a class="elementor-post__read-more" href="/{slug(i)}/">Read More »</a></div></article>') + '</div></div></div></div><div class="quotes swiper">' + each(range(20, 30), lambda i: f'<div class="swiper-slide"><p>{about(i)}</p><a href="/customers/{i}">{en(i)}</a></div>') + "</div>"),
        [*map(en, range(6))], {},
    ),
    "lines_with_breaks": (
        page('<h1>What is new</h1><p>' + each(12, lambda i: f'<b>2025-05-{20 - i:02}</b>: <a href="news/{i}.html">{en(i)}</a> [<a href="news/{i}.pdf">PDF</a>]<br>') + "</p>"),
        [*map(en, range(12))], {},
    ),
    "advisories": (
        page('<table class="adv"><tr><th>ID</th><th>Summary</th><th>Severity</th><th>Date</th></tr>' + each(12, lambda i: f'<tr><td><a href="/advisory/SA-2026-0{40 - i}">SA-2026-0{40 - i}</a></td><td>{en(i)}</td><td>High</td><td>2026-02-{20 - i:02}</td></tr>') + "</table>"),
        [*map(en, range(12))], {"published": lambda i: f"2026-02-{20 - i:02}"},
    ),
    "hidden_tabs": (
        page('<div class="tabs"><ul class="tab-hd"><li>最新</li><li>最热</li></ul><div class="tab-bd"><ul>' + each(10, lambda i: f'<li><a href="/a/{i}.html">{zh(i)}</a><em>04-{i + 1:02}</em></li>') + '</ul></div><div class="tab-bd" style="display:none"><ul>' + each(range(20, 40), lambda i: f'<li><a href="/a/{i}.html">{zh(i)}</a><em>03-{i - 19:02}</em></li>') + "</ul></div></div>", MENU_ZH),
        [*map(zh, range(10))], {},
    ),
    "stories_with_related_lines": (
        page('<div class="river">' + each(8, lambda i: f'<div class="cluster"><div class="item"><cite><a href="https://far{i}.example/">The Far Paper {i}</a>:</cite><strong><a class="ourh" href="https://far{i}.example/{slug(i)}">{en(i)}</a></strong> — {about(i)}</div><div class="more">More: ' + each(i % 4 + 2, lambda n: f'<a href="https://else{n}.example/{i}/{n}">Other Paper {n}</a>, ') + "</div></div>") + "</div>"),
        [*map(en, range(8))], {},
    ),
    "lead_in_the_page_header": (
        page(f'<div class="site"><header class="featured"><div class="inner"><h2><a href="/stories/{slug(0)}">{en(0)}</a></h2><p>{about(0)}</p></div></header><div class="outer"><div class="inner"><div class="row"><div class="col"><div class="list">' + each(range(1, 9), lambda i: f'<div class="entry"><h3><a href="/stories/{slug(i)}">{en(i)}</a></h3><p>{about(i)}</p></div>') + "</div></div></div></div></div></div>"),
        [*map(en, range(9))], {},
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", PAGES)
def test_the_list_and_its_fields(name):
    html, titles, fields = PAGES[name]
    records = read(route_for(html), html).records
    assert [record["title"] for record in records] == titles
    for field, value in fields.items():
        wanted = list(map(value, range(len(titles))))
        found = [record.get(field) for record in records]
        assert [ours and str(ours)[: len(theirs or "?")] for ours, theirs in zip(found, wanted, strict=True)] == wanted
