def answer(message, instructions):
    topic = message.split()[0]
    return " ".join(line for line in instructions.splitlines() if line.startswith(topic)) or message
