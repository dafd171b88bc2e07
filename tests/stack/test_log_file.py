from citeloop.stack import log_file


def test_a_log_rotates_while_it_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(log_file, "LOG_BYTES", 10)
    log = log_file.LogFile(tmp_path / "api.log")
    for number in range(7):
        log.write(f"line {number}\n")

    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "api.old": "line 4\nline 5\n",
        "api.log": "line 6\n",
    }
