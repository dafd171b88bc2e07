"""Statements against an independent computation, and what a statement may not do."""

from collections import Counter
from datetime import date

import pytest

from citeloop.errors import InvalidInputError
from citeloop.knowledge.base import KnowledgeBase
from citeloop.knowledge.sync import sync_folder
from citeloop.schemas import Owner
from tests.collection.conftest import CUSTOMERS, ORDERS

both_files = pytest.mark.parametrize(
    "table", ["sales/orders.xlsx", "sales/orders.xlsx#2025", "sales/export.csv"]
)
ENDLESS = 'SELECT sum(hash(range)) FROM "sales/export.csv", range(1e15::bigint)'


def revenue_by(key, orders=ORDERS):
    cents = Counter()
    for order in orders:
        cents[key(order)] += order.cents
    return [[name, amount / 100] for name, amount in sorted(cents.items())]


def view_with(office, **limits):
    return KnowledgeBase(office.settings.replace(**limits)).view(Owner())


@both_files
def test_groups_and_a_filter_by_date(office, table):
    sql = f"""SELECT region, sum("Revenue") FROM "{table}"
        WHERE "Day" >= '2025-04-01' GROUP BY 1 ORDER BY 1"""

    later = [order for order in ORDERS if order.day >= date(2025, 4, 1)]
    assert office.client.query_tables(sql).rows == revenue_by(lambda order: order.region, later)


@both_files
def test_a_join_of_two_files_on_codes_with_leading_zeros(office, table):
    result = office.client.query_tables(
        f'WITH names AS (FROM "sales/customers.csv") SELECT "Name", sum("Revenue") FROM "{table}" '
        'JOIN names USING ("Customer") GROUP BY 1 ORDER BY 1'
    )

    assert result.rows == revenue_by(lambda order: CUSTOMERS[order.customer])
    assert set(result.documents) == {"sales/customers.csv", table.partition("#")[0]}


def test_a_sheets_total_row_is_not_added_and_the_result_says_so(office):
    result = office.client.query_tables('SELECT count(*), sum(revenue) FROM "sales/orders.xlsx"')

    assert result.rows == [[len(ORDERS), sum(order.cents for order in ORDERS) / 100]]
    assert result.notes == ["\"sales/orders.xlsx#2025\": Its own totals are left out: 'Total'."]


def test_text_is_compared_without_its_case(office):
    sql = """SELECT target FROM "sales/orders.xlsx#targets" WHERE region = 'north'"""

    assert office.client.query_tables(sql).rows == [[300]]


@pytest.mark.parametrize(
    ("sql", "listed"),
    [
        ("SELECT * FROM orders", '"sales/export.csv", "sales/keys.csv", "sales/orders.xlsx#2025"'),
        ('SELECT * FROM "sales/orders.xlsx#2024"', '"sales/orders.xlsx#Targets"'),
        ('SELECT price FROM "sales/export.csv"', '"Day" DATE, "Revenue" DECIMAL'),
        ("SELECT FROM WHERE", "syntax error"),
    ],
)
def test_an_error_lists_what_there_is(office, sql, listed):
    with pytest.raises(InvalidInputError) as refusal:
        office.client.query_tables(sql)

    assert listed in str(refusal.value)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM read_text('{file}'), \"sales/export.csv\"",
        "SELECT * FROM '{file}'",
        "SELECT * FROM query('FROM read_csv(''{file}'')'), \"sales/export.csv\"",
        "SELECT (SELECT count(*) FROM glob('{folder}/*')) FROM \"sales/export.csv\"",
        "COPY \"sales/export.csv\" TO '{folder}/copy.csv'",
        "SELECT 1 FROM \"sales/export.csv\"; COPY (SELECT 1) TO '{folder}/copy.csv'",
        "ATTACH '{folder}/copy.db'",
        "LOAD '{file}'",
        'DELETE FROM "sales/export.csv"',
        "SET enable_external_access = true",
    ],
)
def test_a_statement_cannot_read_a_file_load_or_write(office, sql, tmp_path):
    (file := tmp_path / "private.csv").write_text("a,b\n1,2\n")

    with pytest.raises(InvalidInputError) as refusal:
        office.client.query_tables(sql.format(file=file, folder=tmp_path))

    assert refusal.value.code == "bad_statement"
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize(
    ("sql", "limit", "setting"),
    [
        (ENDLESS, {"sql_timeout": 0.5}, "CITELOOP_SQL_TIMEOUT"),
        (
            'SELECT repeat("Region", 100000000) FROM "sales/export.csv"',
            {"sql_memory_mb": 100},
            "CITELOOP_SQL_MEMORY_MB",
        ),
    ],
)
def test_a_statement_is_stopped_at_its_limits(office, sql, limit, setting):
    with pytest.raises(InvalidInputError, match=setting):
        view_with(office, **limit).query_tables(sql)


def test_a_cut_off_result_says_so(office):
    result = view_with(office, sql_max_rows=7).query_tables('FROM "sales/export.csv"')

    assert (len(result.rows), result.truncated) == (7, True)
    assert not office.client.query_tables('FROM "sales/export.csv"').truncated


def test_tables_follow_their_file_through_an_edit_a_rename_and_a_sweep(settings):
    settings = settings.replace(index_grace=0)
    view, file = KnowledgeBase(settings).view(Owner()), settings.data / "a.csv"
    for amount in (5, 6):
        file.write_text(f'Item,"Say ""cost"""\nRope,{amount}\nTar,1\n')
        sync_folder(settings)
    file.rename(settings.data / 'b #1 "new".csv')
    sync_folder(settings)
    sync_folder(settings)

    assert view.query_tables('SELECT sum("Say ""cost""") FROM "b #1 ""new"".csv"').rows == [[7]]
    assert [table.name for table in view.tables().items] == ['b #1 "new".csv']
