"""What a request may hold. The names and defaults are those of the openai package, and the extra fields vLLM's."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, StrictInt, model_validator

MAX_BODY_BYTES = 4_000_000
MAX_N = 16
MAX_CHOICES = 128  # n times the number of prompts
MAX_QUEUED_CHOICES = 256  # running or waiting, over all requests
# These change no answer. The others change none while they have this value.
INERT = {"user", "metadata", "store", "service_tier", "safety_identifier", "prompt_cache_key", "prompt_cache_retention"}
NEUTRAL = {"best_of": 1, "suffix": "", "modalities": ["text"]}

Penalty = Annotated[float, Field(ge=-2, le=2)]
Rivals = Annotated[int, Field(ge=0, le=20)]


class StreamOptions(BaseModel):
    include_usage: bool = False


class JsonSchema(BaseModel, extra="forbid"):  # a schema given here, and not under "schema", must not be ignored
    name: str | None = None
    description: str | None = None
    strict: bool | None = None
    content: dict[str, Any] = Field({}, alias="schema")


class ResponseFormat(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonSchema | None = None

    def constraint(self) -> dict[str, Any] | None:
        if self.type != "json_schema":
            return {"type": "object"} if self.type == "json_object" else None
        if self.json_schema is None:
            raise ValueError("response_format.json_schema is missing.")
        return self.json_schema.content


class Function(BaseModel):
    name: str
    description: str | None = None
    parameters: dict[str, Any] | None = None
    strict: bool | None = None


class Tool(BaseModel):
    type: Literal["function"]
    function: Function


class Body(BaseModel, extra="forbid"):
    model: str
    n: Annotated[int, Field(ge=1, le=MAX_N)] = 1
    temperature: Annotated[float, Field(ge=0, le=2)] = 1
    top_p: float = 1
    seed: int | None = None
    stop: Annotated[list[Annotated[str, Field(max_length=256)]], Field(max_length=16)] = []
    logit_bias: dict[int, Annotated[float, Field(ge=-100, le=100)]] = {}
    presence_penalty: Penalty = 0
    frequency_penalty: Penalty = 0
    response_format: ResponseFormat = ResponseFormat(type="text")
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()

    top_k: Annotated[int, Field(ge=-1)] = 0  # -1 is vLLM's "off"
    min_p: float = 0
    min_tokens: int = 0
    repetition_penalty: float = 1
    num_beams: Annotated[int, Field(ge=1, le=16)] = 1
    length_penalty: float = 1
    regex: str | None = None
    choices: list[str] | None = None

    @model_validator(mode="before")
    @classmethod
    def drop_what_changes_nothing(cls, given: Any) -> Any:
        """As for OpenAI, null means the default."""
        if not isinstance(given, dict):
            return given
        kept = {
            name: value for name, value in given.items() if name not in INERT and value not in (None, NEUTRAL.get(name))
        }
        return kept | ({"stop": [kept["stop"]]} if isinstance(kept.get("stop"), str) else {})


class CompletionBody(Body):
    prompt: str | list[str] | list[StrictInt] | list[list[StrictInt]]
    max_tokens: Annotated[int, Field(ge=0)] = 16
    logprobs: Rivals | None = None
    echo: bool = False

    def prompts(self) -> list[Any]:
        is_one = isinstance(self.prompt, str) or not self.prompt or isinstance(self.prompt[0], int)
        return [self.prompt] if is_one else list(self.prompt)


class ChatBody(Body):
    messages: Annotated[list[dict[str, Any]], Field(min_length=1)]
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    max_completion_tokens: Annotated[int, Field(ge=1)] | None = None
    logprobs: bool = False
    top_logprobs: Rivals = 0
    tools: Annotated[list[Tool], Field(max_length=128)] = []
    tool_choice: Literal["none", "auto", "required"] | Tool = "auto"
    parallel_tool_calls: bool = True  # it allows several calls in a turn, and we make one

    chat_template_kwargs: dict[str, Any] = {}
    continue_final_message: bool = False
    add_generation_prompt: bool | None = None
