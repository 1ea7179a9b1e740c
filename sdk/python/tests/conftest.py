import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
import rig

pytest.register_assert_rewrite("example_cases")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    server = rig.Server(tmp_path_factory.mktemp("gateway") / "home")
    try:
        server.start()
        server.owner = server.command("token", "create", "--person", "owner")
        yield server
    finally:
        server.kill()


@pytest.fixture
def world(server, tmp_path, monkeypatch):
    world = rig.World(server, f"agent-{uuid.uuid4().hex[:8]}", tmp_path)
    for name, value in world.env.items():
        monkeypatch.setenv(name, value)
    yield world
    world.close()


@pytest.fixture
def later(world):
    """Starts a call that blocks, and returns its future. A failed test's requests are denied, to end their waits."""
    with ThreadPoolExecutor() as pool:
        yield pool.submit
        world.server.revive()
        for request in world.requests("pending"):
            world.decide("deny", request)
