"""`jobs list`, `show`, `follow` and `cancel`."""

import sys

import click

from citeloop.cli import options
from citeloop.cli.results import show_job
from citeloop.cli.service import connect
from citeloop.cli.terminal import one_line, out, plain, print_json, print_note
from citeloop.cli.traces import follow
from citeloop.schemas import AnyJob, IndexJob, Query, ReviewJob

_job_id = click.argument("job_id", metavar="ID")


@click.group()
@options.service_options
def jobs() -> None:
    """Look after queries, reviews and index jobs."""


@jobs.command("list")
@click.option(
    "--limit", metavar="N", type=click.IntRange(1, 100), default=20, help="How many.  [default: 20]"
)
@options.json_option
@options.service_options
def list_jobs(limit: int, as_json: bool) -> None:
    """List the newest jobs."""
    with connect(options.current_settings(), ()) as client:
        found: list[AnyJob] = [
            *client.queries(limit=limit).items,
            *client.index_jobs(limit=limit).items,
            *client.reviews(limit=limit).items,
        ]
    newest = sorted(found, key=lambda job: job.created_at, reverse=True)[:limit]
    if as_json:
        print_json({"items": [job.model_dump(mode="json") for job in newest], "next": None})
        return
    for job in newest:
        out.print(plain(_summary(job)))
    if not newest:
        print_note("There are no jobs.")


@jobs.command()
@_job_id
@options.json_option
@options.service_options
def show(job_id: str, as_json: bool) -> None:
    """Show a job and its result."""
    with connect(options.current_settings(), ()) as client:
        job = client.job(job_id)
        if not as_json:
            out.print(plain(_summary(job)))
        show_job(client, job, as_json)


@jobs.command("follow")
@_job_id
@options.json_option
@options.service_options
def follow_job(job_id: str, as_json: bool) -> None:
    """Show a job's trace until it ends. Ctrl-C leaves the job running."""
    settings = options.current_settings()
    with connect(settings, ()) as client:
        job = client.job(job_id)
        worker = "worker-ingest" if isinstance(job, IndexJob) else "worker-queries"
        # An unfinished job of a stack that was stopped goes on only if its worker is started.
        with connect(settings, () if job.finished else {worker}):
            sys.exit(show_job(client, follow(client, job), as_json))


@jobs.command()
@_job_id
@options.json_option
@options.service_options
def cancel(job_id: str, as_json: bool) -> None:
    """Cancel a queued or running job."""
    with connect(options.current_settings(), ()) as client:
        job = client.cancel(job_id)
    if as_json:
        print_json(job)
    else:
        out.print(plain(_summary(job)))


def _summary(job: AnyJob) -> str:
    state = job.result.outcome if isinstance(job, Query) and job.result else job.status
    subject = one_line(job.question, 60) if isinstance(job, Query) else "(index job)"
    if isinstance(job, ReviewJob):
        subject = one_line(f"(review) {', '.join(column.name for column in job.columns)}", 60)
    return f"{job.id}  {job.created_at.astimezone():%Y-%m-%d %H:%M:%S}  {state:<9}  {subject}"
