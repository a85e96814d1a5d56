"""The actor: a draft, and then self-critique against a checklist. It has no ground truth."""

from typing import TypedDict

from ratchet import Answer, Conversation, Episode, Outcome, apply_rules, object_schema

_DECISION = object_schema({"amount": {"type": "number"}, "basis": {"type": "string"}})
_SHAPE = 'Reply as JSON: {"amount": dollars, "basis": the policy}.'
_CHECKLIST = (
    "Check your decision: it states the amount, and it states the policy that the amount rests "
    f"on. Add what is missing. {_SHAPE}"
)
_MOST_CENTS = 10**12


class Order(TypedDict):
    id: str
    paid_cents: int
    days_since_delivery: int


class Decision(TypedDict):
    cents: int | None
    basis: str


def run(episode: Episode, order: Order) -> Outcome:
    draft = None
    if ruling := apply_rules(episode, order):
        cents = ruling.answer if type(ruling.answer) is int else None
        decision = Decision(cents=cents, basis=ruling.rule.summary)
    else:
        conversation = Conversation(episode, schema=_DECISION, max_steps=6)
        request = (
            f"Order {order['id']} cost {dollars(order['paid_cents'])}, and came back "
            f"{order['days_since_delivery']} days after delivery. Decide the refund. {_SHAPE}"
        )
        draft = _read(conversation.say(request))
        checked = _read(conversation.say(_CHECKLIST))
        decision = draft if checked["cents"] is None else checked
    return Outcome(
        f"{order['id']}: {dollars(decision['cents'])}. {decision['basis']}",
        {"draft": draft, "decision": decision, "by_rule": ruling and ruling.rule.name},
    )


def dollars(cents: int | None) -> str:
    return "no amount" if cents is None else f"${cents / 100:,.2f}"


def _read(answer: Answer) -> Decision:
    if answer.ending != "answered" or not abs(answer.value["amount"] * 100) < _MOST_CENTS:
        return Decision(cents=None, basis="")
    return Decision(cents=round(answer.value["amount"] * 100), basis=answer.value["basis"])
