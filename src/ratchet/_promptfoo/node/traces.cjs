// Gives a run's steps to promptfoo's trace view and trajectory checks. The spans go to its own
// tracer, so there is no receiver and no port for two evals to fight over.
const { realpathSync } = require("node:fs");
const { createRequire, registerHooks } = require("node:module");

const hooks = registerHooks({
  load(url, context, next) {
    const loaded = next(url, context);
    if (!/\/promptfoo\/dist\/src\/providers-[\w-]+\.js$/.test(url)) return loaded;
    if (!String(loaded.source).includes("var PythonProvider = class")) return loaded;
    return { ...loaded, source: `${loaded.source}\nglobalThis.ratchetTrace(PythonProvider);` };
  },
});

globalThis.ratchetTrace = ({ prototype }) => {
  hooks.deregister();
  const { callApi } = prototype;
  prototype.callApi = async function (prompt, context, options) {
    const response = await callApi.call(this, prompt, context, options);
    const recorded = context?.traceparent && response.metadata?.ratchetTranscript;
    const transcript = recorded ? JSON.parse(recorded) : response.output;
    if (context?.traceparent && transcript?.ratchet_format) record(transcript);
    return response;
  };
};

function record({ steps, model }) {
  const { trace, SpanStatusCode } = createRequire(realpathSync(process.argv[1]))("@opentelemetry/api");
  const last = steps.at(-1);
  const began = Date.now() - 1000 * (last ? last.start + last.seconds : 0);
  for (const step of steps.filter(({ kind }) => kind !== "user")) {
    const [name, attributes] = describe(step, model);
    const startTime = began + 1000 * step.start;
    const span = trace.getTracer("ratchet").startSpan(name, { attributes, startTime });
    if (step.error) span.setStatus({ code: SpanStatusCode.ERROR, message: step.error });
    span.end(startTime + 1000 * step.seconds);
  }
}

function describe(step, model) {
  if (step.kind === "model") {
    const { input, cache_read, cache_write, output } = step.usage ?? {};
    const tokens = step.usage && {
      "gen_ai.usage.input_tokens": input + cache_read + cache_write,
      "gen_ai.usage.output_tokens": output,
    };
    return [`model ${model}`, { "gen_ai.request.model": model, ...tokens }];
  }
  const attributes = {
    "tool.name": step.name,
    "tool.arguments": JSON.stringify(step.arguments),
    "tool.result": JSON.stringify(step.result),
  };
  return [`${step.role === "approval" ? "approval" : "tool"} ${step.name}`, attributes];
}
