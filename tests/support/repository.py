"""A coin project under git."""

from support.coin import gate


def commit(project, message="x"):
    identity = "-c user.name=t -c user.email=t@example.com"
    for command in ("init -q", "add -A", f"{identity} commit -qm {message}"):
        assert project.run("git", *command.split()).returncode == 0


def against(project, *arguments, ref="HEAD", **variables):
    return gate(project, "--base-ref", ref, *arguments, **variables)


def settings(**given):
    return {"metadata": {"ratchet": given}}
