"""What the bot counts. Labels name a platform or an outcome, never a chat or a person."""

from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        counter = partial(Counter, labelnames=["platform"], registry=registry)
        gauge = partial(Gauge, labelnames=["platform"], registry=registry)
        self.posts = counter("dejalink_posts", "Posts and edits recorded.")
        self.answers = counter(
            "dejalink_answers",
            "Answers by outcome, such as sent, edited, deleted, dropped, refused or retried.",
            labelnames=["platform", "outcome"],
        )
        self.in_hand = gauge("dejalink_posts_in_hand", "Posts being worked on.")
        self.paced = gauge("dejalink_chats_paced", "Chats answered lately.")
        self.connected = gauge("dejalink_connected", "1 while the platform is heard.")
