"""A bad configuration is refused by name, before the server starts."""

import socket

import pytest

from oraclust.client import connect
from oraclust.errors import InvalidInput, Unavailable
from oraclust.server import serve_in_background

SOURCE = '[sources.s]\nkind = "file"\npath = "items.csv"\nlabel_column = "label"\n'


def started(folder, text):
    (folder / "items.csv").write_text("id,x,label\na,1,yes\na,2,no\n")
    (folder / "oraclust.toml").write_text(text)
    return serve_in_background(folder / "oraclust.toml")


def test_paths_start_from_the_file_and_variables_from_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("PRICE", "0.25")
    with (
        started(tmp_path, SOURCE + 'price = "${PRICE}"') as server,
        connect(server.address) as client,
    ):
        assert str(client.source("s").price) == "0.25"
    assert (tmp_path / "oraclust.db").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('listen = "0.0.0.0:0"', "only on loopback"),
        ('listen = "[::]:0"', "only on loopback"),
        ('listen = "127.0.0.1"', "listen must be like"),
        ('listen = "127.0.0.1:70000"', "listen must be like"),
        ('lisen = "x"', "lisen: unknown key"),
        ("listen = ", "not TOML"),
        ('ledger = "sqlite:///:memory:"', "ledger must be like"),
        ('ledger = "mysql://user:secret@host/db"', "ledger must be like"),
        ('ledger = "sqlite:///absent/ledger.db"', "does not exist"),
        ('ledger = "${UNSET_VARIABLE}"', "UNSET_VARIABLE, which is not set"),
        ('[sources.s]\nkind = "fil"', r"kind must be one of \['bandit', 'file'"),
        ('[sources.s]\nkind = "file"', "path: Field required"),
        (SOURCE + 'token = "secret"', "sources.s: token: unknown key"),
        (SOURCE + 'price = "-1"', "price must be an amount"),
        (SOURCE + 'price = "0.0000001"', "six decimals"),
        (SOURCE + 'id_column = "id"', "row 1 .* 'a' is a duplicate of row 0"),
        (SOURCE + 'id_column = "label"', "both the id and the label"),
        (SOURCE.replace('"label"', '"class"'), "no column 'class'"),
        (SOURCE.replace("items", "absent"), "no file"),
    ],
)
def test_a_bad_configuration(tmp_path, text, message):
    with pytest.raises(InvalidInput, match=message) as caught, started(tmp_path, text):
        pass
    assert "secret" not in str(caught.value)


def test_a_busy_port(tmp_path):
    with started(tmp_path, "") as first:
        listen = first.address.replace("127.0.0.1", "localhost")
        with (
            pytest.raises(Unavailable, match="port is busy"),
            started(tmp_path, f'listen = "{listen}"\nledger = "sqlite:///second.db"'),
        ):
            pass


def test_a_ledger_that_is_another_file_is_left_alone(tmp_path):
    with (
        pytest.raises(Unavailable, match="not a database"),
        started(tmp_path, 'ledger = "sqlite:///items.csv"'),
    ):
        pass
    assert (tmp_path / "items.csv").read_text().startswith("id,x,label")


def test_an_absent_database_is_named_without_its_password(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        text = f'ledger = "postgresql://me:secret@127.0.0.1:{closed.getsockname()[1]}/db"'
        with pytest.raises(Unavailable, match="refused") as caught, started(tmp_path, text):
            pass
    assert "secret" not in str(caught.value)
