from contextlib import ExitStack

from passby.demo.broker import embedded_broker
from roadside.messages.node_status import NodeStatus
from roadside.messages.vote import Vote
from roadside.mqtt.link import Link
from roadside.site.broker import Broker
from testkit.brokers import wait_until


def test_clients_that_connect_and_subscribe_together_are_not_disconnected(caplog):
    heard = []
    with embedded_broker() as port, ExitStack() as stack:
        links = [Link(Broker(port=port), "demo", f"n{n}") for n in range(16)]
        for number, link in enumerate(links):
            link.subscribe(NodeStatus, heard.append)
            link.subscribe(Vote, heard.append, node=f"n{number}")
            link.publish(NodeStatus(node=f"n{number}", online=False))
            stack.enter_context(link)
            links[0].wait_until_connected()
        wait_until(lambda: len(heard) >= 16 * 16 and all(link.connections for link in links))
        assert [link.connections for link in links] == [1] * 16
        assert not [record for record in caplog.records if record.name == "asyncio"]
