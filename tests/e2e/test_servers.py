"""`gocore mcp` and `gocore dap`, through their protocols' own clients and by hand."""

import asyncio
import json
import os
import re
import subprocess
import time
from contextlib import contextmanager

import pytest
from test_formats import planted, traces_in
from test_python import quotes

from harness import GOCORE, ROOT, attaches, gocore, need, report, shared_dump, words
from testcores import build, cache, make, process, running

NPM_PACKAGES = ("@modelcontextprotocol/sdk@1.32.3", "@vscode/debugadapter-testsupport@1.68.0")
HUGE = b'{"padding": "' + b"x" * (3 << 20) + b'"}'
CALLS = [
    {"name": "analyze", "arguments": {}},
    {"name": "print", "arguments": {"expression": "main.widgets[7].Name"}},
    {"name": "objects", "arguments": {"type": "main.Widget", "where": "ID == 42"}},
    {"name": "print", "arguments": {"expression": "main.absent"}},
]


def node(script, *arguments):
    def install(folder):
        options = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund"]
        process.run([need("npm"), "install", "--prefix", folder, *options, *NPM_PACKAGES])

    modules = cache.folder("npm", cache.digest(*NPM_PACKAGES), install) / "node_modules"
    command = [need("node"), ROOT / "tests/e2e/data" / script, *words(arguments)]
    return json.loads(process.run(command, env=os.environ | {"NODE_PATH": str(modules)}))


def request(method, number=1, **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def hello(version="2025-11-25"):
    return request("initialize", protocolVersion=version, capabilities={})


def exchange(arguments, *messages):
    lines = (m if isinstance(m, bytes) else json.dumps(m).encode() for m in messages)
    done = gocore("mcp", *arguments, input=b"\n".join(lines) + b"\n", text=False)
    return [json.loads(line) for line in done.stdout.splitlines()]


def call(tool, **arguments):
    return request("tools/call", name=tool, arguments=arguments)


def results(arguments, *calls):
    return [answer["result"] for answer in exchange(arguments, hello(), *calls)[1:]]


def text_of(result):
    return result["content"][0]["text"]


def check_calls(tools, answers):
    assert {"analyze", "goroutines", "print"} <= {tool["name"] for tool in tools}
    assert all(tool["annotations"]["readOnlyHint"] for tool in tools)
    assert [answer["isError"] for answer in answers] == [False, False, False, True]
    expected = ["nil pointer dereference", '"widget-7"', '"widget-42"', "main.absent"]
    for answer, part in zip(answers, expected, strict=True):
        assert part in text_of(answer)


def test_the_python_sdk_works_through_a_core_with_and_without_a_handshake():
    from mcp import Client, StdioServerParameters

    server = StdioServerParameters(command=str(GOCORE), args=words(["mcp", make("parked")]))

    async def work(mode):
        async with Client(server, mode=mode) as client:
            tools = (await client.list_tools()).tools
            answers = [await client.call_tool(**one) for one in CALLS]
            check_calls(*([x.model_dump(by_alias=True) for x in xs] for xs in (tools, answers)))
            return client.protocol_version

    assert [asyncio.run(work(mode)) for mode in ("auto", "legacy")] == ["2026-07-28", "2025-11-25"]


@pytest.mark.full
def test_the_typescript_sdk_works_through_a_core():
    seen = node("mcp_client.cjs", json.dumps(CALLS), GOCORE, "mcp", make("parked"))
    check_calls(seen["tools"], seen["results"])


def test_pages_are_bounded_and_add_up_to_the_report():
    dump = make("parked")
    calls = [call("objects", type="main.Widget", top=1000, page=n) for n in range(1, 30)]
    pages = [page for page in results([dump], *calls) if not page["isError"]]
    assert 1 < len(pages) < len(calls)
    assert all(len(text_of(page).encode()) <= 16000 for page in pages)
    assert pages[0]["content"][1]["text"].startswith(f"[page 1 of {len(pages)};")
    whole = gocore("objects", dump, "main.Widget", "--top", 1000).stdout
    assert "".join(map(text_of, pages)) == whole


def test_a_client_can_name_no_file(tmp_path):
    dump = make("parked")
    paths = {"output": tmp_path / "out", "base": dump.core, "source-dir": tmp_path}
    calls = [call("heap", **{name: str(path)}) for name, path in paths.items()]
    assert all("has no parameter" in text_of(result) for result in results([dump], *calls))
    assert list(tmp_path.iterdir()) == []
    assert "save it to a file" in gocore("mcp", "-", dump.prog, status=2).stderr


def test_nothing_lifts_the_redaction():
    arguments = [planted("nil"), "--redact"]
    calls = []
    for tool in results(arguments, request("tools/list"))[0]["tools"]:
        properties = tool["inputSchema"]["properties"].items()
        flags = {name: True for name, schema in properties if schema["type"] == "boolean"}
        calls += [call(tool["name"], **flags), call(tool["name"], **flags | {"page": 2})]
    calls += [call("heap", path="main.account"), call("goroutines", locals=True)]
    assert traces_in(json.dumps(results(arguments[:1], *calls)))
    assert traces_in(json.dumps(results(arguments, *calls))) == []
    assert results(arguments, call("analyze", redact=False))[0]["isError"]
    probes = [
        call("print", expression="main.secret[89]"),
        call("objects", type="main.account", where='token > "M"'),
        call("address", address="0x5a7137"),
    ]
    assert [a["error"]["code"] for a in exchange(arguments, hello(), *probes)[1:]] == [-32602] * 3


def test_the_mcp_server_outlives_bad_messages():
    unknown_version = {"io.modelcontextprotocol/protocolVersion": "1999-01-01"}
    script = [
        (request("tools/list"), -32600),
        (request("tools/list", _meta=unknown_version), -32022),
        (request("initialize"), -32602),
        (hello(), None),
        (hello(), -32600),
        (b"{not json", -32700),
        (b'"\xff\x00"', -32700),
        (b"[" * 100_000, -32700),
        (HUGE, -32600),
        (b"42", -32600),
        ([request("ping")], -32600),
        (request("ping", number={}), -32600),
        (request("resources/list"), -32601),
        (request("tools/call", name="print", arguments=3), -32602),
        (call("shrink"), -32602),
        (call("analyze"), None),
    ]
    notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    answers = exchange([make("parked")], notice, b"", *(message for message, _ in script))
    assert [a.get("error", {}).get("code") for a in answers] == [code for _, code in script]
    assert "nil pointer dereference" in text_of(answers[-1]["result"])
    wrong = [call("goroutines", id="1"), call("print"), call("waits", page=0), call("heap", top=-1)]
    assert all(result["isError"] for result in results([make("parked")], *wrong))


def test_a_name_that_is_cut_within_a_character_keeps_the_others():
    (_, answer) = exchange([make("parked")], hello(), call("x" + "\u00e9" * 60))
    assert "x" + "\u00e9" * 49 + "?" in answer["error"]["message"]


def test_parameters_as_models_write_them():
    plain, padded = results(
        [make("parked")],
        call("goroutines", id=1),
        call("goroutines", id=1.0, match="", status="", locals=False, page=1.0),
    )
    assert padded == plain and not plain["isError"]


def test_an_assistant_can_cancel_a_question():
    # A megabyte is searched for each of many objects, which would take an hour.
    endless = "matches(string(main.quotes[7].Body), `(\\x00|a)[0-9]`)"
    command = [GOCORE, "mcp", *words([quotes()])]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as mcp:

        def send(*messages):
            print(*map(json.dumps, messages), sep="\n", file=mcp.stdin, flush=True)

        def cancel(number):
            params = {"requestId": number}
            return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}

        try:
            slow = call("objects", type="main.Quote", where=endless)
            send(hello(), slow | {"id": 2}, slow | {"id": "waiting"})
            assert json.loads(mcp.stdout.readline())["id"] == 1
            time.sleep(0.3)
            send(cancel("waiting"), cancel(2), cancel(99))
            send(call("objects", type="main.Quote", where="Serial == 7") | {"id": 3})
            (answer,) = map(json.loads, mcp.communicate(timeout=120)[0].splitlines())
        finally:
            mcp.kill()
    assert answer["id"] == 3 and "1 of 200,000" in text_of(answer["result"])


def test_the_one_version_that_has_batches_gets_them():
    answers = exchange([make("parked")], hello("2025-03-26"), [request("ping", n) for n in (5, 6)])
    assert [answer["id"] for answer in answers[1]] == [5, 6]
    batches = ([request("ping")] * count for count in (64, 65))
    _, full, too_long = exchange([make("parked")], hello("2025-03-26"), *batches)
    assert len(full) == 64 and too_long["error"]["code"] == -32600


def test_more_requests_than_wait_at_once_are_answered_in_order():
    answers = exchange([make("parked")], *(request("ping", n) for n in range(500)))
    assert [answer["id"] for answer in answers] == list(range(500))


@attaches
def test_a_running_process_is_served_from_one_copy():
    with running(build("living")) as living:
        answers = results(["--pid", living.pid], call("analyze"), call("heap"))
        with editing("--pid", living.pid) as editor:
            assert editor.open()["name"].startswith("main.")
    assert not any(answer["isError"] for answer in answers)
    assert all("main." in text_of(answer) for answer in answers)


class Editor:
    def __init__(self, server):
        self.server, self.sent, self.events = server, 0, {}

    def write(self, data):
        self.server.stdin.write(data)
        self.server.stdin.flush()

    def response(self):
        while True:
            size = re.fullmatch(rb"Content-Length: (\d+)\r\n", self.server.stdout.readline())[1]
            message = json.loads(self.server.stdout.read(2 + int(size)))
            if message["type"] == "response":
                return message
            self.events[message["event"]] = message.get("body")

    def send(self, command, **arguments):
        self.sent += 1
        message = {"seq": self.sent, "type": "request", "command": command, "arguments": arguments}
        self.write(framed(json.dumps(message).encode()))
        response = self.response()
        assert (response["request_seq"], response["command"]) == (self.sent, command)
        return response

    def ask(self, command, **arguments):
        response = self.send(command, **arguments)
        assert response["success"], response["message"]
        return response["body"]

    def open(self, **arguments):
        """Gives the frame that an editor would show first."""
        self.ask("initialize", adapterID="gocore")
        self.ask("launch", **arguments)
        self.ask("configurationDone")
        self.threads = self.ask("threads")["threads"]
        return self.focus(self.events["stopped"]["threadId"])

    def focus(self, thread):
        frames = self.ask("stackTrace", threadId=thread)["stackFrames"]
        return next(frame for frame in frames if frame["presentationHint"] == "normal")

    def children(self, parent, **page):
        rows = self.ask("variables", variablesReference=parent["variablesReference"], **page)
        return {row["name"]: row for row in rows["variables"]}

    def scope(self, frame, name):
        return next(
            s for s in self.ask("scopes", frameId=frame["id"])["scopes"] if s["name"] == name
        )


def framed(body):
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


@contextmanager
def editing(*arguments):
    command = [GOCORE, "dap", *words(arguments)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        editor = Editor(server)
        yield editor
        editor.ask("disconnect")
    assert server.returncode == 0


@pytest.mark.full
def test_the_client_of_vs_code_opens_a_core():
    seen = node("dap_client.cjs", GOCORE, make("parked"), "main.widgets[7].Name")
    assert seen["stopped"]["reason"] == "exception"
    assert (seen["frame"]["name"], seen["result"]) == ("main.(*Account).balance", '"widget-7"')


@pytest.mark.parametrize("kind", ["stripped", "linux-s390x", "linux-arm"])
def test_an_editor_opens_at_the_fault_of_a_stripped_or_foreign_core(kind):
    dump = make("parked", variant=kind) if kind == "stripped" else shared_dump(kind)
    printed = re.search(
        r"balance\(\.\.\.\)\n\t(.*)/main.go:(\d+)", (dump.dir / "stderr.txt").read_text()
    )
    rule = {"from": "/src", "to": printed[1]}
    with editing() as editor:
        frame = editor.open(
            coreFilePath=str(dump.core), program=str(dump.prog), substitutePath=[rule]
        )
        assert (frame["source"]["path"], frame["line"]) == ("/src/main.go", int(printed[2]))
        assert "nil pointer dereference" in editor.events["stopped"]["description"]
        assert "SIGSEGV" in editor.ask("exceptionInfo", threadId=1)["description"]
        assert editor.events["output"]["output"] == gocore("analyze", dump).stdout
        assert sum(t["name"].endswith("[chan receive] main.receiver") for t in editor.threads) == 3
        if kind == "stripped":
            assert "DWARF" in editor.children(editor.scope(frame, "Locals"))["(unknown)"]["value"]
        else:
            assert editor.ask("evaluate", expression="main.widgets[7].ID")["result"] == "7"


def test_an_editor_opens_a_hang_at_the_deadlock():
    with editing(make("abba")) as editor:
        assert editor.open()["name"] == "main.transfer"
        assert len({thread["id"] for thread in editor.threads}) == len(editor.threads)


def test_an_editor_tells_the_goroutines_of_a_profile_apart(tmp_path):
    records = (f"1 @ 0x{n}\n#\t0x{n}\tmain.f{n}+0x1\t/x/a.go:{n}\n\n" for n in (1, 2))
    (tmp_path / "profile").write_text("goroutine profile: total 2\n" + "".join(records))
    with editing(tmp_path / "profile") as editor:
        editor.open()
        assert {editor.focus(t["id"])["name"] for t in editor.threads} == {"main.f1", "main.f2"}


def test_a_frame_of_c_is_not_said_to_have_no_variables():
    with editing(make("cgosegv")) as editor:
        variables = editor.children(editor.scope(editor.open(), "Locals"))
        assert "C code" in variables["(unknown)"]["value"]


def test_the_first_source_that_neovim_gets_is_the_one_at_fault():
    with editing(make("parked")) as editor:
        editor.ask("initialize", clientID="neovim")
        editor.ask("launch")
        frames = editor.ask("stackTrace", threadId=1)["stackFrames"]
        assert next(f["name"] for f in frames if "source" in f) == "main.(*Account).balance"


def test_an_editor_expands_and_evaluates_variables():
    with editing(make("values")) as editor:
        editor.open()
        thread = next(
            t
            for t in editor.threads
            if "main.arguments" in str(editor.ask("stackTrace", threadId=t["id"]))
        )
        frame = editor.ask("stackTrace", threadId=thread["id"])["stackFrames"]
        frame = next(f for f in frame if f["name"] == "main.arguments")
        owner = editor.children(editor.children(editor.scope(frame, "Locals"))["owner"])
        assert owner["Name"]["value"] == '"alice"'
        assert editor.children(owner["Tags"])["[1]"]["value"] == '"b"'
        assert editor.children(owner["Limits"])['"month"']["value"] == "900"
        assert (
            editor.ask("evaluate", expression="doubled == 2*n", frameId=frame["id"])["result"]
            == "true"
        )
        assert "nonsense" in editor.send("evaluate", expression="nonsense")["message"]
        package = editor.children(editor.scope(frame, "Globals"))
        assert all(name.startswith("main.") for name in package)
        assert editor.children(package["main.failure"])["Op"]["value"] == '"open"'
        assert editor.children(package["main.shape"])["Side"]["value"] == "4"
        assert package["main.noMap"]["variablesReference"] == 0
        assert "main.park" in editor.ask("evaluate", expression="gocore goroutines")["result"]
        listed = editor.ask("evaluate", expression="gocore objects main.Node --where Value > 998")
        expected = gocore("objects", make("values"), "main.Node", "--where", "Value > 998").stdout
        assert listed["result"] == expected
        refused = ["shrink -o small", "waits -o waits.txt", "heap --base -", "waits --force"]
        for line in *refused, "dap", "", "heap '":
            assert not editor.send("evaluate", expression=f"gocore {line}")["success"]


@pytest.mark.parametrize(
    "count", [2500, pytest.param(100_000, marks=pytest.mark.full("--all-releases"))]
)
def test_every_goroutine_is_on_one_page(count):
    dump = make("goroutines", args=[str(count)])
    with editing(dump) as editor:
        everyone = editor.scope(editor.open(), "Goroutines")
        total = everyone["indexedVariables"]
        assert count < total < count + 50
        ids = []
        for page in range(1, (total + 999) // 1000 + 1):
            editor.ask("evaluate", expression=f"gocore page {page}", context="repl")
            *threads, note = editor.ask("threads")["threads"]
            assert len(threads) <= 1000 and note["name"].startswith(f"page {page} of")
            assert editor.events["stopped"]["threadId"] == threads[0]["id"]
            ids += [thread["id"] for thread in threads]
        assert len(set(ids)) == len(ids) == total
        assert not editor.send("evaluate", expression=f"gocore page {page + 1}")["success"]
        (last,) = editor.children(everyone, filter="indexed", start=count, count=1).values()
        assert last["value"].startswith(f"goroutine {ids[count]} ")
        assert "main.worker" in editor.children(last)
        assert next(iter(editor.children(editor.children(everyone)["[1000:]"]))) == "[1000]"


def test_an_editor_can_cancel_a_question():
    with editing(quotes()) as editor:
        editor.open()
        # The first answer is more than a pipe holds, so the second request has to wait.
        for seq, command, arguments in (
            (100, "evaluate", {"expression": "main.quotes", "context": "clipboard"}),
            (101, "evaluate", {"expression": "gocore heap"}),
            (102, "cancel", {"requestId": 101}),
        ):
            message = {"seq": seq, "type": "request", "command": command, "arguments": arguments}
            editor.write(framed(json.dumps(message).encode()))
        # So is this. Once it is written, the server has read the cancelling.
        editor.write(framed(b'{"padding": "%s"}' % (b"x" * 900_000)))
        *responses, _ = (editor.response() for _ in range(4))
        assert [r["request_seq"] for r in responses] == [100, 101, 102]
        assert [r.get("message") for r in responses[1:]] == ["cancelled", None]
        assert "main.Quote" in editor.ask("evaluate", expression="gocore heap")["result"]


def test_an_editor_copies_a_whole_value_and_sees_where_frames_are_missing():
    with editing(make("values")) as editor:
        editor.open()
        copied = editor.ask("evaluate", expression="main.long", context="clipboard")["result"]
        assert copied == '"' + "0123456789" * 300 + '"'
    dump = make("stackoverflow")
    elided = max(g["frames_elided"] for g in report("goroutines", dump)["goroutines"])
    with editing(dump) as editor:
        editor.open()
        stack = editor.ask("stackTrace", threadId=editor.events["stopped"]["threadId"])
    assert sum(f"({elided} frames elided)" in f["name"] for f in stack["stackFrames"]) == 1


def test_the_dap_server_outlives_bad_messages():
    dump = make("parked")
    with editing() as editor:
        assert "initialize" in editor.send("threads")["message"]
        for data in (
            framed(b"{not json"),
            framed(b"[]"),
            framed(b""),
            framed(HUGE),
            b"Content-Length: 99999999999999999999999\r\n\r\n{}",
            b"Content-Length: -1\r\n\r\n{}",
            b'{"seq": 1}\n',
        ):
            editor.write(data)
            assert not editor.response()["success"]
            assert "initialize" in editor.send("launch")["message"]
        editor.ask("initialize")
        assert "only once" in editor.send("initialize")["message"]
        assert "launch" in editor.send("stackTrace", threadId=1)["message"]
        assert "coreFilePath" in editor.send("launch", program=str(dump.prog))["message"]
        for path in ("-", "/dev/stdin", str(dump.dir / "absent")):
            assert not editor.send("launch", coreFilePath=path)["success"]
        editor.ask("attach", coreFilePath=str(dump.core), program=str(dump.prog))
        editor.ask("configurationDone")
        for command, arguments in (
            ("stackTrace", {"threadId": 99999}),
            ("scopes", {"frameId": "1"}),
            ("variables", {"variablesReference": 2**40}),
            ("evaluate", {}),
            ("continue", {"threadId": 1}),
            ("setVariable", {}),
        ):
            assert not editor.send(command, **arguments)["success"]
        assert editor.focus(1)["name"] == "main.(*Account).balance"
