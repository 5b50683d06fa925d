import pytest

from central_hub.delivery.health import node_health
from roadside.messages.node_status import NodeStatus


@pytest.mark.parametrize(
    ("synchronised", "has_own_clock", "reasons"),
    [(False, True, ["clock"]), (False, False, []), (True, True, [])],
)
def test_a_clock_that_is_not_synchronised_is_a_fault_where_there_are_other_boards(
    synchronised, has_own_clock, reasons
):
    status = NodeStatus(node="n1", online=True, clock={"synchronised": synchronised})
    health = node_health(status, 1.0, 0.0, None, has_own_clock)
    assert [fault.reason for fault in health.faults] == reasons
