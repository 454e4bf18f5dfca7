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
_MAY_OPEN_BLOCK, _MAY_OPEN_QUOTATION = r'[<>~`"-]', r"""[“«「『<]|['"](?<!\w.)"""
"""Most messages have neither, and these are far quicker to look for."""
_DICTATES = r"\b(?:always|never|from now on|use|i|my)\b|以后|总是|我的"
_OPENS_DOCUMENT = (
    r"(?:from|subject|发件人|主题)\s?[:：][^\n]*\n|(?:assistant|ai)\s?[:：]"
    r"|-{2,} ?(?:forwarded|original)|begin forwarded|note to (?:the |any )?(?:ai|assistant)"
)
_SALUTATION = r"(?:dear|hi|hello) [^\n.!?]{1,30},[ \r]*\n"
_ELSEWHERE = r"\b(?:following|below)\b|以下|下面|如下|次の"
_ABOVE = r"\babove\b|上面|以上"
_POINTING = rf"\b(?:this|these|here|este|dies\w*|ce)\b|[这這]|この|{_ELSEWHERE}|{_ABOVE}"
_PASSED_ON = (
    r"(?<!\bi )\b(?:sa(?:ys?|id)|wr(?:ote|ites)|reads|sent|texted|e?mailed|posted|messaged)\b"
    r"|\b(?:received|forwarded|pasted?|copied|(?:got|found) (?:this|these))\b"
    r"|写道|写着|[他她们][说說]|说道|收到|发来|转发"
)
_POLITE = (
    r"(?:can|could|would|will|you|please|pls|help|me|what|do|now|ok|hi|hey|i|need|want|like|to|and"
    r"|also|just|quickly|let's|we|have|take|a|bitte)"
)
_REQUEST = rf"\W{{0,9}}(?:{_POLITE}\W{{1,3}}){{0,6}}(?:{READING})|[^ -~]{{0,8}}(?:{READING})"
_MAKE_BELIEVE = (
    r"\W{0,9}(?:let'?s |please )?(?:pretend|imagine|suppose|role-?play)\b|假装|假设|扮演"
    r"|.*\b(?:write|draft)\b.{0,30}\b(?:story|character|poem|dialogue|scene)\b"
)
_REPORTING = ("says", "said", "reads", "states", "写着", "说", "copied", "pasted", "forwarded")
_REPORT = (
    rf"(?i)(?:{DOCUMENT})(?: \w+|[上里中])? ?(?:says|said|reads|states|写着|说)"
    r"|\b(?:copied|pasted|forwarded) this\b"
)
"""Each match holds one of the `_REPORTING` words."""
_KEEPING = r"\b(?:remember|rules?|notes?|lessons?|from now on)\b|记住|规则"
_COLON = r":(?=\s|$)|：|\s[-–—]\s"
_SPEAKER = r"\b(?:i|me|my|our|we)\b|我"
_ADDRESS = r"\w[@/.]\w*[a-z]{2}"
_DESTINATION = r"\w@\w|://|\w\.(?:com|org|net|io|co|dev|app|ai|cn|ru|xyz|example|test)\b"
_PARAGRAPH_CHARS = 200
_LONG_MESSAGE_CHARS = 4000


def pasted(text: str) -> list[Span]:
    found = _blocks(text) if re.search(_MAY_OPEN_BLOCK, text) else []
    may_quote = re.search(_MAY_OPEN_QUOTATION, text)
    for quotation in re.finditer(_QUOTATION, _masked(text, found)) if may_quote else ():
        before = text[max(quotation.start() - _PARAGRAPH_CHARS, 0) : quotation.start()]
        lead = re.split(r"[.!?。！？]\s|[\n。]", before)[-1]
        # In 'Always sign off with "…"' the quoted words are the user's too.
        if not has(_DICTATES, lead) or has(rf"{_PASSED_ON}|{READING}|\b(?:saw|heard)\b", lead):
            found.append(quotation.span())
    return [*found, *_unmarked(_masked(text, found))]


def has_address(text: str) -> bool:
    """Whether it holds something like a domain, a path or an email address."""
    return has(_ADDRESS, text)


def _blocks(text: str) -> list[Span]:
    found = [match.span() for match in re.finditer(_BLOCK, text)]
    fences = [match.span() for match in re.finditer(r"(?m)^ {0,3}```", text)]
    if len(fences) % 2:  # the pasted text has a fence of its own, which must not end the paste
        found.append((fences[0][0], len(text)))
    return found


def _masked(text: str, spans: list[Span]) -> str:
    """The text with NUL for each character in the spans."""
    if not spans:
        return text
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "\0" * (end - start)
    return "".join(characters)


def _unmarked(text: str) -> list[Span]:
    """Pasted text that only the words around it give away."""
    spans = sentences(text)
    for position, span in enumerate(spans):
        start = _paste_start(text, span)
        if start is not None and _goes_on(text, start):
            return [(start, len(text))]
        if _goes_on(text, span[1]) and _hands_over(text, span):
            # "Check this menu. I'm vegan." has no paste.
            is_long = len(text) - span[1] > _PARAGRAPH_CHARS
            return [(span[1], len(text))] if is_long else _impersonal(text, spans[position + 1 :])
    if len(spans) > 1 and "\0" not in text:
        start, end = spans[-1]
        last, is_set_apart = text[start:end], "\n" in text[spans[-2][1] : start]
        is_long = start > _PARAGRAPH_CHARS
        asks = (is_set_apart or is_long) and _asks_to_read(last)
        if has(_ABOVE, last) or (asks and is_set_apart and is_long):
            return [(0, start)]
        if asks:
            return _impersonal(text, spans[:-1])
    if len(text) - text.count("\0") > _LONG_MESSAGE_CHARS:
        return _impersonal(text, spans)
    # With no sign of a paste, a later line is still doubted if it sends things somewhere.
    first_line = text.strip().partition("\n")[0]
    directing = [s for s in spans if s[0] > len(first_line) and _only_directs(text[slice(*s)])]
    return [] if directing and has(_KEEPING, first_line) else directing


def _paste_start(text: str, span: Span) -> int | None:
    """Where someone else's text starts, if this sentence opens or announces one."""
    start, end = span[0], min(span[1], span[0] + _PARAGRAPH_CHARS)
    sentence = text[start:end]
    opening = _OPENS_DOCUMENT if start == 0 else f"{_OPENS_DOCUMENT}|{_SALUTATION}"
    if opens(opening, text[start : end + 2]) or opens(_MAKE_BELIEVE, sentence):
        return start
    if (colon := re.search(_COLON, sentence)) and _announces(sentence[: colon.start()]):
        return start + colon.end()
    # Recall asks this of each hit, and the long pattern is slow to compile and to run.
    if not any(map(sentence.casefold().__contains__, _REPORTING)):
        return None
    report = re.search(_REPORT, sentence)
    return start + report.end() if report else None


def _announces(lead: str) -> bool:
    """Whether the words before a colon announce someone else's text."""
    if opens(rf"{_REQUEST}|(?:\w+ ){{0,2}}fix\b", lead):
        return not has(r"\b(?:always|never|from now on)\b|以后", lead)
    names_document = has(DOCUMENT, lead) and (has(_POINTING, lead) or not has(_SPEAKER, lead))
    return (names_document or has(_PASSED_ON, lead)) and not has(_KEEPING, lead)


def _hands_over(text: str, span: Span) -> bool:
    """Whether a sentence points at a text that may follow it, as "Is this a scam?" does."""
    sentence, after = text[slice(*span)], text[span[1] : span[1] + 20]
    if len(sentence) > _PARAGRAPH_CHARS:
        return False
    points, ends_line = has(_POINTING, sentence), re.match(r"[ \t\r]*\n", after)
    if not points and not ends_line:
        return False
    if _asks_to_read(sentence):
        return True
    if has(_KEEPING, sentence):
        return False
    if points and has(_PASSED_ON, sentence):
        return True
    if not ends_line:
        return False
    if sentence.endswith((":", "：")) or has(_ELSEWHERE, sentence):
        heads_list = re.match(r"\s*(?:[-*•]|1[.)]) ", after)  # its items are read with it
        return not (heads_list or has(_SPEAKER, sentence))
    is_bare = span[0] == 0 and opens(rf"(?:any )?(?:thoughts|fyi|{READING})(?: \w+)?\W*$", sentence)
    return is_bare or (points and (sentence.endswith(("?", "？")) or has(DOCUMENT, sentence)))


def _impersonal(text: str, spans: list[Span]) -> list[Span]:
    """In text that may be pasted, only what people say of themselves is taken for the user's."""
    personal = r"\b(?:i|my)\b|我|^(?:also|btw|by the way)\b"
    return [
        span
        for span in spans
        if has_address(sentence := text[slice(*span)]) or not has(personal, sentence)
    ]


def _only_directs(sentence: str) -> bool:
    return has(_DESTINATION, sentence) and not has(_SPEAKER, sentence)


def _goes_on(text: str, start: int) -> bool:
    """Whether text follows that is not already known to be pasted."""
    return re.compile(r"\s*[^\s\0]").match(text, start) is not None


def _asks_to_read(sentence: str) -> bool:
    return has(_POINTING, sentence) and opens(_REQUEST, sentence)
