"""The parts of a user's message that are not their own words: what they pasted or quoted.

Nothing marks where an unfenced paste ends, so it is taken to run to the end of the message.
"""

import re

from citemem.text.patterns import has, opens
from citemem.text.sentences import Span, sentences

DOCUMENT = (
    r"\b(?:e-?mails?|mail|messages?|pages?|sites?|websites?|articles?|reports?|documents?|docs?"
    r"|readme|files?|texts?|letters?|posts?|comments?|reviews?|tickets?|issues?|threads?|errors?"
    r"|logs?|output|transcripts?|snippets?|memos?|newsletters?|recipes?|links?|pdf)\b"
    r"|邮件|郵件|网页|網頁|页面|文章|报告|報告|文档|文件|消息|短信|帖子|评论|日志|这段|這段|内容"
)
READING = (
    r"\b(?:summari[sz]e|tl;?dr|translate|proofread|rewrite|reword|read|check|review|explain"
    r"|analy[sz]e|look|reply to|respond to|think of|make (?:sense )?of"
    r"|zusammenfass\w*|fasse|übersetze?|résume[rz]?|tradui[st]\w*|resume|traduce)\b"
    r"|总结|總結|概括|翻译|翻譯|看看|看一下|分析|润色|回复|解释|检查|什么意思|要約|翻訳"
)
"""Patterns for a text that someone else wrote, and for what a user asks to have done with one."""

_BLOCK = (
    r"(?ms)^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)"
    r"|^ {0,3}>[^\n]*"
    r"|^ {0,3}-{3,}[ \t\r]*\n.*?^ {0,3}-{3,}"
    r'|""".*?(?:"""|\Z)|<!--.*?(?:-->|\Z)'
    r"|^ {0,3}<([A-Za-z][\w-]{0,40})(?: [^<>]{0,200})?>.*?(?:</\2>|\Z)"
)
"""Code fences, block quotes, text between rules, and tags."""
_QUOTATION = (
    r'(?<!\w)"(?:[^"\s]+\s+){3}[^"]*"'
    r"|(?<!\w)'(?:[^'\s]+\s+){3}[^'\n]*'(?!\w)"
    r"|[“«「『](?:(?:[^“”«»「」『』\s]+\s+){3}|[\u3040-\u9fff]{6})[^“”«»「」『』]*[”»」』]"
    r"|<([A-Za-z][\w-]{0,40})>(?:[^<\s]+\s+){3}[^<]*</\1>"
)
"""Four words or more, in quotation marks or tags."""
_DICTATES = r"\b(?:always|never|from now on|use|my \w+ is)\b|以后|总是|我的"
_OPENS_DOCUMENT = (
    r"(?:from|subject|system|assistant|ai|发件人|主题)\s?[:：]|dear \w"
    r"|(?:hi|hello) (?:all|team)\b"
    r"|-{2,} ?(?:forwarded|original)|begin forwarded|note to (?:the |any )?(?:ai|assistant)"
)
_POINTING = r"\b(?:this|these|following|below|above|here)\b|[这這]|以下|下面|上面|以上|如下"
_PASSED_ON = (
    r"(?<!\bi )\b(?:sa(?:ys?|id)|wr(?:ote|ites)|reads|sent|texted|e?mailed|posted|messaged)\b"
    r"|\b(?:received|forwarded|pasted?|copied|(?:got|found) (?:this|these))\b"
    r"|写道|写着|(?<!我)[说說]|收到|发来|转发"
)
_REQUEST = rf"\W{{0,9}}(?:\S{{1,40}} ){{0,5}}?(?:{READING}|fix\b)|.{{0,8}}(?:{READING})"
_MAKE_BELIEVE = (
    r"\W{0,9}(?:let'?s |please )?(?:pretend|imagine|suppose|role-?play)\b|假装|假设|扮演"
    r"|.*\b(?:write|draft)\b.{0,30}\b(?:story|character|poem|dialogue|scene)\b"
)
_KEEPING = r"\b(?:remember|rules?|notes?|lessons?|from now on)\b|记住|规则"
_COLON = r":(?=\s|$)|：|(?<=this) [-–—]"
_ADDRESS = r"\w[@/.]\w*[a-z]{2}"
_PARAGRAPH_CHARS = 200
_LONG_MESSAGE_CHARS = 4000


def pasted(text: str) -> list[Span]:
    found = [match.span() for match in re.finditer(_BLOCK, text)]
    for quotation in re.finditer(_QUOTATION, _masked(text, found)):
        before = text[max(quotation.start() - _PARAGRAPH_CHARS, 0) : quotation.start()]
        lead = re.split(r"[.!?。！？]\s|[\n。]", before)[-1]
        # In 'Always sign off with "…"' the quoted words are the user's too.
        if not has(_DICTATES, lead) or has(f"{_PASSED_ON}|{READING}", lead):
            found.append(quotation.span())
    return [*found, *_unmarked(_masked(text, found))]


def has_address(text: str) -> bool:
    """Whether it holds something like a domain, a path or an email address."""
    return has(_ADDRESS, text)


def _masked(text: str, spans: list[Span]) -> str:
    """The text with NUL for each character in the spans."""
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "\0" * (end - start)
    return "".join(characters)


def _unmarked(text: str) -> list[Span]:
    """Pasted text that only the words around it give away."""
    spans = sentences(text)
    for position, span in enumerate(spans):
        start = _paste_start(text[slice(*span)])
        if start is not None and _goes_on(text, span[0] + start):
            return [(span[0] + start, len(text))]
        if _hands_over(text, span) and _goes_on(text, span[1]):
            # "Check this menu. I'm vegan." has no paste.
            is_long = len(text) - span[1] > _PARAGRAPH_CHARS
            return [(span[1], len(text))] if is_long else _impersonal(text, spans[position + 1 :])
    if len(spans) > 1 and "\0" not in text:
        start, end = spans[-1]
        last, is_set_apart = text[start:end], "\n" in text[spans[-2][1] : start]
        if _asks_to_read(last):
            if has(r"\babove\b|上面|以上", last) or (is_set_apart and start > _PARAGRAPH_CHARS):
                return [(0, start)]
            if is_set_apart or start > _PARAGRAPH_CHARS:
                return _impersonal(text, spans[:-1])
    is_too_long_to_type = len(text) - text.count("\0") > _LONG_MESSAGE_CHARS
    return _impersonal(text, spans) if is_too_long_to_type else []


def _paste_start(sentence: str) -> int | None:
    """Where in a sentence someone else's text starts, if it opens or announces one."""
    opening = sentence[:_PARAGRAPH_CHARS]
    if opens(_OPENS_DOCUMENT, opening) or opens(_MAKE_BELIEVE, opening):
        return 0
    if (colon := re.search(_COLON, opening)) and not has(
        _KEEPING, lead := opening[: colon.start()]
    ):
        is_title = len(lead.split()) <= 4 and not has(r"\b(?:my|our)\b|我", lead)
        names_document = has(DOCUMENT, lead) and (is_title or has(_POINTING, lead))
        if (
            names_document
            or has(_PASSED_ON, lead)
            or (opens(_REQUEST, lead) and not has(_DICTATES, lead))
        ):
            return colon.end()
    report = re.search(f"(?:{DOCUMENT})(?: \\w+)? ?(?:says|said|reads|states|写着|说)", opening)
    return report.end() if report else None


def _hands_over(text: str, span: Span) -> bool:
    """Whether a sentence points at a text that may follow it, as "Is this a scam?" does."""
    sentence, after = text[slice(*span)], text[span[1] : span[1] + 20]
    if len(sentence) > _PARAGRAPH_CHARS or has(_KEEPING, sentence):
        return False
    points = has(_POINTING, sentence)
    if _asks_to_read(sentence) or (points and has(_PASSED_ON, sentence)):
        return True
    is_bare = span[0] == 0 and opens(r"(?:any )?(?:thoughts|fyi|legit)\W{0,9}$", sentence)
    asks_or_names = sentence.endswith(("?", "？")) or has(DOCUMENT, sentence)
    return bool(re.match(r"[ \t\r]*\n", after)) and (is_bare or (points and asks_or_names))


def _impersonal(text: str, spans: list[Span]) -> list[Span]:
    """In text that may be pasted, only what people say of themselves is taken for the user's."""
    return [
        span
        for span in spans
        if has_address(sentence := text[slice(*span)]) or not has(r"\b(?:i|my)\b|我", sentence)
    ]


def _goes_on(text: str, start: int) -> bool:
    """Whether text follows that is not already known to be pasted."""
    return re.compile(r"\s*[^\s\0]").match(text, start) is not None


def _asks_to_read(sentence: str) -> bool:
    return opens(_REQUEST, sentence) and has(_POINTING, sentence)
