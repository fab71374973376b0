import json

STORE = {
    "command": ["redis-server", "--bind", "127.0.0.1", "--port", "{port:store}", "--dir", "{dir:world}"],
    "ready": "Ready to accept connections",
    "stop": "SHUTDOWN NOSAVE",
    "stopped": "ready to exit",
}
SUITE = {
    "runner": "scenario",
    "scenarios": ["live/*.json"],
    "services": {"store": STORE},
    "console": ["redis-cli", "-p", "{port:store}"],
    "clock": {"advance": "INCRBY now {ticks}", "read": "GET now"},
}
START = {"name": "start", "commands": ["SET now 0", "SET stock 6"], "expect": ["OK"]}
WAIT = {"name": "wait", "ticks": 300}
CHECK = {"name": "restock", "commands": ["INCR stock", "GET now"], "expect": [r"\b7\b", r"\b300\b"]}


def scenario(*steps, name="stock", players=()):
    return json.dumps({"name": name, "scope": "console only", "players": players, "steps": steps})
