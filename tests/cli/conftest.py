import pytest

from obbycli.main import main


@pytest.fixture
def obby(monkeypatch, capsys, tmp_path):
    """Runs a command in an empty folder, and gives its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["obby", *arguments])
        with pytest.raises(SystemExit) as caught:
            main()
        return (caught.value.code, *capsys.readouterr())

    return run
