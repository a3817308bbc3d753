from psycopg_pool import ConnectionPool

from core.db import database


def backend_of(company):
    return company.database.run("SELECT pg_backend_pid() AS pid")[0].pid


def test_connection_that_the_server_ended_a_moment_after_its_check_is_replaced(company, servers, monkeypatch):
    monkeypatch.setattr(database, "_TRUSTED_SECONDS", 1000)
    ended = {backend_of(company) for _ in range(5)}
    for pid in ended:
        servers.as_superuser(f"SELECT pg_terminate_backend({pid}, 30000)")
    assert ended.isdisjoint(backend_of(company) for _ in range(5))


def test_quiet_connection_gets_a_round_trip_only_when_its_last_is_old(company, monkeypatch):
    checked = []
    monkeypatch.setattr(ConnectionPool, "check_connection", checked.append)
    monkeypatch.setattr(database, "_TRUSTED_SECONDS", 1000)
    assert len({backend_of(company) for _ in range(20)}) >= len(checked)
    checked.clear()
    monkeypatch.setattr(database, "_TRUSTED_SECONDS", 0)
    for _ in range(20):
        backend_of(company)
    assert len(checked) == 20
