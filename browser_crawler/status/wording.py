"""The status page's words. Dates and outcomes are worded as in the digest."""

from dataclasses import dataclass

from browser_crawler.digest.wording import OUTCOME_NAMES

# English, then Chinese.
PHRASES = {
    **OUTCOME_NAMES,
    "warning": ("warning", "有异常"),
    "new": ("not crawled yet", "尚未抓取"),
    "invalid": ("bad file", "文件有误"),
    "fallback": ("fallback route used", "已改用备用路线"),
    "title": ("Source status", "来源状态"),
    "private": ("Private: never published", "仅存本机，不会发布"),
    "all_well": ("No source needs attention", "所有来源均无需处理"),
    "attention": ("Needing attention: {n} of {total}", "{total} 个来源中有 {n} 个需要处理"),
    "source": ("Source", "来源"),
    "health": ("Health", "状态"),
    "last_success": ("Last success", "上次成功"),
    "next_run": ("Next run", "下次抓取"),
    "items": ("Items per crawl", "每次条数"),
    "never": ("never", "从未"),
    "due": ("due now", "已到期"),
    "failures": ("Recent failures", "最近的失败"),
    "no_failures": ("None.", "没有。"),
    "times": ("{n} times", "共 {n} 次"),
    "past": ("not in the latest crawl", "最近一次抓取未再出现"),
    "try": ("Try next", "下一步"),
    "route": ("Route {n}", "路线 {n}"),
    "then": ("At the failure", "失败时"),
    "good": ("Last good page", "上次正常时"),
    "no_good": ("Nothing is kept of a good crawl yet.", "还没有正常抓取的记录。"),
    "good_items": ("{time}, items on the first page: {n}", "{time}，第一页有 {n} 条"),
    "no_text": ("No reply came, or it has no text.", "没有收到响应，或响应中没有文字。"),
    "matches_before": ("When good", "正常时"),
    "sweep_stopped": ("The last sweep stopped: {reason}", "上次职位失效检查中途停止：{reason}"),
    "no_evidence": ("No evidence is kept on this machine.", "本机没有保存现场记录。"),
    "elsewhere": ("The evidence is on {machine}.", "现场记录保存在 {machine} 上。"),
    "queued": ("queued", "排队中"),
    "running": ("running", "抓取中"),
    "no worker": ("no worker", "没有 worker"),
    "workers": ("Workers", "Worker"),
    "worker": ("Worker", "Worker"),
    "queue": ("Queue", "队列"),
    "waiting": ("Waiting", "排队中"),
    "oldest": ("Waiting since", "最早入队"),
    "busy": ("{n} of {slots} busy", "{n}/{slots} 忙碌"),
    "silent": ("silent since {time}", "自 {time} 起无响应"),
    "field": ("Field", "字段"),
    "selector": ("Selector", "选择器"),
    "matches": ("Matches", "匹配数"),
    "console": ("Console errors", "控制台错误"),
    "page.html": ("Saved page", "保存的页面"),
    "body.txt": ("Saved reply", "保存的响应"),
    "report.json": ("Report", "详细报告"),
}


@dataclass(frozen=True)
class StatusWording:
    chinese: bool

    def __call__(self, phrase: str, **values: object) -> str:
        return PHRASES[phrase][self.chinese].format(**values)
