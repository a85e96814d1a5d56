// Gives each version file a short label and its place, and pairs each case with its agent.
const { ask } = require("../assertions/bridge.cjs");

exports.beforeAll = async ({ suite }) => {
  const { model, columns } = await ask({ labels: suite.prompts.map((p) => p.label) }).catch(stop);
  const agents = suite.providers.map((provider) => provider.config.agent);
  const cases = new Set(suite.tests.map((test) => test.metadata?.agent));
  const wanted = columns.filter(({ agent }) => agents.includes(agent) && cases.has(agent));
  if (wanted.length === 0) stop(new Error("No case is left to run. Check the filters."));

  for (const provider of suite.providers) {
    provider.prompts = [`${provider.config.agent}/*`];
    // Set here alone: the viewer would show a label from the config over the wrong column.
    provider.label = `${provider.config.agent} on ${model}`;
  }
  suite.prompts = wanted.map(({ index, label }) => ({ ...suite.prompts[index], label }));
  suite.tests = suite.tests
    .filter((test) => wanted.some(({ agent }) => agent === test.metadata?.agent))
    .map((test) => ({ prompts: [`${test.metadata.agent}/*`], ...test }));
  // While any extension is listed, promptfoo visits it for every row and then reloads all results.
  suite.extensions = suite.extensions.filter((name) => !name.endsWith("columns.cjs:beforeAll"));
  return { suite };
};

// promptfoo would bury a thrown error in a stack trace.
function stop(error) {
  console.error(error.message);
  process.exit(2);
}
