
const fs = require("node:fs");
const BROKEN_IN_CODE = "";
module.exports = class {
  id() { return "coin"; }
  async callApi(prompt, { vars, test }) {
    const calls = process.env.CALLS;
    fs.appendFileSync(calls, JSON.stringify([prompt, test.metadata.sample, process.pid]) + "\n");
    const count = fs.readFileSync(calls, "utf8").split("\n").length - 1;
    if (count > process.env.HANG_AFTER) await new Promise((done) => setTimeout(done, 60000));
    if (process.env.PAUSE) await new Promise((done) => setTimeout(done, process.env.PAUSE));
    const refusal = { error: "no", metadata: { http: { status: 401 } } };
    if (count > process.env.REFUSE_AFTER) return refusal;
    const says = (word) => prompt.includes(`${word}:${vars.q} `);
    const firstTry = test.metadata.sample < 1000;
    if (says("errors") || (says("stumbles") && firstTry)) return { error: "down" };
    const wrong = says("breaks") || vars.q === BROKEN_IN_CODE;
    const cost = Number(/price:([\d.]+)/.exec(prompt)?.[1] ?? 0.01);
    return { output: `${wrong ? "wrong" : "right"} ${process.env.SOME_KEY ?? ""}`, cost };
  }
};
