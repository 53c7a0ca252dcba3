from itertools import count
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenface.scanning.read_ahead import ReadAhead


@given(st.lists(st.integers(1, 9)), st.integers(1, 12), st.integers(1, 20))
def test_batches_hold_every_item_once_and_in_order(weights, size, limit):
    batches = list(ReadAhead(weights, int, limit).batches(size))
    assert [item for batch in batches for item in batch] == weights
    assert all(sum(batch[:-1]) < size for batch in batches)
    assert all(sum(batch) >= min(size, limit) for batch in batches[:-1])


def test_it_starts_unasked_and_stops_at_its_limit():
    numbers, full, closed = count(), Event(), Event()

    def endless():
        try:
            for number in numbers:
                if number == 4:
                    full.set()
                yield number
        finally:
            closed.set()

    with ReadAhead(endless(), lambda _: 1, 5):
        assert full.wait(30)
    assert closed.wait(30)
    assert next(numbers) == 5


def test_a_slow_input_does_not_hold_back_what_is_ready():
    more = Event()

    def slow():
        yield 1
        more.wait(30)
        raise OSError("the pipe broke")

    batches = ReadAhead(slow(), int, 100).batches(8, patience=0.01)
    assert next(batches) == [1]
    more.set()
    with pytest.raises(OSError, match="pipe"):
        next(batches)
