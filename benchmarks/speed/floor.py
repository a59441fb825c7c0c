"""The least that a quiz can do: ask, and compare. No streaming, retries, journal or statistics."""

import asyncio
import json
import sys
from pathlib import Path

import aiohttp


async def main(url, file, model, concurrency):
    rows = [json.loads(line) for line in Path(file).read_text(encoding="utf-8").splitlines()]
    waiting, right = iter(rows), 0

    async def work(session):
        nonlocal right
        for row in waiting:
            body = {"model": model, "messages": [{"role": "user", "content": row["question"]}]}
            async with session.post(f"{url}/chat/completions", json=body) as response:
                reply = await response.json()
            right += reply["choices"][0]["message"]["content"] == row["answer"]

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(work(session) for _ in range(int(concurrency))))
    print(right / len(rows))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
