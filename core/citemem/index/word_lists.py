"""Words, in English and Chinese, that tell what a text does rather than what it is about.

Other languages are searched all the same, without these hints.
"""

from citemem.index.terms import chunk_terms


def _terms(words: str) -> frozenset[str]:
    """Words that are not ASCII are written as their terms, so that an import loads no table."""
    return frozenset(chunk_terms(word)[-1] if word.isascii() else word for word in words.split())


FIRST_PERSON = _terms("i im ive me my we our weve 我 咱 私 仆")
MYSELF = FIRST_PERSON - _terms("we our weve 咱")
PREFERENCE = _terms("prefer preference rather favorite dislike hate 喜欢 习惯 偏好 讨厌")
CAUSE = _terms("because cause root reason issue problem fix bug found 因为 原因 问题 修复 解决")
"""A message that opens with one of these may say what was wrong, or what was done about it."""
TIME = _terms("""
    yesterday today tonight tomorrow ago recently last next since weekend week month year
    monday tuesday wednesday thursday friday saturday sunday january february march april june
    july august september october november december 昨 今天 明天 前天 周 星期 月 年 最近
""")
AMOUNT = _terms("""
    two three four five six seven eight nine ten twelve twenty hundred thousand twice second
    third few couple 两 二 三 四 五 六 七 八 九 十 百 千 万 半
""")
CHANGE = _terms("""
    now anymore longer instead switched changed moved updated upgraded replaced renamed migrated
    raised lowered bumped increased reduced actually correction new 现在 改 换 搬 不再 已经 新 涨 降
""")
"""A message with one of these may overrule an earlier one."""
PAST = _terms("""
    did was were first originally previously formerly earlier before old ago
    以前 之前 原来 当时 最初 曾经 过去
""")
"""A query with one of these may want what has since been overruled."""
PRESENT = _terms("now currently latest nowadays 现在 目前 最新")
TODAY = _terms("today tonight 今天 今晚")
_REMEMBERING = _terms("remember recall remind earlier usual previously 记得 上次 之前 以前")
REMINDER = FIRST_PERSON - _terms("me") | _REMEMBERING
"""A turn with one of these is likely to be about what memory holds."""
LOOKING_BACK = _REMEMBERING | _terms("again last same already decided did was were 决定")
"""A turn with one of these is likely to lean on the past."""

QUESTION_WORDS = _terms("what when where which who why how 什么 哪 谁 几 怎 多少")
RECOUNT = _terms("did was were happened went talked discussed 了 什么 聊")
"""With a period, one of these asks what went on in it."""

SMALL_TALK = _terms("""
    hi hello hey heya hiya yo morning afternoon evening night goodnight bye goodbye later ok okay
    k kk yes yeah yep yup no nope nah sure fine right alright thanks thank thx ty cheers please
    pls sorry welcome good great nice cool perfect awesome excellent wow oh ah hm hmm um lol haha
    sounds ahead continue proceed never mind again today done exactly agreed understood
    嗯 哈 谢 早 晚 安 午 嗨 喂 再 见 收 到 继 续 行 对 明 白 👍 👌 🙏 😂 🙂 😊 ❤
""")
PLEASANTRY = _terms("works sense worries problem tomorrow appreciate 辛 苦 辛苦 棒 太")
"""Small talk in "thanks, that works", but a subject elsewhere."""
ACKNOWLEDGING = _terms("noted ill mind saved 记 住 知 道")
CHORES = _terms("""
    commit push pull open create pr mr request merge rebase squash branch main master origin
    stage stash run rerun test tests lint format build check fix review change changes diff code
    clean file git draft ship then also add tag ci lgtm amend conflict
    提 交 推 送 合 并 分 支 测 试 运 跑 代 码 检 查 建 开 然 再
""")
"""The routine of programming. How it went last time says nothing about this time."""
LIGHT = _terms("""
    will can may might must shall any some all both each every other another such same own only
    many much more most less few lot bit one two first last next up down out over off back around
    through during after before since between while until because though still yet ever always
    often usually sometimes recently currently now already soon even well maybe likely us doing
    get go come make take give put keep let use try want need like know think feel see look find
    say tell ask talk mention discuss describe explain show share write help call mean happen
    remember recall remind start plan decide according kind type sort thing stuff something
    anything everything someone way time day long new old best difference example
    different across conversation message suggest recommend consider specific total good
    一 不 没 要 会 能 可 以 好 去 来 说 做 想 给 用 让 上 下 里 些 哪 谁 几 多 少 怎 样 为 时 候
    过 还 又 吃 看 请 帮 事 人 大 小 现 前 后 最 种 叫 聊 讲 写 解 释 于 中 地 出 如 何 关
    名 字 问 题
""")
"""Words that say little on their own, however rare they are in a small store."""
