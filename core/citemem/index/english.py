"""The English words that search treats specially."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP = _words("""
    a an the and or but if so as than then that this these those there here of to in on at by for
    from with about into i me my you your he him his she her it its we our they them their
    am is are was were be been being do does did have has had having would could should
    what which who whom whose when where why how not just very too also really
    im ive youre youve youll youd hes shes weve theyre theyve thats theres whats
    dont doesnt didnt isnt arent wasnt werent havent hasnt cant wont wouldnt couldnt shouldnt
""")
"""Too common to be worth a place in the index."""

_IRREGULAR = """
    become became; begin began begun; break broke broken; bring brought; build built; buy bought;
    catch caught; child children; choose chose chosen; come came; deal dealt; dig dug;
    draw drew drawn; dream dreamt; drink drank drunk; drive drove driven; eat ate eaten;
    fall fell fallen; feed fed; feel felt; fight fought; find found; fly flew flown; foot feet;
    forget forgot forgotten; freeze froze frozen; get got gotten; give gave given;
    go went gone goes; grow grew grown; hang hung; hear heard; hide hid hidden; hold held;
    keep kept; knife knives; know knew known; lead led; learn learnt; leave left; lend lent;
    lose lost; make made; man men; mean meant; meet met; mouse mice; pay paid; ride rode ridden;
    run ran; say said; see saw seen; seek sought; sell sold; send sent; shelf shelves; shoot shot;
    show shown; sing sang sung; sit sat; sleep slept; speak spoke spoken; spend spent;
    stand stood; steal stole stolen; stick stuck; swim swam swum; take took taken; teach taught;
    tell told; think thought; throw threw thrown; tooth teeth; understand understood;
    wake woke woken; wear wore worn; wife wives; win won; woman women; write wrote written;
    rewrite rewrote rewritten; rebuild rebuilt; favorite favourite; color colour; gray grey;
    center centre; theater theatre; behavior behaviour; neighbor neighbour; flavor flavour
"""
FORMS = {form: base for base, *forms in map(str.split, _IRREGULAR.split(";")) for form in forms}
"""The plain form of words that a stemmer cannot bring together."""

ONLY_ENGLISH = _words("""
    the and but if than then that this these those there with from about you your his she it its
    our they them their were been does did have would could should what which who when where why
    how not very really please thanks thank up out get got some any yes yeah new now know think
    i'm i've i'll i'd it's that's let's you're we're don't doesn't didn't isn't can't won't
""")
"""Common words that other languages lack or seldom use, unlike "was", "in", "to" and "my"."""
