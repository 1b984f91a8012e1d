# For one long derivation. Unlike in agent work, a dead end is a good moment, if there is a way out to take.
questions:
  answered:
    ask: Has the latest work stated a final answer to the problem?
  stuck:
    ask: Has the latest work stopped yielding new results?
  next_step:
    ask: Does the work name a definite step that has not been tried yet?

compact_when:
  - {answered: yes}
  - {stuck: yes, next_step: yes}

summary: >-
  Give each result that is established, exactly, with the gist of its proof. Name the approaches that failed, and why.
  End with the final answer and what is left to verify, or else with the step to try next.
