"""Bytes to text, for study files and tables alike."""

from bs4.dammit import UnicodeDammit


def decode(data: bytes) -> str:
    """By the byte-order mark, else UTF-8, else Windows-1252. Statistical guesses garble some UTF-8 tables."""
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
