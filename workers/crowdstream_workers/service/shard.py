"""Owning one shard: take it over, then follow its journal and commit what changes.

Nothing is checkpointed. An owner learns the events from the journal, and what has been emitted from the
output topics themselves, so whatever an earlier owner said or failed to say, the difference is emitted.
`docs/design.md` has the cost of a crash at each step.
"""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Iterable
from typing import Any

from aiokafka import ConsumerRecord, TopicPartition

from crowdstream_workers.kafka import clients, manifest, state, topics
from crowdstream_workers.kafka.scrub import scrub
from crowdstream_workers.service import tasks
from crowdstream_workers.service.context import Context, Fenced
from crowdstream_workers.service.holding import Holding
from crowdstream_workers.service.ledger import Ledger, Reload
from crowdstream_workers.service.mirror import Mirror
from crowdstream_workers.service.outbox import Outbox
from crowdstream_workers.service.watch import Progress

COMMIT_SECONDS = 0.03
"""The least time between commits. Each has a fixed cost, and the labels in between share one verdict."""
COMMIT_BEHIND_SECONDS = 2.0
"""The same while a backlog of input is being worked off."""
COMMIT_REPAIRS_SECONDS = 0.5
"""The same for the repairs of small projects, which would otherwise have a commit each."""
_SCRUB_SECONDS = 5.0

log = logging.getLogger(__name__)


class Shard:
    def __init__(self, context: Context, number: int) -> None:
        self._context, self._settings, self.number = context, context.settings, number
        self.ledger: Ledger | None = None
        """None until the shard is loaded."""
        self.mirror: Mirror | None = None
        self._producer: Any = None
        self._wake = asyncio.Event()
        self._notes: list[clients.Record] = []
        self._committing = 0

    @property
    def backlog(self) -> int:
        """Changes that are not yet in both Kafka and Redis."""
        return self._committing + sum(part.backlog for part in (self.ledger, self.mirror) if part)

    def confirm(self) -> None:
        """After a rebalance: the shard may have been another's in between, and only a commit can tell."""
        self._note(state.CLAIM)

    async def run(self) -> None:
        """Starting fences the shard's last owner, so call it only when the group has just assigned it."""
        name = f"{self._settings.prefix}.shard.{self.number}"
        async with clients.producer(self._settings, transactional_id=name) as self._producer:
            while True:
                try:
                    await self._own()
                except Reload:
                    log.info("loading shard %d again", self.number)
                finally:
                    self._unload()

    async def _own(self) -> None:
        began, ours = time.monotonic(), self._context.manifest
        epoch = (await self._commit({"state": [state.CLAIM]}))["state"]
        places = [self._place(topic) for topic in ("journal", "verdicts", "workers")]
        ends = await clients.end_offsets(self._settings, places)
        stored = await manifest.existing(self._settings)
        stored.require(ours.method, ours.options)
        stored.require_shards(ours.shards)
        ledger = await self._load(ends)
        while ledger.stored.must_erase and ledger.has_changes:
            await self._commit(ledger.outbox().records)
        mirror = Mirror(self._context, self.number, stored.data_id, epoch)
        mirror.update({name: holding.workers for name, holding in ledger.holdings.items()})
        self.ledger, self.mirror = ledger, mirror
        seconds = time.monotonic() - began
        log.debug("loaded shard %d, with %d projects, in %.1f s", self.number, len(ledger.holdings), seconds)
        await tasks.together(
            self._follow(ledger), self._emit(ledger, mirror), mirror.run(), self._erase(ledger, mirror)
        )

    def _unload(self) -> None:
        for holding in self.ledger.holdings.values() if self.ledger else ():
            self._context.refits.drop(holding)
        self.ledger = self.mirror = None

    async def _commit(self, records: dict[str, list[clients.Record]]) -> dict[str, int]:
        """All of them or none. Gives the last offset written to each topic."""
        chosen = [topic for topic, some in records.items() if some]

        async def transact() -> dict[str, int]:
            try:
                async with asyncio.timeout(clients.PATIENCE_SECONDS):
                    await self._producer.begin_transaction()
                    sends = (
                        clients.send(self._producer, self._place(topic), records[topic]) for topic in chosen
                    )
                    offsets = await tasks.together(*sends)
                    await self._producer.commit_transaction()
            except AssertionError:  # How aiokafka says that an earlier transaction went wrong.
                raise Fenced("the shard's producer can no longer commit") from None
            return dict(zip(chosen, offsets, strict=True))

        # A transaction left open would hold up every reader of the output until it timed out.
        return await tasks.finish_anyway(transact(), seconds=3) if chosen else {}

    async def _load(self, ends: dict[TopicPartition, int]) -> Ledger:
        settings = self._settings
        journal, verdicts, workers = map(self._place, ("journal", "verdicts", "workers"))
        stored = await state.load(settings, self.number)
        # Each version was written at an offset at least as great, so the end offset is past them all.
        ledger = Ledger(self._context, stored, ends[verdicts], self._wake.set)
        ledger.recall_workers(await clients.read_latest(settings, workers, ends[workers]))
        async for records in clients.read(settings, journal, ends[journal]):
            await self._take(ledger, records)
        ledger.absorb()
        ledger.position, ledger.live = ends[journal], True

        async def refit(holdings: Iterable[Holding]) -> None:
            for holding in holdings:
                await self._context.refits.now(holding)

        async def read_back() -> None:
            async for records in clients.read(settings, verdicts, ends[verdicts]):
                ledger.recall_verdicts(records)

        known = set(ledger.holdings.values())
        await tasks.together(refit(known), read_back())
        for holding in known:
            holding.project.board.queue_repairs()
        await refit(set(ledger.holdings.values()) - known)
        return ledger

    async def _take(self, ledger: Ledger, records: list[ConsumerRecord]) -> None:
        async def take() -> None:
            ledger.take(self._place("journal"), records)

        await self._context.aggregate_agent(take)

    async def _follow(self, ledger: Ledger) -> None:
        source, progress = self._place("journal"), Progress("journal")
        progress.positions[source] = ledger.position

        async def follow() -> None:
            async with clients.consumer(self._settings) as consumer:
                consumer.assign([source])
                consumer.seek(source, ledger.position)
                while True:
                    if records := (await consumer.getmany(timeout_ms=5000)).get(source):
                        await self._take(ledger, records)
                        progress.positions[source] = ledger.position

        await self._context.watch.over(progress, follow())

    async def _emit(self, ledger: Ledger, mirror: Mirror) -> None:
        while True:
            if not ledger.has_changes and not self._notes:
                self._wake.clear()
                await self._wake.wait()
            began = time.monotonic()
            while time.monotonic() < began + _gathering(ledger):
                await asyncio.sleep(COMMIT_SECONDS)
            outbox = ledger.outbox()
            outbox.records["state"] += self._notes
            self._notes, self._committing = [], len(outbox)
            await self._commit(outbox.records)
            mirror.update(outbox.workers)
            self._committing = 0
            self._count(outbox)
            del outbox
            await asyncio.sleep(began + COMMIT_SECONDS - time.monotonic())

    def _count(self, outbox: Outbox) -> None:
        metrics, now = self._context.metrics, time.time()
        for topic, records in outbox.records.items():
            if records and topic != "state":
                metrics.records_out.labels(topic).inc(len(records))
        metrics.rejects.labels("limit").inc(len(outbox.records["rejected"]))
        metrics.verdict_flips.inc(outbox.flips)
        for received in outbox.received_ms:
            metrics.latency.observe(max(0.0, now - received / 1000))

    async def _erase(self, ledger: Ledger, mirror: Mirror) -> None:
        """Finishes any request to forget, then keeps the journal clean of void events that come late."""
        stored, unanswered = ledger.stored, ledger.stored.must_erase
        while stored.erasures:
            if ledger.has_forgotten_events and not ledger.behind:
                ledger.absorb()
                ledger.has_forgotten_events = False
                await scrub(self._settings, self._place("journal"), ledger.position, stored.erasures)
            elif unanswered and mirror.whole and not ledger.has_forgotten_events:
                unanswered = False
                self._note(state.mark(state.ERASED, stored.end))
            await asyncio.sleep(0.1 if unanswered else _SCRUB_SECONDS)

    def _note(self, record: clients.Record) -> None:
        """Has the next commit write this to the state topic."""
        self._notes.append(record)
        self._wake.set()

    def _place(self, topic: str) -> TopicPartition:
        return topics.partition(self._settings, topic, 0 if topic == "rejected" else self.number)


def _gathering(ledger: Ledger) -> float:
    """How long to wait for more before a commit."""
    if ledger.behind:
        return COMMIT_BEHIND_SECONDS
    return COMMIT_REPAIRS_SECONDS if ledger.has_few_repairs_only else 0.0
