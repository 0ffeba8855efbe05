"""Writing frames to Kafka, one JSON object a message, and reading topics back."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager

import polars as pl
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

PARTITIONS = 4
SLICE_ROWS = 200_000

Messages = Sequence[tuple[bytes, bytes]]


@asynccontextmanager
async def admin(kafka: str) -> AsyncIterator[AIOKafkaAdminClient]:
    client = AIOKafkaAdminClient(bootstrap_servers=kafka)
    try:
        await client.start()
        yield client
    finally:
        await client.close()


async def create(kafka: str, *topics: str) -> None:
    async with admin(kafka) as client:
        await client.create_topics([NewTopic(topic, PARTITIONS, 1) for topic in topics])


def encode(events: pl.DataFrame) -> Iterator[tuple[int, Messages]]:
    """Each partition's keys and bodies. The key is the task, which spares the peers a repartition."""
    messages = events.select(
        key=pl.col("task").cast(pl.Binary),
        body=pl.struct(pl.all()).struct.json_encode().cast(pl.Binary),
        partition=pl.col("task").hash(seed=0) % PARTITIONS,
    )
    for (partition,), part in messages.group_by("partition"):
        yield int(str(partition)), list(zip(part["key"].to_list(), part["body"].to_list(), strict=True))


def producer(kafka: str) -> AIOKafkaProducer:
    return AIOKafkaProducer(bootstrap_servers=kafka, max_batch_size=500_000, request_timeout_ms=120_000)


async def _put(
    sender: AIOKafkaProducer, topic: str, partition: int, messages: Messages
) -> list[asyncio.Future[object]]:
    """Queue the messages in whole batches, and return the batches' deliveries."""
    deliveries = []
    batch = sender.create_batch()
    for key, body in messages:
        while batch.append(key=key, value=body, timestamp=None) is None:
            deliveries.append(await sender.send_batch(batch, topic, partition=partition))
            batch = sender.create_batch()
    return [*deliveries, await sender.send_batch(batch, topic, partition=partition)]


async def send(sender: AIOKafkaProducer, parts: Mapping[tuple[str, int], Messages]) -> None:
    """Return once Kafka has the messages for each topic and partition."""
    queued = await asyncio.gather(*(_put(sender, *place, messages) for place, messages in parts.items()))
    await asyncio.gather(*(delivery for deliveries in queued for delivery in deliveries))


async def load(kafka: str, topic: str, events: pl.DataFrame) -> None:
    async with producer(kafka) as sender:
        for rows in events.iter_slices(SLICE_ROWS):
            await send(sender, {(topic, partition): messages for partition, messages in encode(rows)})


def consumer(kafka: str, topic: str, start: str) -> AIOKafkaConsumer:
    return AIOKafkaConsumer(
        topic, bootstrap_servers=kafka, auto_offset_reset=start, isolation_level="read_committed"
    )


async def await_positions(reader: AIOKafkaConsumer) -> None:
    """Once this returns, a consumer that starts at "latest" misses nothing written later."""
    assigned: set[TopicPartition] = reader.assignment()
    await asyncio.gather(*map(reader.position, assigned))


async def bodies(reader: AIOKafkaConsumer) -> list[bytes]:
    fetched = await reader.getmany(timeout_ms=200)
    return [record.value for records in fetched.values() for record in records if record.value]
