"""Rows for the worker, with `?` under each test that reaches a place and `-` under the others."""

from collections.abc import Sequence

from testlab.running.records import RunRecord

_TO_RUN = bytes.maketrans(b"\0\1", b"-?")


def by_probe(records: Sequence[RunRecord], probes: int) -> list[bytes]:
    flags = b"".join(record.probes for record in records).translate(_TO_RUN)
    return [flags[probe::probes] for probe in range(probes)]


def any_of(rows: Sequence[bytes]) -> bytes:
    return rows[0] if len(rows) == 1 else bytes(map(max, *rows))  # `?` sorts after `-`
