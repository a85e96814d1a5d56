// Has the viewer show a run as its request, its steps and its reply, and find a case by its name.
// What is stored stays JSON.
const { registerHooks } = require("node:module");

const LONGEST = { said: 300, call: 100 };

registerHooks({
  load(url, context, next) {
    const loaded = next(url, context);
    if (!/\/promptfoo\/dist\/src\/eval-[\w-]+\.js$/.test(url)) return loaded;
    const source = String(loaded.source)
      .replace("Display = JSON.stringify(rawOutput)", "Display = globalThis.ratchetCell(rawOutput)")
      // The quick query looks in the response alone, and the full one in vars and metadata too.
      .replace("if (hasComplexFilters)", "if (hasComplexFilters || opts.searchQuery)");
    return { ...loaded, source };
  },
});

globalThis.ratchetCell = (output) => {
  if (!output.ratchet_format || !Array.isArray(output.steps)) return JSON.stringify(output);
  const [request] = output.steps.filter(({ kind }) => kind === "user");
  const calls = output.steps.filter(({ kind }) => kind === "tool").map(describe);
  const lines = [
    ...(request ? [`Request: ${clip(request.text, LONGEST.said)}`] : []),
    ...calls.map((call, place) => `Step ${place + 1}: ${call}`),
    `Reply: ${clip(output.summary, Infinity)}`,
  ];
  return lines.map(asText).join("  \n");
};

function describe({ name, arguments: given, error }) {
  const values = typeof given === "string" ? [given] : Object.values(given ?? {});
  const call = `${name}(${clip(values.map((value) => clip(value, Infinity)).join(", "), LONGEST.call)})`;
  return error ? `${call} failed: ${clip(error, LONGEST.call)}` : call;
}

function clip(value, most) {
  const text = (typeof value === "string" ? value : String(JSON.stringify(value))).replace(/\s+/g, " ");
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

// The viewer reads a cell as Markdown, in which a model's words could load an image.
function asText(line) {
  return line.replace(/[\\`*<~]|\](?=[([])/g, "\\$&");
}
