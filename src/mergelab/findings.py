"""Gathering each study's block into findings.json."""

from collections.abc import Sequence

from mergelab.files import PathLike, read_json, write_json

FORMAT = 1


def gather_findings(blocks: Sequence[PathLike], findings: PathLike, studies: Sequence[str]) -> None:
    write_json(
        findings, {"format": FORMAT, **{name: read_json(path) for name, path in zip(studies, blocks, strict=True)}}
    )
