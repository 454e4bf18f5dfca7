"""What an adapter needs now and then, beyond the names in `citemem` itself."""

from citemem.clock import iso as iso_time
from citemem.clock import local as local_time
from citemem.clock import parse as parse_time
from citemem.distill.completion import raise_if_cut_off
from citemem.distill.giving_up import FAILURES_IN_A_ROW, should_give_up
from citemem.index.related_words import terms_to_show
from citemem.index.terms import content_terms
from citemem.model.fields import FIELDS, Field, field_texts
from citemem.model.ids import digest
from citemem.model.kinds import ENTRY_KINDS
from citemem.render.snippets import hit_line, snippet
from citemem.scoping.resolve import field_of, label
from citemem.stores.files.disk.locks import FileLock
from citemem.text.cuts import after_cuts
from citemem.text.markdown import trimmed
from citemem.text.measure import one_line, well_formed
from citemem.text.secrets import redact
from citemem.transcripts.stamps import session_and_parent, stamp_of_turn

__all__ = [
    "ENTRY_KINDS",
    "FAILURES_IN_A_ROW",
    "FIELDS",
    "Field",
    "FileLock",
    "after_cuts",
    "content_terms",
    "digest",
    "field_of",
    "field_texts",
    "hit_line",
    "iso_time",
    "label",
    "local_time",
    "one_line",
    "parse_time",
    "raise_if_cut_off",
    "redact",
    "session_and_parent",
    "should_give_up",
    "snippet",
    "stamp_of_turn",
    "terms_to_show",
    "trimmed",
    "well_formed",
]
