// A conversation as a file. Each reply stands under the system prompt that the model was really given.

import { isWhole, messages } from "./conversations.js";
import { place } from "./sources.js";
import { language, say } from "./words.js";

/**
 * What `gpt-decoder train` reads: one line for each stretch of replies that share a system prompt.
 * A weight of 0 makes a reply context only. Those of earlier stretches have it, and so do those that were cut short.
 */
export function asJsonLines({ exchanges }) {
  const stretches = [];
  exchanges.forEach(({ reply }, index) => {
    if (reply.system !== stretches.at(-1)?.system) stretches.push({ system: reply.system, start: index });
    stretches.at(-1).end = index + 1;
  });
  const teaches = ({ start, end }) => exchanges.slice(start, end).some(({ reply }) => isWhole(reply));
  // `train` refuses a file in which one line has nothing to learn from.
  const kept = stretches.some(teaches) ? stretches.filter(teaches) : stretches;
  const line = ({ system, start, end }) => {
    const turns = exchanges.slice(0, end).flatMap((exchange, index) => {
      const [question, answer] = messages([exchange]);
      const cut = !isWhole(exchange.reply) && { finish_reason: exchange.reply.ending || "interrupted" };
      return [question, { ...answer, ...((cut || index < start) && { weight: 0 }), ...cut }];
    });
    return `${JSON.stringify({ messages: [...(system ? [{ role: "system", content: system }] : []), ...turns] })}\n`;
  };
  return kept.map(line).join("");
}

export function asMarkdown({ exchanges }) {
  const section = (key, body) => `## ${say(key)[language]}\n\n${body}\n`;
  const aside = (key) => `*${say(key)[language]}*`;
  // A reply that was cut inside a block of code would swallow all that follows.
  const closed = (body) => (body.match(/^ *```/gm)?.length % 2 ? `${body}\n\`\`\`` : body);
  const asText = (text) => text.replace(/\s+/g, " ").replace(/[\\`*_[\]<>#|&$~]/g, "\\$&");
  const origin = ({ source, alone }) => {
    if (!source?.quote) return alone ? `\n\n${aside("source.alone")}` : "";
    const named = say("source.place", { place: asText(place(source)) })[language];
    return `\n\n> ${asText(source.quote)}\n\n${named}${source.note ? `\n\n*${source.note[language]}*` : ""}`;
  };
  const turns = exchanges.flatMap(({ question, reply }, index) => {
    const changed = reply.system !== (exchanges[index - 1]?.reply.system ?? "");
    const ending = isWhole(reply) ? "" : `\n\n${aside(`chat.ended_${reply.ending || "cut"}`)}`;
    return [
      ...(changed ? [section("chat.system", closed(reply.system) || aside("chat.no_system"))] : []),
      section("chat.you", closed(question)),
      section("app.model", closed(reply.text) + ending + origin(reply)),
    ];
  });
  return turns.join("\n");
}
