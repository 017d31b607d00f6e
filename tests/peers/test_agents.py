"""Three agent libraries, with their defaults but for the base URL. Each agent has two tools and a typed answer."""

import asyncio

import agents
import pydantic
import pydantic_ai
import pytest
from langchain.agents import create_agent

from gpt_decoder import Sampling

QUESTION = "What is the temperature in Lyon?"


class Report(pydantic.BaseModel):
    city: str
    temperature: int


def get_temperature(city: str) -> int:
    """Get the temperature in a city."""
    return {"Lyon": 17}.get(city, 0)


def get_population(city: str) -> int:
    """Get the population of a city."""
    return {"Lyon": 520_000}.get(city, 0)


TOOLS = [get_temperature, get_population]


async def with_the_agents_sdk(streamed):
    agent = agents.Agent(name="helper", model="m", tools=list(map(agents.function_tool, TOOLS)), output_type=Report)
    if not streamed:
        return (await agents.Runner.run(agent, QUESTION)).final_output
    result = agents.Runner.run_streamed(agent, QUESTION)
    assert [event async for event in result.stream_events()]
    return result.final_output


async def with_pydantic_ai(streamed):
    agent = pydantic_ai.Agent("openai:m", tools=TOOLS, output_type=Report)
    if not streamed:
        return (await agent.run(QUESTION)).output
    async with agent.run_stream(QUESTION) as result:
        return await result.get_output()


async def with_langchain(streamed):
    agent, question = create_agent("openai:m", TOOLS, response_format=Report), {"messages": [("user", QUESTION)]}
    if not streamed:
        return (await agent.ainvoke(question))["structured_response"]
    events = [event async for event in agent.astream(question, stream_mode=["messages", "values"])]
    return [state for mode, state in events if mode == "values"][-1]["structured_response"]


@pytest.fixture(scope="module")
def runner():
    """The libraries keep their connections, which belong to one event loop."""
    with asyncio.Runner() as runner:
        yield runner


@pytest.fixture(autouse=True)
def environment(granite, monkeypatch):
    settings = {"OPENAI_BASE_URL": f"{granite.url}/v1", "OPENAI_API_KEY": "key"}
    for name, value in (settings | {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false"}).items():
        monkeypatch.setenv(name, value)
    agents.set_tracing_disabled(True)  # pydantic-ai sends nothing unless it is told to.
    # The libraries send no seed and no temperature. The server is made greedy, so that the test is repeatable.
    monkeypatch.setattr("gpt_decoder.server.settings.Sampling", lambda **given: Sampling(**given | {"temperature": 0}))


@pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("run", [with_the_agents_sdk, with_pydantic_ai, with_langchain])
def test_an_agent_calls_a_tool_and_gives_a_typed_answer(run, streamed, runner):
    assert runner.run(asyncio.wait_for(run(streamed), 280)) == Report(city="Lyon", temperature=17)
