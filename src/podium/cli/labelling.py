"""`podium label`."""

import logging
from contextlib import suppress

from podium.cli.flags import Output
from podium.cli.output import open_while_serving, print_json
from podium.cli.running import finish
from podium.errors import InputError
from podium.questions.intake import taking_in
from podium.report.terminal import console, print_line
from podium.settings import shared
from podium.settings.base import setting
from podium.text import count_of, printable, shell_command
from podium.workspace.labelling.sample import Sample
from podium.workspace.labelling.server import Labeller
from podium.workspace.labelling.sheets import export_sheet, import_sheet
from podium.workspace.stored import open_run, rewrite_pages

logger = logging.getLogger("podium")


class Labelling(Output):
    run: shared.UserPath = shared.argument(..., "RUN", "A duel, or any run with scores.")
    n: int = setting(200, "N", "How many more items to draw.", flags=("-n",), ge=1)
    export: shared.UserPath | None = setting(None, "FILE", "Write them to a CSV, and open no page.")
    file: shared.UserPath | None = setting(
        None, "FILE", "Read a sheet that is filled in, or an audit's.", flags=("--import",)
    )
    encoding: shared.Encoding
    seed: int | None = setting(None, "N", "Decides the draw. Default: the run's.")
    port: int = setting(0, "N", "On 127.0.0.1. Default: any free one.")
    no_open: shared.NoOpen


def label(given: Labelling) -> None:
    if given.export and given.file:
        raise InputError("Give --export or --import, not both.")
    sample = Sample(open_run(given.run))
    seed = sample.run.manifest.seed if given.seed is None else given.seed
    if given.export:
        count = export_sheet(sample, given.export, given.n, seed)
        fill = "a, b or tie under `winner`" if sample.has_pairs else "true or false under `correct`"
        then = shell_command("podium", "label", str(given.run), "--import", str(given.export))
        if given.as_json:
            return print_json({"run": str(given.run), "sheet": str(given.export), "n": count})
        said = f"Wrote {count_of(count, 'item')} to {given.export}. From the top down, write {fill}"
        return print(printable(f"{said}. Then run: {then}"))
    if given.file:
        with taking_in(shared.intake_for(given)):
            count = import_sheet(sample, given.file, [seed, 0])
        logger.info(f"Read {count_of(count, 'label')} from {given.file}.")
    else:
        _serve(sample, given, seed)
    return finish(rewrite_pages(open_run(given.run), redact=None), [], as_json=given.as_json)


def _serve(sample: Sample, given: Labelling, seed: int) -> None:
    with Labeller(sample, given.n, seed, given.port) as server, suppress(KeyboardInterrupt):
        said = (
            f"Serving {server.url} until you choose Finish or press Ctrl-C. Each label is saved "
            "at once."
        )
        print_line(console(stderr=given.as_json), said, "bold", wrap=False)
        if not given.no_open:
            open_while_serving(server.url)
        server.serve_forever()
