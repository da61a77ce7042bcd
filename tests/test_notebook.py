"""A notebook, run by a real Jupyter kernel."""

import re
from base64 import b64decode

import nbclient
import nbformat

CELLS = {
    "search": """
import pandas, subnom_db
rings = [(f"{ring}<b>{n}", f"{ring}<b>{(n + 1) % 4}", 9000 + n) for ring in "abc" for n in range(4)]
edges = pandas.DataFrame(rings, columns=["source", "target", "amount"])
found = subnom_db.nominate(subnom_db.read_graph(edges, directed=True), [f"a<b>{n}" for n in range(4)], top=2)
found
""",
    "frames": """
ours, theirs = found.to_pandas(), found.to_polars()
edges, members = subnom_db.to_polars(found)
print(list(ours["rank"]), theirs["members"].list.len().to_list(), end=" ")
print(len(edges), len(members), len(found[:0].to_pandas()))
""",
    "match": "found[0]",
}


class Recorder(nbclient.NotebookClient):
    """Keeps what is shown while a cell runs, since a finished notebook holds only the last of it."""

    def process_message(self, message, cell, index):
        if message["msg_type"] == "update_display_data":
            self.updates.append(message["content"]["data"]["text/html"])
        return super().process_message(message, cell, index)


def test_results_become_frames_a_match_draws_itself_and_progress_shows(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS.values())))
    client = Recorder(notebook, timeout=900, resources={"metadata": {"path": tmp_path}})
    client.updates = []
    client.execute()
    search, frames, match = (cell.outputs for cell in notebook.cells)

    assert any("<progress" in each for each in client.updates) and client.updates[-1] == ""
    table = search[-1].data["text/html"]
    assert table.count("<tr>") == 3 and "<b>" not in table
    assert "".join(each.text for each in frames).strip() == "[1, 2] [4, 4] 8 8 0"
    picture = b64decode(re.search(r'base64,([^"]+)', match[-1].data["text/html"])[1]).decode()
    assert picture.count("Ring of 4") == 2 and picture.count("9,003") == 2 and "a&lt;b&gt;0" in picture
