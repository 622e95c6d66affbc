// What a node said, called and gave.

import { Fragment, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Code, Patch, splitNear } from "./parts.tsx";
import type { Conversation, Message, ToolCall } from "./types.ts";

/** Finds the result of each call. It belongs to the latest call with its id, since a provider may use one again. */
function resultsOf(messages: Message[]): Map<ToolCall | undefined, Message> {
  const calls = new Map<string, ToolCall>();
  const results = new Map<ToolCall | undefined, Message>();
  for (const message of messages) {
    for (const call of message.toolCalls ?? []) calls.set(`${message.subagent} ${call.id}`, call);
    if (message.speaker === "tool") results.set(calls.get(`${message.subagent} ${message.toolCallId}`), message);
  }
  return results;
}

interface Props {
  conversation: Conversation;
  /** Gives what to draw after the model's turn with a number, or with 0 after the task. */
  afterTurn?: (turn: number) => VNode;
}

export function Transcript({ conversation: { messages, outcome }, afterTurn }: Props): VNode {
  const turns = useMemo(() => {
    const results = resultsOf(messages ?? []);
    const spoken = (messages ?? []).filter((message) => message.speaker !== "tool");
    return spoken.map((message, i) => ({
      message,
      turn: i === 0 ? 0 : message.turn,
      content: <Content message={message} results={results} />,
    }));
  }, [messages]);
  const lastSaid = messages?.at(-1)?.text;
  return (
    <div class="transcript">
      {turns.map(({ message, turn, content }) => (
        <div class={`turn ${message.speaker} ${message.subagent ? "inner" : ""}`}>
          <span class="speaker">
            {message.subagent && "subagent: "}
            {message.speaker === "user" ? (turn === 0 ? "task" : "told") : message.speaker}
          </span>
          <div>
            {content}
            {turn !== undefined && afterTurn?.(turn)}
          </div>
        </div>
      ))}
      {outcome
        ?.filter((part) => part.text !== lastSaid)
        .map((part) => (
          <div>
            <h3>{part.name}</h3>
            {part.patch ? <Patch text={part.text} /> : <Code text={part.text} />}
          </div>
        ))}
    </div>
  );
}

function Content({ message, results }: { message: Message; results: Map<ToolCall | undefined, Message> }): VNode {
  return (
    <>
      {message.reasoning && (
        <details>
          <summary class="muted">Thinking</summary>
          <p class="text muted">{message.reasoning}</p>
        </details>
      )}
      {message.text && <Said text={message.text} />}
      {message.toolCalls?.map((call) => (
        <Call call={call} result={results.get(call)} />
      ))}
    </>
  );
}

function Said({ text }: { text: string }): VNode {
  const shown = 1500;
  if (text.length < 2 * shown) return <p class="text">{text}</p>;
  const [start, rest] = splitNear(text, shown);
  return (
    <div>
      <p class="text">{start}</p>
      <details>
        <summary class="muted">The rest</summary>
        <p class="text">{rest}</p>
      </details>
    </div>
  );
}

/** Gives each argument of a call by name, as text with no escapes. A model's arguments need not be JSON. */
function argumentsOf(call: ToolCall): [string, string][] {
  try {
    const given = Object.entries<unknown>(JSON.parse(call.arguments));
    return given.map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value, null, 2)]);
  } catch {
    return [["", call.arguments]];
  }
}

function Call({ call, result }: { call: ToolCall; result?: Message }): VNode {
  const given = argumentsOf(call);
  const gist = call.path ?? given.map(([, text]) => text.slice(0, 300)).join(" ");
  const look = !result ? "unfinished" : result.failed ? "failed" : "completed";
  return (
    <details class="call" open={Boolean(call.diff)}>
      <summary>
        <i class={`dot ${look}`} /> <b>{call.name}</b> <span class="mono muted">{gist}</span>
      </summary>
      {call.diff ? (
        <Patch text={call.diff} />
      ) : (
        given.map(([name, text]) => (
          <div>
            {given.length > 1 && <h3>{name}</h3>}
            <Code text={text} />
          </div>
        ))
      )}
      {result ? (
        <pre tabIndex={0} class={result.failed ? "problem" : "muted"}>
          {result.text}
        </pre>
      ) : (
        <p class="muted">It has no result yet.</p>
      )}
      {result?.images?.map((image) => (
        <img alt="What the tool gave" src={`data:${image.type};base64,${image.data}`} />
      ))}
    </details>
  );
}
