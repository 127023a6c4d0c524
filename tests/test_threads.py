import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import scipy.linalg  # noqa: F401
from threadpoolctl import threadpool_info, threadpool_limits

from reticent.threads import single_threaded_blas


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def two_blas_threads():
    # Whichever thread sets a limit keeps all others from changing it for as long as it lives.
    with ThreadPoolExecutor(1) as setter:
        limit = setter.submit(threadpool_limits, 2, "blas").result()
    if blas_threads() != {2}:
        pytest.skip("this BLAS has no limit for the whole process")
    yield
    with ThreadPoolExecutor(1) as setter:
        setter.submit(limit.restore_original_limits)


def test_blas_stays_limited_until_the_last_of_two_overlapping_jobs_ends():
    second_began, first_ended = threading.Event(), threading.Event()

    def second_job():
        with single_threaded_blas():
            second_began.set()
            first_ended.wait(10)
            return blas_threads()

    with ThreadPoolExecutor(1) as pool:
        with single_threaded_blas():
            second = pool.submit(second_job)
            second_began.wait(10)
        first_ended.set()
        assert second.result() == {1}
    assert blas_threads() == {2}


def test_a_failed_job_lifts_the_limit():
    with pytest.raises(ZeroDivisionError), single_threaded_blas():
        _ = 1 / 0
    assert blas_threads() == {2}
