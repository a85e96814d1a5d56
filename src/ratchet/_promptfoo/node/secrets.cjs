// promptfoo's own providers copy a server's error, and any key that it quotes, into the results,
// the database and the logs. So the key is taken out of the reply. The rule is that of _secrets.py.
const SECRET_NAME =
  /^(?!.*_(URL|URI|PATH|FILE|DIR|NAME|PREFIX)$).*(KEY|TOKEN|SECRET|PASSWORD|PASSWD|_PASS|COOKIE)(_|$)/i;
const UNLIKE_A_WORD = /^(.{12,}|(?=.*[a-z])(?=.*[\d!#$%&*+=?@^]).{6,})$/is;
const spellings = (text) => [text, encodeURIComponent(text), JSON.stringify(text).slice(1, -1)];

// promptfoo adds the variables of .env later, so the list is made anew at each turn of the loop.
let secrets;
function redact(text) {
  if (!secrets) {
    secrets = Object.entries(process.env)
      .map(([name, value]) => [name, value.trim()])
      .filter(([name, secret]) => SECRET_NAME.test(name) && UNLIKE_A_WORD.test(secret))
      .flatMap(([name, secret]) => spellings(secret).map((spelling) => [name, spelling]));
    queueMicrotask(() => (secrets = undefined));
  }
  return secrets.reduce((rest, [name, secret]) => rest.replaceAll(secret, `[${name}]`), text);
}
exports.redact = redact;

const fetch = globalThis.fetch;
globalThis.fetch = async (...request) => {
  const response = await fetch(...request);
  const { ok, status, statusText, headers } = response;
  // Gateways report some failures with status 200: as a page, or as JSON with an error in it.
  const type = headers.get("content-type")?.split(";")[0];
  const failed = !ok || type === "text/html";
  if (!failed && type !== "application/json") return response;
  const body = await response.clone().text();
  const hidden = redact(body);
  // An answer is graded as it was given.
  if (hidden === body || !(failed || /"error"\s*:\s*["{]/.test(body))) return response;
  return new Response(hidden, { status, statusText, headers });
};

// A check sees the answer as it was given, so that it can catch an agent that gives a secret away.
// What promptfoo then saves has the secret taken out, and says so.
function withoutSecrets(row) {
  const hidden = { ...row };
  for (const name of ["response", "error", "gradingResult", "metadata"]) {
    hidden[name] = inValues(row[name]);
  }
  if (hidden.response?.output !== row.response?.output) {
    hidden.response.metadata = { ...hidden.response.metadata, secretHidden: true };
  }
  return hidden;
}

// Gives the very same value where it holds no secret.
function inValues(value, above = []) {
  if (typeof value === "string") return redact(value);
  const plain = Array.isArray(value) || value?.constructor === Object;
  if (!plain || above.includes(value)) return value;
  const entries = Object.entries(value).map(([key, old]) => [key, inValues(old, [...above, value])]);
  if (entries.every(([key, item]) => Object.is(item, value[key]))) return value;
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

const SAVING = `{
  const [create, sanitize] = [EvalResult.createFromEvaluateResult, sanitizeResultForJsonlArtifact];
  EvalResult.createFromEvaluateResult = (id, row, ...rest) => create(id, ratchetHide(row), ...rest);
  sanitizeResultForJsonlArtifact = (row, ...rest) => sanitize(ratchetHide(row), ...rest);
}`;
globalThis.ratchetHide = withoutSecrets;
const hooks = require("node:module").registerHooks({
  load(url, context, next) {
    const loaded = next(url, context);
    if (!/\/promptfoo\/dist\/src\/evalResult-[\w-]+\.js$/.test(url)) return loaded;
    hooks.deregister();
    return { ...loaded, source: `${loaded.source}\n${SAVING}` };
  },
});

// promptfoo logs each error as it comes, a line at a time.
const fs = require("node:fs");
const { createWriteStream } = fs;
fs.createWriteStream = (path, ...rest) => {
  const stream = createWriteStream(path, ...rest);
  if (/promptfoo-(debug|error)-[^/]*\.log$/.test(path)) {
    const write = stream.write.bind(stream);
    stream.write = (line, ...more) => write(redact(String(line)), ...more);
  }
  return stream;
};
