// Turns `promptfoo eval` into a server. promptfoo loads the config, calls the hooks and plans its
// steps as usual. Then, instead of running each step once, it runs the ones that it is asked for.
// This reaches into the evaluator of the pinned promptfoo: check it when the pin moves.
const { AsyncLocalStorage } = require("node:async_hooks");
const { hash } = require("node:crypto");
const { registerHooks } = require("node:module");
const { Socket } = require("node:net");
const { createInterface } = require("node:readline");
const { redact } = require("../_promptfoo/node/secrets.cjs");

const USED = [
  "evaluate",
  "executeEvalSteps",
  "processComparisonAssertions",
  "processEvalStepWithTimeout",
];
const JUDGE = "function callGradingProvider(provider, label, invoke";
// Ten times the limit of bridge.cjs, which knows better which run is at fault.
const GRADING_SECONDS = 10 * (Number(process.env.RATCHET_GRADER_TIMEOUT) || 60);

const descriptor = process.env.RATCHET_DRIVER_SOCKET;
delete process.env.RATCHET_DRIVER_SOCKET; // A process that a provider forks loads this file too.
if (descriptor) attach(new Socket({ fd: Number(descriptor) }));

const hidden = (_, value) => (typeof value === "string" ? redact(value) : value);

const isTraced = (suite) =>
  Boolean(suite.tracing?.enabled || process.env.PROMPTFOO_TRACING_ENABLED) ||
  suite.tests.some((test) => test.metadata?.tracingEnabled);

// promptfoo keeps a judge's tokens, and drops what it cost.
const bills = new AsyncLocalStorage();
const meter = (call) => async (...request) => {
  const [response, bill] = [await call(...request), bills.getStore() ?? {}];
  if (Number.isFinite(response?.cost)) bill.cost += response.cost;
  else if (response?.tokenUsage?.total) bill.cost = NaN; // Unknown, and null in JSON.
  return response;
};

// Which vars a test has, and which of them are lists.
const outline = ({ vars }) => ({
  vars: Object.fromEntries(Object.entries(vars ?? {}).map(([k, v]) => [k, Array.isArray(v) ? [] : 0])),
});

function attach(socket) {
  // Ratchet is gone, so nothing that runs from now on could be saved.
  socket.on("error", () => {}).on("close", () => process.kill(0, "SIGKILL"));
  const requests = createInterface(socket)[Symbol.asyncIterator]();
  const send = (message) => socket.write(JSON.stringify(message, hidden) + "\n");

  const hooks = registerHooks({
    load(url, context, next) {
      const loaded = next(url, context);
      if (/\/graders-[\w-]+\.js$/.test(url) && String(loaded.source).includes(JUDGE)) {
        const call = "callGradingProvider = globalThis.ratchetMeter(callGradingProvider);";
        return { ...loaded, source: `${loaded.source}\n${call}` };
      }
      if (!/\/evaluator-[\w-]+\.js$/.test(url)) return loaded;
      if (!String(loaded.source).includes("var Evaluator = class")) return loaded;
      const call = "globalThis.ratchetDrive(Evaluator, sanitizeResultForJsonlArtifact);";
      return { ...loaded, source: `${loaded.source}\n${call}` };
    },
  });
  let metered = false;
  globalThis.ratchetMeter = (call) => ((metered = true), meter(call));
  globalThis.ratchetDrive = ({ prototype }, sanitize) => {
    hooks.deregister();
    if (!metered || !USED.every((name) => typeof prototype[name] === "function")) return;
    process.argv[2] = "eval"; // Until now it was no command, so that nothing could be paid for.
    // promptfoo takes a grader's key out of the grades only as it writes them to its database.
    const reply = ({ row, ...message }) => {
      const { gradingResult } = sanitize({ gradingResult: row?.gradingResult }, {});
      send({ ...message, row: row && { ...row, gradingResult } });
    };
    const { evaluate } = prototype;
    prototype.evaluate = async function () {
      this.options.maxEvalTimeMs = 0; // It is meant for one round, and this process serves many.
      this.declaredTests = this.testSuite.tests.map(outline); // Before any hook adds to them.
      // Assertions read traces from the database, where each must belong to a recorded eval.
      const { id, evaluation } = this.store;
      const record = isTraced(this.testSuite) && (await evaluation.constructor.create({}, [], { id }));
      await evaluate.call(this).finally(() => record && record.delete());
      process.exit(0); // Before promptfoo writes or shares any output.
    };
    prototype.processComparisonAssertions = async () => true;
    prototype.executeEvalSteps = async function ({ groupedRunEvalOptions, processingContext }) {
      await serve(this, groupedRunEvalOptions, processingContext, requests, reply);
    };
  };
}

async function serve(evaluator, planned, context, requests, send) {
  const { store } = evaluator;
  const steps = planned.filter((step) => step.repeatIndex === 0);
  send(await describe(store, steps, context, evaluator.declaredTests));

  const running = new Map(); // From each job to the timer of its grading.
  const answers = new Map();
  const judged = new Map();
  const finish = (job, row) => {
    clearTimeout(running.get(job));
    // A transform that throws loses the response, and with it what the run cost.
    const response = row.response ?? answers.get(job);
    if (running.delete(job)) send({ job, row: { ...row, response, judgeCost: judged.get(job).cost } });
    answers.delete(job);
    judged.delete(job);
  };
  // The clock runs from a provider's answer until it is called again, as in a conversation.
  const time = (job, response) => {
    clearTimeout(running.get(job));
    if (!running.has(job) || !response || response.error) return;
    const { output, cost, tokenUsage } = response;
    answers.set(job, { output, cost, tokenUsage });
    const error = `The checks took more than ${GRADING_SECONDS} s. See RATCHET_GRADER_TIMEOUT.`;
    const giveUp = () => finish(job, { failureReason: 2, error, response });
    running.set(job, setTimeout(giveUp, Math.min(GRADING_SECONDS * 1000, 2 ** 31 - 1)));
  };
  for (const provider of new Set(steps.map((step) => step.provider))) watch(provider, time);

  // A job's number travels as its `testIdx`. The row has the shape that promptfoo saves.
  const append = store.appendResult.bind(store);
  store.appendResult = async (result) => {
    await append(result);
    const row = store.results.findLast(({ testIdx }) => testIdx === result.testIdx);
    finish(result.testIdx, row.toEvaluateResult({}));
  };
  for await (const line of requests) {
    const { close, restart, job, step, sample, text, checks, response } = JSON.parse(line);
    if (close) return;
    if (restart) {
      // A Python provider starts new workers at its next call, and they import the agent anew.
      for (const { provider } of steps) if (provider.pool) await provider.shutdown();
      continue;
    }
    const prepared = prepare(steps[step], job, sample, text, checks);
    judged.set(job, { cost: 0 });
    running.set(job, undefined);
    if (response) time(job, response);
    const asked = response ? answered(prepared, response) : prepared;
    bills
      .run(judged.get(job), () => evaluator.processEvalStepWithTimeout(asked, job, {}, context))
      .catch((error) => finish(job, { failureReason: 2, error: error.message }));
  }
}

// promptfoo has no limit on grading alone, and one on the whole run would throw away paid steps.
function watch(provider, time) {
  const callApi = provider.callApi.bind(provider);
  provider.callApi = async (prompt, context, options) => {
    time(context?.testIdx, undefined);
    const response = await callApi(prompt, context, options);
    time(context?.testIdx, response);
    return response;
  };
}

function prepare(step, testIdx, sample, text, checks) {
  const { prefix = "", suffix = "" } = step.test.options ?? {};
  const other = text === null ? {} : { raw: prefix + text + suffix, template: text };
  // A `beforeEach` hook may change the test in place, and must not see its own changes next time.
  const test = {
    ...step.test,
    vars: structuredClone(step.test.vars),
    assert: step.test.assert.filter((_, place) => checks?.includes(place) ?? true),
    metadata: { ...step.test.metadata, sample },
  };
  return { ...step, testIdx, repeatIndex: sample, test, prompt: { ...step.prompt, ...other } };
}

// The step, with a response in place of its provider. That has been transformed already.
function answered(step, response) {
  const { label, config } = step.provider;
  const provider = { id: () => step.provider.id(), label, config, callApi: async () => response };
  const options = { ...step.test.options, transform: undefined, postprocess: undefined };
  return { ...step, provider, delay: 0, test: { ...step.test, provider: undefined, options } };
}

async function describe(store, steps, { prompts, concurrency, testSuite }, declared) {
  const tests = {};
  const marks = {};
  const providers = {};
  for (const { testIdx, promptIdx, test, prompt, provider } of steps) {
    if (tests[testIdx] && providers[promptIdx]) continue;
    // Saving a blank result gives the test and the provider as a results file would hold them.
    const named = { id: provider.id(), label: provider.label, config: provider.config };
    await store.appendResult({ testIdx, promptIdx, prompt, provider: named, testCase: test });
    const saved = store.results.pop();
    tests[testIdx] = saved.toEvaluateResult({}).testCase;
    delete tests[testIdx].metadata?.evaluationId; // Tracing adds it, and it is new at each launch.
    const whole = JSON.stringify([test.vars, tests[testIdx]]); // The saved vars may be redacted.
    marks[testIdx] = hash("sha256", whole.replaceAll(testSuite.basePath, "")).slice(0, 8);
    providers[promptIdx] = [saved.provider, String(provider.transform), prompt.config];
  }
  const chained = steps.some(
    ({ test, prompt }) =>
      test.options?.storeOutputAs ||
      /\{[{%][^}]*\b_conversation\b/.test(prompt.raw) ||
      test.assert.some(({ type }) => type === "select-best" || type === "max-score"),
  );
  const filters = Object.keys(testSuite.nunjucksFilters ?? {});
  const hooked = store.config.extensions?.length || filters.length;
  return {
    config: {
      basePath: testSuite.basePath,
      prompts: store.config.prompts,
      defaultTest: { vars: store.config.defaultTest?.vars },
      providers: [store.config.providers].flat().map((p) => ({ id: p?.id, label: p?.label, model: p?.config?.model })),
      extensions: store.config.extensions ?? [],
      tests: declared,
      scenarios: store.config.scenarios,
    },
    plain: !hooked && !steps.some(({ provider }) => provider.transform),
    environment: hash("sha256", JSON.stringify(store.config.env ?? {})),
    metadata: Object.keys(store.config.metadata ?? {}),
    settings: store.config.metadata?.ratchet ?? {},
    prompts: prompts.map(({ label, provider, raw, function: code }, index) => ({
      label,
      provider,
      raw,
      computed: Boolean(code),
      settings: providers[index],
    })),
    tests,
    marks,
    steps: steps.map(({ promptIdx, testIdx }) => [promptIdx, testIdx]),
    concurrency: steps.some(({ test }) => test.options?.runSerially) ? 1 : concurrency,
    chained,
    traced: isTraced(testSuite),
  };
}
