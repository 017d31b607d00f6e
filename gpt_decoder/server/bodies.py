"""What a request may hold. The names and defaults are those of the openai package, and the extra fields vLLM's."""

from itertools import islice
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, StrictInt, model_validator
from pydantic_core import from_json

from .errors import ApiError

MAX_BODY_BYTES = 4_000_000
MAX_BRACKETS = 200_000  # Each one may open a list or a dict, which takes 30 times more memory than its JSON.
MAX_N = 16
MAX_CHOICES = 128  # n times the number of prompts
MAX_QUEUED_CHOICES = 256  # running or waiting, over all requests
MAX_TOOLS = 128
# These fields are accepted and ignored, because they need change no answer.
INERT = {
    *("user", "metadata", "store", "service_tier", "safety_identifier", "prediction", "verbosity"),
    *("prompt_cache_key", "prompt_cache_retention", "prompt_cache_options"),
}

Item = TypeVar("Item")
List = Annotated[list[Item], Field(fail_fast=True)]  # Otherwise pydantic builds an error for every bad item.
Json = dict[str, Any]
Penalty = Annotated[float, Field(ge=-2, le=2)]
Temperature = Annotated[float, Field(ge=0, le=2)]
Candidates = Annotated[int, Field(ge=0, le=20)]
StopStrings = Annotated[List[Annotated[str, Field(max_length=256)]], Field(max_length=16)]
ReasoningEffort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
ToolMode = Literal["none", "auto", "required"]


class Fields(BaseModel):
    """A JSON object. As in OpenAI's API, null means the default."""

    neutral: ClassVar[Json] = {}  # Fields that we lack are accepted while they have these values.

    @model_validator(mode="before")
    @classmethod
    def keep_what_matters(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = {field.alias or name for name, field in cls.model_fields.items()}
        unknown = (
            (name, value)
            for name, value in given.items()
            if name not in known and name not in INERT and value not in (None, cls.neutral.get(name))
        )
        # One unknown field is enough for an error, and there may be a million.
        return {name: given[name] for name in known if given.get(name) is not None} | dict(islice(unknown, 1))


class StreamOptions(Fields):
    include_usage: bool = False


class JsonSchema(Fields, extra="forbid"):  # A schema given here, and not under "schema", must not be ignored.
    name: str | None = None
    description: str | None = None
    strict: bool = False
    content: Json = Field({}, alias="schema")


class ResponseFormat(Fields):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonSchema | None = None
    content: Json | None = Field(default=None, alias="schema")  # llama.cpp's clients put the schema here.

    def wanted_schema(self) -> JsonSchema | None:
        if self.type == "text":
            return None
        if self.json_schema is not None:
            return self.json_schema
        if self.content is None and self.type == "json_schema":
            raise ApiError(400, "response_format.json_schema is missing.", "response_format")
        return JsonSchema(schema=self.content or {"type": "object"})


class Function(Fields):
    name: str
    description: str | None = None
    parameters: Json | None = None
    strict: bool = False


class Tool(Fields):
    type: Literal["function"]
    function: Function


Tools = Annotated[List[Tool], Field(max_length=MAX_TOOLS)]


class AllowedTools(Fields):
    mode: Literal["auto", "required"]
    tools: Tools


class AllowedToolsChoice(Fields):
    type: Literal["allowed_tools"]
    allowed_tools: AllowedTools


class Request(Fields, extra="forbid"):
    model: str
    temperature: Temperature = 1
    top_p: float = 1
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()

    @classmethod
    def parse(cls, content: bytes) -> Self:
        if content.count(b"[") + content.count(b"{") > MAX_BRACKETS:
            raise ApiError(400, f"The body is past the limit of {MAX_BRACKETS:,} opening brackets.")
        try:
            given = from_json(content)
        except ValueError as error:
            raise ApiError(400, f"The body is not valid JSON: {error}.") from error
        return cls.model_validate(given)


class Body(Request):
    """The fields that chat and completions share."""

    neutral = {"best_of": 1, "suffix": "", "modalities": ["text"]}

    n: Annotated[int, Field(ge=1, le=MAX_N)] = 1
    seed: int | None = None
    stop: Annotated[StopStrings, BeforeValidator(lambda stop: [stop] if isinstance(stop, str) else stop)] = []
    logit_bias: Annotated[dict[int, Annotated[float, Field(ge=-100, le=100)]], Field(fail_fast=True)] = {}
    presence_penalty: Penalty = 0
    frequency_penalty: Penalty = 0
    response_format: ResponseFormat = ResponseFormat(type="text")

    top_k: Annotated[int, Field(ge=-1)] = 0  # -1 is vLLM's "off".
    min_p: float = 0
    min_tokens: int = 0
    repetition_penalty: float = 1
    num_beams: Annotated[int, Field(ge=1, le=16)] = 1
    length_penalty: float = 1
    regex: str | None = None
    choices: List[str] | None = None


class CompletionBody(Body):
    prompt: str | List[str] | List[StrictInt] | List[List[StrictInt]]
    max_tokens: Annotated[int, Field(ge=0)] = 16
    logprobs: Candidates | None = None
    echo: bool = False

    def prompts(self) -> list[Any]:
        is_one = isinstance(self.prompt, str) or not self.prompt or isinstance(self.prompt[0], int)
        return [self.prompt] if is_one else list(self.prompt)


class ChatBody(Body):
    messages: Annotated[List[Json], Field(min_length=1)]
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    max_completion_tokens: Annotated[int, Field(ge=1)] | None = None
    logprobs: bool = False
    top_logprobs: Candidates = 0
    tools: Tools = []
    tool_choice: ToolMode | Tool | AllowedToolsChoice = "auto"
    parallel_tool_calls: bool = False
    reasoning_effort: ReasoningEffort | None = None

    chat_template_kwargs: Json = {}
    continue_final_message: bool = False
    add_generation_prompt: bool | None = None
