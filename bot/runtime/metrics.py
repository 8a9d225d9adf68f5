"""What the bot counts. Labels name a platform or an outcome, never a chat or a person."""

from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.posts = Counter(
            "dejalink_posts", "Posts and edits recorded.", ["platform"], registry=registry
        )
        self.answers = Counter(
            "dejalink_answers",
            "Answers by outcome, such as sent, edited, deleted, dropped, refused or retried.",
            ["platform", "outcome"],
            registry=registry,
        )
        self.in_hand = Gauge(
            "dejalink_posts_in_hand", "Posts being worked on.", ["platform"], registry=registry
        )
        self.paced = Gauge(
            "dejalink_chats_paced", "Chats answered lately.", ["platform"], registry=registry
        )
        self.connected = Gauge(
            "dejalink_connected", "1 while the platform is heard.", ["platform"], registry=registry
        )
