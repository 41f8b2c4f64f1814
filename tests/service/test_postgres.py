"""Servers that are not set up as a fresh one is."""

import stat
from pathlib import Path

import pytest
from service.scene import (
    ENDLESS,
    ISLANDS,
    assert_as_if_undisturbed,
    pause_and_confirm,
    submit,
    wait_for_log,
    wait_for_progress,
)
from support import output
from support.postgres import PASSWORD, free_port

import evod
from evod.store import lock

NAME = "naïve \N{RIGHTWARDS ARROW} 名"


def run_in_two_parts(url):
    for trials in 40, 80:
        evod.run(**ISLANDS, name=NAME, trials=trials, url=url, workers=0)
    assert_as_if_undisturbed(url, NAME, ISLANDS)


@pytest.mark.parametrize(
    "setting", ["extra_float_digits = 0", "client_encoding = LATIN1", """search_path = "Ann" """]
)
def test_a_servers_own_setting_changes_no_history(postgres, setting):
    name = (url := postgres.new_database()).rpartition("/")[2]
    postgres.execute(f'CREATE SCHEMA "Ann"; ALTER DATABASE {name} SET {setting}', name)
    run_in_two_parts(url)
    lab = evod.open(url)
    with lock.locked(lab.database):
        assert evod.open(url).daemon()


def test_sql_ascii_works_and_latin1_is_refused_before_anything_is_stored(postgres):
    run_in_two_parts(postgres.new_database("ENCODING SQL_ASCII TEMPLATE template0"))
    url = postgres.new_database("ENCODING LATIN1 TEMPLATE template0")
    with pytest.raises(evod.InputError, match=r"is in LATIN1.*ENCODING 'UTF8'"):
        submit(url, "a")


def test_of_several_hosts_the_one_that_answers_is_used(postgres):
    url = postgres.new_database().replace("@", f"@127.0.0.1:{free_port()},")
    lab = submit(url, "a")
    assert list(lab) == ["a"]
    assert "127.0.0.1,127.0.0.1" in repr(lab)
    assert PASSWORD not in output("status", "--url", f"{url}absent", code=2)


def test_the_daemon_waits_while_the_server_is_read_only(postgres, processes):
    def set_read_only(value):
        postgres.execute(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
        postgres.execute("SELECT pg_reload_conf()")

    lab = submit(url := postgres.new_database(), "a", **ISLANDS, trials=ENDLESS)
    daemon = processes.evod("start", "--url", url, "--workers", 1)
    wait_for_progress(lab, "a")
    set_read_only("on")
    try:
        wait_for_log(daemon, "the server is read-only. Nothing is lost")
        assert "the server is read-only" in output("pause", "a", "--url", url, code=1)
        assert list(lab) == ["a"]
    finally:
        set_read_only("off")
    wait_for_progress(lab, "a")
    pause_and_confirm(lab, "a")
    assert_as_if_undisturbed(url, "a", ISLANDS)


def test_a_backup_from_a_server_is_its_owners_alone(postgres):
    submit(postgres.new_database(), "a").backup("copy.db")
    assert stat.S_IMODE(Path("copy.db").stat().st_mode) == 0o600
