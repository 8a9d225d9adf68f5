"""Hostile inputs made from ordinary ones, and the CPU that a target spends on them."""

import signal
import time
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass

PIECES = [
    *"\0\n\t \\/.-_:;,?#&=%@+*|<>()[]{}\"'`$01aZ",
    *("%2F", "%25", "%00", "%ff", "&amp;", "&#x", "\\u", "\\ud800", "://", "https://", "xn--"),
    *("é", "İ", "ß", "\u0301", "\u200d", "\u202e", "。", "漢", "٣", "²", "😀", "null", "1e999"),
    "9" * 30,
]


@dataclass(frozen=True)
class Target:
    name: str
    run: Callable[[str], object]
    seeds: list[str]
    refusals: tuple[type[Exception], ...] = ()  # any other exception is a crash
    longest: int = 8192  # characters that it must cope with

    def __call__(self, text):
        with suppress(*self.refusals):
            self.run(text)


@dataclass(frozen=True)
class Pump:
    """An input that grows by repeating its middle. Slow parsers are nearly all slow on one."""

    start: str
    middle: str
    end: str

    def text(self, length):
        room = length - len(self.start) - len(self.end)
        return self.start + self.middle * max(1, room // len(self.middle)) + self.end


def mutated(seeds, random):
    text = random.choice(seeds)
    for _ in range(random.randint(1, 4)):
        start, end = _span(text, random)
        other = random.choice(seeds)
        new = random.choice(["", random.choice(PIECES), other[slice(*_span(other, random))]])
        text = text[:start] + new + text[random.choice([start, end]) :]
    return text


def pump(seeds, random):
    text = random.choice(seeds)
    start, end = _span(text, random)
    middle = random.choice([text[start:end]] * 3 + [text, ""]) or random.choice(PIECES)
    # A pattern backtracks most when it fails at the very end.
    return Pump(text[:start], middle, random.choice([text[end:], "", "\0", f"~{text[end:]}"]))


def _span(text, random):
    start = random.randint(0, len(text))
    return start, start + random.choice([1, 1, 2, 3, random.randint(1, 40)])


class Runaway(BaseException):
    """Not an Exception, so that no parser catches it."""


@contextmanager
def cpu_limit(seconds):
    """Counts this process's own CPU, so a busy machine changes nothing. It interrupts `re` too."""

    def stop(*_):
        raise Runaway

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def seconds_for(target, text):
    start = time.thread_time()
    target(text)
    return time.thread_time() - start
