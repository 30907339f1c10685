"""Time a Kafka-to-Kafka loop around spaCy: spacy_consumer.py EARLIER_POSTS POSTS_A_RUN BROKERS INPUT OUTPUT text|x.

Like the service, it commits a batch only once all in-sync replicas have its events.
"""

import json
import sys

import confluent_kafka
import timing
from spacy_tag import BATCH_SIZES, load, settings


def read(message: confluent_kafka.Message, payload: str) -> tuple[str, str]:
    """Return a record's post id and text."""
    value = message.value() or b""
    if payload == "text":
        return f"{message.topic()}/{message.partition()}/{message.offset()}", value.decode()
    outer = json.loads(value)
    tweet = outer.get("retweeted_status", outer)
    tweet = tweet.get("extended_tweet", tweet)
    return outer["id_str"], tweet.get("full_text") or tweet["text"]


def main() -> None:
    earlier_posts, posts_a_run, brokers, source, sink, payload = sys.argv[1:]
    nlp = load("en_core_web_sm", earlier_posts)
    consumer = confluent_kafka.Consumer(
        {"bootstrap.servers": brokers, "group.id": sink, "auto.offset.reset": "earliest", "enable.auto.commit": False}
    )
    producer = confluent_kafka.Producer({"bootstrap.servers": brokers, "acks": "all"})
    consumer.subscribe([source])

    def serve(batch_size: int, run: int) -> int:
        goal, done = int(posts_a_run) if run else min(int(posts_a_run), max(BATCH_SIZES)), 0
        while done < goal:
            posts = [read(message, payload) for message in consumer.consume(min(batch_size, goal - done), 60)]
            if not posts:
                sys.exit(f"{source} gave no record for a minute")
            for (key, text), doc in zip(posts, nlp.pipe((text for _, text in posts), batch_size=batch_size), strict=True):
                entities = [{"text": e.text, "type": e.label_, "start": e.start_char, "end": e.end_char} for e in doc.ents]
                producer.produce(sink, json.dumps({"post_id": key, "text": text, "entities": entities}).encode(), key.encode())
            producer.flush()
            consumer.commit(asynchronous=True)
            done += len(posts)
        return done

    timing.serve(f"confluent-kafka {confluent_kafka.__version__}", settings(nlp, serve))
    consumer.close()


if __name__ == "__main__":
    main()
