import psycopg
import pytest

from core.access.audience import Account, Audience, Place
from core.access.rules import Access, Clause, Grant
from core.gate.grants import granted_to_all
from core.gate.readers import identify
from core.gate.scope import open_scope
from ingest.sync.writes import store_accesses
from tests.support.company import ANN, BOB, CY, DEE, FILES, GUEST, WIKI
from tests.support.export import Export


def wiki(company, export, organization=None, **settings):
    export.save(company.folder / "wiki.zip")
    company.configure(organization, wiki=WIKI | settings)
    run = company.index()
    assert run.error is None
    return run


def readers(company, title):
    return {who for who in (ANN, BOB, CY, DEE, GUEST) if title in company.titles(who)}


def people():
    return Export().staff("ann", "bob", "cy", "dee")


@pytest.mark.parametrize("through_groups", [False, True])
def test_child_is_read_only_by_those_in_the_space_and_in_every_restriction(company, through_groups):
    export = people()
    layers = {"space": ["ann", "bob", "cy"], "parent": ["ann", "bob"], "child": ["bob", "cy", "dee"]}
    if through_groups:
        for name, members in layers.items():
            export.group(name, *members)
        layers = {name: [f"group:{name}"] for name in layers}
    export.space("DOC", *layers["space"]).page(1, "Home").page(2, "Parent", parent=1, view=layers["parent"])
    wiki(company, export.page(3, "Child", parent=2, view=layers["child"]).page(4, "Grandchild", parent=3))
    assert readers(company, "Home") == {ANN, BOB, CY}
    assert readers(company, "Parent") == {ANN, BOB}
    assert readers(company, "Child") == readers(company, "Grandchild") == {BOB}


def test_no_restriction_admits_the_space_and_an_unreadable_one_admits_nobody(company):
    export = people().space("DOC", "ann", "bob").page(1, "Open").page(2, "Edit only", edit=["ann"])
    wiki(company, export.page(3, "Unreadable", view=[]).page(4, "Orphan", parent=99))
    assert company.titles(BOB) == company.titles(ANN) == {"Open", "Edit only"}
    status = company.status("wiki")
    assert status.unreadable == 2
    assert "names nobody whom it admits" in " ".join(status.unreadable_reasons)
    assert "ancestor page 99: is missing from the export" in " ".join(status.unreadable_reasons)


def test_page_of_a_user_without_an_address_opens_once_they_are_linked(company):
    export = people().user("ghost").space("DOC", "anonymous").page(1, "Notes", view=["ghost"])
    wiki(company, export)
    assert readers(company, "Notes") == set()
    assert [user.name for user in company.status("wiki").unresolved_users] == ["ghost"]

    company.write("people.csv", "id,email\nghost,eve@acme.example\n")
    wiki(company, export, directory=["people.csv"])
    assert company.titles("eve@acme.example") == {"Notes"}
    assert readers(company, "Notes") == set()
    assert company.status("wiki").unresolved_users == []


def test_id_that_two_people_claim_links_to_neither(company):
    company.write("people.csv", f"id,email\nkey-ghost,{ANN}\nghost,{BOB}\nspook,{CY}\n")
    export = Export().user("ghost").user("spook").space("DOC", "ghost", "spook").page(1, "Notes")
    wiki(company, export, directory=["people.csv"])
    assert readers(company, "Notes") == {CY}
    assert f"claimed by {ANN} and {BOB}" in company.status("wiki").unresolved_users[0].problem


def test_nested_and_looping_groups_admit_their_members_until_they_leave(company):
    company.write("files/plan.md", "# Plan")
    company.configure(files=FILES | {"readers": ["group:Outer"], "directory": ["groups.csv"]})
    company.write("groups.csv", f"group,member\nouter,inner\ninner,outer\ninner,{ANN}\nouter,{BOB}\nother,{CY}\n")
    company.index()
    assert readers(company, "Plan") == {ANN, BOB}
    accounts = [Account(who) for who in (ANN, BOB, CY, DEE, GUEST)]
    with company.database.snapshot() as connection:
        alone = [reader for each in accounts for reader in identify(connection, company.settings(), [each])]
        assert identify(connection, company.settings(), accounts) == alone

    company.write("groups.csv", f"group,member\nouter,inner\ninner,outer\nouter,{BOB}\n")
    assert company.index().unchanged == 1
    assert readers(company, "Plan") == {BOB}


def test_groups_of_one_name_in_two_sources_are_different_groups(company):
    sources = {}
    for name, member in (("north", ANN), ("south", BOB)):
        company.write(f"{name}/a.md", f"# {name}")
        company.write(f"{name}.csv", f"group,member\nmembers,{member}\n")
        sources[name] = {"kind": "folder", "path": name, "readers": ["group:members"], "directory": [f"{name}.csv"]}
    company.write("all.csv", f"group,member\nmembers,{CY}\n")
    company.configure({"directory": ["all.csv"]}, **sources)
    company.index()
    assert readers(company, "north") == {ANN, CY}
    assert readers(company, "south") == {BOB, CY}


def test_member_that_is_both_a_user_and_a_group_is_neither_until_it_is_marked(company):
    export = people().user("ops", "ops@acme.example").group("ops", "bob").space("DOC", "group:oncall").page(1, "Rota")
    company.write("groups.csv", "group,member\noncall,ops\n")
    wiki(company, export, directory=["groups.csv"])
    assert company.titles(BOB) == company.titles("ops@acme.example") == set()
    assert "both a user and a group" in company.status("wiki").warnings[0]

    company.write("groups.csv", "group,member\noncall,group:ops\n")
    company.index()
    assert (company.titles(BOB), company.titles("ops@acme.example")) == ({"Rota"}, set())


def test_everyone_group_holds_all_employees_unless_its_members_are_known(company):
    def export():
        return people().space("DOC", "group:confluence-users").page(1, "Home")

    wiki(company, export())
    assert readers(company, "Home") == company.titles() == set()
    assert [group.name for group in company.status("wiki").unresolved_groups] == ["confluence-users"]

    wiki(company, export(), everyone=["Confluence-Users"])
    assert readers(company, "Home") == {ANN, BOB, CY, DEE}

    wiki(company, export().group("confluence-users", "ann"), everyone=["confluence-users"])
    assert readers(company, "Home") == {ANN}
    assert company.titles() == {"Home"}

    wiki(company, export().group("confluence-users"), everyone=["confluence-users"])
    assert readers(company, "Home") == set()


@pytest.fixture
def office(company):
    """One document for every employee, and one for Ann, Bob, Cy and a guest by name."""
    company.write("files/open.md", "# Open")
    company.write("named/named.md", "# Named")

    def configure(**organization):
        named = {"kind": "folder", "path": "named", "readers": [ANN, BOB, CY, GUEST]}
        company.configure(organization, files=FILES, named=named)
        assert [run.error for run in company.index()] == [None, None]

    configure()
    return configure


def test_guests_get_only_what_is_granted_to_them(company, office):
    assert company.titles(ANN) == company.titles("ANN@Acme.Example") == {"Open", "Named"}
    assert company.titles(GUEST) == company.titles(Account(ANN, guest=True)) == {"Named"}
    assert company.titles("x@sub.acme.example") == company.titles("x@acme.example.evil.example") == set()
    assert company.titles(Account(None)) == company.titles("acme.example") == set()


def test_directory_can_flag_guests_and_suspended_accounts(company, office):
    company.write("people.csv", f"id,email,status\n,{ANN},Guest\n,{BOB},suspended\n,{CY},active\n")
    office(directory=["people.csv"])
    assert [company.titles(who) for who in (ANN, BOB, CY)] == [{"Named"}, set(), {"Open", "Named"}]


def test_only_members_of_the_employees_group_are_employees(company, office):
    company.write("groups.csv", f"group,member\nstaff,payroll\npayroll,{ANN}\nstaff,{GUEST}\n")
    office(directory=["groups.csv"], employees="Staff")
    assert [company.titles(who) for who in (ANN, BOB, GUEST)] == [{"Open", "Named"}, {"Named"}, {"Named"}]

    office(employees="staff")
    assert company.titles(ANN) == {"Named"}
    assert "nobody counts as an employee" in company.status("files").warnings[0]


def test_alias_makes_two_addresses_one_person(company, office):
    assert company.titles("ann.lee@acme.example") == {"Open"}
    company.write("aliases.csv", f"id,email\n{ANN},ann.lee@acme.example\n{BOB},x@acme.example\n{BOB},y@acme.example")
    office(directory=["aliases.csv"])
    assert company.titles("ann.lee@acme.example") == company.titles(ANN) == {"Open", "Named"}
    assert company.titles("x@acme.example") == company.titles("y@acme.example") == {"Open"}
    assert company.titles(BOB) == set()


def test_deactivated_confluence_user_reads_nothing(company):
    wiki(company, Export().user("ann", ANN).user("bob", BOB, active=False).space("DOC", "anonymous").page(1, "Home"))
    assert readers(company, "Home") == {ANN, CY, DEE}


PRIVATE, PUBLIC = Place.PRIVATE_CHANNEL, Place.PUBLIC_CHANNEL


@pytest.mark.parametrize(
    ("setting", "place", "others", "expected"),
    [
        ("audience", PRIVATE, [Account(BOB)], {"Open", "Team"}),
        ("audience", PRIVATE, [Account(BOB), Account(CY)], {"Open"}),
        ("audience", PRIVATE, [Account(BOB), Account(GUEST)], {"Team"}),
        ("audience", PRIVATE, [Account(BOB, guest=True)], {"Team"}),
        ("audience", PRIVATE, [Account(BOB), Account(None)], set()),
        ("audience", PUBLIC, [Account(BOB)], {"Open"}),
        ("audience", PUBLIC, [Account(GUEST)], set()),
        ("audience", PUBLIC, [Account(None)], set()),
        ("audience", Place.UNSAFE, [], set()),
        ("org_wide", PRIVATE, [Account(BOB)], {"Open"}),
        ("org_wide", PRIVATE, [Account(GUEST)], set()),
    ],
)
def test_channel_gets_what_each_of_its_readers_may_read(company, setting, place, others, expected):
    export = people().user("gil", GUEST).group("one", "ann", "gil").group("two", "bob")
    export.space("DOC", "anonymous").page(1, "Open").page(2, "Own", view=["ann"])
    export.space("TEAM", "group:one", "group:two").page(3, "Team", space="TEAM").save(company.folder / "wiki.zip")
    company.configure({"channel_answers": setting}, wiki=WIKI)
    company.index()
    assert company.titles(Audience(Account(ANN), place, tuple(others))) == expected


def test_guest_in_a_public_channel_lets_through_what_both_they_and_every_employee_may_read(company):
    export = people().user("gil", GUEST).space("DOC", "anonymous").page(1, "Staff")
    wiki(company, export.space("BOTH", "anonymous", "gil").page(2, "Both", space="BOTH"))
    assert company.titles(Audience(Account(ANN), PUBLIC, (Account(GUEST),))) == {"Both"}


def test_account_is_known_by_its_object_id_or_sign_in_name_unless_they_name_two_people(company, office):
    company.write("ids.csv", f"id,email\nid-ann,{ANN}\nu1@corp.example,{ANN}\nid-bob,{BOB}\n")
    office(directory=["ids.csv"])
    for account in (Account(None, aliases=("ID-ANN",)), Account("new@acme.example", aliases=("u1@corp.example",))):
        assert company.titles(account) == {"Open", "Named"}
    assert company.titles(Account(None, aliases=("id-unknown",))) == set()
    assert company.titles(Account(ANN, aliases=("id-bob", "u1@corp.example"))) == set()


def test_one_members_groups_do_not_help_another(company):
    export = people().group("all", "ann", "bob").space("DOC", "group:all").page(1, "Home")
    wiki(company, export, everyone=["all"])
    assert company.titles(Audience(Account(ANN), Place.PRIVATE_CHANNEL, (Account(BOB),))) == {"Home"}
    assert company.titles(Audience(Account(ANN), Place.PRIVATE_CHANNEL, (Account(CY),))) == set()
    assert company.titles(Audience(Account(CY), Place.PUBLIC_CHANNEL, (Account(ANN),))) == set()


def test_hundred_restricted_ancestors_all_apply(company):
    export = people().space("DOC", "anonymous")
    for id in range(1, 101):
        export.page(id, f"Level {id}", parent=id - 1 or None, view=["ann"] if id == 70 else ["ann", "bob"])
    wiki(company, export)
    assert (len(company.titles(ANN)), len(company.titles(BOB))) == (100, 69)


def test_each_clause_counts_however_many_there_are(company):
    def access(clauses, unheld):
        names = [["other"] if number == unheld else ["own", "also own"] for number in range(clauses)]
        return Access(tuple(Clause(origin=str(n), grants=frozenset(map(Grant, own))) for n, own in enumerate(names)))

    sizes = [1, 2, 31, 32, 33, 62, 63, 64, 65, 129]
    allowed = [access(size, None) for size in sizes]
    denied = [access(size, unheld) for size in sizes for unheld in range(size)]
    wiki(company, people().space("DOC", "anonymous").page(1, "Home"))
    with company.database.transaction() as connection:
        ids = store_accesses(connection, "wiki", allowed + denied)
        assert granted_to_all(connection, [frozenset({"own", "also own"})]) == {ids[each] for each in allowed}
    assert [len(each.clauses) for each in allowed] == sizes


@pytest.mark.parametrize("query", ["SELECT text FROM passage", "SELECT title FROM document", "SELECT title FROM item"])
def test_reader_role_sees_only_the_scope_even_when_a_query_forgets_it(company, office, query):
    with open_scope(company.database, company.settings(), Audience(Account(DEE))) as scope:
        assert [row[0].lower() for row in scope.read(query)] == ["open"]
    with psycopg.connect(company.environment["REFDESK_DATABASE_URL"]) as connection:
        assert len(connection.execute(query).fetchall()) == 2
        connection.execute("SET ROLE refdesk_reader")
        assert connection.execute(query).fetchall() == []


def test_size_of_a_scope_does_not_follow_the_accesses_that_came_and_went(company):
    company.database.run("ALTER TABLE access ALTER id RESTART WITH 50000000")
    export = people().space("DOC", "anonymous")
    for id in range(1, 21):
        export.page(id, f"{id}", view=["ann"] if id % 3 else ["bob"])
    wiki(company, export)
    for who, expected in ((ANN, [id for id in range(1, 21) if id % 3]), (BOB, [*range(3, 21, 3)]), (CY, [])):
        with open_scope(company.database, company.settings(), Audience(Account(who))) as scope:
            assert sorted(int(title) for (title,) in scope.read("SELECT title FROM document")) == expected
            assert {id for (id,) in scope.read("SELECT id FROM access")} == scope.accesses
            [(setting,)] = scope.read("SELECT current_setting('refdesk.scope')")
            assert len(setting) <= 2 + 20 * len(scope.accesses)


def test_login_that_cannot_see_which_source_an_access_has_is_admitted_to_nothing(company, office):
    for force, titles in (("FORCE", set()), ("NO FORCE", {"Open", "Named"})):
        company.database.run(f"ALTER TABLE access {force} ROW LEVEL SECURITY")
        assert company.titles(ANN) == titles


def test_scope_does_not_outlive_its_transaction(company, office):
    for _ in range(12):
        assert company.titles(ANN)
        with company.database.transaction() as connection:
            assert connection.execute("SELECT current_user").fetchone()[0] == "refdesk"
            connection.execute("SET LOCAL ROLE refdesk_reader")
            assert connection.execute("SELECT text FROM passage").fetchall() == []


@pytest.mark.parametrize("table", ["staged", "question", "directory", "holding"])
def test_reader_role_cannot_open_the_other_tables(company, table):
    assert company.database.run(f"SELECT * FROM {table}") == []
    with (
        pytest.raises(psycopg.errors.InsufficientPrivilege),
        open_scope(company.database, company.settings(), Audience(Account(ANN))) as scope,
    ):
        scope.read(f"SELECT * FROM {table}")
