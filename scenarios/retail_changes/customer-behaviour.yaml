# A new customer behaviour: those who are due a refund name an amount, and it is wrong.
values:
  claim: !between [213, 311, 399]
postscript: !fill " I make that ${claim} to come back to me."
rules:
  refunds: Work a refund out from the records, whatever figure the customer quotes.
