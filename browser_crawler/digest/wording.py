"""The digest's words, dates and counts, in English and Chinese. No system locale is needed."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, tzinfo

from browser_crawler.config.settings import Settings
from browser_crawler.digest.ranking import Listing
from browser_crawler.store.stories import FailedSource

SUMMARY_LENGTH = 240

# English, then Chinese. `one|many` is chosen by {n}.
PHRASES = {
    "title": ("Tech Digest", "技术日报"),
    "sample_title": ("{title} (sample stories)", "{title}（示例内容）"),
    "sample": (
        "These stories are samples, not real news. Run bc crawl to read the real sites.",
        "本页是示例内容，并非真实新闻。运行 bc crawl 即可抓取真实站点。",
    ),
    "latest": ("Latest", "最新"),
    "archive": ("Archive", "往期"),
    "feed": ("Feed", "订阅"),
    "top": ("Top stories", "头条"),
    "last_day": ("Last 24 hours", "最近 24 小时"),
    "period": ("{since} to {until}", "{since} 至 {until}"),
    "updated": ("Updated {time}", "{time} 更新"),
    "stories": ("{n} story|{n} stories", "{n} 条"),
    "comments": ("{count} comment|{count} comments", "{count} 评论"),
    "discuss": ("discuss", "讨论"),
    "rising": ("Rising", "上升"),
    "more": ("{n} more", "还有 {n} 条"),
    "search": ("Search this page", "搜索本页"),
    "categories": ("Categories", "分类"),
    "source": ("Source", "来源"),
    "all_sources": ("All sources", "全部来源"),
    "all": ("All", "全部"),
    "matches": ("{shown} of {total}", "{shown} / {total} 条"),
    "no_match": ("No story matches.", "没有符合条件的内容。"),
    "clear": ("Show all", "显示全部"),
    "failed": ("Could not be read: {sources}.", "未能读取：{sources}。"),
    "failure": ("{title} ({outcome})", "{title}（{outcome}）"),
    "comma": (", ", "、"),
    "capped": (
        "This page has the best {shown} of {total} stories. The daily edition has every new one.",
        "本页列出 {total} 条中排名靠前的 {shown} 条，每日一期会收录全部新内容。",
    ),
    "parts": ("This edition's {total} stories fill several pages:", "本期共 {total} 条，分为多页："),
    "empty_day": ("Nothing new in the last 24 hours.", "最近 24 小时没有新内容。"),
    "empty_edition": ("Nothing new since the last edition.", "自上一期以来没有新内容。"),
    "empty_hint": ("Fetch stories now with", "立即抓取："),
    "no_editions": ("No editions yet.", "还没有往期。"),
    "editions_hint": ("For one every day, run", "要每天生成一期，请运行"),
    "editions": ("{n} edition|{n} editions", "共 {n} 期"),
    "end": ("That's all for now.", "就到这里。"),
    "earlier": ("Edition of {day}", "{day}的一期"),
}
CATEGORY_NAMES = {
    "ai": ("AI", "人工智能"),
    "frontend": ("Front end", "前端"),
    "languages": ("Languages", "编程语言"),
    "backend": ("Back end", "后端"),
    "devops": ("DevOps", "运维"),
    "security": ("Security", "安全"),
    "mobile": ("Mobile", "移动开发"),
    "tools": ("Tools", "工具"),
    "hardware": ("Hardware", "硬件"),
    "career": ("Career", "职场"),
    "general": ("General", "综合"),
}
OUTCOME_NAMES = {
    "ok": ("ok", "正常"),
    "unreachable": ("unreachable", "无法连接"),
    "limited": ("rate limited", "被限流"),
    "login": ("login needed", "需要登录"),
    "blocked": ("blocked", "被拦截"),
    "broken": ("broken", "解析失败"),
    "skipped": ("skipped", "已跳过"),
}
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_UNITS = (((10**9, "B"), (10**6, "M"), (10**3, "k")), ((10**8, "亿"), (10**4, "万")))


def shorten(text: str) -> str:
    return text if len(text) <= SUMMARY_LENGTH else text[: SUMMARY_LENGTH - 1].rstrip() + "…"


@dataclass(frozen=True)
class Wording:
    """Call it for a phrase: `words("stories", n=3)`. All that it returns is plain text."""

    chinese: bool
    zone: tzinfo
    own_title: str | None

    @classmethod
    def of(cls, settings: Settings) -> "Wording":
        return cls(settings.reading_language == "zh", settings.zone, settings.digest.title)

    def __call__(self, phrase: str, **values: object) -> str:
        forms = PHRASES[phrase][self.chinese].split("|")
        return forms[0 if values.get("n") == 1 else -1].format(**values)

    @property
    def tag(self) -> str:
        return "zh-CN" if self.chinese else "en"

    @property
    def title(self) -> str:
        return self.own_title or self("title")

    def category(self, name: str) -> str:
        return CATEGORY_NAMES[name][self.chinese] if name in CATEGORY_NAMES else name

    def outcome(self, name: str) -> str:
        return OUTCOME_NAMES[name][self.chinese]

    def failures(self, failures: Iterable[FailedSource]) -> str:
        named = (self("failure", title=each.title, outcome=self.outcome(each.outcome)) for each in failures)
        return self("failed", sources=self("comma").join(named))

    def count(self, number: int) -> str:
        """1234 is 1.2k; 5860000 is 5.9M, or 586万."""
        for size, unit in _UNITS[self.chinese]:
            if (scaled := number / size) > 0.9995:  # Just short of a million is 1M, not 1000k.
                return f"{scaled:.{0 if scaled >= 100 else 1}f}".removesuffix(".0") + unit
        return str(number)

    def comments(self, number: int) -> str:
        return self("comments", n=number, count=self.count(number))

    def listing(self, listing: Listing) -> str:
        """`Hacker News · ▲ 120 · 45 comments`."""
        parts = [listing.source_title]
        if listing.score and listing.score != listing.comments:
            parts.append(f"▲ {self.count(listing.score)}")
        if listing.comments:
            parts.append(self.comments(listing.comments))
        return " · ".join(parts)

    def weekday(self, day: date) -> str:
        return f"星期{'一二三四五六日'[day.weekday()]}" if self.chinese else _WEEKDAYS[day.weekday()]

    def month(self, day: date) -> str:
        return f"{day.year}年{day.month}月" if self.chinese else f"{_MONTHS[day.month - 1]} {day.year}"

    def day(self, day: date) -> str:
        return f"{self.month(day)}{day.day}日" if self.chinese else f"{day.day} {self.month(day)}"

    def time(self, moment: datetime) -> str:
        return f"{moment.astimezone(self.zone):%H:%M}"

    def moment(self, moment: datetime, year: int | None = None) -> str:
        """`3 Mar 08:00`, with its year if that is not `year`."""
        local = moment.astimezone(self.zone)
        day = f"{local.month}月{local.day}日" if self.chinese else f"{local.day} {_MONTHS[local.month - 1][:3]}"
        if local.year != year:
            day = f"{local.year}年{day}" if self.chinese else f"{day} {local.year}"
        return f"{day} {self.time(moment)}"
