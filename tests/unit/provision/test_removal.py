"""What a removal refuses before it asks any service."""

import pytest

from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.provision.tables import removal
from messina.provision.tables.restoring import Restoring
from messina.provision.tables.table_list import TableList

NAME = TableName("shop", "carts")


@pytest.mark.parametrize(
    ("entry", "refusal"),
    [("Shop.Carts", "is still in"), ("shop.*", "Exclude the table with !shop.carts")],
)
def test_a_table_that_the_inventory_lists_is_refused(entry, refusal):
    with pytest.raises(MessinaError, match=refusal):
        removal.refuse_listed(NAME, TableList([{"name": entry}]))


def test_one_that_is_excluded_is_not():
    removal.refuse_listed(NAME, TableList([{"name": "shop.*,!shop.carts"}, {"name": "shop.cart"}]))


def test_one_whose_restore_is_unfinished_is_refused():
    with pytest.raises(MessinaError, match=r"cannot be removed yet\. Finish it"):
        removal.remove(
            Settings(), removal.Request(NAME), Restoring({NAME: "Finish it."}), check=False
        )
