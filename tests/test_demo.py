import re

from pennylane_swaptest.cli import main


def test_demo(capsys):
    main(["demo"])
    out = capsys.readouterr().out
    assert float(re.search(r"Held-out accuracy: (\S+)", out)[1]) >= 0.95
    runs = re.findall(r"(\w+\.qubit) +(exact|\d+ shots).* in f (\S+)", out)
    assert len({run[:2] for run in runs}) == 4
    for _, kind, change in runs:
        assert (float(change) < 1e-9) == (kind == "exact")
    assert out.count("SWAP") >= 8 and "queries" in out
