"""`mergelab init`."""

import shlex
import shutil
from pathlib import Path

import click

from mergelab.errors import InputError, listing
from mergelab.locations import ROOT


def _starting_files() -> dict[Path, Path]:
    """The source of each file, by its place in a new study."""
    profiles = sorted(file for file in (ROOT / "profiles").glob("*/*") if file.is_file())
    return {
        Path("config.yaml"): ROOT / "config.yaml",
        Path("Snakefile"): ROOT / "workflow" / "Snakefile.template",
        **{file.relative_to(ROOT): file for file in profiles},
    }


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Write a study into DIR: a commented config.yaml, a Snakefile and profiles. Nothing is overwritten."""
    files = {folder / name: source for name, source in _starting_files().items()}
    if taken := [file for file in files if file.exists() or file.is_symlink()]:
        raise InputError(f"nothing was written, as that would replace {listing(taken)}. Name another folder.")
    for file, source in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, file)
        if source.suffix == ".sh":
            file.chmod(0o755)
    click.echo(f"Wrote a study. Edit {folder / 'config.yaml'}, or run it as it is:")
    click.echo(f"  cd {shlex.quote(str(folder))} && snakemake --cores all")
