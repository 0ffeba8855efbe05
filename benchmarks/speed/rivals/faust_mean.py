"""A running mean a task in Faust as it is usually written: one Redis round trip and one output an event."""

import asyncio
import sys

import faust
import redis.asyncio
import uvloop

kafka, source, sink, redis_url = sys.argv[1:5]


async def main():
    app = faust.App(sink, broker=f"kafka://{kafka}", web_enabled=False)
    store = redis.asyncio.from_url(redis_url)
    means = app.topic(sink)
    sums = {}

    @app.agent(app.topic(source))
    async def add(labels):
        async for label in labels:
            task = label["task"]
            count, total = sums.get(task, (0, 0.0))
            count, total = sums[task] = count + 1, total + (label["lo"] + label["hi"]) / 2
            await store.hset(sink, task, total / count)
            await means.send(key=task, value={"task": task, "count": count, "mean": total / count})

    await app.start()
    await asyncio.Event().wait()


uvloop.run(main())
