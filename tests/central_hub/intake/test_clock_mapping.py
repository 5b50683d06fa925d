import pytest

from central_hub.intake.clock_mapping import Anchor, ClockMapper, HubClock
from central_hub.store.database import open_store
from central_hub.store.dates import confirm_dates, redate
from central_hub.store.listening import add_listening, changes_since, listening_between
from central_hub.store.votes import add_votes, votes_between
from roadside.messages.listening import Listening
from roadside.messages.message import utc
from roadside.messages.node_status import ClockStatus, NodeStatus
from testkit.hubs import a_vote
from testkit.made_votes import site_at

TRUE_S = 1_800_000_000


def watch(clock_mapper, node_s, hub_s, node_synchronised, hub_synchronised, delays_s=(0, 0, 0)):
    """Statuses from a node and a hub whose clocks read `node_s` and `hub_s` at the node's boot."""
    clock = ClockStatus(synchronised=node_synchronised)
    for at_s, delay_s in zip((100, 110, 120), delays_s, strict=False):
        status = NodeStatus(
            node="n1", online=True, time=utc(node_s + at_s), boot="b", monotonic_s=at_s, clock=clock
        )
        hub = HubClock(7 + at_s + delay_s, hub_s + at_s + delay_s, hub_synchronised)
        anchor = clock_mapper.learn_from_status(status, hub)
    return anchor


@pytest.mark.parametrize(
    ("node_s", "hub_s", "synchronised", "expected"),
    [
        (TRUE_S, TRUE_S + 0.2, (True, True), (TRUE_S, True)),
        (5000, 5000, (True, False), (5000, False)),  # the node follows a hub with a wrong date
        (5000, TRUE_S, (True, True), (TRUE_S, False)),  # and has yet to follow its step
        (TRUE_S, 5000, (True, False), (TRUE_S, False)),
        (0, 5000, (False, False), (5000, False)),
        (TRUE_S + 3, TRUE_S, (False, True), (TRUE_S, False)),
    ],
)
def test_the_better_clock_dates_a_boot(node_s, hub_s, synchronised, expected):
    anchor = watch(ClockMapper(), node_s, hub_s, *synchronised)
    assert (anchor.epoch_s, anchor.certain) == expected


@pytest.mark.parametrize("delays_s", [(9,), (9, 0, 5)])
def test_a_slow_status_is_not_taken_for_a_wrong_clock(delays_s):
    assert watch(ClockMapper(), TRUE_S, TRUE_S, False, True, delays_s).epoch_s == TRUE_S


def test_a_backlog_from_an_earlier_boot_is_dated_by_its_own_listening():
    clock_mapper = ClockMapper()
    watch(clock_mapper, TRUE_S, TRUE_S, True, True)
    when = {"time": utc(TRUE_S - 900), "monotonic_s": 100, "boot": "a"}
    clock_mapper.learn_from_listening(Listening(id="1", node="n1", span="1", duration_s=10, **when))
    vote = clock_mapper.date(a_vote(time=utc(40), monotonic_s=40, boot="a", clock_set=False))
    assert vote.time == utc(TRUE_S - 960)


def test_only_what_is_in_doubt_and_beyond_drift_is_redated(tmp_path):
    db = open_store(site_at(state_dir=tmp_path))
    cold = {"boot": "b", "clock_set": False}
    add_votes(
        db,
        [
            a_vote(id="long ago", time=utc(0), monotonic_s=0, **cold),
            a_vote(id="lately", time=utc(99_000), monotonic_s=99_000, **cold),
            a_vote(id="sure", time=utc(99_001), monotonic_s=99_001, boot="b"),
            a_vote("n2", id="another's", time=utc(99_002), monotonic_s=99_002, **cold),
        ],
    )
    when = {"time": utc(99_000), "monotonic_s": 99_000, "duration_s": 60}
    add_listening(db, [Listening(id="1", node="n1", span="1", **when, **cold)])
    anchor = Anchor("n1", "b", epoch_s=5.125, monotonic_s=100_000)
    redate(db, "n1", "b", anchor.epoch_s, 0, anchor.corrects)
    confirm_dates(db, "n1", "b")
    anchor = Anchor("n1", "b", epoch_s=TRUE_S, monotonic_s=100_000)
    redate(db, "n1", "b", anchor.epoch_s, 0, anchor.corrects)
    times_s = {vote.id: vote.time.timestamp() for vote in votes_between(db, 0, 2e9)}
    assert times_s == {"long ago": 0, "lately": 99_005.125, "sure": 99_001, "another's": 99_002}
    assert listening_between(db, 0, 2e9) == {"n1": [(99_005.125, 99_065.125)]}
    assert changes_since(db, 1) == (2, [(99_005.125, 99_065.125), (99_000, 99_060)])


@pytest.mark.parametrize(
    ("node_s", "synchronised", "is_lost"), [(TRUE_S, True, 1), (0, False, 1), (TRUE_S, False, 0)]
)
def test_a_boot_with_no_date_is_believed_only_of_a_node_that_keeps_time(
    node_s, synchronised, is_lost
):
    clock_mapper = ClockMapper()
    for boot, at_s in ("a", 40), ("a", 50), ("b", 5):
        clock_mapper.date(a_vote(monotonic_s=at_s, boot=boot, clock_set=False))
    assert not clock_mapper.take_undatable()
    watch(clock_mapper, node_s, TRUE_S, synchronised, True)
    assert clock_mapper.take_undatable() == [("n1", "a", 40)] * is_lost


def test_the_last_votes_of_a_boot_that_the_hub_dated_get_that_date_after_a_restart():
    clock_mapper = ClockMapper()
    watch(clock_mapper, 0, TRUE_S, False, True)
    status = NodeStatus(node="n1", online=True, time=utc(9), boot="c", monotonic_s=9)
    clock_mapper.learn_from_status(status, HubClock(300, TRUE_S + 293, True))
    vote = clock_mapper.date(a_vote(time=utc(125), monotonic_s=125, boot="b", clock_set=False))
    assert (vote.time, clock_mapper.take_undatable()) == (utc(TRUE_S + 125), [])
