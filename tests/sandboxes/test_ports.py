import socket

from pytest_agentbench.sandboxes.ports import MAX_CONNECTIONS
from tests.sandboxes.rig import Rig, serving

CROWD = """
import socket, sys
address = ("127.0.0.1", int(sys.argv[1]))
streams = [socket.create_connection(address) for _ in range(int(sys.argv[2]))]
for stream in streams:
    stream.shutdown(socket.SHUT_WR)
print(sum(stream.recv(3) == b"bye" for stream in streams))
"""
CALL = """
import socket, sys
for port in sys.argv[1:]:
    stream = socket.create_connection(("127.0.0.1", int(port)))
    stream.shutdown(socket.SHUT_WR)
    print(stream.recv(3))
"""


def test_connections_beyond_the_limit_wait_their_turn(bubblewrap, tmp_path):
    rig = Rig(bubblewrap, tmp_path)
    with serving() as port:
        rig.python(CROWD, port, MAX_CONNECTIONS + 20, ports=[port])
    assert rig.output == f"{MAX_CONNECTIONS + 20}\n"


def test_a_port_with_no_server_hangs_up_and_spoils_no_other(bubblewrap, tmp_path):
    rig = Rig(bubblewrap, tmp_path)
    with socket.socket() as deaf, serving() as port:
        deaf.bind(("127.0.0.1", 0))
        ports = [deaf.getsockname()[1], port]
        rig.python(CALL, *ports, ports=ports)
    assert rig.output == "b''\nb'bye'\n"
