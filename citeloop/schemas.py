"""The shapes that cross the API, shared by the service and its clients."""

from datetime import date, datetime
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationError,
    field_validator,
)

from citeloop.errors import InvalidInputError
from citeloop.surrogates import valid_unicode
from citeloop.wording import reason_of

Item = TypeVar("Item")
Date = date  # A field named `date` hides the type.

JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Outcome = Literal["answered", "declined", "blocked", "replied"]
SearchMode = Literal["hybrid", "vector", "keyword"]
VectorSearchMode = Literal["synthesize", "passages"]
CheckedBy = Literal["judge", "entailment", "wording"]
AuditAction = Literal["asked", "searched", "read", "uploaded", "deleted", "indexed"]
DocumentState = Literal["ready", "pending", "skipped", "failed"]
ColumnType = Literal["text", "number", "date", "yes_no"]
CellOutcome = Literal["answered", "declined", "blocked", "failed", "pending"]
CellValue = bool | int | float | str | None
ExportFormat = Literal["csv", "xlsx", "docx"]


def _require_text(value: str) -> str:
    if not value.strip():
        raise ValueError("it is empty; write some text")
    if value != valid_unicode(value):
        raise ValueError("it is not valid Unicode; send it as UTF-8")
    return value


Question = Annotated[str, Field(max_length=16_000), AfterValidator(_require_text)]
Prompt = Annotated[str, Field(max_length=32_000), AfterValidator(_require_text)]
Name = Annotated[str, Field(max_length=256), AfterValidator(_require_text)]
CallbackUrl = Annotated[
    str,
    Field(max_length=2048, description="Gets the finished job, signed as Standard Webhooks says."),
    AfterValidator(_require_text),
]
Paths = Annotated[
    list[Annotated[str, Field(max_length=4096), AfterValidator(_require_text)]],
    Field(max_length=1000, description="Files or folders, relative to the data folder."),
]


class Request(BaseModel):
    """Refuses unknown fields: a misspelt option must not be dropped in silence."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)


SomeRequest = TypeVar("SomeRequest", bound=Request)


def build_request(shape: type[SomeRequest], **fields: object) -> SomeRequest:
    """A request from a caller's arguments, or an error that names the first wrong one."""
    try:
        return shape.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))
        raise InvalidInputError(f"{field} is not valid: {reason_of(problem)}.") from None


class Response(BaseModel):
    """Ignores unknown fields, so that an old client can read a new service."""

    model_config = ConfigDict(
        use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


class Page(Response, Generic[Item]):
    """One page of a list."""

    items: list[Item]
    next: str | None = None
    """Pass this as `cursor` to read on."""


class IndexState(Response):
    """How much of the folder could be searched."""

    ready: int = 0
    pending: int = 0
    skipped: int = 0
    synced_at: datetime | None = None
    embedding: int = 0
    """The pending files that keywords find already, and that only wait for their vectors."""
    chunks: int = 0
    unembedded: int = 0
    """The chunks that a search by meaning does not reach yet."""


class Landmark(Response):
    """The page and heading that hold from `start` until the next landmark."""

    start: int
    page: int | None = None
    heading: str | None = None


class Passage(Response):
    """A search result. `start` and `end` count code points of the document's text."""

    path: str
    version: str
    text: str
    score: float
    """Orders the results of one search, and means nothing beyond that."""
    similarity: float
    """The cosine similarity of the query and the passage."""
    start: int
    end: int
    page: int | None = None
    """The page on which it starts."""
    heading: str | None = None
    landmarks: list[Landmark] = []
    """Where a later page or heading begins within it."""
    title: str | None = None
    date: Date | None = None
    """Its document's, as in the catalogue."""


def _as_day(value: object) -> date:
    """Pydantic alone would take 2023 for seconds since 1970."""
    try:
        return date.fromisoformat(str(value))
    except ValueError:
        raise ValueError("write a day as YYYY-MM-DD, such as 2023-01-31") from None


Day = Annotated[date, BeforeValidator(_as_day)]


class SearchRequest(Request):
    query: Question
    k: int = Field(5, ge=1, le=100)
    mode: SearchMode = "hybrid"
    paths: Paths | None = None
    after: Day | None = None
    """Only documents of this date or a later one."""
    before: Day | None = None
    """Only documents of an earlier date."""


class SearchResults(Response):
    results: list[Passage]
    index: IndexState


class Match(Response):
    """A pattern's match with the text around it, which `start` and `end` delimit."""

    path: str
    version: str
    text: str
    start: int
    end: int
    line: int
    page: int | None = None
    heading: str | None = None


class Matches(Response):
    """One page of a pattern's matches."""

    matches: list[Match]
    total_matches: int
    total_documents: int
    complete: bool = True
    """False if counting stopped at a limit, which makes the totals lower bounds."""
    literal: bool = False
    """The pattern matched as plain text, and not as a regular expression."""
    next_offset: int | None = None
    index: IndexState


class Document(Response):
    """A file's entry in the catalogue."""

    path: str
    state: DocumentState
    reason: str | None = None
    """Why the file was skipped or failed."""
    warnings: list[str] = []
    """What is missing from a file that was read, such as a page that is illegible."""
    recognised_pages: list[int] = []
    """The pages that were read by OCR. Their text may have errors."""
    version: str | None = None
    """A hash of the extracted text."""
    size: int = 0
    """The file's size in bytes."""
    characters: int = 0
    pages: int | None = None
    tables: int = 0
    """How many of its tables can be queried."""
    indexed_at: datetime | None = None
    title: str | None = None
    """The one that the document states."""
    date: Date | None = None
    """The one that the document states, or else the day on which its file last changed."""
    unembedded: int = 0
    """Its chunks that a search by meaning does not reach yet."""
    own_upload: bool = False
    """It is an upload that this caller can replace or remove with no `force`."""


class TableColumn(Response):
    name: str
    type: str = "VARCHAR"
    """As DuckDB writes it."""
    unit: str | None = None
    """The currency, % or unit that its cells were written with."""
    examples: list[str] = []
    note: str | None = None
    """Why it is text, or how a doubtful cell was read."""


class TableInfo(Response):
    """A table that SQL can read. `start` and `end` are its place in the document's text."""

    name: str
    path: str = ""
    rows: int
    columns: list[TableColumn]
    notes: list[str] = []
    """Its scale, and the total rows that were left out."""
    heading: str | None = None
    page: int | None = None
    start: int
    end: int


class TableRequest(Request):
    sql: Question
    """One SELECT statement."""


class TableResult(Response):
    columns: list[str]
    rows: list[list[CellValue]]
    truncated: bool = False
    """There are more rows, or a cell was shortened."""
    tables: list[str]
    documents: list[str]
    notes: list[str] = []
    """Units, scales, left-out totals, and why a column is text."""


class DocumentText(Response):
    """A range of a document's text."""

    path: str
    version: str
    text: str
    start: int
    end: int
    characters: int
    """The length of the whole document."""
    pages: int | None = None
    landmarks: list[Landmark] = []


class Citation(Response):
    """Evidence that an answer uses. `n` is its `[n]` marker in the answer."""

    n: int
    kind: Literal["document", "web", "tool"]
    """`tool` is text that stands in no document, such as a folder's listing."""
    source: str
    """A document's path, a URL, or what the tool looked at."""
    version: str
    quote: str
    start: int
    end: int
    page: int | None = None
    heading: str | None = None
    statement: str | None = None
    """The SQL that gave the quote. `source` is then the first of its `documents`."""
    documents: list[str] | None = None


class Claim(Response):
    """A sentence, list item or table cell of an answer. `start` and `end` count its code points."""

    text: str
    start: int
    end: int
    citations: list[int]
    """What it rests on, as indexes into the result's `citations`. These are not `[n]` markers."""
    checked_by: CheckedBy
    """`wording` is for a copied sentence, or a language that no model here can read."""


class Usage(Response):
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
        )


class QueryOptions(Request):
    """How one query runs. The service's settings give the defaults and the caps."""

    max_iterations: int | None = Field(None, ge=1)
    reflection_interval: int | None = Field(None, ge=1)
    confidence_threshold: float | None = Field(None, ge=0, le=1)
    temperature: float | None = Field(None, ge=0, le=2)
    system_prompt: Prompt | None = None
    reasoning_prompt: Prompt | None = None
    tools: list[Name] | None = Field(None, max_length=100)
    timeout: float | None = Field(None, gt=0)
    """Seconds, counted from the start of the run."""
    vector_search_mode: VectorSearchMode | None = None
    judge: bool | None = None
    """Whether a chat model reads each draft against its evidence. If not, a local model does."""


class QueryRequest(Request):
    question: Question
    thread_id: Name | None = None
    user: Name | None = None
    paths: Paths | None = None
    options: QueryOptions | None = None
    callback_url: CallbackUrl | None = None


class QueryResult(Response):
    outcome: Outcome
    answer: str
    citations: list[Citation] = []
    claims: list[Claim] = []
    confidence: float = 0.0
    partial: bool = False
    """A list or summary rests on results that were cut off, or unverified claims were left out."""
    index: IndexState = IndexState()
    steps: int = 0
    usage: Usage = Usage()
    tried: list[str] = []
    """For a declined question: the tool calls that were made."""
    nearest: list[Citation] = []
    """For a declined question: the passages that came closest."""

    @property
    def cited_documents(self) -> list[str]:
        paths = ([c.source] if c.kind == "document" else c.documents or [] for c in self.citations)
        return list(dict.fromkeys(path for some in paths for path in some))


class FeedbackRequest(Request):
    helpful: bool
    comment: Annotated[str, Field(max_length=4000), AfterValidator(valid_unicode)] | None = None


class Feedback(Response):
    """What the asker thought of an answer."""

    helpful: bool
    comment: str | None = None


class IndexRequest(Request):
    rebuild: bool = False
    paths: Paths | None = None
    callback_url: CallbackUrl | None = None


class FileProblem(Response):
    path: str
    reason: str


class IndexResult(Response):
    added: int = 0
    updated: int = 0
    removed: int = 0
    unchanged: int = 0
    chunks_embedded: int = 0
    skipped: list[FileProblem] = []
    """Files that hold no text for us: encrypted, blank, or of another format."""
    failed: list[FileProblem] = []
    """Files that should have been readable: corrupt, over a limit, or not permitted."""
    warnings: list[FileProblem] = []
    """Files that were read in part."""


class JobError(Response):
    code: str
    message: str


class Callback(Response):
    """How the delivery of a finished job to its `callback_url` stands."""

    url: str
    status: Literal["pending", "delivered", "failed"] = "pending"
    attempts: int = 0
    error: str | None = None
    """Why the last attempt failed."""


class Job(Response):
    id: str
    status: JobStatus
    attempts: int = 0
    created_at: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None
    error: JobError | None = None
    callback: Callback | None = None
    _clearance: str | None = PrivateAttr(None)

    @property
    def finished(self) -> bool:
        return self.status not in ("queued", "running")


class Query(Job):
    question: str
    thread_id: str | None = None
    user: str | None = None
    result: QueryResult | None = None
    feedback: Feedback | None = None


class IndexJob(Job):
    result: IndexResult | None = None


class ReviewColumn(Request):
    name: Name
    question: Annotated[str, Field(max_length=2000), AfterValidator(_require_text)]
    """About one document, as in "Which law governs this contract?"."""
    type: ColumnType = "text"


class ReviewRequest(Request):
    columns: list[ReviewColumn] = Field(min_length=1, max_length=50)
    paths: Paths | None = None
    options: QueryOptions | None = None
    """For each cell."""
    callback_url: CallbackUrl | None = None

    @field_validator("columns")
    @classmethod
    def _distinct_names(cls, columns: list[ReviewColumn]) -> list[ReviewColumn]:
        if len({column.name for column in columns}) < len(columns):
            raise ValueError("two have the same name; give each its own")
        return columns


class ReviewCell(Response):
    column: str
    outcome: CellOutcome
    """`declined`: no answer was found in the document."""
    answer: str = ""
    """For a cell that failed, the cause."""
    value: CellValue = None
    """By the column's type, with a date as YYYY-MM-DD. Null unless the answer gives just one."""
    citations: list[Citation] = []


class ReviewRow(Response):
    path: str
    cells: list[ReviewCell]


class ReviewResult(Response):
    """The counts are of cells."""

    documents: int = 0
    answered: int = 0
    declined: int = 0
    blocked: int = 0
    failed: int = 0
    skipped: list[FileProblem] = []
    """Documents with no text. Each has its row, of failed cells."""
    pending: list[str] = []
    """Documents that were not indexed yet when the review started. Each has its row."""
    usage: Usage = Usage()


class ReviewJob(Job):
    columns: list[ReviewColumn]
    """With their questions as the guardrails left them."""
    done: int = 0
    total: int = 0
    """Cells. 0 until it has started."""
    usage: Usage = Usage()
    """So far."""
    result: ReviewResult | None = None


AnyJob = Query | IndexJob | ReviewJob


class ToolResult(Response):
    """The whole of what an `observation` event previews."""

    call_id: str
    text: str


class Owner(Response):
    """Whom a job, thread or memory belongs to: a key or a person, and a user within that."""

    key: str = ""
    user: str | None = None
    name: str = ""
    """With the groups, what the access rules go by. For an API key it may be left out."""
    groups: tuple[str, ...] = ()


class Turn(Response):
    """One question of a thread, with its answer."""

    question: str
    answer: str
    outcome: Outcome = "answered"
    citations: list[Citation] = []
    query_id: str | None = None


class Thread(Response):
    id: str
    user: str | None = None
    updated_at: datetime
    turns: list[Turn] = []


class Memory(Response):
    """The cited finding of an answered question, which other threads can recall."""

    id: str
    user: str | None = None
    question: str
    answer: str
    citations: list[Citation]
    created_at: datetime


class Readiness(Response):
    ready: bool
    problems: dict[str, str] = {}
    """For each part that is down: the cause and the remedy."""
    warnings: list[str] = []
    """What works, but weakens a promise."""


class Identity(Response):
    """Who the service takes the caller for."""

    name: str
    kind: Literal["key", "person", "anonymous"]
    groups: list[str] = []
    read_only: bool = False
    admin: bool = False
    tokens_today: int = 0
    daily_token_limit: int | None = None


class AuditEntry(Response):
    time: datetime
    caller: str
    action: AuditAction
    text: str | None = None
    """The question as the guardrails left it, the search, or what was deleted if no document."""
    paths: list[str] = []
    """The documents that were cited, found, read or changed."""
    user: str | None = None
    job_id: str | None = None
    outcome: str | None = None


class DailyUsage(Response):
    """What one caller used on one day, in UTC."""

    day: date
    caller: str
    questions: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class FeedbackEntry(Feedback):
    time: datetime
    caller: str
    user: str | None = None
    query_id: str
    question: str
    answer: str
    paths: list[str] = []
    """The documents that the answer cited."""
