"""What is known of particular sites: their other hosts, and the many addresses that they give one page."""

import re
from collections.abc import Callable
from functools import lru_cache
from urllib.parse import unquote

_ALIASES = {
    "twitter.com": "x.com",
    "fxtwitter.com": "x.com",
    "vxtwitter.com": "x.com",
    "fixupx.com": "x.com",
    "xcancel.com": "x.com",
    "nitter.net": "x.com",
    "nitter.poast.org": "x.com",
    "youtube-nocookie.com": "youtube.com",
    "music.youtube.com": "youtube.com",
    "export.arxiv.org": "arxiv.org",
    "browse.arxiv.org": "arxiv.org",
    "juejin.im": "juejin.cn",
    "threads.net": "threads.com",
    "bbc.co.uk": "bbc.com",
    "edition.cnn.com": "cnn.com",
    "us.cnn.com": "cnn.com",
    "lite.cnn.com": "cnn.com",
    "dx.doi.org": "doi.org",
    "hf.co": "huggingface.co",
    "smile.amazon.com": "amazon.com",
    "archive.is": "archive.today",
    "archive.ph": "archive.today",
    "archive.md": "archive.today",
}
_MIRRORS = re.compile(
    r"""(?:old|new|np|i|sh|ssl|[a-z]{2})\.(reddit\.com) | (?:[a-z]{2}|global|fast|origin|s|staging)\.(v2ex\.com)
    | [a-z]{2}\.(linkedin\.com)""",
    re.VERBOSE,
)
# Each needs a domain after it: amp.dev and m.me are sites of their own. So is m.github.io, under a shared domain.
_DEVICE = re.compile(r"^(?:(?:www|m|mobile|amp|wap)\.)+(?=[^.]+\.[^.])")
_SHARED_DOMAIN = re.compile(
    r"(?:com?|org|net|edu|gov|ac)\.[a-z]{2}|(?:github|gitlab|itch)\.io|(?:vercel|netlify)\.app|pages\.dev"
    r"|(?:substack|medium|blogspot|wordpress|tumblr)\.com"
)
_WIKI_MOBILE = re.compile(r"\.m(?=\.wik[a-z]+\.org$)")

_REST = r"(?:[/?].*)?"
_NAME = r"[^/?]+"
_PAPER = r"(\d{4}\.\d{4,5}|[a-z-]+(?:\.[A-Z]{2})?/\d{7})(?:v\d+)?(?:\.pdf)?"
_VIDEO = r"(?!videoseries|live_stream)([\w-]{11})"

Rewrite = str | Callable[[re.Match[str]], str]


def _repository(found: re.Match[str]) -> str:
    """Puts the owner and the repository in lower case. The files in it keep their case."""
    return f"{found['repo'].lower()}{found['rest'] or ''}"


def _video_part(found: re.Match[str]) -> str:
    return f"bilibili.com/video/{found[1]}" + (f"?p={found[2]}" if found[2] not in (None, "1") else "")


# By domain: a pattern for the whole of `host/path?query`, and the one address that stands for it. The first match wins.
_PAGES: dict[str, list[tuple[str, Rewrite]]] = {
    "amazon.com": [(rf"amazon\.com/(?:{_NAME}/)?(?:dp|gp/product)/(\w{{10}}){_REST}", r"amazon.com/dp/\1")],
    "apple.com": [
        (rf"(?:apps|itunes)\.apple\.com/(?:\w\w/)?app/(?:{_NAME}/)?(id\d+){_REST}", r"apps.apple.com/app/\1")
    ],
    "arxiv.org": [(rf"arxiv\.org/(?:abs|pdf|html)/{_PAPER}{_REST}", r"arxiv.org/abs/\1")],
    "b23.tv": [(r"b23\.tv/(BV\w{10}|av\d+)(?:\?(?:.*&)?p=(\d+)(?:&.*)?|\?.*)?", _video_part)],
    "bbc.com": [(r"(bbc\.com/[^?]*\w)\.amp", r"\1")],
    "bilibili.com": [(r"bilibili\.com/video/(\w+)(?:\?(?:.*&)?p=(\d+)(?:&.*)?|\?.*)?", _video_part)],
    "doi.org": [(r"doi\.org/[^%]+", lambda found: found[0].lower())],
    "github.com": [
        (
            r"(?P<repo>github\.com/[\w.-]+(?:/[\w.-]+?)?)(?:\.git)?"
            r"(?:\?tab=readme-ov-file|/tree/(?:main|master)(?:\?tab=readme-ov-file)?|/blob/(?:main|master)/README\.md"
            r"|(?P<rest>[/?].*))?",
            _repository,
        )
    ],
    "gitlab.com": [(r"(?P<repo>gitlab\.com/[\w.-]+/[\w.-]+?)(?:\.git)?(?P<rest>[/?].*)?", _repository)],
    "juejin.cn": [(r"juejin\.cn/s?post/(\w+)(?:\?.*)?", r"juejin.cn/post/\1")],
    "linkedin.com": [(rf"linkedin\.com/jobs/view/(?:{_NAME}-)?(\d+){_REST}", r"linkedin.com/jobs/view/\1")],
    "medium.com": [(rf"[^/]+/(?:{_NAME}/)?(?:{_NAME}-)?((?=[a-f]*\d)[0-9a-f]{{10,12}})(?:\?.*)?", r"medium.com/p/\1")],
    "producthunt.com": [(r"producthunt\.com/r/p/(\d+)\?.*", r"producthunt.com/r/p/\1")],
    "qq.com": [
        (r"(mp\.weixin\.qq\.com/s/[\w-]+)\?.*", r"\1"),
        (
            r"mp\.weixin\.qq\.com/s\?(?>(?:.*&)?__biz=(\w+)[^&]*&)(?>(?:.*&)?idx=(\d+)&)(?:.*&)?mid=(\d+)(?:&.*)?",
            r"mp.weixin.qq.com/s?__biz=\1&idx=\2&mid=\3",
        ),
    ],
    "redd.it": [(r"redd\.it/(\w+)(?:\?.*)?", r"reddit.com/comments/\1")],
    "reddit.com": [
        # A link to one comment is its own page.
        (
            rf"reddit\.com/(?:(?:r|u|user)/{_NAME}/)?comments/(\w+)/{_NAME}/(\w+){_REST}",
            r"reddit.com/comments/\1/comment/\2",
        ),
        (rf"reddit\.com/(?:(?:r|u|user)/{_NAME}/)?(?:comments|gallery)/(\w+){_REST}", r"reddit.com/comments/\1"),
        (r"(?P<repo>reddit\.com/r/\w+)(?P<rest>[/?].*)?", _repository),
    ],
    "stackoverflow.com": [
        (
            rf"stackoverflow\.com/(?:a|questions/\d+/{_NAME})/(\d+){_REST}",
            r"stackoverflow.com/a/\1",
        ),
        (rf"stackoverflow\.com/(?:q|questions)/(\d+){_REST}", r"stackoverflow.com/questions/\1"),
    ],
    "substack.com": [
        (r"open\.substack\.com/pub/([a-z0-9]+)/p/([\w-]+)(?:\?.*)?", r"\1.substack.com/p/\2"),
        (r"([\w-]+\.substack\.com/p/[\w-]+)\?.*", r"\1"),
    ],
    "v2ex.com": [(r"v2ex\.com/(?:amp/)?t/(\d+)(?:/\d+)?(?:\?.*)?", r"v2ex.com/t/\1")],
    "x.com": [
        (rf"x\.com/(?:i/web|\w+)/status(?:es)?/(\d+){_REST}", r"x.com/i/status/\1"),
        (r"x\.com/\w+", lambda found: found[0].lower()),
    ],
    "ycombinator.com": [(r"(news\.ycombinator\.com/item\?id=\d+)&.*", r"\1")],
    "youtu.be": [(rf"youtu\.be/{_VIDEO}(?:[?&].*)?", r"youtube.com/watch?v=\1")],
    "youtube.com": [
        (rf"youtube\.com/(?:watch\?(?:.*&)?v=|(?:shorts|embed|live|v)/){_VIDEO}(?:[?&].*)?", r"youtube.com/watch?v=\1")
    ],
    "zhihu.com": [
        (r"zhihu\.com/(?:question/\d+/)?answer/(\d+)(?:\?.*)?", r"zhihu.com/answer/\1"),
        (r"(?:api\.)?zhihu\.com/questions?/(\d+)(?:/answers/updated)?(?:\?.*)?", r"zhihu.com/question/\1"),
        (r"(?:zhuanlan\.zhihu\.com/p|api\.zhihu\.com/articles)/(\d+)(?:\?.*)?", r"zhuanlan.zhihu.com/p/\1"),
    ],
}
# Substack and Blogger on a writer's own domain, known by the shape of the address.
_HOSTED_POST = re.compile(r"([^/]+/p/[\w-]+)\?r=[a-z0-9]{4,7}|([^/]+/\d{4}/\d\d/[\w-]+\.html)\?m=[01]")

_REDIRECT = re.compile(
    r"""(?:link\.(?:zhihu\.com|juejin\.cn|csdn\.net)|gitee\.com/link|sspai\.com/link|google\.com/url
    |l\.facebook\.com/l\.php|youtube\.com/redirect|out\.reddit\.com/\w+)\?(?:.*&)?(?:target|url|q|u)=(http[^&]+)""",
    re.VERBOSE,
)
_AMP_CACHE = re.compile(r"(?:google\.com/amp|[\w-]+\.cdn\.ampproject\.org/[cv])/(?:s/)?([^/]+\.[^/]+/.*)")


@lru_cache(maxsize=4096)
def main_host(host: str) -> str:
    """Returns the host of which this one is a mobile, regional or former name."""
    bare = _DEVICE.sub("", _WIKI_MOBILE.sub("", host))
    if not _SHARED_DOMAIN.fullmatch(bare):
        host = bare
    if mirror := _MIRRORS.fullmatch(host):
        return "".join(mirror.groups(""))
    return _ALIASES.get(host, host)


def known_page(page: str) -> str:
    """Returns the one address for a `host/path?query` whose site is known to have several."""
    for pattern, rewrite in _rules_for(page.partition("/")[0].partition("?")[0]):
        if found := pattern.fullmatch(page):
            return found.expand(rewrite) if isinstance(rewrite, str) else rewrite(found)
    return "".join(post.groups("")) if (post := _HOSTED_POST.fullmatch(page)) else page


def wrapped_link(page: str) -> str | None:
    """Returns the link that a "you are leaving this site" page or an AMP cache carries in its own address."""
    if found := _REDIRECT.match(page):
        return unquote(found[1])
    return f"https://{found[1]}" if (found := _AMP_CACHE.match(page)) else None


@lru_cache(maxsize=4096)
def _rules_for(host: str) -> list[tuple[re.Pattern[str], Rewrite]]:
    rules = _PAGES.get(".".join(host.split(".")[-2:]), [])
    return [(re.compile(pattern), rewrite) for pattern, rewrite in rules]
