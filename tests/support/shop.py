"""A user's git repository with a small agent, which answers by quoting its instructions."""

import re

AGENT = """
def answer(message, instructions):
    topic = message.split()[0]
    return " ".join(line for line in instructions.splitlines() if line.startswith(topic)) or message
"""
PROMPT = "Returns are accepted for 30 days.\nDelivery is free from $1,000.\n"
CASES = "id,message,expected\nreturns,Returns until when?,30 days\ndelivery,Delivery costs?,free\n"
GIT = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Test"), ("EMAIL", "test@example.com"))
}


def git(project, *arguments):
    done = project.run("git", *arguments, **GIT)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(project):
    if not (project.path / ".git").exists():
        git(project, "init", "-b", "main")
        project.write(".gitignore", "__pycache__/\n")
    git(project, "add", "-A")
    git(project, "commit", "-m", "Change")


def set_up(project, agent=AGENT, prompt=PROMPT, cases=CASES, suffix="md", target=None):
    """Runs `init evals`, and gives its report."""
    project.write("shop/support.py", agent)
    project.write(f"shop/support.{suffix}", prompt)
    project.write("cases.csv", cases)
    return project.report(
        *("init", "evals", "--agent", target or "shop.support:answer"),
        *("--instructions", f"shop/support.{suffix}", "--cases", "cases.csv"),
    )


def quoting(instructions, message):
    """The lines of the instructions that share a long word with the message."""
    words = set(re.findall(r"\w{5,}", message.lower()))
    lines = instructions.splitlines()
    return " ".join(line for line in lines if words & set(re.findall(r"\w+", line.lower())))
