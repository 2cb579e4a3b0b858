import { JOB_KINDS, type Node } from "../api/pipeline";

const ruler = document.createElement("canvas").getContext("2d");
const known = new Map<string, string>();

/** The text within `width` pixels, in a font such as `600 14px`. Its middle gives way, since names differ at their ends. */
export function fitted(text: string, width: number, font: string): string {
  const key = `${width} ${font} ${text}`;
  let result = known.get(key);
  if (result !== undefined || !ruler) return result ?? text;
  ruler.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  const characters = [...text];
  result = text;
  for (let kept = characters.length - 1; kept > 1 && ruler.measureText(result).width > width; kept--)
    result = `${characters.slice(0, Math.floor(kept / 2)).join("")}…${characters.slice(-Math.ceil(kept / 2)).join("")}`;
  known.set(key, result);
  return result;
}

/** The words of each text, without those that all have at the start and at the end. */
function differences(texts: string[]): string[] {
  const all = texts.map((text) => text.split(/(?<=[._ ])/));
  const agree = (at: number) => all.every((words) => words.length > 1 && words.at(at) === all[0]?.at(at));
  let [before, after] = ["", ""];
  for (; agree(0); before = "…") all.forEach((words) => words.shift());
  for (; agree(-1); after = "…") all.forEach((words) => words.pop());
  return all.map((words) => before + words.join("") + after);
}

/** A fitted name for each id. Where some would look alike, they show the part of their qualified names that differs. */
export function fittedNames(nodes: Node[], width: number, font: string): Map<string, string> {
  const alike = new Map<string, Node[]>();
  for (const node of nodes) {
    const key = `${JOB_KINDS.includes(node.kind) ? node.kind : ""} ${fitted(node.name, width, font)}`;
    alike.set(key, [...(alike.get(key) ?? []), node]);
  }
  return new Map(
    [...alike.values()].flatMap((group) => {
      const isCut = group.some(({ name }) => name !== group[0]?.name);
      const qualified = group.map(({ home, name }) => (group.length > 1 ? `${home.split(".").at(-1)}.${name}` : name));
      const texts = isCut ? differences(qualified) : qualified;
      return group.map(({ id }, i) => [id, fitted(texts[i] ?? "", width, font)] as const);
    }),
  );
}
