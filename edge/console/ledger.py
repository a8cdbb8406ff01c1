"""Which of a node's summaries have arrived, and which to ask for again. No I/O, no clock."""

from dataclasses import dataclass, field

from edge.messages.command import Reply
from edge.messages.health import OutboxHealth

Span = tuple[int, int]
"""First and last `seq`."""

_MAX_GAPS = 1000
_BACKFILL = 50_000
# A node sends its `latest` ahead of its backlog, so a fresh gap often closes by itself.
_GRACE_S = 1
_FIRST_WAIT_S = 3
_LONGEST_WAIT_S = 300
_EMPTY_PROMISES = 5


@dataclass
class Ledger:
    """Every `seq` from `low` to `high` has arrived, lies in a gap, or was given up."""

    low: int
    high: int
    gaps: list[Span] = field(default_factory=list)
    lost: int = 0
    newest_s: float = 0
    """The latest capture time so far."""
    backfilled: bool = False

    @property
    def missing(self) -> int:
        return sum(last - first + 1 for first, last in self.gaps)

    def is_restart(self, seq: int, time_s: float, claims_newest: bool) -> bool:
        """Whether a summary that was never seen shows that the node counts from 1 again."""
        if seq > self.high or self.lacks((seq, seq)):
            return False
        return time_s > self.newest_s or (claims_newest and seq >= self.low)

    def restart(self) -> None:
        self.lost += self.missing
        self.low, self.high, self.gaps, self.newest_s = 1, 0, [], 0

    def expect(self, seq: int) -> None:
        """The node has made a summary of this number."""
        if seq > self.high:
            self.gaps.append((self.high + 1, seq))
            self.high = seq
        elif seq < self.low:
            self.gaps.insert(0, (seq, self.low - 1))
            self.low = seq
        while len(self.gaps) > _MAX_GAPS:
            self.gaps[:2] = [(self.gaps[0][0], self.gaps[1][1])]

    def expect_outbox(self, outbox: OutboxHealth) -> None:
        """A console that is new to a node also fetches the node's recent past."""
        if outbox.seq > self.high:
            self.expect(outbox.seq)
        # This report may be older than the node's first summary.
        first = max(outbox.oldest_seq or outbox.seq + 1, outbox.seq - _BACKFILL + 1)
        if first < self.low and not self.backfilled:
            self.expect(first)
        self.backfilled = True

    def strike(self, first: int, last: int) -> int:
        """Take a span out of the gaps. Returns how many numbers that were."""
        before = self.missing
        parts = [((a, min(b, first - 1)), (max(a, last + 1), b)) for a, b in self.gaps]
        self.gaps = [(a, b) for pair in parts for a, b in pair if a <= b]
        return before - self.missing

    def give_up(self, first: int, last: int) -> None:
        self.lost += self.strike(first, last)

    def lacks(self, span: Span) -> bool:
        return any(first <= span[1] and span[0] <= last for first, last in self.gaps)

    def newest_gap(self, at_most: int) -> Span:
        """It spans several gaps where they lie close together."""
        last = self.gaps[-1][1]
        floor = last - at_most + 1
        return next(max(a, floor) for a, b in self.gaps if b >= floor), last


@dataclass
class Chase:
    """Paces the replays that one node is asked for."""

    span: Span | None = None
    due_s: float | None = None
    wait_s: float = _FIRST_WAIT_S
    promises: int = 0

    def next_span(self, ledger: Ledger, now_s: float, at_most: int) -> Span | None:
        if not ledger.gaps:
            self.span = self.due_s = None
            return None
        if self.span and not ledger.lacks(self.span):
            self.due_s, self.wait_s, self.promises = now_s, _FIRST_WAIT_S, 0
        elif self.due_s is None or (self.span and ledger.gaps[-1][1] > self.span[1]):
            self.span, self.due_s = None, now_s + _GRACE_S
        if now_s < self.due_s:
            return None
        self.span = ledger.newest_gap(at_most)
        self.due_s = now_s + self.wait_s
        self.wait_s = min(2 * self.wait_s, _LONGEST_WAIT_S)
        return self.span

    def progress(self, now_s: float) -> None:
        """While gaps are closing, the node is left to get on with it."""
        self.due_s, self.wait_s, self.promises = now_s + _FIRST_WAIT_S, _FIRST_WAIT_S, 0

    def answered(self, ledger: Ledger, reply: Reply, node_seq: int | None) -> None:
        """Only a node's own word ends a chase; silence never does."""
        if not (self.span and reply.ok):
            return
        self.promises += 1
        if reply.count == 0 and node_seq is not None and node_seq < self.span[0]:
            # A stray summary claimed a number that the node has not reached.
            ledger.strike(node_seq + 1, ledger.high)
            ledger.high = node_seq
        elif reply.count == 0 or self.promises >= _EMPTY_PROMISES:
            ledger.give_up(*self.span)
        if reply.oldest_seq:
            ledger.give_up(0, reply.oldest_seq - 1)
