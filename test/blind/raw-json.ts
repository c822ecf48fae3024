// Finds the source text of a top-level member of valid JSON, so that it can be echoed byte for byte.
export function rawMember(text, name) {
  let depth = 0;
  let key = "";
  let start = -1;
  let found = "null";
  for (let index = 0; index < text.length; index++) {
    const char = text[index];
    if (char === '"') {
      const open = index++;
      while (text[index] !== '"') index += text[index] === "\\" ? 2 : 1;
      if (depth === 1 && start < 0) key = JSON.parse(text.slice(open, index + 1));
    } else if (depth === 1 && char === ":") {
      start = index + 1;
    } else if (depth === 1 && (char === "," || char === "}")) {
      if (key === name) found = text.slice(start, index).trim();
      start = -1;
    } else if (char === "{" || char === "[") {
      depth++;
    } else if (char === "}" || char === "]") {
      depth--;
    }
  }
  return found;
}
