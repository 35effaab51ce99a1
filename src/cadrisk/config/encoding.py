"""Bytes to text, for study files and tables alike."""

from bs4.dammit import UnicodeDammit

from cadrisk.errors import UserError

FALLBACK = "windows-1252"
_EXAMPLES = "as in dataset.encoding=gbk, shift_jis, cp1251 or latin-1"


def decode(data: bytes) -> str:
    """By the byte-order mark, else UTF-8, else Windows-1252. Statistical guesses garble some UTF-8 tables."""
    return _usual(data).unicode_markup or ""


def decode_table(data: bytes, encoding: str | None, source: str) -> tuple[str, str]:
    """The text of the file `source`, and the encoding used: the user's `encoding`, or else as in `decode`."""
    if not encoding:
        decoded = _usual(data)
        if decoded.contains_replacement_characters and decoded.unicode_markup:
            raise UserError(f"{source} is neither UTF-8 nor {FALLBACK}. Name its encoding, {_EXAMPLES}.")
        return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except LookupError as error:
        raise UserError(f"There is no encoding '{encoding}'. Name that of {source}, {_EXAMPLES}.") from error
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise UserError(
            f"{source}, line {line}, is not {encoding} text. Correct dataset.encoding, or leave it out."
        ) from error


def _usual(data: bytes) -> UnicodeDammit:
    return UnicodeDammit(data, user_encodings=["utf-8", FALLBACK])
