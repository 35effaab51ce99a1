"""Reading a column that a score needs, whether it is a predictor or not."""

from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.columns.column import Column
from cadrisk.columns.describe import as_numbers, describe
from cadrisk.config.column import ColumnConfig
from cadrisk.config.dataset import DatasetConfig
from cadrisk.reading.text import name_key


def read_source(cohort: Cohort, dataset: DatasetConfig, name: str, *, wanted_by: str) -> tuple[Column, Array]:
    """A column's description and its values, as a predictor has them.

    Args:
        cohort: The patients.
        dataset: What the user said about their columns.
        name: The column.
        wanted_by: The setting that names it, for a message.
    """
    table = cohort.table
    spelled = table.find(name)
    for column, values in zip(cohort.columns, cohort.X.T, strict=True):
        if column.name == spelled or (not spelled and name_key(column.name) == name_key(name)):
            return column, values
    name = table.require(name, wanted_by)
    declared = next(
        (said for key, said in dataset.columns.items() if table.find(key) == name), ColumnConfig()
    )
    column, values, _ = describe(table, name, declared, as_numbers(table, name), patient=cohort.patient)
    return column, values
