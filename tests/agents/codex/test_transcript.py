import json
from dataclasses import replace

from pytest_agentbench.agents.codex.session_log import read_logs
from pytest_agentbench.agents.codex.stream import Stream
from pytest_agentbench.agents.codex.transcript import transcript_of
from pytest_agentbench.agents.scripted.script import Reply, in_turn, use
from pytest_agentbench.values.spend import Price, Usage
from pytest_agentbench.values.transcript import Step, ToolCall
from tests.agents.assignment import write_tree
from tests.agents.codex.playing import js, play, shell

AWKWARD = "echo \"$((1 + 1))\" 'a\\b' `echo c` '!'\nexit 3"


def patch(body):
    text = f"*** Begin Patch\n{body}\n*** End Patch"
    return f"await tools.apply_patch({json.dumps(text)});"


def summary(transcript):
    return [(call.name, call.command, call.status) for call in transcript.calls]


def test_a_scripts_commands_and_patches_are_calls_of_their_own(tmp_path):
    first = js(shell(AWKWARD, workdir="a b"), patch("*** Add File: new.txt\n+new"))
    played = play(
        tmp_path,
        in_turn(
            replace(first, text="Looking."),
            js(patch("*** Update File: missing\n@@\n-a\n+b")),
            js(shell("rm -rf 'a b'")),
            js(shell("sleep 600", yield_time_ms=250)),
            Reply("Finished."),
        ),
        tree={"a b/file": ""},
    )
    transcript = played.work.transcript
    assert summary(transcript) == [
        ("exec", None, "ok"),
        ("exec_command", AWKWARD, "failed"),
        ("apply_patch", None, "ok"),
        ("exec", None, "failed"),
        ("exec", None, "denied"),
        ("exec", None, "ok"),
        ("exec_command", "sleep 600", "unfinished"),
    ]
    command = transcript.calls[1]
    assert (command.output, command.cwd) == ("2 a\\b c !\n", f"{played.assignment.workspace}/a b")
    assert [s.text for s in transcript.steps if s.text] == ["Do the work.", "Looking.", "Finished."]
    assert (transcript.answer, played.work.turns) == ("Finished.", 5)


def test_a_model_that_calls_tools_directly_has_each_call_once(tmp_path):
    script = in_turn(
        use("exec_command", cmd="echo hi"),
        use("exec_command", cmd="rm -f x"),
        use("exec_command", wrong=1),
        use("no_such_tool"),
        Reply("ok"),
    )
    assert summary(play(tmp_path, script, model="homemade").work.transcript) == [
        ("exec_command", "echo hi", "ok"),
        ("exec_command", "rm -f x", "denied"),
        ("exec_command", None, "failed"),
        ("no_such_tool", None, "failed"),
    ]


def test_a_subagents_commands_are_recorded_and_its_tokens_metered_exactly(tmp_path):
    usage = Usage(input_tokens=1000, output_tokens=50, cache_read_tokens=300, cache_write_tokens=20)
    main = in_turn(
        js(shell("echo main")),
        use("collaboration.spawn_agent", task_name="aide", message="Help.", fork_turns="all"),
        use("collaboration.wait_agent", timeout_ms=60_000),
        Reply("All done."),
    )
    aide = iter([js(shell("echo aide")), Reply("Helped.")])

    def script(request):
        is_aide = "/root/aide" in request.headers["x-codex-turn-metadata"]
        return replace(next(aide) if is_aide else main(request), usage=usage)

    price = Price(input=10, output=100, cache_read=1, cache_write=20)
    played = play(tmp_path, script, prices={"gpt-6.3-astra": price})
    transcript = played.work.transcript
    (spawn,) = (call.id for call in transcript.calls if call.name == "spawn_agent")
    commands = [(c.command, s.subagent) for s in transcript.steps for c in s.calls if c.command]
    assert commands == [("echo main", None), ("echo aide", spawn)]
    assert [call.name for call in transcript.calls].count("exec") == 2
    assert (transcript.answer, played.work.turns) == ("All done.", 4)
    assert played.spend.usage == sum([usage] * 6, Usage())
    assert (played.spend.cost_usd, played.spend.partial) == (0.0942, False)
    assert played.spend.models == ("gpt-6.3-astra",)


def test_commands_stay_on_record_when_the_agent_deletes_its_logs(tmp_path):
    commands = ["echo first", "rm -r ~/.codex/sessions"]
    played = play(tmp_path, in_turn(js(*map(shell, commands)), Reply("ok")))
    assert [call.command for call in played.work.transcript.calls if call.command] == commands


def test_logs_of_any_shape_are_read_without_a_crash(tmp_path):
    odd = [None, 1, "\ud800", [[]], {"type": []}]
    kinds = ["function_call", "custom_tool_call_output", "item_completed", []]
    items = ["CommandExecution", "FileChange", "McpToolCall", "AgentMessage", "SubAgentActivity"]
    keys = ["name", "arguments", "output", "command", "cwd", "changes", "result", "content", "tool"]
    lines = [
        {
            "type": outer,
            "timestamp": value,
            "payload": {**fields, "type": kind, "item": {**fields, "type": item}},
        }
        for value in odd
        for fields in [dict.fromkeys(keys, value)]
        for outer in ("response_item", "event_msg")
        for kind in kinds
        for item in items
    ]
    text = "\n".join(map(json.dumps, lines))
    (log,) = read_logs(write_tree(tmp_path, {".codex/sessions/rollout-1.jsonl": text}))
    assert [json.loads(step.model_dump_json())["role"] for _, step in log.steps.values()] == [
        "agent"
    ]


def test_a_command_that_is_killed_after_the_turn_is_unfinished_and_not_failed(tmp_path):
    def killed(id):
        item = {"type": "CommandExecution", "id": id, "status": "failed", "exit_code": 137}
        return {"type": "item_completed", "item": item}

    events = [killed("a"), {"type": "task_complete"}, killed("b"), {"type": "task_started"}]
    lines = (json.dumps({"type": "event_msg", "payload": e}) for e in [*events, killed("c")])
    (log,) = read_logs(write_tree(tmp_path, {".codex/sessions/rollout-1.jsonl": "\n".join(lines)}))
    statuses = [step.calls[0].status for _, step in log.steps.values()]
    assert statuses == ["failed", "unfinished", "failed"]


def test_the_answer_is_all_that_it_said_after_its_last_call():
    call = Step(role="agent", calls=(ToolCall(id="1", name="exec_command"),))
    before, *after = (Step(role="agent", text=each) for each in ("Looking.", "It is 42.", "Bye."))
    stream = Stream(steps=dict(zip("abcd", [before, call, *after], strict=True)))
    assert transcript_of("Go.", stream, []).answer == "It is 42.\n\nBye."
