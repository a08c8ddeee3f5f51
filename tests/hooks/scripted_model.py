"""A model on loopback that makes a list of tool calls, one in each turn, in any of three providers' APIs."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def _anthropic(number, call):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "role": "assistant", "model": "scripted", "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message | {"type": "message"}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if call else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def _openai(number, call):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if call:
        namespace, _, name = call[0].rpartition(".")
        item = {"call_id": f"call_{number}", "name": name} | ({"namespace": namespace} if namespace else {})
        if isinstance(call[1], str):
            item |= {"type": "custom_tool_call", "input": call[1]}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(call[1])}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}"}},
    ]


def _gemini(number, call):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "Done."}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def _results(data):
    """Each tool's result in a request, as JSON text."""
    if isinstance(data, list):
        return [result for item in data for result in _results(item)]
    if not isinstance(data, dict):
        return []
    kinds = ("tool_result", "function_call_output", "custom_tool_call_output")
    if data.get("type") in kinds or "functionResponse" in data:
        return [json.dumps(data)]
    return _results(list(data.values()))


class ScriptedModel(ThreadingHTTPServer):
    """`calls` are pairs of a tool's name and its arguments. `results` is what the client said of each."""

    def __init__(self, calls):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls, self.results, self.tools = calls, [], []
        self.heard = ""  # the text of every request
        self.address = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model, path = self.server, self.path.partition("?")[0]
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        model.heard += json.dumps(request)
        apis = {"/messages": _anthropic, "/responses": _openai, ":streamGenerateContent": _gemini}
        speak = next((speak for ending, speak in apis.items() if path.endswith(ending)), None)
        if speak is None:
            return self.send_error(404)
        call = None
        # A request with no tools is an aside of the client's own, such as for a title.
        if tools := [
            tool for part in (request, *request.get("input", ())) for tool in part.get("tools") or ()
        ]:
            model.tools, model.results = tools, _results(request)
            call = next(iter(model.calls[len(model.results) :]), None)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in speak(len(model.results), call):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return None

    def log_message(self, *message):
        pass
