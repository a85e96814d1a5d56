# A changed tool: an exchange now needs a reason.
new_arguments:
  exchange: {reason: Why the customer wants the exchange.}
rules:
  exchanges: Give a tool every required argument in its schema as it stands today.
