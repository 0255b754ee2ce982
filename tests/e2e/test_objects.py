"""`gocore objects` and the expression language, against what the program counted itself."""

import json

import pytest

from harness import gocore, report, validate
from testcores import make

CONDITIONS = {
    "Costly": 'Price > 400.5 && Tenant != "zeta"',
    "Late": "Wait >= 10*time.Minute || ID%7 == 0",
    "European": 'Customer != nil && Customer.Region == "EU"',
    "Numbered": r"matches(Tenant, `^eu-\d$`) && strings.HasPrefix(self.Tenant, Tenant[:2])",
    "Noted": "Note != nil",
}


def objects(*options, dump=None, status=0):
    return report("objects", dump or make("orders"), *options, status=status)


@pytest.mark.matrix("1.18", "1.27")
@pytest.mark.parametrize("variant", ["default", "stripped"])
def test_conditions_select_what_the_program_counted(go, variant):
    dump = make("orders", go, variant)
    everything = objects("main.Order", dump=dump)["objects"]
    assert sorted(o["fields"]["ID"] for o in everything) == list(range(1000))
    for name, condition in CONDITIONS.items():
        found = objects("main.Order", "--where", condition, dump=dump)
        assert len(found["objects"]) == found["object_summary"]["count"] == dump.facts[name], name


def test_a_condition_can_use_globals_and_constants():
    found = objects("Order", "--where", "State == Shipped && ID < main.limit")
    assert len(found["objects"]) == make("orders").facts["Shipped"]


def test_fields_are_expressions_and_come_as_data():
    fields = "ID, Customer.Region, Price*2, len(Payload), Tenant+`/x`, Customer"
    found = objects("*main.Order", "--where", "ID == 3 || ID == 10", "--fields", fields)["objects"]
    three, ten = sorted((o["fields"] for o in found), key=lambda f: f["ID"])
    assert three.pop("Customer")["value"] == {"Region": "US"}
    assert three == {
        "ID": 3,
        "Customer.Region": "US",
        "Price*2": 3,
        "len(Payload)": 16,
        "Tenant+`/x`": "eu-7/x",
    }
    assert ten["Customer.Region"] is None and ten["Customer"] is None


def test_groups_have_the_largest_first():
    groups = objects("main.Order", "--group-by", "Tenant")["object_groups"]
    assert [(g["value"], g["count"]) for g in groups][0] == ("zeta", 500)
    assert {g["value"]: g["count"] for g in groups} == {"zeta": 500, "acme": 250, "eu-7": 250}
    text = gocore("objects", make("orders"), "main.Order", "--group-by", "Tenant").stdout
    assert "1,000 live objects of main.Order" in text and '"zeta"' in text and "50.0%" in text


def test_equal_numbers_of_different_types_are_different_groups():
    groups = objects("main.Ticket", "--group-by", "Reason")["object_groups"]
    assert sorted(g["count"] for g in groups) == [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("kind", "condition", "count"),
    [
        ("main.Ticket", 'Tags["tier"] != "gold"', 5),
        ("main.Ticket", 'len("ab")*Weight == 400', 5),
        ("main.Flag", 'Set && Name == "set"', 1),
        ("main.Flag", "Set == false", 1),
        ("string", f'self == "{"long " * 9}"', 1),
    ],
)
def test_conditions_follow_go(kind, condition, count):
    summary = objects(kind, "--where", condition)["object_summary"]
    assert (summary["count"], summary["failures"]) == (count, 0)


@pytest.mark.parametrize("variant", ["default", "stripped"])
def test_names_of_generic_code_are_not_garbled(variant):
    text = gocore("heap", make("orders", variant=variant), "--all").stdout
    assert "Box[" in text and "%2e" not in text and "shape.shape" not in text


def test_objects_without_an_answer_are_counted_not_dropped():
    summary = objects("main.Order", "--where", 'Customer.Region == "EU"')["object_summary"]
    assert summary["count"] == make("orders").facts["European"]
    assert summary["failures"] == 100 and "is nil" in summary["first_failure"]


def test_sorting_by_retained_size():
    (largest,) = objects("main.Order", "--sort", "retained", "--top", "1")["objects"]
    assert largest["fields"]["ID"] == 777 and 2**20 < largest["retained"] < 2**20 + 1000


def test_garbage_adds_the_dead_and_marks_them():
    def serials(*options):
        found = objects("main.Receipt", "--where", "Serial >= 5000 && Serial < 5040", *options)
        return {o["fields"]["Serial"]: o["live"] for o in found["objects"]}

    assert serials() == dict.fromkeys(range(5000, 5040, 2), True)
    assert serials("--garbage") == {serial: serial % 2 == 0 for serial in range(5000, 5040)}


def test_a_type_without_objects_has_none():
    assert objects("main.State")["objects"] == []


@pytest.mark.parametrize("form", ["json", "text", "html"])
@pytest.mark.parametrize("options", [(), ("--group-by", "Tenant"), ("--fields", "Tenant")])
def test_redaction_leaves_no_values(form, options):
    arguments = ("objects", make("orders"), "main.Order", *options, "--format", form)
    assert "zeta" in gocore(*arguments).stdout
    assert "zeta" not in gocore(*arguments, "--redact").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (("main.Ordr",), 1, "main.Ordr"),
        (("main.Order", "--where", "Tenant = 1"), 2, "== to compare"),
        (("main.Order", "--where", "Tenant == 1"), 1, "does not take a string and a number"),
        (("main.Order", "--where", "ID"), 1, "no condition"),
        (("main.Order", "--where", "Tennant == `a`"), 1, "no field of main.Order"),
        (("main.Order", "--where", "Customer.Regin == `a`"), 1, "has no field Regin"),
        (("main.Ticket", "--where", "At == {Y: 1, Z: 1}"), 1, "does not take"),
        (("main.Order", "--fields", "Tenant.Size"), 1, "has no field Size"),
        (("main.Order", "--fields", "ID", "--group-by", "ID"), 2, "does not go with"),
    ],
)
def test_a_mistake_is_explained_in_json_too(arguments, status, cause):
    done = gocore("objects", make("orders"), *arguments, "--format", "json", status=status)
    assert cause in done.stderr and cause in validate(json.loads(done.stdout))["error"]


@pytest.mark.matrix("1.18", "1.27")
def test_any_comparable_value_is_a_key(go):
    expected = {
        'byPoint[main.Point{1, 2, "a"}]': "first",
        "byPoint[{Y: 2, X: 1}]": "unnamed",
        "byFloat[0.1] + byFloat[2]": "tenthtwo",
        "byArray[[2]int{3, 4}]": "array",
        "byAny[main.State(1)] + byAny[uint8(1)] + byAny[nil]": "statebytenothing",
        "byAny[main.Point{X: 5}] + byAny[Spot{X: 5}]": "pointspot",
        "byAny[1] + byAny[1.0]": "intfloat",
        "byArray[key]": [3, 4],
        "queue[…]": "next",
        "spare[beyond len]": "out",
        "byWave[complex(1, -2)]": "wave",
        "byWait[1m30s]": "wait",
        "byOrder[store.orders[3]]": "third",
        "byArray[…]": "array",
        "settings.Region": "any",
        "main.Store.callback.Path": "/done",
        "store.orders[8].ID/store.orders[2].ID-limit": -896,
    }
    values = report("print", make("orders", go), *expected)["values"]
    assert {value["expression"]: value["data"] for value in values} == expected


def test_one_failing_expression_of_several_makes_the_report_partial():
    dump = make("orders")
    document = report("print", dump, "limit", "main.Order.ID", status=3)
    assert document["value"]["data"] == 900
    assert "1000 live objects" in document["values"][1]["error"]
    assert gocore("print", dump.core, "limit", "limit+1").stdout == "limit = 900\nlimit+1 = 901\n"


def test_a_local_can_be_named_as_reports_name_it():
    dump = make("panicerr")
    for name in ("main.flush: batch", "batch of goroutine 1"):
        assert report("print", dump, name)["value"]["data"] == 7
