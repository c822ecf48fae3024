"""Testing your service against the mock, in pytest. Run it where the package is installed: pytest test_mock.py"""

import json
import subprocess
import urllib.error
import urllib.request
import uuid

import pytest


def call(url, body=None):
    data = None if body is None else json.dumps(body).encode()
    headers = {"x-api-key": "mock-key-main", "Content-Type": "application/json"}
    with urllib.request.urlopen(urllib.request.Request(url, data, headers), timeout=300) as response:
        return json.load(response)


def ask(base_url, **body):
    """Your own code goes here. This one tries once more after a 500."""
    for is_last in (False, True):
        try:
            return call(f"{base_url}/api/chat/v3", body | {"stream": False})["answer"]
        except urllib.error.HTTPError as error:
            if error.code != 500 or is_last:
                raise


@pytest.fixture(scope="session")
def server():
    command = "node node_modules/vera-conformance/dist/bin/vera-conform.js mock --port 0 --answer-ms 0"
    with subprocess.Popen(command.split(), stdout=subprocess.PIPE, text=True) as process:
        yield next(line for line in process.stdout if line.startswith("VERA_BASE_URL=")).strip().split("=")[1]
        process.terminate()


@pytest.fixture
def mock(server):
    """A mock of this test's own, so that tests can run side by side."""
    return f"{server}/s/{uuid.uuid4()}"


def test_the_answer_is_shown(mock):
    call(f"{mock}/__mock/stubs", {"when": {"question": "CURB-65"}, "reply": {"answer": "The score is 2."}})
    assert ask(mock, question="What is her CURB-65?") == "The score is 2."


def test_a_500_is_tried_again(mock):
    call(f"{mock}/__mock/stubs", {"reply": {"answer": "Rest the joint."}})
    call(f"{mock}/__mock/stubs", {"reply": {"error": "internal_error"}, "times": 1})
    assert ask(mock, question="What helps gout?") == "Rest the joint."
    assert [request["status"] for request in call(f"{mock}/__mock/requests")["requests"]] == [500, 200]


def test_the_request_is_one_that_vera_accepts(mock):
    ask(mock, question="What helps gout?", country="FR")
    [request] = call(f"{mock}/__mock/requests")["requests"]
    assert (request["body"]["country"], request["mistakes"]) == ("FR", [])
