"""A project as people have them: cases with no ids, prompts in the config, and two providers."""

RULES = "You are a support agent for a shop that sells lamps. Answer in the customer's language. "
PROMPTS = [f"{RULES * 3}{ending} {{{{question}}}}" for ending in ("Be thorough.", "Be brief.")]
ARABIC = "أين طلبي؟ لقد دفعت أمس، ولم يصل شيء."
AGENT = """
module.exports = class {
  constructor({ label }) { this.label = label; }
  id() { return this.label; }
  async callApi(prompt, { vars }) {
    const number = Number(vars.question.match(/\\d+/)?.[0] ?? 0);
    if (number === 7) return { error: "503 Service Unavailable" };
    const wrong = prompt.includes("Be brief") && number % (this.label === "small" ? 3 : 50) === 1;
    const reply = `${wrong ? "Sorry" : "Certainly"}, parcel${number} is coming.`;
    return { output: number ? reply : vars.question, cost: 0.00002 };
  }
};
"""


def lay_out(project, cases=300):
    opening = "Hello, I ordered a lamp from your shop last week and would like to know about order"
    questions = [ARABIC, *(f"{opening} {n}" for n in range(1, cases))]
    checks = [
        {"type": "javascript", "metric": name, "value": "output.includes('Sorry') ? 0.5 : 0.9"}
        for name in ("tone", "fluency")
    ]
    tests = [
        {
            "description": f"Row #{n}" if n % 2 else "A customer asks where an order has got to",
            "vars": {"shop": "Lamps", "question": question},
            "threshold": 0.7,
            "assert": checks,
        }
        for n, question in enumerate(questions)
    ]
    project.write("agent.js", AGENT)
    providers = [{"id": "file://agent.js", "label": label} for label in ("large", "small")]
    config = {"prompts": PROMPTS, "providers": providers, "tests": tests}
    project.write("promptfooconfig.yaml", config)
