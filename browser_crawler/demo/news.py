"""The seven news sites' replies, in their real structure, filled with the made-up stories of stories.toml."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from browser_crawler.clock import iso
from browser_crawler.demo.server import Pages, SampleResponse

# What the routes that need a secret are given in its place.
SAMPLE_SECRETS = {
    "REDDIT_CLIENT_ID": "sample-client-id",
    "REDDIT_CLIENT_SECRET": "sample-client-secret",
    "PRODUCTHUNT_TOKEN": "sample-developer-token",
}
_HERE = Path(__file__).parent
# Far beyond the sites' own ids, so that no sample links to somebody's real post.
_FIRST_ID = 9_000_000_000_000_000_001


@dataclass(frozen=True)
class SampleStory:
    id: int
    posted: datetime
    title: str
    score: int
    comments: int = 0
    summary: str = ""
    url: str = ""
    label: str = ""  # A repository's language, or a topic's node.
    author: str = "sample_user"

    @property
    def epoch(self) -> int:
        return int(self.posted.timestamp())


def sample_stories(now: datetime) -> dict[str, list[SampleStory]]:
    """Return the made-up stories of each source."""
    sources = tomllib.loads((_HERE / "stories.toml").read_text(encoding="utf-8"))
    return {
        source: [
            SampleStory(_FIRST_ID + at, now - timedelta(minutes=35 + 47 * at), **row) for at, row in enumerate(rows)
        ]
        for source, rows in sources.items()
    }


def news_pages(now: datetime) -> Pages:
    stories = sample_stories(now)
    jinja = Environment(loader=FileSystemLoader(_HERE / "pages"), autoescape=True, undefined=StrictUndefined)

    def page(file: str, kind: str = "text/html") -> SampleResponse:
        template = jinja.get_template(file)
        return SampleResponse(template.render(stories=stories[Path(file).stem], china=ZoneInfo("Asia/Shanghai")), kind)

    def rows(source: str, row: Callable[[SampleStory], object]) -> list[object]:
        return [row(story) for story in stories[source]]

    data = SampleResponse.of_json
    return {
        "https://api.github.com/search/repositories": data({"items": rows("github", _github)}),
        "https://github.com/trending": page("github.html"),
        "https://hn.algolia.com/api/v1/search": data({"hits": rows("hackernews", _hackernews)}),
        "https://news.ycombinator.com/news": page("hackernews.html"),
        "https://www.reddit.com/api/v1/access_token": data({"access_token": "sample-access-token"}),
        "https://oauth.reddit.com/r/programming/hot": data({"data": {"children": rows("reddit", _reddit)}}),
        "https://www.reddit.com/r/programming/": page("reddit.html"),
        "https://www.v2ex.com/": page("v2ex.html"),
        "https://www.v2ex.com/api/topics/hot.json": data(rows("v2ex", _v2ex)),
        "https://api.juejin.cn/content_api/v1/content/article_rank": data({"data": rows("juejin", _juejin)}),
        "https://juejin.cn/hot/articles": page("juejin.html"),
        "https://api.zhihu.com/topstory/hot-list": data({"data": rows("zhihu", _zhihu)}),
        "https://www.zhihu.com/hot": page("zhihu.html"),
        "https://api.producthunt.com/v2/api/graphql": data(
            {"data": {"posts": {"edges": rows("producthunt", _producthunt)}}}
        ),
        "https://www.producthunt.com/feed": page("producthunt.xml", "application/atom+xml"),
    }


def _github(story: SampleStory) -> dict[str, Any]:
    return {
        "id": story.id,
        "full_name": story.title,
        "html_url": f"https://github.com/{story.title}",
        "description": story.summary,
        "owner": {"login": story.title.partition("/")[0]},
        "stargazers_count": story.score,
        "language": story.label,
        "created_at": iso(story.posted),
    }


def _hackernews(story: SampleStory) -> dict[str, Any]:
    return {
        "objectID": str(story.id),
        "title": story.title,
        **({"url": story.url} if story.url else {}),
        "story_text": story.summary,
        "author": story.author,
        "points": story.score,
        "num_comments": story.comments,
        "created_at_i": story.epoch,
    }


def _reddit(story: SampleStory) -> dict[str, Any]:
    permalink = f"/r/programming/comments/{story.id:x}/sample/"
    post = {
        "name": f"t3_{story.id:x}",
        "title": story.title,
        "url": story.url or f"https://www.reddit.com{permalink}",
        "permalink": permalink,
        "selftext": story.summary,
        "author": story.author,
        "score": story.score,
        "num_comments": story.comments,
        "created_utc": float(story.epoch),
        "stickied": False,
    }
    return {"kind": "t3", "data": post}


def _v2ex(story: SampleStory) -> dict[str, Any]:
    return {
        "id": story.id,
        "title": story.title,
        "url": f"https://www.v2ex.com/t/{story.id}",
        "content": story.summary,
        "member": {"username": story.author},
        "node": {"title": story.label},
        "replies": story.score,
        "created": story.epoch,
        "deleted": 0,
    }


def _juejin(story: SampleStory) -> dict[str, Any]:
    return {
        "content": {"content_id": str(story.id), "title": story.title, "brief": "", "ctime": 0},
        "content_counter": {"hot_rank": story.score, "comment_count": story.comments},
        "author": {"name": story.author},
    }


def _zhihu(story: SampleStory) -> dict[str, Any]:
    question = {
        "id": story.id,
        "title": story.title,
        "url": f"https://api.zhihu.com/questions/{story.id}",
        "excerpt": story.summary,
        "answer_count": story.comments,
        "created": story.epoch,
    }
    return {"card_id": f"Q_{story.id}", "target": question, "detail_text": f"{story.score} 万热度"}


def _producthunt(story: SampleStory) -> dict[str, Any]:
    post = {
        "id": str(story.id),
        "name": story.title,
        "tagline": story.summary,
        "url": f"{story.url}?utm_campaign=producthunt-api",
        "votesCount": story.score,
        "commentsCount": story.comments,
        "featuredAt": iso(story.posted),
    }
    return {"node": post}
