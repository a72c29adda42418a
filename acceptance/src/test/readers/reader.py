"""Prints the partition and value of every record that a librdkafka group gets, until its input closes.

    python3 reader.py BROKER TOPIC LAGGING_PARTITIONS

It keeps falling behind in its first partitions, so that it would reorder keys if it could.
"""

import select
import sys
import time

from confluent_kafka import Consumer

broker, topic, lagging = sys.argv[1:]
consumer = Consumer(
    {
        "bootstrap.servers": broker,
        "group.id": f"librdkafka-{topic}",
        "auto.offset.reset": "latest",
        "auto.commit.interval.ms": 1000,
        "topic.metadata.refresh.interval.ms": 1000,
    }
)
consumer.subscribe([topic])

paused = False
started = set()
while not select.select([sys.stdin], [], [], 0)[0]:
    if len(started) >= int(lagging) and paused != (time.monotonic() % 4 < 2.5):
        paused = not paused
        slow = [p for p in consumer.assignment() if p.partition < int(lagging)]
        (consumer.pause if paused else consumer.resume)(slow)
    record = consumer.poll(0.05)
    if record is not None and not record.error():
        started.add(record.partition())
        print("got", record.partition(), record.value().decode(), flush=True)
