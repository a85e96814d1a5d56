// Sends every run to one long-lived Python process. A Python assertion would start one for each.
const { spawn } = require("node:child_process");
const { createInterface } = require("node:readline");

const LIMIT_SECONDS = Number(process.env.RATCHET_GRADER_TIMEOUT) || 60;
let server;
let queue = Promise.resolve();

function start() {
  const python = process.env.PROMPTFOO_PYTHON || "python";
  const child = spawn(python, ["-m", "ratchet._promptfoo.server", __dirname], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  // A failure shows as the end of the answers. The process never keeps promptfoo alive.
  for (const part of [child, child.stdin, child.stdout]) part.on("error", () => {}).unref();
  return { python, child, answers: createInterface(child.stdout)[Symbol.asyncIterator]() };
}

async function exchange(request) {
  const { python, child, answers } = (server ??= start());
  const timer = setTimeout(() => child.kill("SIGKILL"), LIMIT_SECONDS * 1000);
  child.stdin.write(JSON.stringify(request) + "\n");
  const { value, done } = await answers.next().finally(() => clearTimeout(timer));
  if (done) {
    server = undefined; // The next run gets a new process.
    throw new Error(
      child.killed
        ? `The grader took more than ${LIMIT_SECONDS} s.`
        : `The grader's process ended. Is Ratchet installed for ${python}?`,
    );
  }
  const { result, error } = JSON.parse(value);
  if (error !== undefined) throw new Error(error);
  return result;
}

// One request at a time, so that a crash or a hang spoils only the run that caused it.
exports.ask = (request) => {
  const answer = queue.then(() => exchange(request));
  queue = answer.catch(() => {});
  return answer;
};

exports.grade = (output, { config, test }) =>
  exports.ask({ ...config, output, input: test.metadata?.input });
