"""The C library's values, through a client of its public header."""

from harness import GOCORE
from testcores import make, process


def test_values_lists_and_codes():
    dump = make("orders")
    lines = process.run([GOCORE.parent / "tests/values_client", dump.core, dump.prog]).splitlines()
    found = dict(line.split(" ", 1) for line in lines)
    assert found.pop("referrer").startswith("[]*main.Order")
    assert found == {
        "zeta": f"500 {sum(i for i in range(1000) if i % 4 in (1, 2))}",
        "retained": "1",
        "field": "Tenant",
        "twice": "777",
        "key": "4",
        "codes": "1 2 4 3 6",  # usage, not found, nil, invalid, unmapped
        "first": '"zeta!"',
    }
