# For agents that work with tools: never in the middle of a step, and never when stuck.
questions:
  closed:
    ask: Is the last step finished, with its result in hand and nothing half worked out?
  few_facts:
    ask: Would a few facts, each with its source, carry all that the remaining work needs?
    quote_from: history
  progress:
    ask: Has anything been found or finished since the last summary, or since the start if there is none?
  stuck:
    ask: Are the latest attempts failing, or turning up nothing new?

compact_when:
  - {closed: yes, few_facts: yes, progress: yes, stuck: no}

summary: >-
  Say what is finished, and what remains. Give each fact that the remaining work needs, with its source, and keep
  names, numbers, paths and ids exact. Name what was tried and failed, so that it is not tried again.
  Keep what you saw apart from what you assume.
