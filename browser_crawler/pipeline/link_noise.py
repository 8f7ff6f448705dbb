"""The parts of a link that don't say which page it is: tracking parameters, and fragments that mark a place."""

import re
from functools import lru_cache
from urllib.parse import unquote

_EVERYWHERE = re.compile(
    r"""(?:amp;)?(?:utm|mtm|matomo|piwik|hsa|vero|oly|sfmc|guce|_branch|gad|pd_rd|pf_rd|__cf_chl)_.* | utm | wt\.\w+
    | (?:pk|itm|stm|ga|at|ns|sc)_(?:campaign|source|medium|content|term|kwd|channel|mchannel|custom\d)
    | (?:fb|g|d|ms|y|tw|tt)clid | [gw]braid | msclkid | gclsrc | srsltid | igsh(?:id)? | mibextid | li_fat_id
    | rdt_cid | irclickid | mkt_tok | mc_[ce]id | ml_subscriber(?:_hash)? | ck_subscriber_id | _bhlid | _hs(?:enc|mi)
    | hsctatracking | __hs(?:sc|tc|fp) | _g[al] | _kx | __s | __readwiselocation | __twitter_impression | _openstat
    | guccounter | ref_(?:src|url|source)? | refsrc | referr?er | referral_?(?:code|source) | cmpid | ncid | ocid
    | icid | intcmp | mbid | smid | smtyp | s_cid | sc_cid | sr_share | xtor | soc_(?:src|trk) | trk | trkcampaign
    | cndid | taid | leadsource | wpisrc | wpmobileapp | ftag | dicbo | ueid | cjevent | fb_(?:ref|source)
    | spm(?:_id_from)? | vd_source | from_spmid | hm(?:sr|pl|cu|kw|ci) | isappinstalled | wxshare_count
    | share_(?:source|medium|plat|from|tag|session_id|times) | share(?:type|from|source|refer)
    | triedredirect | isfreemail | showwelcome(?:onshare)? | unlocked_article_code | giftcopy | reflink
    | phpsessid | jsessionid | gh_src | lever-(?:source|origin) | amp_js_v | amp_gsa | usqp
    """,
    re.VERBOSE,
)
# Names that pick the page on some sites (`?ref=main`, `?source=12`, `?from=2026-01-01`) are noise only with a value
# that tells where the reader came from.
_WITH_VALUE = re.compile(
    r"""(?:ref|via|source|src|from|campaign|share|cmp)=(?:hn|show[-_]?hn|hacker[-_+]?news.*|ycombinator
        |product_?hunt|reddit|lobsters|twitter|facebook|fb|linkedin|mastodon|v2ex|tldr\w*|rss.*|feed(?:ly|burner)?
        |[\w-]*newsletter|e?mail|social|share|daily\.?dev|timeline|singlemessage|groupmessage)
    | (?:ref|via)=(?:ph|sidebar|footer|header|nav|home(?:page)?|blog|[\w-]*(?:weekly|digest))?
    | (?:ref|via)=(?:[\w-]+\.)+(?:com|org|net|io|co|dev|ai|app|me|xyz|so|sh|fm|tv|is|news|blog|tech|email|info|club
        |media|social|design|page|site|one|cn|uk|de|fr|nl|ch|ca|au|eu|in|jp)
    | gi=[0-9a-f]{8,12} | sk=[0-9a-f]{32} | source=(?:friends_link|.*-{4}.*) | amp(?:=1|=true|=)? | outputtype=amp
    """,
    re.VERBOSE,
)
_BY_SITE = {
    "amazon.com": "tag ref qid sr keywords crid sprefix psc th dib dib_tag linkcode linkid",
    "apple.com": "uo mt ign-mpt at ct pt",
    "bbc.com": "at_link_id at_link_type at_link_origin at_ptr_name at_format at_campaign_type at_bbc_team",
    "bilibili.com": "t from seid buvid mid up_id timestamp unique_k bbid ts is_story_h5 plat_id",
    "blogspot.com": "m showcomment",
    "bloomberg.com": "sref srnd accesstoken embedded-checkout in_source",
    "businessinsider.com": "r ir op",
    "cnbc.com": "__source par",
    "csdn.net": "ops_request_misc request_id biz_id depth_1-utm_source fromshare sharerid",
    "docs.google.com": "usp",
    "drive.google.com": "usp",
    "economist.com": "giftid fsrc",
    "forbes.com": "sh ss",
    "ft.com": "accesstoken segmentid token",
    "github.com": "ref email_source email_token notification_referrer_id",
    "instagram.com": "hl img_index",
    "juejin.cn": "searchid from share_token",
    "linkedin.com": "refid trackingid lipi rcm originalsubdomain",
    "medium.com": "source responsesopen",
    "nature.com": "error code",
    "npr.org": "ft sc",
    "nytimes.com": "searchresultposition referringsource sgrp pvid partner emc _r hp",
    "open.spotify.com": "si context nd",
    "play.google.com": "hl gl pli pcampaignid",
    "producthunt.com": "ref",
    "qq.com": "chksm scene srcid mpshare sharer_shareinfo sharer_shareinfo_first poc_token click_id",
    "reddit.com": "context sort rdt share_id ref",
    "sciencedirect.com": "via via%3dihub dgcid",
    "substack.com": "r s sd publication_id post_id token",
    "techcrunch.com": "tpcc",
    "theatlantic.com": "gift",
    "theguardian.com": "cmp",
    "threads.com": "xmt",
    "tiktok.com": "is_from_webapp sender_device _r _t lang",
    "washingtonpost.com": "pwapi_token itid",
    "wikipedia.org": "wprov useskin",
    "wsj.com": "mod st gaa_at gaa_n gaa_ts gaa_sig",
    "x.com": "s t mx lang",
    "xiaohongshu.com": "xsec_token xsec_source source",
    "youtube.com": "si feature pp app ab_channel",
    "zhihu.com": "share_code",
}
_BRANCH = re.compile(r"ref=(?:main|master|dev(?:elop)?|trunk|head|next|stable|.*[\d/%].*)")

_PLACE = re.compile(
    r"""(?:reply|r_|(?:issue|discussion|commit)?comment|pullrequestreview|discussion_r|answer|more|footnote|fn(?:ref)?
        |ref|section|sec|chapter|heading|toc|fig(?:ure)?|table|step|part)[-_:.]?\d.* | page=\d+
    | (?:fn|fnref|footnote|footnote-anchor|cite_note|diff|selection)[-:].*
    | l\d+(?:c\d+)?(?:-l?\d+(?:c\d+)?)? | c\d{1,3}
    | t=[\dhms:.]+ | (?:utm_\w+|xtor|ref|gsc\.tab|echobox|atk|wt\.mc_id)=.* | \.[a-z0-9]{9} | [!/]+ | _=_ | rd
    | top | main | content | main-content | readme | comments? | respond | disqus_thread | wechat_redirect
    | home | about | intro(?:duction)? | overview | features | pricing | downloads? | faq | demo | start | hero
    | install(?:ation)? | get(?:ting)?-started | how-it-works | contact | examples?
    """,
    re.VERBOSE,
)
# Pages on which every fragment is a place: one thread, one post, one paper.
_ONE_THING = re.compile(
    r"""(?:v2ex\.com/t|reddit\.com/comments|x\.com/i/status|arxiv\.org/abs|juejin\.cn/post|zhihu\.com|medium\.com/p
    |zhuanlan\.zhihu\.com|mp\.weixin\.qq\.com|stackoverflow\.com/(?:a|questions)|bilibili\.com/video
    |[\w-]+\.substack\.com/p)/
    | youtube\.com/watch | news\.ycombinator\.com/item | github\.com/[^/]+/[^/]+(?:$|/(?:issues|pull|discussions)/\d)
    """,
    re.VERBOSE,
)
# Pages that are a run of entries, each linked by its fragment.
_ENTRIES = re.compile(
    r"""change[-_]?log | rel(?:ease)?[-_]?notes | whats[-_]?new | deprecations
    | [/.](?:changes|releases?|news|updates?|history|archives?|blog|log|journal|diary|notes|posts|articles|announcements
        |advisories|security|status|errata|jobs|careers|til|weblog|devlog|thoughts|essays|writings?)(?:\.\w+)?(?:$|\?)
    | /(?:19|20)\d\d(?:[-/]\d\d?){0,2}(?:\.\w+)?$
    """,
    re.VERBOSE,
)
_HEADING = re.compile(r"(?:\d\d?[-_.]+|[-_])?(?:[a-z]|%[89a-f][0-9a-f])[\w%.,:'()-]*")
_ENTRY_NAME = re.compile(
    r"""\d{3} | \d[._-]\d | ^[a-z]{1,8}[-_]?\d+$                      # a number, a version or a date
    | \b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*-\d
    | \d[a-z]+\d | ^(?=.*\d)[a-z0-9]{6,}$ | [a-z0-9]{24}              # a key or a hash
    """,
    re.VERBOSE,
)


def is_noise(host: str, pair: str) -> bool:
    """Tells whether a `name=value` of a link to this host leaves the page the same."""
    pair = pair.lower()
    name = pair.partition("=")[0]
    if name in _site_noise(host):
        return not _BRANCH.fullmatch(pair)
    return bool(_EVERYWHERE.fullmatch(name) or _WITH_VALUE.fullmatch(pair))


def marks_a_place(fragment: str) -> bool:
    """Tells whether a fragment is one that any page may have, such as `#reply3` or `#top`."""
    return bool(_PLACE.fullmatch(fragment.lower()))


def names_a_page(page: str, fragment: str) -> bool:
    """Tells whether a fragment picks an app's route or one entry of many, rather than a place. `page` has no scheme."""
    page, fragment = page.lower(), fragment.lower()
    if _ONE_THING.match(page):
        return False
    if _ENTRIES.search(page):
        return not _PLACE.fullmatch(fragment) or any(map(str.isdigit, fragment))
    if _PLACE.fullmatch(fragment):
        return False
    # A site's front page may be the whole site, with a fragment for each post.
    front_page = "/" not in page and "?" not in page
    return front_page or not _HEADING.fullmatch(fragment) or bool(_ENTRY_NAME.search(unquote(fragment)))


@lru_cache(maxsize=4096)
def _site_noise(host: str) -> frozenset[str]:
    sites = (names for site, names in _BY_SITE.items() if host == site or host.endswith(f".{site}"))
    return frozenset(" ".join(sites).split())
