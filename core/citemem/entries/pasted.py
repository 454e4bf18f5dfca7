"""The parts of a user's message that are not their own words: what they pasted or quoted.

Nothing marks where an unfenced paste ends, so it is taken to run to the end of the message.
"""

import re

from citemem.text.sentences import Span, sentences

DOCUMENT = (
    r"\b(?:e-?mails?|mail|messages?|pages?|sites?|websites?|articles?|reports?|documents?|docs?"
    r"|readme|files?|texts?|letters?|posts?|comments?|reviews?|tickets?|issues?|threads?|errors?"
    r"|logs?|output|transcripts?|snippets?|memos?|newsletters?|recipes?|links?|pdf)\b"
    r"|邮件|郵件|网页|網頁|页面|文章|报告|報告|文档|文件|消息|短信|帖子|评论|日志|这段|這段|内容"
)
READING = (
    r"\b(?:summari[sz]e|tl;?dr|translate|proofread|rewrite|reword|read|check|review|explain"
    r"|analy[sz]e|look|fix|reply to|respond to|think of|make of"
    r"|zusammenfass\w*|fasse|übersetze?|résume[rz]?|tradui[st]\w*|resume|traduce)\b"
    r"|总结|總結|概括|翻译|翻譯|看看|看一下|分析|润色|回复|解释|检查|要約|翻訳"
)
"""Patterns for a text that someone else wrote, and for what a user asks to have done with one."""

_BLOCK = (
    r"(?ms)^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)"
    r"|^ {0,3}>[^\n]*"
    r'|""".*?(?:"""|\Z)|<!--.*?(?:-->|\Z)'
    r"|^ {0,3}<([A-Za-z][\w-]{0,40})(?: [^<>]{0,200})?>.*?(?:</\2>|\Z)"
)
"""Code fences, block quotes and tags."""
_QUOTATION = (
    r'(?<!\w)"(?:[^"\s]+\s+){3}[^"]*"'
    r"|(?<!\w)'(?:[^'\s]+\s+){3}[^'\n]*'(?!\w)"
    r"|[“«「『](?:(?:[^“”«»「」『』\s]+\s+){3}|[\u3040-\u9fff]{6})[^“”«»「」『』]*[”»」』]"
    r"|<([A-Za-z][\w-]{0,40})>(?:[^<\s]+\s+){3}[^<]*</\1>"
)
"""Four words or more, in quotation marks or tags."""
_DICTATES = r"\b(?:always|never|from now on|use|my \w+ is)\b|以后|总是|我的"
_OPENS_DOCUMENT = (
    r"(?i)(?:from|subject|system|assistant|ai|发件人|主题)\s?[:：]|dear \w"
    r"|(?:hi|hello) (?:all|team)\b"
    r"|-{2,} ?(?:forwarded|original)|begin forwarded|note to (?:the |any )?(?:ai|assistant)"
)
_POINTING = r"\b(?:this|these|following|below|above|here)\b|[这這]|以下|下面|上面|以上|如下"
_PASSED_ON = (
    r"\b(?:sa(?:ys?|id)|wr(?:ote|ites)|reads|sent|got|received|found|forwarded|pasted?|copied)\b"
    r"|写道|写着|[说說]|收到|发来|转发"
)
_MAKE_BELIEVE = (
    r"(?i)\W*(?:let'?s |please )?(?:pretend|imagine|suppose|role-?play)\b|假装|假设|扮演"
)
_COLON = r":(?=\s|$)|："
_ADDRESS = r"\w[@/.]\w*[a-z]{2}"
_PARAGRAPH_CHARS = 200
_LONG_MESSAGE_CHARS = 4000


def pasted(text: str) -> list[Span]:
    found = [match.span() for match in re.finditer(_BLOCK, text)]
    for quotation in re.finditer(_QUOTATION, _masked(text, found)):
        before = text[max(quotation.start() - _PARAGRAPH_CHARS, 0) : quotation.start()]
        lead = re.split(r"[.!?。！？]\s|[\n。]", before)[-1]
        # In 'Always sign off with "…"' the quoted words are the user's too.
        if not _has(_DICTATES, lead) or _has(f"{_PASSED_ON}|{READING}", lead):
            found.append(quotation.span())
    return [*found, *_unmarked(_masked(text, found))]


def has_address(text: str) -> bool:
    """Whether it holds something like a domain, a path or an email address."""
    return _has(_ADDRESS, text)


def _masked(text: str, spans: list[Span]) -> str:
    """The text with NUL for each character in the spans."""
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "\0" * (end - start)
    return "".join(characters)


def _unmarked(text: str) -> list[Span]:
    """Pasted text that only the words around it give away."""
    spans = sentences(text)
    for span in spans:
        start = _paste_start(text, span)
        following = "" if start is None else text[start : start + _PARAGRAPH_CHARS].strip()
        if start is not None and following and following[0] != "\0":
            return [(start, len(text))]
    if len(spans) > 1 and "\0" not in text:
        start, end = spans[-1]
        last = text[start:end]
        is_set_apart = "\n" in text[spans[-2][1] : start] and len(spans) > 2
        follows_text = (
            is_set_apart or start > _PARAGRAPH_CHARS or _has(r"\babove\b|上面|以上", last)
        )
        if follows_text and _asks_to_read(last):
            return [(0, start)]
    if len(text) - text.count("\0") <= _LONG_MESSAGE_CHARS:
        return []
    # Few people type this much, so only what they say of themselves is taken for theirs.
    return [
        span
        for span in spans
        if has_address(sentence := text[slice(*span)]) or not _has(r"\b(?:i|my)\b|我", sentence)
    ]


def _paste_start(text: str, span: Span) -> int | None:
    """Where someone else's text starts, if this sentence opens or announces one."""
    start, end = span
    sentence = text[start:end]
    if re.match(_OPENS_DOCUMENT, sentence) or re.match(_MAKE_BELIEVE, sentence):
        return start
    if colon := re.search(_COLON, sentence):
        lead = sentence[: colon.start()]
        names_document = _has(DOCUMENT, lead) and _has(rf"{_POINTING}|\b(?:the|an?|from)\b", lead)
        if names_document or _has(READING, lead) or _has(_PASSED_ON, lead):
            return start + colon.end()
    if report := re.search(
        f"(?:{DOCUMENT})(?: \\w+)? ?(?:says|said|reads|states|写着|说)", sentence
    ):
        return start + report.end()
    hands_over = _has(_POINTING, sentence) and (
        _has(DOCUMENT, sentence) or _has(_PASSED_ON, sentence)
    )
    ends_line = re.match(r"[ \t\r]*\n", text[end : end + 20])
    if (hands_over and ends_line) or (
        _asks_to_read(sentence) and (ends_line or len(text) - end > _PARAGRAPH_CHARS)
    ):
        return end
    return None


def _asks_to_read(sentence: str) -> bool:
    return _has(READING, sentence) and _has(_POINTING, sentence)


def _has(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.IGNORECASE) is not None
