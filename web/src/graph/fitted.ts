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
