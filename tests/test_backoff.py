from datetime import timedelta

import pytest

from browser_crawler.backoff import by_age, exponential, linear, retry

MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)


def test_the_curves():
    assert [exponential(n, 0.5, 3) for n in range(1, 6)] == [0.5, 1, 2, 3, 3]
    assert exponential(10**6, 24 * HOUR, 48 * HOUR) == 48 * HOUR
    assert [linear(n, 2, 30, free=5) for n in (1, 5, 6, 7, 99)] == [0, 0, 2, 4, 30]
    assert [by_age(n * MINUTE, MINUTE, HOUR) for n in (-5, 7, 90)] == [MINUTE, 7 * MINUTE, HOUR]


@pytest.mark.parametrize(("error", "calls"), [(KeyError, 3), (OSError, 1)])
async def test_only_the_named_error_is_retried(error, calls):
    made = []

    async def call():
        made.append(1)
        raise error(len(made))

    with pytest.raises(error, match=str(calls)):
        await retry(call, KeyError, tries=3, first=0)
    assert len(made) == calls
