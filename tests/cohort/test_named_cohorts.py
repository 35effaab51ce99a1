import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from cadrisk.cohort.load import load_cohort
from cadrisk.config.compose import compose
from cadrisk.reading.download import cells_digest
from cadrisk.reading.files import read_table
from helpers import QUICK, cadrisk, patients


def named(name):
    return load_cohort(compose([f"dataset={name}"]).config.dataset)


def test_the_uci_cohorts():
    uci = named("uci")
    sizes = {
        site: (int((uci.site == site).sum()), int(uci.y[uci.site == site].sum())) for site in set(uci.site)
    }
    assert sizes == {
        "Cleveland": (303, 139),
        "Hungary": (294, 106),
        "Switzerland": (123, 115),
        "VA Long Beach": (200, 149),
    }
    assert len(uci.columns) == 13 and uci.patients == 918
    assert np.isnan(uci.X[uci.site == "Switzerland", uci.position("chol", "")]).all()
    assert named("uci_as_published").patients == 920
    assert np.bincount(named("cleveland").y).tolist() == [164, 139]
    assert np.bincount(named("uci_severity").y).tolist() == [223, 159, 109, 135]


def test_the_z_alizadeh_cohorts(reference):
    reference("z-alizadeh/Z-Alizadeh sani dataset.xlsx")
    reference("z-alizadeh/extention of Z-Alizadeh sani dataset.xlsx")
    cohort, vessels = named("z_alizadeh"), named("z_alizadeh_vessels")
    groups = compose(["dataset=z_alizadeh"]).config.dataset.groups
    assert np.bincount(cohort.y).tolist() == [87, 216]
    assert [len(group) for group in groups.values()] == [17, 14, 7, 17]
    assert [name for group in groups.values() for name in group] == list(cohort.table.cells)[:-1]
    assert vessels.y.sum() == 177 + 119 + 114 and vessels.columns == cohort.columns


def packed(table):
    workbook, archive = io.BytesIO(), io.BytesIO()
    table.to_excel(workbook, index=False)
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("cohort.xlsx", workbook.getvalue())
    return archive.getvalue()


@pytest.fixture
def download(tmp_path, monkeypatch):
    """Runs a study whose cohort comes from a loopback server, which answers as the path says."""
    monkeypatch.setenv("CADRISK_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    replies = {
        "/good": packed(patients()),
        "/other": packed(patients(seed=1)),
        "/page": b"<html>Moved</html>",
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = replies.get(self.path, replies["/good"])
            self.send_response(404 if self.path == "/gone" else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:2000] if self.path == "/cut" else body)

        def log_message(self, *_):
            pass

    patients().to_excel("published.xlsx", index=False)
    cells = cells_digest(read_table(Path("published.xlsx"), ["cad"]))
    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def run(path, offline=False):
        if offline:
            server.shutdown()
            server.server_close()
        source = (
            f"dataset.download.url=http://127.0.0.1:{server.server_port}{path}",
            f"dataset.download.cells={cells}",
        )
        return cadrisk("run", "dataset.path=z/cohort.xlsx", "dataset.target=cad", *source, *QUICK)

    yield run
    server.shutdown()
    server.server_close()


def test_a_download_is_checked_and_kept(download):
    assert download("/good").status == 0
    assert download("/good", offline=True).status == 0
    patients(seed=2).to_excel("data/z/cohort.xlsx", index=False)
    assert download("/good").refused("does not hold the published cohort")


@pytest.mark.parametrize("reply", ["/cut", "/other", "/page", "/gone", "/offline"])
def test_a_bad_download_says_which_file_to_put_where_and_keeps_nothing(reply, download):
    assert download(reply, offline=reply == "/offline").refused(reply, str(Path("data/z/cohort.xlsx")))
    assert not [path for path in Path("data").rglob("*") if path.is_file()]
