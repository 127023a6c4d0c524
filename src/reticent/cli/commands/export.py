"""reticent export"""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from reticent.cli import flags
from reticent.cli.output import JsonFlag, note, print_json, say
from reticent.errors import listing


def command(
    model: flags.ModelFile,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    available: flags.Available = None,
    exposure: Annotated[
        bool, Option(help="Include the attribute predictors, and the meter that shows them.")
    ] = True,
    pictures: flags.Pictures = False,
    wording: flags.Wording = None,
    theme: flags.Theme = None,
    allow_exact: flags.AllowExact = False,
    json: JsonFlag = False,
) -> None:
    """Write the interview as a static site, which keeps answers on the device."""
    from reticent.interview.model import load
    from reticent.service.boundary import publishable
    from reticent.service.notices import page_notices, private_files
    from reticent.service.site import site_files, write_site

    loaded = publishable(load(model), available=available, allow_exact=allow_exact)
    files = site_files(loaded, exposure=exposure, pictures=pictures, wording=wording, theme=theme)
    write_site(files, output, filter(None, (model, available, wording, theme)))
    size = sum(map(len, files.values()))
    private = private_files(output, files)
    for notice in page_notices(loaded, exposure=exposure, wording=wording):
        note(notice)
    if json:
        written = {"folder": str(output), "id": loaded.id, "files": list(files), "bytes": size}
        print_json(written | {"private_files": private})
    else:
        say(f"Wrote {len(files)} files, {size / 1e6:.1f} MB in all, to {output}.")
    if private:
        note(
            f"\nWARNING: DO NOT SERVE OR UPLOAD THIS FOLDER. It also holds {listing(private, 5)}. "
            "A web server would hand every file in it to anyone, tables, keys and ledgers too. "
            "Export to a folder of its own instead."
        )
    elif not json:
        say(f"Try it with: python -m http.server -b 127.0.0.1 -d {shlex.quote(str(output))}")
