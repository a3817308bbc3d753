from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from core.db import migrate as module
from core.db.migrate import migrate, migrations
from core.errors import RefdeskError
from tests.support.company import wait_for


def versions(url):
    with psycopg.connect(url) as connection:
        return [row[0] for row in connection.execute("SELECT version FROM migration ORDER BY 1")]


def test_processes_that_start_together_migrate_once(servers):
    url = servers.new_database("template1")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(migrate, [url] * 6))
    assert versions(url) == list(range(1, len(migrations()) + 1))


def test_database_of_a_newer_release_is_refused(servers, monkeypatch):
    url, known = servers.new_database(), migrations()
    with monkeypatch.context() as patch:
        patch.setattr(module, "migrations", lambda: [*known, "CREATE TABLE later ()"])
        migrate(url)
    with pytest.raises(RefdeskError, match=r"newer Refdesk.*Upgrade"):
        migrate(url)
    assert versions(url)[-1] == len(known) + 1


def test_migration_that_fails_changes_nothing(servers, monkeypatch):
    url, known = servers.new_database(), migrations()
    monkeypatch.setattr(module, "migrations", lambda: [*known, "CREATE TABLE later ()", "SELECT 1 / 0"])
    with pytest.raises(psycopg.errors.DivisionByZero):
        migrate(url)
    assert versions(url)[-1] == len(known)


def test_migration_that_waits_for_a_table_lets_questions_pass_and_tries_again(servers, monkeypatch, caplog):
    url, known = servers.new_database(), migrations()
    monkeypatch.setattr(module, "migrations", lambda: [*known, "ALTER TABLE document ADD later integer"])
    monkeypatch.setattr(migrate.retry, "sleep", lambda _: None)
    with ThreadPoolExecutor(1) as pool:
        with psycopg.connect(url) as backup, psycopg.connect(url, autocommit=True) as question:
            backup.execute("SELECT FROM document")
            upgrade = pool.submit(migrate, url)
            wait_for(lambda: question.execute("SELECT true FROM pg_locks WHERE NOT granted").fetchall())
            assert question.execute("SELECT count(*) FROM document").fetchall() == [(0,)]
            wait_for(lambda: "The upgrade waits" in caplog.text)
        upgrade.result()
    assert versions(url)[-1] == len(known) + 1


def test_missing_pgvector_is_named_with_its_remedy(servers):
    with pytest.raises(RefdeskError, match="CREATE EXTENSION vector"):
        migrate(servers.new_database("template0"))


def test_owner_without_createrole_works_once_the_reader_role_is_granted(servers):
    servers.as_superuser("CREATE ROLE plain LOGIN")
    url = servers.new_database("template1", owner="plain")
    with pytest.raises(RefdeskError, match='GRANT refdesk_reader TO "plain"'):
        migrate(url)
    servers.as_superuser("GRANT refdesk_reader TO plain")
    migrate(url)
    assert versions(url)


def test_refdesk_is_no_superuser(company):
    assert company.database.run("SELECT rolsuper FROM pg_roles WHERE rolname = current_user") == [(False,)]


def test_first_releases_hnsw_index_goes_and_its_vectors_are_left_to_be_packed(servers, monkeypatch):
    url, known = servers.new_database("template1"), migrations()
    with monkeypatch.context() as patch:
        patch.setattr(module, "migrations", lambda: known[:1])
        migrate(url)
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("ALTER TABLE embedding DROP CONSTRAINT embedding_passage_id_fkey")
        connection.execute("INSERT INTO embedding SELECT id, 1, 'm', '[1,0]' FROM generate_series(1, 3) AS id")
        connection.execute(
            "CREATE INDEX embedding_graph_0a ON embedding USING hnsw ((vector::halfvec(2)) halfvec_ip_ops)"
        )
        migrate(url)
        state = "SELECT to_regclass('embedding_graph_0a'), (SELECT count(*) FROM embedding), up_to FROM vector_backlog"
        assert connection.execute(state).fetchall() == [(None, 3, 3)]
