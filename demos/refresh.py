"""Run the notebooks again, and store their outputs: ``python demos/refresh.py [NOTEBOOK ...]``.

Unlike ``jupyter execute --inplace``, it stores no timestamps. What a cell writes to standard
error, such as a warning or a progress bar, is shown here and is not stored.
"""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

for path in sys.argv[1:] or sorted(Path(__file__).parent.glob("*.ipynb")):
    print(path, flush=True)
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, record_timing=False, coalesce_streams=True).execute()
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        for output in list(cell.get("outputs", [])):
            widget = "application/vnd.jupyter.widget-view+json" in output.get("data", {})
            if widget or output.get("name") == "stderr":
                print(output.get("text", ""), file=sys.stderr)
                cell.outputs.remove(output)
    nbformat.write(notebook, path)
