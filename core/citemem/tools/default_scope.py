"""Where a new entry goes when the model names no scope."""

from citemem.entries import evidence
from citemem.entries.exposure import Exposure
from citemem.entries.provenance import Claim, Verdict
from citemem.index.claims import content_words, shared_words
from citemem.text.patterns import has

_PLACE = r"(?:repo|repositor(?:y|ie)|monorepo|project|code ?base)"
_THIS_ONE = (
    rf"\b(?:this|our|the current) {_PLACE}\b(?! (?:manager|lead))"
    r"|(?:这个?|本|当前|我们的)(?:仓库|项目|代码库)(?!经理)"
)
_LIMITED_TO_IT = rf"(?:^\W*(?:on )?|\b(?:in|for|within|throughout) |[在对])(?:{_THIS_ONE})"
_OTHERS_TOO = (
    rf"\b(?:all|every|any|other|each) (?:\w+ ){{0,2}}{_PLACE}s?\b|\bnot (?:just|only)\b"
    rf"|\b(?:except|outside|unlike|even|like|as) (?:in |for |of )?(?:{_THIS_ONE})"
    r"|\b(?:elsewhere|everywhere else)\b|(?:所有|任何|其他|每个)的?(?:仓库|项目)|不[只仅]|除了"
)


def default_scope(project: str | None, claim: Claim, verdict: Verdict, seen: Exposure) -> str:
    """The project, if the user's own words limit the claim to it. A page cannot choose."""
    if project is None or not verdict.basis.confirmed:
        return "user"
    said = _users_words(claim, verdict, seen)
    # "I am new to this project, and colour-blind" mentions it, but limits nothing.
    is_limited = has(_LIMITED_TO_IT, said) or (has(_THIS_ONE, said) and has(_THIS_ONE, claim.prose))
    return "project" if is_limited and not has(_OTHERS_TOO, said) else "user"


def _users_words(claim: Claim, verdict: Verdict, seen: Exposure) -> str:
    if verdict.evidence:
        return verdict.evidence.accepted
    source = evidence.closest(claim.prose, seen.user_messages)
    shared = shared_words(claim.heading, source.text) if source else ()
    if source and 2 * len(shared) >= len(content_words(claim.heading)):
        return source.text
    return f"{claim.heading}\n{claim.quote}" if seen.approved else ""
