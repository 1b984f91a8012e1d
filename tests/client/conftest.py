import pytest

from tests.rig.chat import Chat


@pytest.fixture(scope="module")
def lasting_chat():
    chat = Chat()
    yield chat
    chat.close()
