"""The example, and entries of the Protein Data Bank from a server of the test's own."""

from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from unittest.mock import Mock

import pytest
import requests

from foldhop import InputError
from foldhop.io import example_path
from input_files import assert_close, ca_in, load, villin


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A loopback server. It answers from `pages`, hangs up on a `None`, and records `asked`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            if self.path not in server.pages:
                self.send_error(404)
            elif (page := server.pages[self.path]) is not None:
                self.send_response(200)
                self.end_headers()
                self.wfile.write(page)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        villin().save(tmp_path / "entry.cif")
        server.entry = (tmp_path / "entry.cif").read_bytes()
        server.pages, server.asked = {}, []
        monkeypatch.setenv("FOLDHOP_PDB_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("FOLDHOP_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_example_is_villin_without_its_solvent():
    assert_close(load(example_path("villin")).ca_nm, ca_in(villin())[0])
    with pytest.raises(InputError, match="no example 'vilin'; choose from villin"):
        example_path("vilin")


def test_an_entry_is_downloaded_once(mirror, capfd):
    mirror.pages["/2HBA.cif"] = mirror.entry
    for location in ("pdb:2HBA", "PDB:2hba"):
        structure = load(location, residues="1-20")
        assert (structure.name, len(structure)) == ("2HBA", 20)
    assert mirror.asked == ["/2HBA.cif"]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "pages", [{}, *({"/2HBA.cif": page} for page in (None, b"", b"<html>Log in</html>"))], ids=str
)
def test_a_failed_download_is_explained_and_not_kept(mirror, pages):
    mirror.pages = pages
    with pytest.raises(InputError, match=r"cannot download .*2HBA\.cif .*give a file in its place"):
        load("pdb:2HBA")
    mirror.pages = {"/2HBA.cif": mirror.entry}
    assert len(load("pdb:2HBA")) == 35


@pytest.mark.parametrize("failure", [requests.ConnectionError, requests.ReadTimeout])
def test_no_network_is_said_in_a_line(mirror, monkeypatch, failure):
    monkeypatch.setattr(requests, "get", Mock(side_effect=failure("HTTPSConnectionPool(...)")))
    with pytest.raises(InputError, match=r"2HBA\.cif \(no answer: \w+\); check the network"):
        load("pdb:2HBA")


@pytest.mark.parametrize("code", ["", "2HB", "2HBA_A", "ABCD", "../2HBA"])
def test_a_bad_code_asks_for_nothing(mirror, code):
    with pytest.raises(InputError, match="not a PDB code"):
        load(f"pdb:{code}")
    assert mirror.asked == []
