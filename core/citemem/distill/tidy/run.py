"""Running the passes that tidy: one for each batch, with no lock held while the model runs."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace

from citemem.distill import asking
from citemem.distill.apply import Refused
from citemem.distill.asking import Answer, Pass
from citemem.distill.completion import Completion
from citemem.distill.estimate import Estimate
from citemem.distill.giving_up import should_give_up
from citemem.distill.run import of_project
from citemem.distill.tidy import request
from citemem.distill.tidy.apply import Tidying
from citemem.distill.tidy.request import Batch
from citemem.errors import Conflict
from citemem.protocols.store import Changes, Reader
from citemem.scoped_store import ScopedStore
from citemem.text.measure import tokens


def estimate(store: ScopedStore) -> Estimate:
    batches = request.batches(store)
    cost = sum(tokens(request.render(batch)) for batch in batches)
    return Estimate(0, 0, len(batches), round(cost), entries=sum(map(len, batches)))


def tidy(store: ScopedStore, model: Completion, advance: Callable[[int], None]) -> list[Pass]:
    """After a reply that was cut off, its entries are sent again in two halves."""
    asking.check_model(model)
    passes: list[Pass] = []
    if not (waiting := deque(request.batches(store))):
        return passes
    with store.backend.lease(store.scope, "tidy") as held:
        if not held:
            raise Conflict("This memory is already being tidied. Try again when that is done.")
        sent = 0
        failed: list[bool] = []
        while waiting and not should_give_up(failed):
            batch = waiting.popleft()
            own = of_project(store, batch[0].entry.project)
            report, record = (
                own.reporter(),
                Pass("", own.scope.project, sent + 1, sent + len(batch)),
            )
            prompt, schema = request.render(batch), request.reply_schema()
            answer = asking.ask(model, prompt, schema, record, store.settings.redact)
            if done := _store(own, batch, answer):
                asking.announce(done, report)
                passes.append(done)
            if answer.cut_off and (smaller := request.halves(batch)):
                waiting.extendleft(reversed(smaller))
            else:
                sent = record.end
                failed.append(bool(answer.record.error))
                advance(1)
    return passes


def _store(store: ScopedStore, batch: Batch, answer: Answer) -> Pass | None:
    """Applies the proposals and logs the pass, all or none. None if all its entries are gone."""

    def job(reader: Reader, changes: Changes) -> Pass | None:
        # If anything that the model saw has gone meanwhile, its words must not reach the log.
        if not (left := {entry.id for entry, _ in batch if reader.entry(entry.id)}):
            return None
        detail = answer.record.detail if len(left) == len(batch) else ""
        done = replace(answer.record, changes=[], refused=[], detail=detail)
        tidying = Tidying(reader, changes, batch)
        for proposal in answer.proposals:
            try:
                done.changes.extend(tidying.apply(proposal))
            except Refused as refusal:
                ids = [id for id in proposal.ids if id in left]
                done.refused.append({"reason": str(refusal), "ids": ids})
        asking.add_to_log(changes, done)
        return done

    return store.write(job)
