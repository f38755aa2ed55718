"""A chat model's answers: against a real server on loopback, and errors against a mock."""

import json
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import requests

from bioasq import Context, Question, read_questions
from bioasq.core.cache import compute_digest
from bioasq.stages.llm.answerer import LanguageModel
from tests import planted

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
API_KEY = "sk-test-0123456789"


def build_response(text):
    usage = {"prompt_tokens": 100, "completion_tokens": 7}
    return 200, {"choices": [{"message": {"content": text}}], "usage": usage}


def build_valid_response(body):
    schema = body["response_format"]["json_schema"]["schema"]["properties"]["answer"]
    answer = (
        "no" if "enum" in schema else ["p53", "P53", "MDM2"] if "items" in schema else "It is so."
    )
    return build_response(json.dumps({"answer": answer}))


@pytest.fixture
def mock_server():
    """A server whose `respond(body)` a test sets, and which records its `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append((self.path, self.headers["Authorization"], body))
            server.headers.append(str(self.headers))
            status, content = server.respond(body)
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(content).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.headers, server.respond = [], [], build_valid_response
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def llm_cli(cli, workspace, tiny_settings, monkeypatch):
    monkeypatch.setenv("BIOASQ_API_KEY", API_KEY)
    planted.write_data_files(workspace.data, 40, 4)

    def run_with_settings(extra_toml="", exit_code=0, command="run", **settings):
        lines = [f"shared.llm.{name} = {json.dumps(value)}" for name, value in settings.items()]
        workspace.config_path.write_text(
            "\n".join([tiny_settings, "[systems.llm]", *lines, extra_toml])
        )
        result = cli("-C", workspace.root, command, "--batch=1", "--system=llm")
        assert result.exit_code == exit_code, result.output
        if command == "run" and not exit_code:
            path = Path(result.stdout.strip())
            result.answers = [question.answer for question in read_questions(path)]
            result.record = json.loads(path.with_suffix(".record.json").read_text())
        return result

    return run_with_settings


def count_llm_answers(record):
    origins = [origin for answer in record["answers"].values() for origin in answer.values()]
    return sum(origin["stages"] == ["llm"] for origin in origins)


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def test_all_four_types_with_examples_and_a_token_count(llm_cli, mock_server, workspace):
    result = llm_cli(server=mock_server.url, model="m")
    assert [answer.exact for answer in result.answers] == ["no", *[(("p53",), ("MDM2",))] * 2, None]
    assert result.answers[0].ideal == ("No. It is so.",)
    assert result.record["tokens"] == {"prompt": 700, "reply": 49}
    assert "700 prompt and 49 reply tokens" in result.stderr
    path, authorization, body = mock_server.requests[0]
    assert (path, authorization) == ("/v1/chat/completions", f"Bearer {API_KEY}")
    roles = [message["role"] for message in body["messages"]]
    assert roles == ["system", *["user", "assistant"] * 3, "user"]
    assert all("effective for" in message["content"] for message in body["messages"][1::2])
    assert "Agree with this short answer: no." in str(mock_server.requests[3:])
    stored_paths = [path for path in workspace.root.rglob("*") if path.is_file()]
    assert not any(API_KEY.encode() in path.read_bytes() for path in stored_paths)


def test_replies_are_cached_by_request(llm_cli, mock_server):
    llm_cli(server=mock_server.url, model="m")
    llm_cli(server=mock_server.url, model="m", concurrency=1)
    assert len(mock_server.requests) == 7
    llm_cli("yesno.llm.prompt = 'Costs $$5: $question'", server=mock_server.url, model="m")
    assert len(mock_server.requests) == 8
    assert mock_server.requests[-1][2]["messages"][-1]["content"].startswith("Costs $5: Is ")


def test_requests_are_concurrent(llm_cli, mock_server, workspace):
    planted.write_data_files(workspace.data, 0, 16)
    barrier = threading.Barrier(4, timeout=30)
    mock_server.respond = lambda body: (barrier.wait(), build_valid_response(body))[1]
    assert not llm_cli(server=mock_server.url, model="m").record["answers"]["test-0"]["exact"][
        "faults"
    ]


@pytest.mark.parametrize(
    "first_response", [build_response("I cannot say yes."), (503, {}), (429, {})]
)
def test_failed_request_is_retried(llm_cli, mock_server, first_response):
    mock_server.respond = lambda body: (
        first_response if len(mock_server.requests) == 1 else build_valid_response(body)
    )
    result = llm_cli(server=mock_server.url, model="m")
    assert (result.answers[0].exact, len(mock_server.requests)) == ("no", 8)
    assert result.record["answers"]["test-0"]["exact"]["stages"] == ["llm"]


@pytest.mark.parametrize(
    ("response", "attempts"),
    [
        (build_response("Perhaps yes, perhaps no."), 2),
        (build_response(None), 2),
        ((500, {"error": f"bad {API_KEY}"}), 2),
        ((400, {"error": "too long"}), 1),
        ((200, {"choices": []}), 1),
        ((200, "<html>"), 1),
    ],
)
def test_fallback_stage_answers_failures_with_a_warning(llm_cli, mock_server, response, attempts):
    mock_server.respond = lambda _: response
    result = llm_cli(server=mock_server.url, model="m", retries=1)
    origin = result.record["answers"]["test-0"]["exact"]
    assert (origin["stages"], list(origin["faults"])) == (["judge"], ["llm"])
    assert "yesno.llm failed, and judge answered instead, on 1 of" in result.stderr
    assert API_KEY not in result.stderr + str(result.record)
    assert len(mock_server.requests) == 7 * attempts
    mock_server.respond = build_valid_response
    assert llm_cli(server=mock_server.url, model="m", retries=1).answers[0].ideal == (
        "No. It is so.",
    )


def test_slow_reply_times_out(llm_cli, mock_server):
    mock_server.respond = lambda body: (
        time.sleep(len(mock_server.requests) == 1),
        build_valid_response(body),
    )[1]
    result = llm_cli(server=mock_server.url, model="m", retries=0, timeout=0.5)
    assert "Timeout" in result.record["answers"]["test-0"]["exact"]["faults"]["llm"]


@pytest.mark.parametrize(
    ("status", "hint"), [(401, "Set BIOASQ_API_KEY"), (404, "/v1"), (307, "/v1")]
)
@pytest.mark.parametrize("command", ["run", "doctor"])
def test_wrong_key_or_url_stops_the_run(llm_cli, mock_server, workspace, status, hint, command):
    mock_server.respond = lambda _: (status, {"error": API_KEY})
    result = llm_cli(server=mock_server.url, model="m", exit_code=1, command=command)
    assert hint in result.output
    assert API_KEY not in result.output
    assert {path for path, *_ in mock_server.requests} == {"/v1/chat/completions"}
    assert not workspace.submissions.exists()


def test_unreachable_server_stops_the_run(llm_cli, mock_server):
    mock_server.shutdown()
    mock_server.server_close()
    assert (
        "cannot be reached"
        in llm_cli(server=mock_server.url, model="m", retries=0, exit_code=1).stderr
    )


def test_loopback_server_gets_no_proxy_and_no_other_key(llm_cli, mock_server, monkeypatch):
    monkeypatch.delenv("BIOASQ_API_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", API_KEY)
    for name in ("http_proxy", "no_proxy", "NO_PROXY"):
        monkeypatch.setenv(
            name, mock_server.url.removesuffix("/v1") if name == "http_proxy" else ""
        )
    llm_cli(server=mock_server.url, model="m")
    # A request through a proxy would name the absolute URL.
    assert {(path, key) for path, key, _ in mock_server.requests} == {
        ("/v1/chat/completions", None)
    }


@pytest.mark.parametrize("has_key", [True, False])
def test_openai_environment_variables_are_not_sent(llm_cli, mock_server, monkeypatch, has_key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: private\nAuthorization: private")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{mock_server.url}/private")
    if not has_key:
        monkeypatch.delenv("BIOASQ_API_KEY")
    llm_cli(server=mock_server.url, model="m")
    assert "private" not in str(mock_server.headers)
    expected = ("/v1/chat/completions", f"Bearer {API_KEY}" if has_key else None)
    assert {request[:2] for request in mock_server.requests} == {expected}


def test_request_setting_adds_and_drops_fields(llm_cli, mock_server):
    llm_cli("shared.llm.request = { top_k = 5, seed = '' }", server=mock_server.url, model="m")
    body = mock_server.requests[0][2]
    assert (body["top_k"], "seed" in body) == (5, False)


def test_cache_key_and_format_of_replies_are_stable(workspace, mock_server):
    stage = LanguageModel(model="m", server=mock_server.url, examples=0)
    stage.answer([Question("q", "Is it?", "yesno")], Context(workspace))
    request = mock_server.requests[0][2]
    messages = request.pop("messages")
    assert compute_digest(request, messages) == "92f562d5d9b5bad1ed7b409f7ea32da9"
    key = compute_digest(mock_server.url, request, messages)
    expected = {"text": '{"answer": "no"}', "prompt_tokens": 100, "reply_tokens": 7}
    assert workspace.cache.get("completions", [key], dict) == {key: expected}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "`model`"),
        ({"model": "m", "server": "localhost:8000"}, "such as http://"),
        ({"model": "m", "server": f"http://me:{API_KEY}@localhost/v1"}, "put a key in"),
        ({"model": "m", "key_variable": API_KEY}, "not the key"),
        ({"model": "m", "prompt": "$snippets"}, "needs $question"),
        ({"model": "m", "prompt": "$questoin"}, "$question, $snippets"),
    ],
)
def test_invalid_settings_are_rejected(llm_cli, settings, expected):
    message = llm_cli(exit_code=1, **settings).stderr
    assert expected in message
    assert API_KEY not in message


def test_local_model_answers(llm_cli):
    result = llm_cli(model=CHAT_MODEL, examples=2, max_tokens=24, retries=0)
    assert count_llm_answers(result.record) >= 5
    assert result.record["tokens"]["reply"] > 20


def test_real_server_answers(llm_cli, tmp_path):
    port = find_free_port()
    serve = [Path(sys.executable).with_name("transformers"), "serve", CHAT_MODEL, "--device=cpu"]
    # The checkpoint is in bf16, which many processors only emulate.
    serve.append("--dtype=float32")
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen([*serve, "--host=127.0.0.1", f"--port={port}"], stderr=log) as server,
    ):
        try:
            for _ in range(600):
                assert server.poll() is None, (tmp_path / "log").read_text()
                try:
                    requests.get(f"http://127.0.0.1:{port}/health", timeout=30)
                    break
                except requests.ConnectionError:
                    time.sleep(0.3)
            url = f"http://127.0.0.1:{port}/v1"
            result = llm_cli(server=url, model=CHAT_MODEL, max_tokens=24, retries=0)
        finally:
            server.terminate()
    assert count_llm_answers(result.record) >= 5
    assert result.record["tokens"]["prompt"] > 1000
