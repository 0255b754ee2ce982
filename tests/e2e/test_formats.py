"""Reports to attach: --redact, text that stays text, Markdown's size and the HTML page."""

import html.parser
import json
import re

import pytest

from harness import gocore, in_chromium, need, validate
from testcores import make, process

FORMATS = ("text", "json", "markdown", "html")
SECRET = "Zq7hunter2"
NUMBER = int.from_bytes(SECRET[:8].encode(), "big")
# As text, as an integer, as the address that is made of it, and as bytes in either order.
TRACES = [SECRET[:6], str(NUMBER), f"{NUMBER:,}", f"{NUMBER >> 24:x}", SECRET[:4].encode().hex()]
COMMANDS = [
    ("analyze", "--all", "--locals", "--leaks", "--heap", "--env"),
    ("goroutines", "--all", "--locals"),
    ("waits", "--all", "--leaks"),
    ("sched", "--all"),
    ("signals", "--all"),
    ("memory",),
    ("heap", "--all", "--tree"),
    ("heap", "--path", "main.account"),
    ("print", "main.byName"),
    ("print", "main.number"),
]
HOSTILE = (
    r'"<script>document.title=1</script><img src=x onerror=alert(1)>&amp;\x1b]0;x\x07\x1b[2J\r'
    r'\n```\n````\n</details>\n# Heading\n== Memory\n\u202e\u009b\xff\xc0\u00e9"'
)


def planted(death, secret=SECRET):
    stop = "abort" if death == "hang" else "crash"
    return make("secrets", args=[death, secret], env={"SECRET": secret}, stop=stop)


def output(dump, command, form, *options):
    return gocore(command[0], dump, *command[1:], "--format", form, *options, text=False).stdout


def traces_in(text):
    return [line for line in text.splitlines() if any(trace in line for trace in TRACES)]


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_no_command_lets_a_secret_past_redact(command):
    for form in FORMATS:
        text = output(planted("nil"), command, form, "--redact").decode()
        assert traces_in(text) == []
        if form == "json":
            assert validate(json.loads(text))["redacted"]


@pytest.mark.parametrize(
    "death", ["text", "error", "number", "chain", "index", "pointer", "fatal", "hang"]
)
def test_no_death_lets_a_secret_past_redact(death):
    dump = planted(death)
    assert traces_in(gocore("analyze", dump).stdout)
    for form in FORMATS:
        text = output(dump, COMMANDS[0], form, "--redact").decode()
        assert traces_in(text) == [] and "main.lockBoth" in text
        assert traces_in(output(dump, ("signals",), form, "--redact").decode()) == []
    for form in (*FORMATS, "jsonl", "telemetry"):
        assert traces_in(gocore("triage", dump.core, "--format", form, "--redact").stdout) == []
    assert traces_in(gocore("waits", dump, "--dot", "--redact").stdout) == []


def test_redact_keeps_the_runtimes_own_words_and_the_code():
    crash = json.loads(output(planted("nil"), ("analyze",), "json", "--redact"))["crash"]
    assert "nil pointer dereference" in crash["message"]
    assert crash["frame"]["function"] == "main.die" and crash["frame"]["line"] > 0
    assert (
        gocore("print", planted("nil"), "main.secret", "--raw", "--redact", status=2).stdout == ""
    )


def test_the_environment_is_shown_only_when_asked_for():
    for form in FORMATS:
        assert b"SECRET=" not in output(planted("nil"), ("analyze", "--all", "--locals"), form)
        assert f"SECRET={SECRET}".encode() in output(planted("nil"), ("analyze", "--env"), form)


class Page(html.parser.HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("form", FORMATS)
def test_hostile_text_stays_text(form):
    text = output(planted("text", HOSTILE), COMMANDS[0], form).decode("utf-8")
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", text)
    if form == "json":
        message = json.loads(text)["crash"]["message"]
        assert "\x1b[2J\r\n" in message and message.endswith("\u202e\x9b\\xff\\xc0\u00e9")
    elif form == "text":
        assert text.splitlines().count("== Memory") == 1 and r"\x1b[2J\r" in text
    else:
        if form == "markdown":
            text = process.run([need("cmark-gfm"), "--unsafe"], stdin=text)
        page = Page(text)
        assert "<img src=x onerror=alert(1)>&amp;" in page.text
        assert not page.attributes & {"src", "href", "onerror"}
        assert (page.tags.count("script"), page.tags.count("h1")) == (form == "html",) * 2
        assert page.tags.count("details") == text.count("</details>")


def crowd():
    """More distinct stacks than a page shows at first."""
    return make("bugs", args=["crowd", "2048"])


def test_markdown_fits_an_issue_with_the_verdict_first():
    text = gocore("goroutines", crowd(), "--all", "--format", "markdown").stdout
    assert 50000 < len(text) <= 65536 and "more lines did not fit" in text
    text = gocore("analyze", crowd(), "--all", "--format", "markdown").stdout
    assert len(text) <= 65536
    assert "nil pointer dereference" in text[: text.index("<details>")]
    assert "<summary>Memory" in text


@pytest.mark.full
def test_the_page_searches_folds_and_holds_groups_in_reserve(tmp_path):
    page = gocore("goroutines", crowd(), "--top", "9999", "--format", "html").stdout
    script = """
        const shown = () => [...document.querySelectorAll("details")].filter((d) => !d.hidden);
        const find = (words) => {
          const box = document.getElementById("search");
          box.value = words;
          box.dispatchEvent(new Event("input"));
          return [document.getElementById("found").textContent, shown().length];
        };
        const seen = { first: shown().length, rare: find("MAIN.valueof") };
        seen.common = find("main.branch");
        seen.cleared = find("");
        document.querySelector("main button").click();
        seen.more = shown().length;
        document.getElementById("fold").click();
        seen.open = shown().filter((d) => d.open).length;
        return seen;
    """
    seen = in_chromium(page, script, tmp_path)
    assert (seen["first"], seen["cleared"], seen["more"]) == (1000, ["", 1000], 1200)
    assert (seen["rare"], seen["common"][0], seen["open"]) == (["1 found", 1], "2,048 found", 0)


@pytest.mark.full
def test_the_page_draws_the_wait_graph_and_charts_and_runs_no_data(tmp_path):
    page = output(planted("text", HOSTILE), ("analyze", "--heap"), "html").decode()
    script = """
        const sizes = (selector) => [...document.querySelectorAll(selector)]
          .map((element) => element.getBoundingClientRect().width).filter((width) => width > 20);
        return { title: document.title, cycle: sizes("svg .node.alert").length,
                 charts: sizes(".bars, .icicle").length, images: document.images.length,
                 verdict: document.querySelector(".verdict").innerText };
    """
    seen = in_chromium(page, script, tmp_path)
    assert (seen["title"], seen["images"]) == ("gocore analyze prog", 0)
    assert seen["cycle"] >= 4 and seen["charts"] >= 2 and "main.die" in seen["verdict"]
