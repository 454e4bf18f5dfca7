"""Two sessions in real DSH: the second is reminded of what was said in the first.

Needs `pip install --pre deepseek-harness-sdk`. A stand-in model on loopback prints the memory
that it is sent, so no key is used. For a real one, drop `base_url` and `api_key`.
"""

import json
import re
from http.server import BaseHTTPRequestHandler, HTTPServer
from tempfile import TemporaryDirectory
from threading import Thread

from deepseek_harness import DeepSeekHarness

import citemem_dsh

REPLY = [
    {"type": "message_start", "message": {"usage": {"input_tokens": 1, "output_tokens": 0}}},
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "OK."}},
    {"type": "content_block_stop", "index": 0},
    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 1}},
    {"type": "message_stop"},
]


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        sent = self.rfile.read(int(self.headers["Content-Length"])).decode()
        for part in dict.fromkeys(re.findall(r"<memory-\w+>\\n.*?</memory-\w+>", sent)):
            print(json.loads(f'"{part}"'))
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
        for event in REPLY:
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())


with TemporaryDirectory() as home, HTTPServer(("127.0.0.1", 0), StandIn) as model:
    Thread(target=model.serve_forever, daemon=True).start()
    print(citemem_dsh.install("sdk", home=home, distill=False))

    with DeepSeekHarness(
        dsh_home=home,
        cwd=home,
        base_url=f"http://127.0.0.1:{model.server_port}",
        api_key="unused",
        env={"DSH_TELEMETRY_DISABLED": "1"},
    ) as dsh:
        dsh.run("Our staging database moved to port 6543.", session_id="monday")
        with citemem_dsh.open_memory(home) as memory:
            memory.save("Prefers short answers.")

        print("\n== What the model is told on Tuesday")
        dsh.run("Which port is the staging database on?", session_id="tuesday")
    model.shutdown()
