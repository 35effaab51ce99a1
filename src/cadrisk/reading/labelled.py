"""SPSS, Stata and SAS files, whose numbers may stand for dates, levels or missing values."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cadrisk.errors import UserError
from cadrisk.findings import stop
from cadrisk.reading.limits import check_size
from cadrisk.reading.table import Table, from_frame
from cadrisk.reading.value_labels import apply_labels

PACKAGES = {".sav": "SPSS", ".zsav": "SPSS", ".dta": "Stata", ".sas7bdat": "SAS", ".xpt": "SAS"}

_READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
_DAY_ZERO = {"SPSS": "1582-10-14", "Stata": "1960-01-01", "SAS": "1960-01-01"}
# The families of date formats, each with the numpy unit that it counts. The first that matches holds.
_DATE_FORMATS = {
    "SPSS": {r"[AEJS]?DATE|QYR|MOYR|WKYR|YMDHMS": "s"},
    "Stata": {
        r"%-?t?d": "D",
        r"%-?t[cC]": "ms",
        r"%-?tw": "W",
        r"%-?tm": "M",
        r"%-?tq": "3M",
        r"%-?th": "6M",
    },
    # Whole names, as a user's own format may start like one of these.
    "SAS": {
        r"(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM[A-Z]*|([BE]|IS)8601D[NTXZ]"
        r"|[A-Z]{3}DFDT)[\d.]*$": "s",
        r"(DATE|DAY|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYMON|MON(TH|YY|NAME)|WORDDAT[EX]"
        r"|WEEK(DATE|DATX|DAY|[UVW])|YYWEEK[UVW]|YEAR|QTRR?|JUL(IAN|DAY)|DOWNAME|NLDATE[A-Z]*|([BE]|IS)8601DA"
        r"|[A-Z]{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)|MINGUO|NENGO|HDATE|HEBDATE)[\d.]*$": "D",
    },
}
_TIME_FORMAT = re.compile(r"([DM]?TIME|TIMEAMPM|HHMM|HOUR|MMSS|TOD|NLTIME|([BE]|IS)8601(TM|TZ|LZ))[\d.]*")
_STATA_WEEKS_A_YEAR = 52
_SAS_TRANSPORT_RECORD = 80


def read_labelled(path: Path, encoding: str | None) -> Table:
    """Read a file in the user's `encoding`, or in its own. Declared missing values are missing."""
    import pyreadstat

    ending = path.suffix.lower()
    package = PACKAGES[ending]
    read = getattr(pyreadstat, _READERS[ending])
    # A transport file does not say how many rows it has, so this is the only sign that some are lost.
    if ending == ".xpt" and path.stat().st_size % _SAS_TRANSPORT_RECORD:
        raise UserError(f"{path.name} is cut off, or is no SAS transport file. Save it again.")
    try:
        _, meta = read(path, metadataonly=True, encoding=encoding)
        check_size(path, rows=meta.number_rows or 0, columns=meta.number_columns or 0)
        # pyreadstat converts only some date formats, and takes the seconds of DTDATE for days.
        frame, meta = read(path, encoding=encoding, disable_datetime_conversion=True)
    except (UnicodeError, pyreadstat.ReadstatError) as error:
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            raise stop(
                "unknown_encoding",
                "",
                f"Cannot read the text in {path.name} as {encoding or 'the file declares it'}. "
                "Name its encoding, as in dataset.encoding=windows-1252.",
            ) from error
        raise
    check_size(path, rows=len(frame), columns=frame.shape[1])

    value_labels = _sas_labels(path, meta) if package == "SAS" else meta.variable_value_labels
    findings = []
    for name in frame.columns:
        written = meta.original_variable_types.get(name) or ""
        labels = value_labels.get(name, {})
        is_numeric = frame[name].dtype.kind in "fiu" or pd.api.types.infer_dtype(frame[name]) == "integer"
        unit = _date_unit(package, written)
        if is_numeric and unit:
            # A labelled date is a code, such as "unknown".
            dates = _as_dates(frame[name].mask(frame[name].isin(list(labels))), package, unit)
            has_times = (dates > dates.dt.normalize()).any()
            frame[name] = dates if has_times else dates.dt.date
        elif is_numeric and _TIME_FORMAT.fullmatch(written.upper()):
            frame[name] = _as_dates(frame[name], package, "s").dt.time
        elif labels:
            frame[name], column_findings = apply_labels(frame[name], labels)
            findings += column_findings
    titles = {name: label for name, label in meta.column_names_to_labels.items() if label}
    return replace(from_frame(frame, path.name), labels=titles, findings=tuple(findings)).read_as(package)


def _sas_labels(path: Path, meta: Any) -> dict[str, dict[Any, str]]:
    """Each variable's value labels, which SAS keeps in a catalogue beside the data."""
    import pyreadstat

    catalogues = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
    catalogue = next(filter(Path.is_file, catalogues), None)
    if catalogue is None:
        return {}
    _, contents = pyreadstat.read_sas7bcat(catalogue)
    labels = {_without_width(written): codes for written, codes in contents.value_labels.items()}
    return {
        name: labels.get(_without_width(written), {})
        for name, written in meta.original_variable_types.items()
        if written
    }


def _without_width(written: str) -> str:
    return written.upper().rstrip("0123456789.")


def _date_unit(package: str, written: str) -> str | None:
    """What a variable counts if its format is one of the package's date formats."""
    if package != "Stata":
        written = written.upper()
    return next((unit for family, unit in _DATE_FORMATS[package].items() if re.match(family, written)), None)


def _as_dates(column: pd.Series, package: str, unit: str) -> pd.Series:
    counts = np.floor(column.astype(float).fillna(0).to_numpy()).astype(np.int64)
    if unit == "W":  # each year starts a new week, and its last is longer
        years, weeks = np.divmod(counts, _STATA_WEEKS_A_YEAR)
        dates = (
            np.datetime64(_DAY_ZERO[package], "Y") + years + weeks.astype("timedelta64[W]").astype("m8[D]")
        )
    else:
        day_zero = np.datetime64(_DAY_ZERO[package], "M" if unit.endswith("M") else "D")
        dates = day_zero + counts.astype(f"timedelta64[{unit}]")
    return pd.Series(dates.astype("datetime64[s]"), column.index).where(column.notna())
