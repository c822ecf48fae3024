"""A client for Vera's chat API, v3 and v2, with the standard library only.

Try it: vera-conform client -- python3 client.py
"""

import http.client
import io
import json
import os
import re
import sys
import time
import urllib.error
import urllib.request
import uuid
from datetime import datetime, timezone


def send(path, body=None):
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(os.environ["VERA_BASE_URL"] + path, data, {"Content-Type": "application/json"})
    request.add_unredirected_header("x-api-key", os.environ["VERA_API_KEY"])
    try:
        return urllib.request.urlopen(request, timeout=300)
    except urllib.error.HTTPError as error:
        return error


def frames(response):
    """The data of each SSE frame. SSE is always UTF-8, whatever Content-Type says."""
    data = []
    try:
        for line in io.TextIOWrapper(response, encoding="utf-8-sig"):
            if line.startswith("data:"):
                data.append(line[5:].rstrip("\n").removeprefix(" "))
            elif line == "\n" and data:
                yield "\n".join(data)
                data = []
    except (OSError, http.client.HTTPException):
        pass  # A dropped connection shows as a stream without its ending.


def resolve(text, sources, urls):
    """v3's tags name a sourceId, and v2's markers a key of the DOI map. Neither is a position in the references."""
    titles = {str(source["sourceId"]): source.get("title") for source in sources}
    tags = re.findall(r'<(?:cite|figure|calculator) index="((\d+)[^"]*)"', text)
    markers = re.findall(r"\[(\d+)]", text)
    return [{"index": index, "title": titles.get(n)} for index, n in tags] + [{"index": n, "url": urls.get(n)} for n in markers]


def read_stream(api, response):
    result = {"outcome": "answer", "text": "", "toolOutputs": []}
    calls, sources, urls, finished = {}, [], {}, False
    for data in frames(response):
        if data == "[DONE]":
            break
        frame = json.loads(data)
        kind = frame["type"]
        if kind == "text-delta":
            result["text"] += frame["delta"]
        elif kind == "tool-input-available":
            tool = calls[frame["toolCallId"]] = frame["toolName"]
            if tool == "stop":
                result["outcome"] = "refusal"
            elif tool in ("patientHandout", "priorAuth"):
                result["toolOutputs"].append({"tool": tool, "output": frame["input"]})
        elif kind == "tool-output-available" and calls.get(frame["toolCallId"]) == "medcalc":
            result["toolOutputs"].append({"tool": "medcalc", "output": frame["output"]})
        elif kind == "data-stop":
            result.update(outcome="refusal", code=frame["data"]["code"])
        elif kind == "data-sources":
            sources += frame["data"]["sources"]
        elif kind == "data-doi-reference-map":
            urls |= frame["data"]["referenceMap"]
        elif kind in ("error", "abort"):  # The status was 200, but the answer failed on the way.
            return {"outcome": "error"}
        elif kind == "finish":
            if "error" in (frame.get("finishReason"), frame.get("status")):
                return {"outcome": "error"}
            finished = True
            if api == "v2":
                break
    return result | {"citations": resolve(result["text"], sources, urls)} if finished else {"outcome": "incomplete"}


def read_answer(api, lane, response):
    if lane == "json":
        try:
            body = json.load(response)
        except (ValueError, OSError, http.client.HTTPException):
            return {"outcome": "incomplete"}
        urls = body.get("vendor_metadata", {}).get("doi_reference_map", {}).get("referenceMap", {})
        citations = resolve(body["answer"], body.get("references", []), urls)
        return {"outcome": "answer", "text": body["answer"], "toolOutputs": body.get("tool_outputs"), "citations": citations}
    result = read_stream(api, response)
    if result["outcome"] != "incomplete":
        return result
    # Posting again would pay for a second answer. The reconnected stream is read from its start.
    if api == "v3":
        again = send(f"/api/chat/v3/threads/{response.headers['x-thread-id']}/stream")
    else:
        again = send(f"/api/chat/v2/stream/{response.headers['x-workflow-run-id']}")
    return read_stream(api, again) if again.status == 200 else result


def read_error(response):
    """Errors come as plain text, HTML, flat JSON and nested JSON."""
    try:
        body = json.load(response)
    except ValueError:
        body = {}
    code = (body["error"] if isinstance(body.get("error"), dict) else body).get("code")
    return {"outcome": "refusal" if code == "content_policy_stop" else "error", "status": response.status, "code": code}


class Conversation:
    def __init__(self, task):
        self.task, self.thread, self.turns, self.id = task, None, [], str(uuid.uuid4())

    def body(self, question):
        body = {"question": question, "stream": self.task["lane"] == "streamed"}
        if self.task["api"] == "v3":
            # Tools and country hold for one request only, so they go with every follow-up.
            optional = {"thread_id": self.thread, "tools": self.task.get("tools"), "country": self.task.get("country")}
            return body | {name: value for name, value in optional.items() if value is not None}
        ids = {"source": "example", "user_id": "demo", "thread_id": self.id, "message_id": str(uuid.uuid4())}
        return body | {"context": self.turns, "metadata": ids | {"timestamp": datetime.now(timezone.utc).isoformat()}}

    def ask(self, question):
        for attempt in range(1, 7):
            response = send(f"/api/chat/{self.task['api']}", self.body(question))
            if response.status == 200:
                self.thread = response.headers["x-thread-id"]
                result = read_answer(self.task["api"], self.task["lane"], response)
                if result.get("text"):
                    self.turns += [{"role": "user", "content": question}, {"role": "assistant", "content": result["text"]}]
                return result
            error = read_error(response)
            if error["status"] == 429:
                time.sleep(int(response.headers.get("Retry-After", 1)))
            elif error["code"] == "answer_in_progress":
                time.sleep(2**attempt / 2)
            elif error["code"] == "conversation_too_long":
                self.thread = None
            else:
                break
        return error


if __name__ == "__main__":  # The adapter for vera-conform: one task in, one reply out.
    task = json.load(sys.stdin.buffer)
    if task["type"] == "describe":
        # Remove "example" once this calls your own client. Until then, its report counts for nothing on a checklist.
        print(json.dumps({"apis": ["v3", "v2"], "lanes": ["streamed", "json"], "citations": True, "example": True}))
    else:
        conversation = Conversation(task)
        print(json.dumps({"results": [conversation.ask(question) for question in task["questions"]]}))
