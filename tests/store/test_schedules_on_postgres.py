"""The schedulers' tests again, with Postgres as their store."""

import pytest
from schedules import test_scheduler as tests

from deerflow_nb import DeerFlowClient

pytestmark = pytest.mark.postgres
books, serve, here = tests.books, tests.serve, tests.here


@pytest.fixture
def client(postgres):
    return DeerFlowClient()


test_100_jobs = tests.test_two_schedulers_fire_100_due_jobs_once_each
test_a_kill = tests.test_after_a_kill_the_cut_firing_is_not_repeated_and_the_queued_one_is_not_lost
test_clocks_that_disagree = tests.test_two_machines_whose_clocks_disagree_fire_no_time_twice
test_failures = tests.test_three_failures_in_a_row_pause_a_schedule
