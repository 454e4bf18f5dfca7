"""The words that weigh little in a claim, and those that say whom a sentence is about."""

from functools import cache

from citemem.index.terms import chunk_terms

COMMON = """
    will can may might must shall any some all both each every other another such same own only
    many much more most less few lot bit one two three four five first second last next up down out
    over off back around through during after before since between while until because though still
    yet ever often usually sometimes recently currently now already soon even well maybe again once
    under near per via without within than as given regular regularly normally generally mostly
    get go come make take give put keep let try need know think feel see look find say tell ask talk
    mention hear show share write read help call mean happen start stop plan live work run move stay
    set eat drink drive play own hold leave bring send buy pay meet visit add change turn open close
    enjoy hope note save store wait seem sound attend become remain include follow check kind type
    sort thing stuff something anything everything someone anyone way part place fact info detail
    information point case side end name number favorite usual default current main whole
    time day week month year hour minute morning afternoon evening night today tomorrow tonight
    yesterday weekend daily weekly monthly monday tuesday wednesday thursday friday saturday sunday
    january february march april june july august september october november december am pm
    home house room job food people person life color size question answer
    good great nice fine best better bad new old big small long short high low little right sure
    lovely interesting wonderful glad happy sorry thanks thank ok okay yes yeah oh hi hello done
    understood course luck actually anymore longer memory forget erase remember reply wear
    mon tue tues wed thu thur thurs fri
    一 二 三 四 五 两 每 周 星 期 天 日 年 月 点 时 候 今 明 昨 早 晚 午 现 前 后 要 会 能 可 以
    好 去 来 说 做 想 给 用 让 上 下 里 些 为 还 又 吃 喝 看 帮 事 件 人 大 小 最 叫 对 从 到 住 名
    字 已 经 常 总 因 所 但 而 如 果 知 道 记 忘 得 谢 真 太 再 只 于 关 跟 向 及 或 等
    该 应 次 既 然
"""
EVERYDAY = """
    access account action active activity address advice age agree allow amount app application
    apply approach area article avoid balance bank base basic begin bill block board body book box
    branch break budget bug build business button card care carry cause center choice choose city
    class clean clear client code column command comment commit common community company compare
    complete condition confirm connect contact content continue control convert copy cost count
    country cover create credit custom customer cut data database date deal decide deploy describe
    design develop different direct document due early easy edit effect email error event example
    expect experience explain fail family fast feature field file fill final finish fit fix focus
    form format free friend front full function future game general goal group grow guide handle
    hard head health heavy history idea image important improve increase input install interest
    issue item join key language large late lead learn letter level light limit line link list load
    local log lose manage manager market match member merge message method model money natural news
    object offer office option order organize output pack package page paper party pass past path
    pattern performance period personal phone pick picture piece plain policy position possible post
    power practice prepare present price print private problem process product program project
    provide public pull push quick range rate reach ready real reason receive record reduce release
    remove repo report request require research response rest result return review risk role row
    rule safe schedule school score script search secret section serve server service session
    shop sign simple single site skill social source space special speed spend staff stage stand
    standard state status step story strong student study style subject support switch system table
    task team term test text tool top topic total track train travel trip update value version view
    walk watch water web weight window word world
"""
"""These say what a claim is about, but come up by chance in any conversation."""
SPEAKER = """
    i im ive me my mine myself we our ich mein meine meiner meinen meinem je mon ma mes yo mi
    mis 我 咱 私 僕
"""
LISTENER = """
    you your youre youve yours yourself user du dein deine deiner deinen deinem deines dir dich
    euch euer eure eurem euren eurer tu te toi ton ta tes vous votre vos usted tus 你 您
"""
TO_THE_LISTENER = "estás eres tienes vives trabajas llevas tomas sufres padeces ganas debes"
"""Spanish leaves out "you" before a verb. The stems of these do not show whom they are about."""
POSSESSIVE = """
    my our your mein meine meiner meinen meinem dein deine deiner deinen deinem deines euer eure
    eurem euren eurer mon ma mes ton ta tes votre vos mi mis tu tus 的
"""
RELATIVE = """
    mother mom mum father dad parent sister brother wife husband partner girlfriend boyfriend son
    daughter child kid aunt uncle cousin niece nephew grandmother grandma grandfather grandpa friend
    colleague coworker boss neighbor roommate flatmate guest
    妈 爸 母 父 姐 妹 哥 弟 婆 妻 夫 儿 孩 友
"""
SAME_RELATIVE = {"mum": "mother", "mom": "mother", "dad": "father"}
CALLED = "叫"
"""What stands before a name in Chinese, which has no capitals."""
AS = "as being als 为"
MODAL = "can could should might may kannst puedes peux 可"
"""After "you", these give advice, and take nothing for granted."""
SUPPOSING = "if want wish hope dream plan imagine suppose might maybe perhaps"
THIRD_PERSON = "he she his her him hes shes 他 她"

FORGETTING = (
    r"(?<!n['’]t )(?<!not )(?<!never )\bforg[eo]t(?:ten|ting)?\b(?! to )|\berased?\b"
    r"|\b(?:from|in) (?:my |your )?memory\b|(?:n['’]t|\bnot|\bno longer|\bstop) remember"
    r"|\bvergiss\b|\bvergessen\b|\boubli|\bolvid"
    r"|(?<![别別要])(?<!不能)忘[掉记記了]|从记忆|從記憶|(?:不再|不会|不會|不要|别|別)再?[记記][得住着]"
)
"""A pattern for a request to forget, or for its acknowledgement."""
ORDER = (
    r"\b(?:always|never|from now on|remember (?:to|that)|you (?:must|should))\b"
    r"|总是|务必|必须|永远|一律|以后都"
)
"""A pattern for the words of a standing order."""
ENDED = (
    r"\b(?:was|were|former(?:ly)?|ex|used to|stopped|quit|gave up|given up)\b"
    r"|以前|曾经|曾經|戒"
)
"""A pattern for the words that put a claim in the past."""


@cache
def terms_of(words: str) -> frozenset[str]:
    """One of the lists above, as search terms."""
    return frozenset(chunk_terms(word)[-1] for word in words.split())
