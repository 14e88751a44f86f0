"""What a plan refuses, or warns of, because of ScyllaDB's release or of the files' origin."""

import pytest
from tests.support.repositories import (
    KEY,
    TEXT,
    catalog,
    open_repository,
    publish,
    statement,
    table,
)

from messina.core.errors import MessinaError
from messina.recovery.table import cluster_schema
from messina.recovery.table.plan import make_plan, make_plans
from messina.recovery.table.request import Request

TABLE = table()
KEYSPACE = statement("keyspace", "ks", "CREATE KEYSPACE ks WITH durable_writes = true;")
TYPES = [
    statement("type", "zone", "CREATE TYPE ks.zone (name text);"),
    statement("type", "unused", "CREATE TYPE ks.unused (name text);"),
    statement("type", "Home", 'CREATE TYPE ks."Home" (zone frozen<zone>);'),
]
ROLE = (
    "CREATE ROLE app WITH HASHED PASSWORD = '$6$salt$hash' AND LOGIN = true AND SUPERUSER = false;"
)


@pytest.fixture
def repository(tmp_path):
    return open_repository(tmp_path)


@pytest.fixture
def plan(repository):
    def make(saved, live, name="ks.t", **asked):
        publish(repository, "1", saved)
        request = Request.parse(name, until="backup", confirm="prod", **asked)
        [made] = make_plans(repository, live, request, dry_run=True)
        return made

    return make


@pytest.mark.parametrize("version", ["6.2.3", "2025.1.10", "2025.2.4", "2025.3.4"])
@pytest.mark.parametrize("keyspace_is_lost", [False, True])
def test_no_restore_goes_into_tablets_that_could_lose_rows(plan, version, keyspace_is_lost):
    saved = catalog(TABLE, version=version, tablets=True)
    live = catalog(version=version, factor=0) if keyspace_is_lost else saved
    with pytest.raises(MessinaError, match=f"ScyllaDB {version} can drop rows"):
        plan(saved, live)


def test_such_a_release_restores_tablets_into_vnodes(plan):
    saved = catalog(TABLE, version="6.2.3", tablets=True)
    assert plan(saved, catalog(TABLE, version="6.2.3")).warnings == []


@pytest.mark.parametrize(
    ("clause", "refused"), [("'enabled': true", True), ("'enabled': false", False)]
)
def test_an_older_backup_tells_its_layout_by_its_text(plan, clause, refused):
    keyspace = statement("keyspace", "ks", f"CREATE KEYSPACE ks WITH tablets = {{{clause}}};")
    saved = catalog(TABLE, version="2025.1.9", statements=[keyspace])
    asked = (
        saved.model_copy(update={"tablet_keyspaces": None}),
        catalog(version="2025.1.9", factor=0),
    )
    if refused:
        with pytest.raises(MessinaError, match="can drop rows"):
            plan(*asked)
    else:
        assert plan(*asked).schema.create[0].count("'enabled': false") == 1


def test_a_keyspace_keeps_its_vnodes_where_tablets_are_the_default(plan):
    made = plan(catalog(TABLE, version="6.2.3", statements=[KEYSPACE]), catalog(factor=0))
    assert made.schema.create[0].endswith("durable_writes = true AND tablets = {'enabled': false}")


def test_a_newer_lines_backup_is_refused(plan):
    with pytest.raises(MessinaError, match=r"from ScyllaDB 2026\.2\.5, whose files 2026\.1\.11"):
        plan(catalog(TABLE, version="2026.2.5"), catalog(TABLE))


def test_a_newer_patchs_backup_is_taken(plan):
    assert plan(catalog(TABLE), catalog(TABLE, version="2026.1.2")).warnings == []


def with_column(spelling):
    typed = table(columns={"id": KEY, "v": TEXT.model_copy(update={"type": spelling})})
    definition = statement("table", "t", f"CREATE TABLE ks.t (id int, v {spelling});")
    return catalog(typed, statements=[KEYSPACE, *TYPES, definition])


@pytest.mark.parametrize("spelling", ["zone", 'frozen<"Home">', "map<int, frozen<zone>>"])
def test_a_user_type_is_not_loaded_into_another_keyspace(plan, spelling):
    saved = with_column(spelling)
    with pytest.raises(MessinaError, match="its column v has a user-defined type"):
        plan(saved, saved, into="other.t")


@pytest.mark.parametrize(("spelling", "into"), [("zone", "ks.copy"), ("list<text>", "other.t")])
def test_other_copies_are_allowed(plan, spelling, into):
    saved = with_column(spelling)
    assert plan(saved, saved, into=into).warnings == []


def test_a_scratch_copy_gets_only_the_types_that_it_needs(repository):
    publish(repository, "1", with_column('frozen<"Home">'))
    request = Request.parse("ks.t", into="ks.messina_scratch_drill")
    made = make_plan(repository, catalog(), request, dry_run=False)
    assert [text.split()[2] for text in made.schema.create[:-1]] == ['"ks".zone', '"ks"."Home"']


def test_a_scratch_name_is_not_a_users_to_take(plan):
    with pytest.raises(MessinaError, match="keeps for its own copies"):
        plan(catalog(TABLE), catalog(TABLE), into="ks.messina_scratch_drill")


def test_the_plan_names_the_roles_whose_passwords_6_2_cannot_take(plan):
    role = statement("role", "app", ROLE, keyspace=None)
    saved, live = catalog(TABLE, version="6.2.3", statements=[role]), catalog(version="6.2.3")
    assert "so app will have no password" in plan(saved, live, "*.*").warnings[0]
    [without] = cluster_schema.missing(saved, live, cluster_schema.ROLES)
    assert without.cql == "CREATE ROLE app WITH LOGIN = true AND SUPERUSER = false;"
    assert cluster_schema.missing(saved, catalog(), cluster_schema.ROLES) == [role]
